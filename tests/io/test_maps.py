import json
import pickle
import re
from pathlib import Path

import cv2
import numpy as np
import pytest
from helpers import RAMP, Function, assert_same_scores, save, texture, value, write_maps
from hypothesis import given
from hypothesis import strategies as st

import mdnb
from mdnb import MdnbError, MdnbWarning
from mdnb.core.depthmap import DepthMap
from mdnb.core.mapchecks import checked_map
from mdnb.datasets.sample import Sample
from mdnb.models.saved import read_saved


def test_direction_is_only_a_sign(evaluate, dataset, tmp_path):
    farther = evaluate(write_maps(tmp_path / "a", -RAMP), dataset, larger="farther")
    assert value(farther, "sra1") == 100
    assert_same_scores(farther, evaluate(write_maps(tmp_path / "b"), dataset, larger="nearer"))


def test_zeros_keep_their_order_and_tie(evaluate, dataset, tmp_path):
    table = evaluate(write_maps(tmp_path / "m", (RAMP - 45).clip(0)), dataset, larger="nearer")
    assert value(table, "sra1", subset="same") == 100
    assert [value(table, m, subset="reverse") for m in ("ties", "sra1", "sra2")] == [100, 0, 0]


@pytest.mark.parametrize("step", [5e-4, 1e-12])
def test_close_values_survive_the_store(evaluate, dataset, tmp_path, step):
    maps = write_maps(tmp_path / "m", 0.5 + step * (RAMP > 30))
    for _ in ("computed", "read back"):
        assert value(evaluate(maps, dataset, larger="nearer"), "sra1") == 100


@pytest.mark.parametrize(
    "result", ["pixels[..., 0] * np.nan", "pixels", "pixels[0, :, 0]", "pixels[..., 0].T", "None"]
)
def test_a_bad_map_names_model_and_image(evaluate, dataset, tmp_path, home, result):
    with pytest.raises(MdnbError, match=r"bad:predict failed on \d\.png"):
        evaluate(Function(tmp_path / "bad.py", result).spec, dataset)
    assert not list(home.glob("results/**/*.json"))


@pytest.mark.parametrize(("larger", "sign"), [("farther", -1), ("nearer", 1), ("metres", -1)])
def test_sky_is_farthest_and_ties_with_sky(evaluate, dataset, tmp_path, larger, sign):
    maps = write_maps(tmp_path / "m", np.where(RAMP < 45, np.inf, 100 + sign * RAMP))
    table = evaluate(maps, dataset, larger=larger)
    assert value(table, "sra1", subset="same") == value(table, "ties", subset="reverse") == 100


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_constant_map_ties_and_warns(evaluate, dataset, tmp_path):
    maps = write_maps(tmp_path / "m", np.full((17, 23), 0.3, np.float32))
    with pytest.warns(MdnbWarning, match="constant"):
        table = evaluate(maps, dataset, larger="nearer", prompts=["lvp", "label-free"])
    assert value(table, "ties") == 100
    assert not table.query("metric != 'ties'")["value"].any()


def test_pictures_of_maps(evaluate, dataset, tmp_path):
    grey = write_maps(tmp_path / "grey", RAMP.astype(np.uint8), suffix=".png")
    for _ in ("computed", "read back"):
        with pytest.warns(MdnbWarning, match="8 bits"):
            evaluate(grey, dataset, larger="nearer")
    with pytest.raises(MdnbError, match="colour map does not keep the order"):
        evaluate(write_maps(tmp_path / "c", texture(), suffix=".png"), dataset, larger="nearer")


def test_a_reversed_direction_is_suspected(evaluate, dataset, tmp_path):
    with pytest.warns(MdnbWarning, match="probably reversed"):
        evaluate(write_maps(tmp_path / "m"), dataset, larger="farther")


def test_missing_maps_are_counted_and_named(evaluate, dataset, tmp_path):
    with pytest.raises(MdnbError, match=r"2 of 6 maps are missing.*(4, 5|5, 4)"):
        evaluate(write_maps(tmp_path / "m", count=4), dataset, larger="nearer")


def test_a_stochastic_model_repeats_itself(dataset, tmp_path):
    spec = Function(tmp_path / "noise.py", "np.random.rand(48, 64)").spec
    first = mdnb.probe(texture(), spec)
    np.random.rand()
    np.testing.assert_array_equal(first, mdnb.probe(texture(), spec))
    np.testing.assert_array_equal(first.rgb, first.lvp)


def test_score_reads_every_format_and_the_released_layout(cli, dataset, tmp_path):
    folder = tmp_path / "out/images/DPT"
    small = cv2.resize(RAMP, (32, 20))
    save(folder / "0.png", (small * 1000).astype(np.uint16))
    save(folder / "1.tiff", small.astype(np.float32))
    save(folder / "2.npy", small[None])
    save(folder / "3_pred.npy", small.astype(np.float16))
    np.savez(folder / "4.npz", small)
    np.savez_compressed(folder / "5.npz", depth=small, confidence=-small)
    flags = ["--maps", "rgb=out/*/DPT", "--larger=nearer", "--format=json"]
    rows = json.loads(cli("score", "--dataset", dataset, *flags))
    assert {r["value"] for r in rows if r["metric"] == "sra1"} == {100}


