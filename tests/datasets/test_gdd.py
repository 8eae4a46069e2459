import hashlib
import runpy
import shutil

import numpy as np
import pandas as pd
import pytest
from helpers import RAMP, ROOT, Function, save, texture, value

import mdnb
import mdnb.notebook as nb
from mdnb import MdnbError
from mdnb.book import measured

READINGS = pd.read_csv(ROOT / "data/gdd-pairs/readings.csv", dtype=str)
KEPT = READINGS.query("kept == '1' and part == 'report'")


@pytest.fixture
def copy_of_gdd(tmp_path, monkeypatch):
    """Two labelled photographs of our own making, and a namesake of one in another split."""
    digests = []
    for number in (2, 6):
        file = save(tmp_path / f"GDD/train/image/{number}.jpg", texture(number))
        digests.append((file.name, hashlib.sha256(file.read_bytes()).hexdigest()))
        save(tmp_path / f"GDD/train/mask/{number}.png", 255 * (RAMP > 2).astype(np.uint8))
        save(tmp_path / f"m/rgb/{number}.npy", RAMP)
    save(tmp_path / "GDD/test/image/2.jpg", texture(9))
    labels = tmp_path / "data/gdd-pairs"
    labels.mkdir(parents=True)
    pd.DataFrame(digests, columns=["image", "sha256"]).to_csv(labels / "images.csv")
    (labels / "readings.csv").write_text(
        "part,image,x1,y1,x2,y2,glass,behind,kept\n"
        "report,2.jpg,50,10,5,30,1,2,1\n"
        "report,6.jpg,5,10,50,30,2,2,1\n"
        "report,6.jpg,5,11,50,31,1,1,0\n"
        "tuning,4.jpg,5,10,50,30,1,1,1\n"
    )
    monkeypatch.setattr("mdnb.datasets.gdd.bundled", lambda name: tmp_path / name)
    return tmp_path / "GDD"


def test_the_kept_pairs_are_laid_over_a_users_copy(evaluate, copy_of_gdd):
    table = evaluate("maps:m#nearer", "gdd-pairs:GDD", prompts=["mask-true"])
    assert (value(table, "sra1"), value(table, "sra2")) == (100, 50)
    assert set(table.query("metric == 'sra1' and subset == 'overall'")["n"]) == {2}


def test_other_pictures_are_refused_by_name(evaluate, copy_of_gdd):
    save(copy_of_gdd / "train/image/2.jpg", texture(3))
    (copy_of_gdd / "train/image/6.jpg").unlink()
    with pytest.raises(
        MdnbError, match=r"(?s)1 of GDD's .* not in.*6\.jpg.*1 photo.* differ.*2\.jpg"
    ):
        evaluate("maps:m#nearer", "gdd-pairs:GDD")
    with pytest.raises(MdnbError, match="gdd-pairs:PATH"):
        mdnb.evaluate("maps:m#nearer", "gdd-pairs")


def test_only_pairs_that_both_readings_agree_on_are_kept():
    kept = READINGS.query("kept == '1'")
    assert (kept[["glass", "behind"]].to_numpy() == kept[["glass_again", "behind_again"]]).all(
        axis=None
    )


def test_the_parts_keep_to_their_photographs():
    for part, remainder in (("tuning", 0), ("report", 2)):
        numbers = (
            READINGS.loc[READINGS["part"] == part, "image"].str.removesuffix(".jpg").astype(int)
        )
        assert set(numbers % 4) == {remainder}


def test_row_and_column_predict_little():
    for axis in "xy":
        first_is_greater = KEPT[f"{axis}1"].astype(int) > KEPT[f"{axis}2"].astype(int)
        for layer in ("glass", "behind"):
            assert 0.4 < (first_is_greater == (KEPT[layer] == "1")).mean() < 0.6


@pytest.mark.parametrize(
    "name", ["gdd-pairs", "gdd-pairs-painted", "gdd-pairs-eq4", "gdd-pairs-frosted"]
)
def test_the_stored_rows_are_those_of_these_pairs(name):
    rows = nb.stored(name).rows("sra1").query("model == 'dpt' and prompt == 'rgb'")
    reverse = KEPT["glass"] != KEPT["behind"]
    labelled = reverse.groupby(KEPT["image"].str.removesuffix(".jpg")).agg(list)
    assert (rows["subset"] == "reverse").groupby(rows["image"]).agg(list).equals(labelled)


@pytest.fixture
def measure(copy_of_gdd, tmp_path, monkeypatch):
    monkeypatch.setattr(measured, "bundled", lambda name: tmp_path / name)
    monkeypatch.setattr(nb, "bundled", measured.bundled)
    script = runpy.run_path(str(ROOT / "tools/measurements/measure.py"))["measure"]

    def run(name, *arguments, **more):
        script(name, f"gdd-pairs:{copy_of_gdd}", run.model.spec, *arguments, **more)

    run.model = Function(tmp_path / "model.py")
    return run


def test_measurements_store_the_methods_that_were_named_and_are_read_as_one(measure):
    measure("ours", 2, ["lvp-minmax"])
    assert measure.model.passes == 4
    measure("more", 1, ["sobel"])
    rows = nb.stored("ours", "more").rows("sra1")
    assert rows["prompt"].value_counts().to_dict() == {"rgb": 2, "lvp-minmax": 2, "sobel": 1}


def test_a_measurement_is_extended_without_the_passes_of_its_first_part(measure, home):
    measure("ours", 1, ["lvp"])
    shutil.rmtree(home)
    measure("ours", 2, ["lvp"], extend=True)
    assert measure.model.passes == 4
    assert sorted(nb.stored("ours").rows("ml_sra")["image"]) == ["2", "6"]


def test_a_measurement_is_not_extended_with_other_methods(measure):
    measure("ours", 1, ["lvp"])
    with pytest.raises(SystemExit, match="differ in their methods"):
        measure("ours", 2, ["sobel"], extend=True)
    assert len(nb.stored("ours").rows("ml_sra")) == 1


def test_the_readme_gives_the_measured_score_of_the_frosted_picture():
    table = nb.stored("gdd-pairs-frosted").table.query("model == 'dpt'")
    score = value(table, "ml_sra", "control-frosted")
    assert f"DPT gets {score:.1f}," in (ROOT / "README.md").read_text()


def test_the_readme_gives_the_measured_score_of_eq4():
    table = nb.stored("gdd-pairs-eq4").table.query("model == 'dpt'")
    assert f"is {value(table, 'ml_sra', 'lvp-minmax'):.1f}," in (ROOT / "README.md").read_text()
