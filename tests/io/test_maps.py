import json
import pickle

import cv2
import numpy as np
import pytest
from helpers import RAMP, Function, assert_same_scores, save, texture, value, write_maps
from hypothesis import given
from hypothesis import strategies as st

import mdnb
from mdnb import MdnbError, MdnbWarning
from mdnb.core.depthmap import DepthMap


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
