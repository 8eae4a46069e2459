"""Draw a dataset's pairs on their images, so that a person can check them."""

import io
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from tqdm import tqdm

from mdnb.core.errors import MdnbError, warn
from mdnb.datasets.sample import Dataset, Sample
from mdnb.io.files import write_atomically
from mdnb.io.images import opened
from mdnb_tools.upright import Upright

_SIDE = 1600
_COLOURS = {"same": "#56b4e9", "reverse": "#e69f00"}
_SIGNATURE = b"Drawn by mdnb data check"  # tells an earlier drawing from any other file


def _drawing(sample: Sample, two_layers: bool) -> Image.Image:
    photo = Upright.of(sample.image)
    image = photo.picture(_SIDE)
    scale, radius = np.divide(image.size, photo.size), max(4, max(image.size) // 130)
    pen, font = ImageDraw.Draw(image), ImageFont.load_default(max(11, 2 * radius))
    for pair in sample.pairs:
        ends = (pair.first, pair.second) if pair.layer1 > 0 else (pair.second, pair.first)
        near, far = (tuple(np.add(photo.shown(end), 0.5) * scale) for end in ends)
        colour = _COLOURS[pair.subset]
        pen.line([near, far], "black", radius // 4 + 3)
        pen.line([near, far], colour, radius // 4 + 1)
        pen.circle(near, radius, colour, "black")
        pen.circle(far, radius, "black", colour, radius // 3 + 1)
    key = "Filled: nearer"
    if two_layers:
        key += " on the glass. Blue: Same. Orange: Reverse."
    # In a strip of its own, where it hides no point.
    sheet = Image.new("RGB", (image.width, image.height + 4 * radius))
    sheet.paste(image)
    ImageDraw.Draw(sheet).text((radius, image.height + 2 * radius), key, "white", font, "lm")
    return sheet


def _is_drawing(path: Path) -> bool:
    try:
        with opened(path) as image:
            return image.info.get("comment") == _SIGNATURE
    except MdnbError:
        return False


def draw_pairs(dataset: Dataset, folder: Path) -> int:
    """Writes `NAME-pairs.jpg` for each image that has pairs, and returns how many."""
    targets = {folder / f"{s.name}-pairs.jpg": s for s in dataset.with_labels("pairs")}
    if not targets:
        raise MdnbError(f"{dataset.name} has no pairs to draw.")
    inputs = {p.parent.resolve() for s in dataset.samples for p in (s.image, s.mask) if p}
    if folder.resolve() in inputs:
        raise MdnbError(f"{folder} holds the dataset's own pictures. Draw into another folder.")
    for path in targets:
        if path.exists() and not _is_drawing(path):
            raise MdnbError(f"{path} exists, and mdnb did not draw it. Draw into another folder.")
    drawn = 0
    for path, sample in tqdm(targets.items(), "Drawing", unit="image", delay=2):
        try:
            drawing = _drawing(sample, dataset.two_layers)
        except MdnbError:
            warn(f"{sample.name} cannot be read, so it is not drawn.")
            continue
        content = io.BytesIO()
        drawing.save(content, "JPEG", quality=90, comment=_SIGNATURE)
        write_atomically(path, content.getvalue())
        drawn += 1
    return drawn
