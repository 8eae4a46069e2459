"""The pictures that the glass finder is trained on, each with where its glass is."""

import json
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import skimage.data
from PIL import Image

from mdnb.io.images import read_image
from mdnb.io.masks import read_mask

NYU_WINDOW = 8  # of its 40 classes, from 0. Blinds, curtains and mirrors are not seen through
NYU_FRAMES, NYU_BORDER = 1449, np.s_[10:-10, 10:-10]
COCO_OPEN_LICENCES = ("Attribution License", "No known copyright restrictions")
COCO_GLASS = ("window-other", "wine glass")
COCO_UNSURE = ("window-blind", "mirror-stuff", "door-stuff", "bottle", "cup", "vase", "house")
COCO_UNSURE += ("building-other-merged", "car", "bus", "train", "truck", "oven", "microwave")
# Those under CC BY 4.0 or CC0, in Debian's lomiri-wallpapers-16.04, that show no glass.
WALLPAPERS = ("*_by_Aitzol_*", "*_by_freespace*", "seeding_*", "umang_*")
SKIMAGE = ("astronaut", "brick", "chelsea", "coffee", "grass", "gravel", "rocket")


class Picture(NamedTuple):
    """`opening` is 1 where a pane is or could be, 0 elsewhere, and NaN where that is unknown."""

    pixels: np.ndarray
    opening: np.ndarray
    is_empty: bool = False  # the opening has no pane


def _without_glass(picture):
    image = Image.fromarray(read_image(picture))
    image.thumbnail((1280, 1280))
    return Picture(np.asarray(image), np.zeros(image.size[::-1], np.float32))


