from pathlib import Path

import numpy as np
import pytest
from helpers import RAMP, annotate, pair, save
from PIL import Image

from mdnb import MdnbError, MdnbWarning


def test_points_off_the_glass_are_a_warning(cli, dataset):
    for number in range(6):
        edge = {2: 10, 4: 30}.get(number, 0)
        save(dataset / f"masks/{number}.png", (edge <= RAMP).astype(np.uint8) * 255)
    with pytest.warns(MdnbWarning, match=r"3 points .*: 2 \[5, 30\], 4 \[20, 7\], 4 \[5, 30\]\."):
        assert "problems: 0" in cli("data", "check", dataset)


def test_images_without_a_sure_pair_are_named(cli, dataset):
    annotate(dataset, {f"images/{n}.png": [pair(1 if n else 0)] for n in range(5)})
    cli("data", "check", dataset)
    assert "2 images have no sure pair, and are left out: images/0.png, images/5.png" in cli.stderr


def test_the_filled_end_is_nearer_on_the_glass(cli):
    save(Path("d/images/a.png"), np.full((600, 800, 3), 128, np.uint8))
    far_first = {"foreground_label": "far", "background_label": "near"}
    points = {"point1": [100, 400], "point2": [700, 500]}
    annotate(Path("d"), {"images/a.png": [pair(1, (600, 100), (200, 150)), points | far_first]})
    for _ in range(2):  # its own drawings may be replaced
        cli("data", "check", "d", "--draw", "out")
    pixels = np.asarray(Image.open("out/a-pairs.jpg"), int)
    blue, orange, black = (86, 180, 233), (230, 159, 0), (0, 0, 0)
    colours = {(600, 100): blue, (200, 150): black, (100, 400): black, (700, 500): orange}
    for (x, y), colour in colours.items():
        assert np.abs(pixels[y, x] - colour).max() < 50


def test_drawing_overwrites_nothing_else(cli, dataset):
    other = save(Path("out/3-pairs.jpg"), np.zeros((4, 4), np.uint8))
    before = other.read_bytes()
    for folder, message in (("out", "did not write"), (dataset / "images", "own pictures")):
        with pytest.raises(MdnbError, match=message):
            cli("data", "check", dataset, "--draw", folder)
    assert list(Path("out").iterdir()) == [other]
    assert other.read_bytes() == before
    assert len(list(dataset.glob("images/*"))) == 6