class Trap:
    def __reduce__(self):
        return open, ("unpickled", "w")


def write_header_only(path):
    with path.open("wb") as file:
        header = {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)}
        np.lib.format.write_array_header_1_0(file, header)


@pytest.mark.parametrize(
    "write",
    [
        lambda path: np.save(path, np.array([Trap()])),
        lambda path: path.write_bytes(pickle.dumps(Trap())),
        lambda path: path.write_bytes(path.read_bytes()[:200]),
        write_header_only,
    ],
)
def test_a_bad_file_is_named_and_never_unpickled(evaluate, dataset, tmp_path, write):
    maps = write_maps(tmp_path / "m")
    write(tmp_path / "m/rgb/2.npy")
    with pytest.raises(MdnbError, match=r"2\.npy"):
        evaluate(maps, dataset, larger="nearer")
    assert not (tmp_path / "unpickled").exists()


@given(st.tuples(*[st.integers(2, 90)] * 4), st.integers(0, 999))
def test_reading_points_equals_resizing_the_whole_map(sides, seed):
    rng = np.random.default_rng(seed)
    values, size = rng.random(sides[:2]), sides[2:]
    points = rng.integers(size, size=(20, 2, 2))
    expected = cv2.resize(values, size)[points[..., 1], points[..., 0]]
    np.testing.assert_allclose(DepthMap(values, "depth").at(points, size), expected, atol=1e-5)


def saved(values, size, kind="depth"):
    output = read_saved(save(Path("map.npy"), values), kind, Sample("a", Path("a.png"), size))
    return output.layers[0].values


@pytest.mark.parametrize(
    ("size", "shape"),
    [
        ((100, 60), (100, 60)),
        ((100, 60), (50, 30)),
        ((60, 100), (30, 50)),
        ((640, 480), (518, 392)),
        ((1920, 1080), (640, 480)),
    ],
)
def test_a_transposed_map_of_any_size_is_refused(size, shape):
    both = re.escape(str(shape)) + ".*" + re.escape(str(size[::-1]))
    with pytest.raises(MdnbError, match=both):
        saved(np.ones(shape), size)


def test_a_function_cannot_return_a_small_transposed_map(dataset, tmp_path):
    with pytest.raises(MdnbError, match=r"\(320, 240\).*\(480, 640\)"):
        mdnb.evaluate(Function(tmp_path / "m.py", "pixels[::2, ::2, 0].T").spec, dataset)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("shape", [(384, 384), (480, 640), (1, 480, 640), (518, 518)])
@pytest.mark.parametrize("size", [(100, 60), (48, 64), (1242, 375), (500, 510)])
def test_a_stretched_map_is_fine(size, shape):
    assert saved(np.ones(shape), size).shape == shape[-2:]
    assert checked_map(np.ones(shape), "depth", size[::-1]).values.shape == shape[-2:]


def test_a_portrait_image_may_have_the_map_of_its_exported_picture():
    with pytest.warns(MdnbWarning, match=r"\(392, 518\).*\(64, 48\)"):
        saved(np.ones((392, 518)), (48, 64))


@pytest.mark.filterwarnings("ignore:overflow encountered")
@pytest.mark.parametrize("kind", ["disparity", "depth", "metres"])
@pytest.mark.parametrize("stored_as", [np.float16, np.float32])
def test_an_overflow_of_half_precision_is_refused(kind, stored_as):
    with pytest.raises(MdnbError, match="overflowed half precision"):
        saved((RAMP * 2000).astype(np.float16).astype(stored_as), (64, 48), kind)


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        (np.where(RAMP > 50, np.inf, RAMP), "disparity"),
        (np.where(RAMP > 2, np.inf, RAMP), "metres"),
        (np.where(RAMP > 20, np.inf, RAMP).astype(np.float16), "metres"),
    ],
)
def test_infinity_where_no_sky_is_gets_a_warning(values, kind):
    with pytest.warns(MdnbWarning, match="overflow of half precision"):
        checked_map(values, kind)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("kind", "dtype", "top"),
    [
        ("disparity", "f4", 1),
        ("disparity", "f4", 60000),
        ("depth", "f4", 60000),
        ("metres", "f2", 80),
    ],
)
def test_true_sky_passes_in_silence(kind, dtype, top):
    ground = np.linspace(0.1, 1, 48)[:: 1 if kind == "disparity" else -1, None] + 0 * RAMP
    values = (top * ground).astype(dtype)
    values[:20] = np.inf
    np.testing.assert_array_equal(checked_map(values, kind).values, values)
