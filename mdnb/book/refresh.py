"""`python -m mdnb.book.refresh [NOTEBOOK...]` renews the outputs that nbval compares against."""

import sys
from pathlib import Path

import nbformat

from mdnb.book.execution import execute

if __name__ == "__main__":
    for path in map(Path, sys.argv[1:]):
        print(path, file=sys.stderr)
        nbformat.write(execute(path, {}), path)
