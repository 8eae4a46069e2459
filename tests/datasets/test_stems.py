"""Predictions under the names that other tools give them."""

from pathlib import Path

import pytest

from mdnb import MdnbError
from mdnb.datasets.sample import Sample
from mdnb.datasets.stems import FilesByStem

A, B = "2011_09_26_drive_0002_sync", "2011_09_26_drive_0009_sync"
PHOTOS = [Sample(name, Path(f"images/{name}.jpg"), (4, 3)) for name in ("1", "1-1")]
KITTI = [Sample(f"{d}__069", Path(d, "image_02/data/069.png"), (4, 3), group=d) for d in (A, B)]
ONE_DRIVE = [Sample("069", KITTI[1].image, (4, 3), group=B)]
NYU = [Sample("rgb_0001", Path("kitchen/rgb_0001.png"), (4, 3), group="kitchen")]


def found(samples, files, location="out", what="maps"):
    for file in files:
        Path("out", file).parent.mkdir(parents=True, exist_ok=True)
        Path("out", file).touch()
    matched = FilesByStem(location, what).files(samples)
    return [file.relative_to(Path("out").absolute()).as_posix() for file in matched]


@pytest.mark.parametrize(
    ("samples", "right", "decoys"),
    [
        (PHOTOS, ["1_depth.npy", "1-1_depth.npy"], ["1_depth.png", "1_depth_colored.png"]),
        (PHOTOS, ["pred_1.npy", "pred_1-1.npy"], ["pred_11.npy"]),
        (PHOTOS, ["1_disp.npy", "1-1_disp.npy"], ["1_disp.jpeg"]),
        (PHOTOS, ["1.pfm", "1-1.exr"], ["1.png", "1-1.png", "1_depth.npy"]),
        (PHOTOS, ["1_pred.png", "1-1_pred.png"], ["1_depth.png"]),
        (KITTI, [f"{A}_069.png", f"{B}_069.png"], []),
        (KITTI, [f"{A}/image_02/pred_069.npy", f"{B}/image_02/pred_069.npy"], []),
        (ONE_DRIVE, [f"{B}/pred_069.npy"], [f"{A}/pred_069.npy"]),
        (NYU, ["test/kitchen/pred_0001.npy"], ["test/kitchen/pred_0002.npy"]),
        (NYU, ["kitchen_rgb_0001.png"], ["hall_rgb_0001.png"]),
    ],
)
def test_the_usual_names_are_matched(samples, right, decoys):
    assert found(samples, [*decoys, *right]) == right


@pytest.mark.parametrize(
    ("pattern", "right", "decoys"),
    [
        (
            "{name}-dpt_large",
            ["1-dpt_large.pfm", "1-1-dpt_large.pfm"],
            ["1-dpt_large.png", "1.npy"],
        ),
        ("{name}.png", ["1.png", "1-1.png"], ["1.npy"]),
        ("{name}/depth.exr", ["1/depth.exr", "1-1/depth.exr"], ["1/points.exr"]),
        ("run*/v[2]_{name}", ["run1/v[2]_1.npy", "run2/v[2]_1-1.npy"], ["old/v[2]_1.npy"]),
    ],
)
def test_a_pattern_says_where_the_name_stands(pattern, right, decoys):
    assert found(PHOTOS, [*decoys, *right], f"out/{pattern}") == right


@pytest.mark.parametrize(
    ("samples", "files", "message"),
    [
        (PHOTOS[:1], ["pred_1.npy", "1_depth.png"], r"several maps.*\{name\}"),
        (PHOTOS[:1], ["one/1.npy", "two/1.png"], "several maps"),
        (
            PHOTOS,
            ["1-final.npy", "1-1-final.npy"],
            r"2 of 2 maps are missing.*-final\.npy.*\{name\}",
        ),
        (KITTI, ["pred_069.npy"], "2 of 2 maps are missing"),
        ([PHOTOS[0], Sample("1_depth", Path("1_depth.jpg"), (4, 3))], ["1_depth.npy"], "any of"),
    ],
)
def test_what_is_ambiguous_is_refused(samples, files, message):
    with pytest.raises(MdnbError, match=message):
        found(samples, files)


def test_a_depth_map_is_never_taken_for_a_mask():
    assert found(PHOTOS[:1], ["1_depth.png", "1_mask.png"], what="masks") == ["1_mask.png"]
