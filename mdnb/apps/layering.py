"""Which method gives the layers of a user's own pictures."""

from pathlib import Path

from mdnb.core.errors import MdnbError, ModelError, warn
from mdnb.datasets.sample import Sample
from mdnb.engine.options import RunOptions
from mdnb.io.stems import FilesByStem
from mdnb.methods import labelfree, painting
from mdnb.models import resident
from mdnb.models.finder import finder

RELIABILITY = {
    "auto": painting.RELIABILITY,
    "paint": painting.RELIABILITY_WITH_MASKS,
    "label-free": labelfree.RELIABILITY,
}


def masks_of(pictures: dict[str, Path], folder: Path) -> dict[Path, Path]:
    """Each picture's mask file. The pictures are not opened yet, so their sizes are unknown."""
    samples = [Sample(name, path, (0, 0)) for name, path in pictures.items()]
    return dict(zip(pictures.values(), FilesByStem(folder, "masks").files(samples), strict=True))


def choose_method(asked: str | None, masks: Path | None, options: RunOptions) -> str:
    """By default `auto`. A program that never asked for the glass finder works without it."""
    method = asked or ("paint" if masks else "auto")
    if (method == "paint") != bool(masks):
        raise MdnbError("--method paint needs --masks, which no other method uses.")
    if method == "auto":
        try:
            resident.predictor(finder(), options.runtimes[0])
        except ModelError as error:
            if asked:
                raise
            warn(f"{error} The layers are by label-free, which is right less often.")
            return "label-free"
    return method
