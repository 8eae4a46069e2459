"""One JSON record for each pass, replaced atomically, so runs need no locks."""

import functools
import hashlib
import json
import os
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from mdnb.core.errors import MdnbError, warn
from mdnb.io.files import bundled, digest, home, slug, write_atomically

FORMAT = 1
_LIBRARIES = ("mdnb", "torch", "transformers", "diffusers", "numpy", "pillow")


@functools.cache
def software() -> dict[str, str]:
    found = {}
    for name in _LIBRARIES:
        try:
            found[name] = version(name)
        except PackageNotFoundError:
            continue
    return found


def shelf(settings: dict[str, Any]) -> str:
    """The folder for a model, precision, prompt and resize rule; its name is for people only."""
    model, prompt = settings["model"], settings["prompt"]
    return (
        f"{slug(model['source'])}-{digest(model, settings['precision'])}/"
        f"{slug(prompt['source'])}-{digest(prompt, settings['resize'])}"
    )


def _checksum(png: bytes) -> str:
    return hashlib.sha256(png).hexdigest()[:12]


def _render(record: dict[str, Any]) -> bytes:
    """One line for each field and each readout, so that a diff shows what changed."""
    head = [f' "{key}": {json.dumps(value)}' for key, value in record.items() if key != "readouts"]
    rows = [f'  "{key}": {json.dumps(value)}' for key, value in sorted(record["readouts"].items())]
    return (
        "{\n" + ",\n".join(head) + ',\n "readouts": {\n' + ",\n".join(rows) + "\n }\n}\n"
    ).encode()


def _read(path: str, address: str, quiet: bool = False) -> dict[str, Any]:
    try:
        with open(path, "rb") as file:
            record = json.load(file)
        if (found := record["format"]) > FORMAT:
            raise MdnbError(
                f"{path} has format {found}, and this mdnb reads up to {FORMAT}. "
                "Upgrade mdnb, or set MDNB_HOME to another folder."
            )
        # The address is in the checksum, so a record that was moved or renamed is not trusted.
        if record["checksum"] == digest(address, record["readouts"]):
            return dict(record["readouts"])
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, ValueError, KeyError, TypeError):
        pass
    if not quiet:
        warn(f"{path} is damaged, and is recomputed.")
    return {}


class Store:
    """Reads the bundled reference results and the user's own; writes only the user's."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder or home() / "results"
        with_reference = folder is None and os.environ.get("MDNB_REFERENCE") != "off"
        self._roots = [str(bundled("data/results"))] * with_reference + [str(self.folder)]

    def read(self, address: str, wanted: set[str]) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for root in self._roots:
            if not wanted <= found.keys():
                found = _read(f"{root}/{address}.json", address) | found
        return found

    def picture(self, address: str, readout: dict[str, Any]) -> bytes | None:
        """The PNG that belongs to a readout, or None if it is lost or damaged."""
        for root in self._roots:
            path = Path(f"{root}/{address}-{readout['png']}.png")
            if path.is_file() and _checksum(png := path.read_bytes()) == readout["png"]:
                return png
        return None

    def write(
        self, address: str, provenance: dict[str, Any], readouts: dict[str, Any]
    ) -> dict[str, Any]:
        """Add readouts to a record, and return them as `read` will. Pictures become files."""
        stored = {}
        for key, value in readouts.items():
            stored[key] = value
            if isinstance(value, dict) and "png" in value:
                stored[key] = value | {"png": _checksum(value["png"])}
                write_atomically(self.folder / f"{address}-{stored[key]['png']}.png", value["png"])
        path = self.folder / f"{address}.json"
        merged = _read(str(path), address, quiet=True) | stored
        record = {"format": FORMAT, **provenance, "software": software()}
        write_atomically(
            path, _render(record | {"checksum": digest(address, merged), "readouts": merged})
        )
        return stored
