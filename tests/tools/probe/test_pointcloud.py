"""`probe --ply`, of a flat wall that runs from 2 m on the right to 4 m on the left."""

import json
from pathlib import Path

import numpy as np
import pytest
from helpers import PROBE, Function, save, texture
from PIL import ExifTags, Image

from mdnb.core.depthmap import DepthMap, Prediction
from mdnb_tools.probe.pointcloud import Lens, point_cloud

WALL = "1 / np.tile(np.linspace(1 / 4, 1 / 2, 64), (48, 1))"


def read_ply(content):
    header, body = content.split(b"end_header\n")
    points = np.frombuffer(body, [("xyz", "<f4", 3), ("rgb", "u1", 3), ("layer", "u1")])
    assert f"element vertex {len(points)}\n".encode() in header
    return header.decode(), points


@pytest.fixture
def cloud(cli, tmp_path):
    def make(result=WALL, larger="metres", *flags, exif=None):
        spec = Function(tmp_path / "m.py", result).spec.replace("nearer", larger)
        save(Path("masks/p.png"), np.zeros((48, 48), np.uint8))
        Image.fromarray(texture()).save("p.jpg", exif=exif or Image.Exif())
        cli("probe", "p.jpg", "--model", spec, "--masks=masks", "--out=out", "--ply", *flags)
        header, points = read_ply(Path("out/p/layers.ply").read_bytes())
        return header, points["xyz"].astype(float)

    return make


@pytest.mark.parametrize(
    ("result", "larger", "span", "unit"),
    [
        (WALL, "metres", (2, 4), "unit: metres"),
        (f"7 / ({WALL}) - 1", "nearer", (1, 10), "scale unknown"),
        ("(1 / np.tile(np.linspace(0.1, 1, 64), (48, 1)) - 1) / 9", "farther", (1, 10), "unknown"),
    ],
)
def test_a_wall_is_flat_and_metres_stay_metres(cloud, result, larger, span, unit):
    header, points = cloud(result, larger)
    assert (-points[:, 2].max(), -points[:, 2].min()) == pytest.approx(span)
    assert np.linalg.svd(points - points.mean(axis=0))[1][2] < 1e-3
    assert unit in header


def test_holes_and_sky_have_no_points(cloud):
    rows = "np.arange(48)[:, None]"
    _, points = cloud(f"np.where({rows} < 8, 0, np.where({rows} < 12, np.inf, {WALL}))")
    assert len(points) == 36 * 64
    assert (-points[:, 2].max(), -points[:, 2].min()) == pytest.approx((2, 4))


SENSOR = {"FocalLength": 18, "FocalPlaneXResolution": 1280 / 3.6, "FocalPlaneResolutionUnit": 3}


@pytest.mark.parametrize(
    ("tags", "turned", "flags", "degrees", "source"),
    [
        ({}, False, [], 60, "by default"),
        ({"FocalLengthIn35mmFilm": 0, "FocalLength": 4.2}, False, [], 60, "by default"),
        # A 4:3 picture with the film's diagonal is 34.6 mm wide and 26.0 mm high.
        ({"FocalLengthIn35mmFilm": 120}, False, [], 16.4, "from EXIF"),
        ({"FocalLengthIn35mmFilm": 120}, True, [], 12.3, "from EXIF"),
        ({"FocalLengthIn35mmFilm": 120}, False, ["--fov=40"], 40, "as given"),
        # 18 mm before a sensor that is 36 mm and 1,280 pixels wide.
        (SENSOR | {"ExifImageWidth": 1280}, False, [], 90, "from EXIF"),
    ],
)
def test_the_lens(cloud, cli, tags, turned, flags, degrees, source):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6 if turned else 1
    exif.get_ifd(ExifTags.IFD.Exif).update({ExifTags.Base[k]: v for k, v in tags.items()})
    header, points = cloud("np.full((9, 9), 2.0)", "metres", *flags, exif=exif)
    columns = 48 if turned else 64
    edge = points[:, 0].max() * columns / (columns - 1)  # from the last pixel's centre
    assert np.degrees(2 * np.arctan(edge / 2)) == pytest.approx(degrees, abs=0.1)
    assert json.loads(Path("out/p/probe.json").read_text())["lens"]["source"] == source
    assert source in header
    assert source in cli.stderr


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("larger", ["nearer", "farther", "metres"])
@pytest.mark.parametrize("result", ["0 * pixels[..., 0]", "pixels[..., 0] // 200"])
def test_exports_of_maps_with_zeros_are_finite(cli, tmp_path, result, larger):
    spec = Function(tmp_path / "m.py", result).spec.replace("nearer", larger)
    cli(*PROBE, save(tmp_path / "p.png", texture()), "--model", spec, "--out=out", "--ply")
    assert np.isfinite(read_ply((tmp_path / "out/p/layers.ply").read_bytes())[1]["xyz"]).all()
    for name in ("rgb", "lvp", "layer1", "layer2", "ambiguity"):
        assert np.isfinite(np.load(f"out/p/{name}.npy")).all()


def test_a_point_cloud_is_a_pinhole_projection():
    pane = np.zeros((10, 20), bool)
    pane[:, 10:] = True
    maps = (DepthMap(values, "disparity") for values in (1.0 * pane, 0.0 * pane))
    image = texture(0, (20, 10))
    _, points = read_ply(point_cloud(image, Prediction(tuple(maps), pane), Lens(90, "as given")))
    glass, background = (points[points["layer"] == layer] for layer in (1, 2))
    np.testing.assert_allclose(glass["xyz"][0], [0.05, 0.45, -1], rtol=1e-6)
    np.testing.assert_allclose(background["xyz"][0], [-9.5, 4.5, -10], rtol=1e-6)
    np.testing.assert_array_equal(background["rgb"], image.reshape(-1, 3))
    assert len(glass) == 100
