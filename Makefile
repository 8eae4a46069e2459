PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet -c constraints.txt -e
# The environment comes first on PATH, so that nbval's kernel is this interpreter.
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: book models test lint wheel notebooks readouts reference lock

# The reference results come with the book, so this needs no PyTorch.
book: .venv/base
	$(BIN)/mdnb build

models: .venv/base
	$(INSTALL) '.[models]'

# Two test processes with one thread each are quicker than threads that compete.
test: .venv/installed
	bash .ci/test-programs
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadfile --nbval --nbval-current-env tests notebooks

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

wheel: .venv/base
	bash .ci/check-wheel

notebooks: .venv/installed
	$(BIN)/python tools/measurements/refresh.py notebooks/*.ipynb

readouts: .venv/installed
	$(BIN)/python tools/measurements/bundle.py

reference: .venv/installed
	rm -rf data/results
	$(BIN)/python tools/measurements/bundle.py

# Pins that differ by platform have a marker, and are renewed by hand.
lock:
	$(PYTHON) -m venv --clear _build/lock
	grep ';' constraints.txt > _build/lock/by-platform.txt
	_build/lock/bin/pip install -c _build/lock/by-platform.txt -e '.[dev]'
	_build/lock/bin/pip freeze --exclude-editable \
		$$(sed 's/==.*//; s/^/--exclude /' _build/lock/by-platform.txt) > _build/lock/frozen.txt
	cat _build/lock/by-platform.txt _build/lock/frozen.txt > constraints.txt

.venv/base: pyproject.toml constraints.txt
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(INSTALL) .
	touch $@

.venv/installed: .venv/base
	$(INSTALL) '.[dev]'
	touch $@
