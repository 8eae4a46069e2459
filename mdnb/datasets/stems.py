"""Match a folder of maps or masks to a dataset's images."""

import glob
import os
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from mdnb.core.errors import MdnbError, ModelError, some, warn
from mdnb.core.mapchecks import STRETCHED
from mdnb.datasets.sample import Sample
from mdnb.io import maps
from mdnb.io.files import folded, visible_files
from mdnb.io.fingerprints import Fingerprints
from mdnb.io.frames import UPRIGHT
from mdnb.io.masks import read_mask

_NAME = "{name}"
# What other tools call an image's file. The first group of names that finds any is used.
_SPELLINGS = {
    "maps": (("{}",), ("{}_pred",), ("pred_{}", "{}_depth", "{}_disp")),
    "masks": (("{}",), ("{}_pred",), ("{}_mask", "{}-mask")),
}
_ADVICE = f"give `mdnb score` their pattern, as in --maps 'rgb=DIR/{_NAME}-final.png'"
_RAW = ((".npy", ".npz"), (".pfm", ".exr"))


def _split(location: Path) -> tuple[str, re.Pattern[str] | None]:
    """The folder to search and, if the location has a `{name}`, what its files must match."""
    head, marked, tail = location.as_posix().partition(_NAME)
    if not marked or location.exists():
        return str(location), None
    folder, _, start = head.rpartition("/")
    start, tail = (re.escape(folded(part)) for part in (start, tail))
    tail = tail.replace(re.escape(_NAME), r"\1")
    return folder, re.compile(rf"(?:.*/)?{start}([^/]+){tail}(?:\.\w+)?")


def _rawest(files: list[Path]) -> list[Path]:
    """An array wins over a picture of it that lies beside it."""
    if len({file.with_suffix("") for file in files}) == 1:
        for suffixes in _RAW:
            if raw := [file for file in files if file.suffix.lower() in suffixes]:
                return raw
    return files


class FilesByStem:
    """The files of a folder, or of the folders that match a pattern, found by an image's stem.

    A location with `{name}` in it says where in a file's path that stem stands.
    """

    def __init__(self, location: str | Path, what: str) -> None:
        self.location, self._what = Path(location).expanduser().absolute(), what
        root, pattern = _split(self.location)
        matches = [root] if os.path.exists(root) else glob.glob(root)
        folders = [Path(match) for match in sorted(matches) if Path(match).is_dir()]
        if not folders:
            raise MdnbError(f"The folder of {what} {location} does not exist.")
        self.fingerprints = Fingerprints(self.location)
        self._spellings = (("{}",),) if pattern else _SPELLINGS.get(what, _SPELLINGS["maps"])
        self._files: dict[str, list[Path]] = defaultdict(list)
        for folder in folders:
            for file in visible_files(folder):
                if not file.lower().endswith(maps.SUFFIXES):
                    continue
                if not pattern:
                    self._files[folded(Path(file).stem)].append(folder / file)
                    continue
                bare = os.path.splitext(folded(file))[0]
                if match := pattern.fullmatch(bare) or pattern.fullmatch(folded(file)):
                    self._files[match[1]].append(folder / file)

    def _called(self, stem: str) -> list[Path]:
        for spellings in self._spellings:
            if found := [f for each in spellings for f in self._files.get(each.format(stem), ())]:
                return found
        return []

    def candidates(self, sample: Sample) -> list[Path]:
        stem, scene = folded(sample.image.stem), sample.group or sample.image.parent.name

        def of_its_scene(files: list[Path]) -> list[Path]:
            return [file for file in files if scene in file.parts]

        found = self._called(sample.upright_name) or self._called(sample.name)
        if len({file.parent for file in found}) > 1:
            found = of_its_scene(found) or found
        found = found or of_its_scene(self._called(stem))
        found = found or self._called(f"{scene}_{stem}")  # as BTS names them
        if not found and stem.startswith("rgb_"):  # as Marigold names NYU's
            found = self._files.get(stem.replace("rgb_", "pred_", 1), [])
        return _rawest(found)

    def _fits_both_frames(self, sample: Sample, file: Path) -> bool:
        """Whether neither its name nor its shape says if it is upright."""
        if not sample.frame.turned or sample.upright_name in folded(file.as_posix()):
            return False
        read = read_mask if self._what == "masks" else maps.read_values
        shape = self.fingerprints.fact(file, "shape", lambda path: read(path).squeeze().shape[-2:])
        resized = (
            len(set(shape)) == 1 or tuple(shape) == STRETCHED != sample.frame.stored_size[::-1]
        )
        return resized or sample.frame.size == sample.frame.stored_size

    def files(self, samples: Sequence[Sample]) -> list[Path]:
        """One file for each sample. A missing one is an error, never a smaller denominator."""
        found = [self.candidates(sample) for sample in samples]
        advice = _ADVICE if self._what == "maps" else "name each as its image is named"
        if missing := [s.name for s, files in zip(samples, found, strict=True) if not files]:
            others = [files[0].name for files in self._files.values()]
            hint = f" It holds {some(others, 2)}; if those are meant, {advice}."
            raise ModelError(
                f"{len(missing)} of {len(samples)} {self._what} are missing from {self.location}: "
                f"{some(missing)}.{hint if others and not any(found) else ''}"
            )
        if several := next((files for files in found if len(files) > 1), None):
            raise ModelError(
                f"One image has several {self._what}: {some(several)}. "
                f"Keep one, name a folder that holds one, or {advice}."
            )
        chosen = [files[0] for files in found]
        if shared := next((file for file, uses in Counter(chosen).items() if uses > 1), None):
            names = [s.name for s, file in zip(samples, chosen, strict=True) if file == shared]
            raise ModelError(f"{shared} could be for any of {some(names)}. Give each its own.")
        matched = zip(samples, chosen, strict=True)
        if unsure := [file.name for s, file in matched if self._fits_both_frames(s, file)]:
            warn(
                f"EXIF turns the photos of {some(unsure)}. These {self._what} are taken to fit the "
                f"stored pixels, and are turned too. If they are upright, call each NAME{UPRIGHT}."
            )
        return chosen