def nyu_part(test_frames, part):
    """The numbers of the frames for `train`, `tuning` or `report`.

    Neighbours show one room, so the training frames are dealt out in runs of 25. Every fourth run
    is kept back, and every eighth is for tuning.
    """
    test = set(map(int, Path(test_frames).read_text().split()))
    if part == "report":
        return sorted(test)
    runs = {"train": (0, 1, 2, 4, 5), "tuning": (6,)}[part]
    return [n for n in range(NYU_FRAMES) if n not in test and n // 25 % 8 in runs]


def nyu_frame(folder, number):
    classes = np.asarray(Image.open(folder / f"nyu_labels40/{number}.png"))[NYU_BORDER]
    pixels = read_image(folder / f"nyu_images/{number}.jpg")[NYU_BORDER]
    return Picture(pixels, np.float32(classes == NYU_WINDOW))


def coco_photographs(folder):
    """Those with an open licence, by their address on Flickr."""
    found = {}
    for file in sorted(folder.glob("**/panoptic_*2017.json")):
        coco = json.loads(file.read_bytes())
        licences = [each["id"] for each in coco["licenses"] if each["name"] in COCO_OPEN_LICENCES]
        names = {each["id"]: each["name"] for each in coco["categories"]}
        labels = {each["image_id"]: each for each in coco["annotations"]}
        for image in (each for each in coco["images"] if each["license"] in licences):
            label = labels[image["id"]]
            ids = read_image(file.with_suffix("") / label["file_name"]) @ [1, 256, 256**2]
            kinds = {each["id"]: names[each["category_id"]] for each in label["segments_info"]}
            glass = np.isin(ids, [each for each in kinds if kinds[each] in COCO_GLASS])
            unsure = np.isin(ids, [0, *(each for each in kinds if kinds[each] in COCO_UNSURE)])
            pixels = read_image(next(folder.glob(f"images/*/{image['file_name']}")))
            found[image["flickr_url"]] = Picture(
                pixels, np.float32(np.where(unsure, np.nan, glass))
            )
    return found


def other_photographs(wallpapers):
    files = [file for pattern in WALLPAPERS for file in sorted(wallpapers.glob(pattern))]
    found = {file.name: _without_glass(file) for file in files}
    return found | {name: _without_glass(getattr(skimage.data, name)()) for name in SKIMAGE}


def rendered(folder, name):
    """A scene and its twin, or a trap."""
    if (trap := folder / f"traps/images/{name}.jpg").exists():
        lure = np.float32(read_mask(folder / f"traps/lures/{name}.png"))
        return [Picture(read_image(trap), lure, is_empty=True)]
    opening = np.float32(read_mask(folder / f"masks/{name}.png"))
    return [
        Picture(read_image(folder / f"images/{name}.jpg"), opening),
        Picture(read_image(folder / f"twins/{name}-twin.jpg"), opening, is_empty=True),
    ]


def _through_glass(behind, reflected, rng):
    """Light adds up before the camera's curve, so lamps and windows reflect the most."""
    reflected = cv2.GaussianBlur(reflected[:, ::-1], (0, 0), rng.uniform(0.3, 2.5))
    through, back = (behind / 255) ** 2.2, (reflected / 255) ** rng.uniform(2.2, 4)
    tint = rng.uniform(0.5, 0.95) * rng.uniform([0.8, 0.95, 0.88], 1)
    light = tint * through + rng.uniform(0.08, 0.5) * back + rng.uniform(0, 0.02)
    return 255 * light.clip(0, 1) ** (1 / 2.2)


def with_pane(room, behind, reflected, rng):
    """A framed pane, seen at an angle, in `room`. `behind` may be that room itself."""
    height, width = room.opening.shape
    behind, reflected = (cv2.resize(each.pixels, (width, height)) for each in (behind, reflected))
    half, centre = rng.uniform(0.25, 0.75, 2), rng.uniform(0.35, 0.65, 2)
    slant = 1 + rng.uniform(-0.3, 0.3) * np.array([-1, 1, 1, -1])
    offsets = half * np.c_[[-1, 1, 1, -1], slant * [-1, -1, 1, 1]]
    corners = np.int32((centre + offsets) * (width, height))
    pane, frame = np.zeros((2, height, width), np.uint8)
    cv2.fillPoly(pane, [corners], 255, cv2.LINE_AA)
    cv2.polylines(frame, [corners], True, 255, int(rng.integers(2, 26)), cv2.LINE_AA)
    for share in np.linspace(0, 1, rng.integers(2, 5))[1:-1]:
        top, bottom = np.int32(corners[[0, 3]] + share * (corners[[1, 2]] - corners[[0, 3]]))
        cv2.line(frame, top, bottom, 255, int(rng.integers(1, 16)), cv2.LINE_AA)
    shading = cv2.resize(rng.uniform(0.6, 1.2, (3, 4)), (width, height))[..., None]
    paint = shading * rng.uniform(15, 210) * rng.uniform(0.9, 1.1, 3)
    pixels = room.pixels + pane[..., None] / 255 * (
        _through_glass(behind, reflected, rng) - room.pixels
    )
    pixels += frame[..., None] / 255 * (paint - pixels)
    opening = np.where(frame > 127, 0, np.where(pane > 127, 1, room.opening))
    return Picture(np.uint8(pixels.clip(0, 255)), np.float32(opening))


def varied(picture, rng):
    """Another crop, tone and quality, so that nothing can be told from traces of the source."""
    height, width = picture.opening.shape
    rows, columns = np.int32(np.array([height, width]) * rng.uniform(0.65, 1, 2))
    top, left = rng.integers(height - rows + 1), rng.integers(width - columns + 1)
    window = np.s_[top : top + rows, left : left + columns]
    way, gamma, gains = rng.choice([-1, 1]), rng.uniform(0.75, 1.35), rng.uniform(0.9, 1.1, 3)
    side = min(columns, int(rng.uniform(300, 700)))
    pixels = cv2.resize(
        picture.pixels[window][:, ::way], (side, side * 3 // 4), interpolation=cv2.INTER_AREA
    )
    pixels = 255 * gains * (pixels / 255) ** gamma + rng.normal(0, rng.uniform(0, 3), pixels.shape)
    quality = cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(60, 98))
    jpeg = cv2.imencode(".jpg", np.uint8(pixels.clip(0, 255))[..., ::-1], quality)[1]
    pixels = cv2.imdecode(jpeg, cv2.IMREAD_COLOR_RGB)
    return Picture(pixels, picture.opening[window][:, ::way], picture.is_empty)
