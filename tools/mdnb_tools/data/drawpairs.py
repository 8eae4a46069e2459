"""Draw a dataset's pairs on their images, so that a person can check them."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from tqdm import tqdm

from mdnb.core.errors import MdnbError, warn
from mdnb.datasets.sample import Dataset, Sample
from mdnb.io.files import write_atomically
from mdnb_tools.data.signing import check_replaceable, encode_signed
from mdnb_tools.upright import Upright

_SIDE = 1600
_COLOURS = {"same": "#56b4e9", "reverse": "#e69f00"}
_SIGNATURE = "Drawn by mdnb data check"


def _drawing(sample: Sample, two_layers: bool) -> Image.Image:
    photo = Upright.of(sample.image)
    image = photo.picture(_SIDE)
    scale, radius = np.divide(image.size, photo.size), max(4, max(image.size) // 130)
    pen, font = ImageDraw.Draw(image), ImageFont.load_default(max(11, 2 * radius))
    for pair in sample.pairs:
        ends = (pair.first, pair.second) if pair.layer1 > 0 else (pair.second, pair.first)
        near, far = (tuple(np.add(end, 0.5) * scale) for end in ends)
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


def draw_pairs(dataset: Dataset, folder: Path) -> int:
    """Writes `NAME-pairs.jpg` for each image that has pairs, and returns how many."""
    targets = {folder / f"{s.name}-pairs.jpg": s for s in dataset.with_labels("pairs")}
    if not targets:
        raise MdnbError(f"{dataset.name} has no pairs to draw.")
    inputs = {p.parent.resolve() for s in dataset.samples for p in (s.image, s.mask) if p}
    if folder.resolve() in inputs:
        raise MdnbError(f"{folder} holds the dataset's own pictures. Draw into another folder.")
    check_replaceable(targets, _SIGNATURE)
    drawn = 0
    for path, sample in tqdm(targets.items(), "Drawing", unit="image", delay=2):
        try:
            drawing = _drawing(sample, dataset.two_layers)
        except MdnbError:
            warn(f"{sample.name} cannot be read, so it is not drawn.")
            continue
        write_atomically(path, encode_signed(np.asarray(drawing), "JPEG", _SIGNATURE, quality=90))
        drawn += 1
    return drawn
