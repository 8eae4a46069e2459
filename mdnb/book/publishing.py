"""Turn staged pages into HTML, and put it in a folder that may hold other files."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

from mdnb.core.errors import MdnbError, some
from mdnb.io.files import drafted, locked, visible_files, write_atomically

_MANIFEST, _LOCK = ".mdnb-book.json", ".mdnb-book.lock"


def render_html(stage: Path) -> Path:
    launch = "from jupyter_book.cli.main import main; main()"
    command = [sys.executable, "-c", launch, "build", str(stage), "-W", "--keep-going", "-n", "-q"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        lines = done.stderr.replace(f"{stage}/", "").splitlines()
        reasons = [line for line in lines if "WARNING" in line or "ERROR" in line] or lines[-15:]
        raise MdnbError(
            "\n".join(["Jupyter Book failed; the previous book is unchanged.", *reasons])
        )
    return stage / "_build/html"


def _ours(out: Path) -> set[str]:
    if not (out / _MANIFEST).exists():
        return set()
    try:
        manifest = json.loads((out / _MANIFEST).read_bytes())
        if manifest["format"] == 1:
            return set(manifest["files"]) & set(visible_files(out))
    except (ValueError, KeyError, TypeError):
        pass
    raise MdnbError(f"{out / _MANIFEST} is damaged or from a newer mdnb. Choose another --out.")


def check_destination(out: Path, files: list[str]) -> None:
    """A file that an earlier build did not write is never replaced."""
    if out.exists() and not out.is_dir():
        raise MdnbError(f"{out} is a file. --out must be a folder.")
    ours = _ours(out)
    if foreign := [file for file in files if file not in ours and (out / file).exists()]:
        raise MdnbError(f"The book would overwrite {some(foreign)} in {out}. Choose another --out.")


def publish(html: Path, out: Path) -> None:
    """The old book stays until all of the new one is on its disk. Two builds take turns."""
    files = visible_files(html)

    def record(names: set[str]) -> None:
        write_atomically(
            out / _MANIFEST, json.dumps({"format": 1, "files": sorted(names)}).encode()
        )

    out.mkdir(parents=True, exist_ok=True)
    with locked(out / _LOCK, f"writing a book to {out}"):
        check_destination(out, files)
        before = _ours(out)
        with drafted(out) as draft:
            for file in files:
                (draft / file).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(html / file, draft / file)
            record(before | set(files))  # first, so that an interrupted move is still known as ours
        for file in before - set(files):
            (out / file).unlink()
        record(set(files))
