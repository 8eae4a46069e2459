"""What the released manual shows keeps working. Never edit these calls or their fixtures."""

import csv
import io
import json
import shutil

import numpy as np
import pytest
from helpers import ROOT, assert_same_scores, save, texture, value, write_maps

import mdnb

STORED = ROOT / "tests/fixtures/format-1"
COLUMNS = ["source", "dataset", "model", "prompt", "subset", "metric", "value", "low", "high", "n"]


def test_the_python_calls(brightness, tmp_path):
    table = mdnb.evaluate(["dpt", "zoedepth"], "glassrooms")
    assert list(table.columns[:10]) == COLUMNS
    headline = table.query("metric == 'ml_sra' and subset == 'overall'")
    assert headline["value"].round(1).tolist() == [62.6, 61.2]
    assert table.attrs["failures"] == {}
    assert "RGB takes layer 2" in table.attrs["notes"][0]

    rgb, lvp = mdnb.probe(save(tmp_path / "photo.jpg", texture()), brightness.spec)
    assert rgb.shape == lvp.shape == (48, 64)
    assert mdnb.model("dpt").kind == "disparity"
    assert list(mdnb.published().columns) == [*COLUMNS, "table"]
    assert issubclass(mdnb.MdnbError, Exception)
    assert issubclass(mdnb.MdnbWarning, UserWarning)


def test_the_reference_scores_on_the_command_line(cli):
    prompts = ["--prompt=mask-true", "--prompt=label-free"]
    out = cli("eval", "--model", "dpt", "--controls", *prompts, "--format", "csv")
    rows = [r for r in csv.DictReader(io.StringIO(out)) if r["subset"] == "overall"]
    found = {r["prompt"]: round(float(r["value"]), 1) for r in rows if r["metric"] == "ml_sra"}
    released = {"mask-true": 81.1, "label-free": 62.1, "control-rgb": 42.4, "control-coin": 41.5}
    released |= {"lvp": 62.6, "control-row": 40.4, "control-smooth": 54.6, "control-plane": 57.6}
    assert found.items() >= released.items()


@pytest.mark.parametrize(
    ("command", "written"),
    [
        ("eval --model M --dataset rooms --prompt gaussian:sigma=4 --assignment best", []),
        (
            "eval --model M --dataset rooms --limit 2 --resize native --device cpu --batch-size 2",
            [],
        ),
        ("score --dataset rooms --maps rgb=m/rgb --maps lvp=m/lvp --larger nearer --name A", []),
        ("eval --model dpt --dataset middlebury --align depth --crop none --format latex", []),
        ("data check rooms", []),
        ("data fetch glassrooms", []),
        ("data export glassrooms --book --limit 1 --out out", ["canny-4", "lvp-minmax", "rgb"]),
        ("models", []),
        ("notebooks --out out", ["overview.ipynb", "your-model.ipynb"]),
        (
            "generate rooms/images/0.png --model M --conditions-only --out out",
            ["0-lvp-condition.png"],
        ),
        (
            "probe rooms/images --model M --out out --ply --fov 50 --stride 2 --limit 1",
            [f"0/{name}.npy" for name in ("rgb", "lvp", "layer1", "layer2", "ambiguity")]
            + ["0/probe.json", "0/side-by-side.png", "0/layers.ply"],
        ),
    ],
)
def test_the_commands(cli, brightness, dataset, tmp_path, command, written):
    write_maps(tmp_path / "m")
    out = cli(*(brightness.spec if word == "M" else word for word in command.split()))
    assert out.strip() or cli.stderr.startswith("Copied")
    assert [name for name in written if not (tmp_path / "out" / name).exists()] == []


def must_not_run(image):
    raise AssertionError("the stored result was not used")


@pytest.mark.filterwarnings("error:.*damaged")
def test_the_store_of_format_1_opens_whole(home):
    shutil.copytree(STORED / "results", home / "results")
    model = mdnb.model(must_not_run, name="fixture", version="1", larger="nearer")
    table = mdnb.evaluate(model, STORED / "dataset", controls=True)
    # The stored model gave layer 2 for RGB and layer 1 for LVP.
    assert value(table, "ml_sra", "lvp") == 100
    assert value(table, "sra1", "control-plane", "same") == 100
    positions = [value(table, "layer_position", prompt) for prompt in ("rgb", "lvp")]
    assert positions == pytest.approx([1, 0], abs=1e-3)
    twins = mdnb.evaluate(model, f"glassrooms-twins:{STORED / 'dataset'}")
    assert value(twins, "absrel") == pytest.approx(0, abs=1e-3)
    for file in (STORED / "results").rglob("*.json"):
        kept = home / "results" / file.relative_to(STORED / "results")
        assert json.loads(kept.read_text()) == json.loads(file.read_text())


def test_results_under_a_shared_name_go_to_no_other_callable(home):
    """The first release stored every callable that was called `fixture` as one model."""
    shutil.copytree(STORED / "results", home / "results")

    def fixture(image):
        return np.asarray(image)[..., 0]

    model = mdnb.model(fixture, version="1", larger="nearer")
    table = mdnb.evaluate(model, STORED / "dataset")
    assert_same_scores(table, mdnb.evaluate(fixture, STORED / "dataset", larger="nearer"))
