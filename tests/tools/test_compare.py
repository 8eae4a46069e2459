"""`mdnb compare`, on maps whose pairs are all right or all wrong."""

import io

import pandas as pd
import pytest
from helpers import RAMP, row, save, write_dataset, write_maps

from mdnb_tools.cli import main

SCENES = 12


@pytest.fixture
def compare(tmp_path, capsys):
    """Each model is given as the images on which its map is mirrored."""
    write_dataset(tmp_path / "rooms", SCENES)

    def run(a, b, *flags):
        for name, wrong in {"a": a, "b": b}.items():
            write_maps(tmp_path / name / "maps", count=SCENES)
            for number in wrong:
                save(tmp_path / f"{name}/maps/rgb/{number}.npy", 63 - RAMP)
        models = "--model=maps:a/maps", "--model=maps:b/maps", "--larger=nearer", "--prompt=rgb"
        return main(["compare", "--dataset=rooms", *models, *flags]), *capsys.readouterr()

    return run


def test_differences_are_paired(compare):
    """They differ on one scene alone. Unpaired, the difference would have 90 points of room."""
    code, out, err = compare(range(6), range(7), "--format=csv", "--fail-if-worse=sra1")
    table = pd.read_csv(io.StringIO(out))
    found = row(table, "sra1")
    assert (found.a, found.b, found.value) == pytest.approx((50, 500 / 12, -100 / 12))
    assert -35 < found.low < found.value < 0 < found.high < 20
    assert (found.change, found.n, code) == ("unclear", 24, 0)
    assert (found.model_a, found.model_b) == ("maps (A)", "maps (B)")
    assert ["6", "worse", "100.0", "0.0", "-100.0"] in map(str.split, err.splitlines())


@pytest.mark.parametrize(
    ("a", "b", "gate", "code"),
    [
        ((), range(6), "sra1", 3),
        (range(6), (), "sra1", 0),
        ((), range(6), "rgb/sra2/reverse", 0),
        ((), range(6), "alpha", 3),  # less is better
    ],
)
def test_the_gate_closes_only_on_a_clear_loss(compare, a, b, gate, code):
    found, out, err = compare(a, b, f"--fail-if-worse={gate}")
    assert found == code
    assert ("Gate FAILED" in err) == bool(code) != ("Gate passed" in err)
    assert "B - A" in out


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--fail-if-worse=sra_1"], "Did you mean 'sra1'"),
        (["--fail-if-worse=absrel"], "absrel/overall was not measured"),
        (["--fail-if-worse=lvp/sra1"], "These were: rgb/sra1, rgb/sra1/same"),
        (["--fail-if-worse=sra1", "--limit=9"], "has 9 scenes"),
        (["--model=dpt"], "Give --model twice"),
    ],
)
def test_a_mistake_has_another_code(compare, flags, message):
    code, _, err = compare((), range(SCENES), *flags)
    assert code == 1
    assert message in err


def test_groups_and_rows(compare, tmp_path):
    lines = (f"{number},{'dark' if number < 2 else 'lit'}" for number in range(SCENES))
    (tmp_path / "mine.csv").write_text("\n".join(["image,light", *lines]))
    code, out, _ = compare((), range(2, 12), "--by=mine.csv:light", "--rows=r.csv", "--format=json")
    table = pd.read_json(io.StringIO(out)).query("metric == 'sra1' and subset == 'overall'")
    assert table[["group", "value", "change"]].round().to_numpy().tolist() == [
        ["all", -83, "worse"],
        ["dark", 0, "too few scenes"],
        ["lit", -100, "worse"],
    ]
    assert code == 0
    means = pd.read_csv("r.csv").groupby(["model", "group"])["sra1"].mean()
    assert means.tolist() == [100, 100, 100, 0]


@pytest.mark.parametrize("scale", [0.3, 3, 7])
def test_rounding_is_no_change(scale, tmp_path, capsys):
    """Every score of a relative map ignores its scale, but for the last bits."""
    (tmp_path / "scaled.py").write_text(
        "import numpy as np\n"
        "def a(image): return np.asarray(image.convert('L'), float) + np.arange(image.width) + 1\n"
        f"def b(image): return {scale} * a(image)\n"
    )
    models = "--model=scaled.py:a", "--model=scaled.py:b", "--larger=nearer"
    assert main(["compare", *models, "--prompt=rgb", "--limit=12", "--format=csv"]) == 0
    table = pd.read_csv(io.StringIO(capsys.readouterr().out))
    assert "absrel_layer1" in set(table["metric"])
    assert not {"better", "worse"} & set(table["change"])
