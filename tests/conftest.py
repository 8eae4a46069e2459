import gc
import io
import shutil
import warnings

import pandas as pd
import pytest
from helpers import Function, write_dataset
from hypothesis import HealthCheck, settings
from playwright.sync_api import sync_playwright

import mdnb
from mdnb.models import resident
from mdnb_tools.cli import main

collect_ignore = ["fixtures"]  # a released notebook lies there, which nbval would run

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=25,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="module")
def quick_collections():
    """Unloading a model collects garbage, which would walk through every library's objects."""
    gc.collect()
    gc.freeze()


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("MDNB_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("MDNB_REFERENCE", raising=False)
    monkeypatch.chdir(tmp_path)
    yield tmp_path / "home"
    resident.release()


@pytest.fixture
def cli(capsys):
    """Runs a command and returns its stdout. Its errors and warnings come back as Python's."""

    def run(*arguments):
        capsys.readouterr()
        code = main([str(argument) for argument in arguments])
        out, run.stderr = capsys.readouterr()
        assert "Traceback" not in run.stderr
        for line in run.stderr.splitlines():
            if line.startswith("warning: "):
                warnings.warn(line, mdnb.MdnbWarning, stacklevel=1)
        if code:
            raise mdnb.MdnbError(out + run.stderr)
        return out

    return run


@pytest.fixture(params=["python", "command line"])
def evaluate(request, cli):
    """`mdnb.evaluate`, and `mdnb eval` made to look like it."""

    def by_command(model, dataset, prompts=(), **options):
        flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
        flags += [f"--prompt={prompt}" for prompt in prompts]
        out = cli("eval", "--model", model, "--dataset", dataset, "--format=json", *flags)
        return pd.read_json(io.StringIO(out), precise_float=True)

    return mdnb.evaluate if request.param == "python" else by_command


@pytest.fixture
def dataset(tmp_path):
    return write_dataset(tmp_path / "rooms")


@pytest.fixture
def brightness(tmp_path):
    return Function(tmp_path / "brightness.py")


@pytest.fixture(scope="module")
def browser():
    """The system's Chromium, or else the one that `make test` has Playwright download."""
    path = next(filter(None, map(shutil.which, ["chromium", "google-chrome"])), None)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-quic"])
