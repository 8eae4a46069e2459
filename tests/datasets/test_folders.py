"""A dataset is whatever labels it has."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import RAMP, ROOT, row, save, texture

import mdnb
from mdnb import MdnbError, MdnbWarning

QUARTER = 255 * (RAMP < 16).astype(np.uint8)


@pytest.fixture(params=[("images", "masks"), ("train/image", "train/mask")], ids=["plain", "GDD's"])
def photos(request, tmp_path):
    images, masks = (tmp_path / "photos" / name for name in request.param)
    for number in range(3):
        save(images / f"{number}.jpg", texture(number))
        save(masks / f"{number}.png", QUARTER)
    return images, masks


def test_masks_alone_are_scored_beside_calling_everything_glass(evaluate, brightness, photos):
    table = evaluate(brightness.spec, "photos")
    found = row(table, "mask_iou", "label-free")
    assert (found.n, found.blind, found.blind_map) == (3, 25, "control-all-glass")
    assert set(table["metric"]) == {"mask_iou", "detail"}


@pytest.mark.parametrize("ending", ["_mask", "-mask"])
def test_a_mask_may_say_so_in_its_name(cli, photos, ending):
    for file in list(photos[1].iterdir()):
        file.rename(file.with_stem(file.stem + ending))
    assert cli("data", "check", "photos") == "photos: 3 images, with glass masks; problems: 0\n"
    assert not cli.stderr


def test_strays_are_left_out_counted_and_named(cli, photos):
    images, masks = photos
    save(images / "7.png", QUARTER)
    for number in (7, 8):
        save(masks / f"{number}.png", QUARTER)
    assert cli("data", "check", "photos") == "photos: 3 images, with glass masks; problems: 0\n"
    assert "1 files among the images are copies of masks" in cli.stderr
    assert "2 masks have no image" in cli.stderr
    assert "8.png" in cli.stderr


def test_a_folder_without_labels_or_images_says_so(evaluate, brightness, photos):
    images, masks = photos
    shutil.rmtree(masks)
    with pytest.raises(MdnbError, match="has no labels"):
        evaluate(brightness.spec, "photos")
    shutil.rmtree(images)
    with pytest.raises(MdnbError, match=r"neither annotations\.json nor an images folder"):
        evaluate(brightness.spec, "photos")


@pytest.mark.parametrize(
    ("file", "metric"),
    [
        ("layer2/room-1.png", "layer_position"),
        ("twins/room-1-twin.jpg", "glass_score"),
        ("masks/room-1.png", "mask_iou"),
    ],
)
def test_one_missing_label_costs_one_image_and_is_named(evaluate, brightness, file, metric):
    rooms = shutil.copytree(ROOT / "tests/fixtures/format-1/dataset", "rooms")
    Path(rooms, file).unlink()
    with pytest.warns(MdnbWarning, match="1 of 2 images of rooms lack .*: room-1"):
        table = evaluate(brightness.spec, rooms, prompts=["label-free"])
    assert row(table, metric, "label-free").n == 1


def test_the_shots_of_one_scene_are_resampled_together():
    """Nine shots of one scene say no more about other scenes than one shot does."""
    one, two = (mdnb.evaluate("dpt", "glassrooms-cues", limit=limit) for limit in (9, 18))
    assert one["low"].isna().all()
    assert two["low"].notna().all()
