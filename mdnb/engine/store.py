"""One JSON record for each pass, replaced atomically, so runs need no locks."""

import functools
import hashlib
import json
import os
from contextlib import suppress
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
        with suppress(PackageNotFoundError):
            found[name] = version(name)
    return found


def model_folder(identity: dict[str, Any], precision: str) -> str:
    """The part before the digest is for people only."""
    return f"{slug(identity['source'])}-{digest(identity, precision)}"


def folder_of(settings: dict[str, Any]) -> str:
    """For a model, precision, prompt and resize rule."""
    model, prompt = model_folder(settings["model"], settings["precision"]), settings["prompt"]
    return f"{model}/{slug(prompt['source'])}-{digest(prompt, settings['resize'])}"


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:12]


def _render(record: dict[str, Any]) -> bytes:
    """One line for each field and each readout, so that a diff shows what changed."""
    head = [f' "{key}": {json.dumps(value)}' for key, value in record.items() if key != "readouts"]
    readouts = sorted(record["readouts"].items())
    rows = [f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in readouts]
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


def file_type(readout: Any) -> str | None:
    """Of the file beside its record, for a readout that is too large to be in it."""
    keys = readout if isinstance(readout, dict) else ()
    return next((suffix for suffix in ("png", "npz") if suffix in keys), None)


class Store:
    """Reads the user's results and then the bundled reference; writes only the user's."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder or home() / "results"
        self._roots = [str(self.folder)]
        if folder is None and os.environ.get("MDNB_REFERENCE") != "off":
            self._roots.append(str(bundled("data/results")))

    def read(self, address: str, wanted: set[str]) -> dict[str, Any]:
        """A record's readouts. The bundled one is opened only for what is `wanted` and missing."""
        found = _read(f"{self.folder}/{address}.json", address)
        for root in self._roots[1:]:
            if not wanted <= found.keys():
                found = _read(f"{root}/{address}.json", address) | found
        return found

    def written(self, address: str) -> float | None:
        """When the user's record was last written, if there is one."""
        with suppress(OSError):
            return os.path.getmtime(f"{self.folder}/{address}.json")
        return None

    def attachment(self, address: str, readout: dict[str, Any]) -> bytes | None:
        """The file that belongs to a readout, or None if it is lost or damaged."""
        suffix = str(file_type(readout))
        for root in self._roots:
            path = Path(f"{root}/{address}-{readout[suffix]}.{suffix}")
            if path.is_file() and _checksum(content := path.read_bytes()) == readout[suffix]:
                return content
        return None

    def write(
        self,
        address: str,
        provenance: dict[str, Any],
        readouts: dict[str, Any],
        replace: bool = False,
    ) -> dict[str, Any]:
        """Add readouts to a record, or `replace` all of them. Returns them as `read` will."""
        stored = dict(readouts)
        for key, value in readouts.items():
            if suffix := file_type(value):
                stored[key] = value | {suffix: _checksum(value[suffix])}
                file = self.folder / f"{address}-{stored[key][suffix]}.{suffix}"
                write_atomically(file, value[suffix])
        path = self.folder / f"{address}.json"
        before = _read(str(path), address, quiet=True)  # which also refuses a newer format
        merged = stored if replace else before | stored
        record = {"format": FORMAT, **provenance, "software": software()}
        write_atomically(
            path, _render(record | {"checksum": digest(address, merged), "readouts": merged})
        )
        return stored
