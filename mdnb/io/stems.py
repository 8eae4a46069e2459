"""Match a folder of maps or masks to a dataset's images."""

import glob
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from mdnb.core.errors import MdnbError, ModelError, some
from mdnb.io import maps
from mdnb.io.files import folded, visible_files
from mdnb.io.fingerprints import Fingerprints


class Named(Protocol):
    """What is needed of a sample to find its files."""

    @property
    def name(self) -> str: ...
    @property
    def image(self) -> Path: ...
    @property
    def group(self) -> str: ...
    @property
    def size(self) -> tuple[int, int]: ...


class FilesByStem:
    """The files of a folder, or of the folders that match a pattern, found by an image's stem."""

    def __init__(self, location: str | Path, what: str) -> None:
        self.location, self._what = Path(location).expanduser().absolute(), what
        pattern = str(self.location)
        matches = [pattern] if self.location.exists() else glob.glob(pattern)
        folders = [Path(match) for match in sorted(matches) if Path(match).is_dir()]
        if not folders:
            raise MdnbError(f"The folder of {what} {location} does not exist.")
        self.fingerprints = Fingerprints(self.location)
        self._files: dict[str, list[Path]] = defaultdict(list)
        for folder in folders:
            for file in visible_files(folder):
                if file.lower().endswith(maps.SUFFIXES):
                    self._files[folded((folder / file).stem)].append(folder / file)

    def candidates(self, sample: Named) -> list[Path]:
        # Marigold's and GeoWizard's scripts append `_pred`.
        found = self._files.get(sample.name) or self._files.get(f"{sample.name}_pred", [])
        if not found and sample.name != (stem := folded(sample.image.stem)):
            scene = sample.group or sample.image.parent.name
            found = [file for file in self._files.get(stem, []) if scene in file.parts]
        # A raw array wins over a picture of it.
        raw = [file for file in found if file.suffix.lower() in (".npy", ".npz")]
        return raw if raw and len({file.parent for file in found}) == 1 else found

    def files(self, samples: Sequence[Named]) -> list[Path]:
        """One file for each sample. A missing one is an error, never a smaller denominator."""
        found = [self.candidates(sample) for sample in samples]
        if missing := [s.name for s, files in zip(samples, found, strict=True) if not files]:
            raise ModelError(
                f"{len(missing)} of {len(samples)} {self._what} are missing from {self.location}: "
                f"{some(missing)}."
            )
        if several := next((files for files in found if len(files) > 1), None):
            raise ModelError(f"One image has several {self._what}: {some(several)}. Keep one.")
        return [files[0] for files in found]
