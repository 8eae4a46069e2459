"""Maps that were computed elsewhere, as a model."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from mdnb.core.depthmap import DepthMap, Kind, checked_map
from mdnb.core.errors import MdnbError, ModelError
from mdnb.io.files import slug
from mdnb.io.maps import read_values
from mdnb.io.stems import FilesByStem, Named


class SavedMaps:
    """One folder of maps for each prompt."""

    def __init__(self, folders: Mapping[str, str | Path]) -> None:
        self._folders = {slug(prompt): FilesByStem(at, "maps") for prompt, at in folders.items()}

    @classmethod
    def under(cls, root: Path) -> "SavedMaps":
        if not (root / "rgb").is_dir():
            raise MdnbError(
                f"{root} has no rgb folder. Saved maps go in DIR/rgb, DIR/lvp and so on."
            )
        return cls({folder.name: folder for folder in root.iterdir() if folder.is_dir()})

    def __getitem__(self, prompt: str) -> FilesByStem:
        if slug(prompt) not in self._folders:
            raise ModelError(f"There is no folder of maps for the prompt {prompt}.")
        return self._folders[slug(prompt)]

    def has_any(self, prompt: str, samples: Sequence[Named]) -> bool:
        return slug(prompt) in self._folders and any(map(self[prompt].candidates, samples))


def read_saved(path: Path, kind: Kind, size: tuple[int, int]) -> tuple[DepthMap, bool]:
    """The map of an image of `size`, and whether its file has only 8 bits."""
    values = read_values(path)
    # 480 rows by 640 is what the default resize rule gives, even for a portrait image.
    shown = None if values.shape == (480, 640) else size[::-1]
    return checked_map(values, kind, shown), values.itemsize == 1
