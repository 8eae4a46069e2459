"""`--rows`, `--by`, `--quiet`, and the tables for a paper."""

import io
from types import SimpleNamespace

import nbformat
import numpy as np
import pandas as pd
import pytest
from helpers import RAMP, ROOT, save, write_maps
from markdown_it import MarkdownIt

import mdnb
from mdnb import MdnbError, MdnbWarning
from mdnb_tools.latex import comparable, paper_tables
from mdnb_tools.tables import render


@pytest.fixture
def model(tmp_path):
    """RGB follows the pane in images 0 to 3, and is mirrored in 4 and 5. LVP is always mirrored."""
    spec = write_maps(tmp_path / "maps", lvp=100 - RAMP)
    for number in (4, 5):
        save(tmp_path / f"maps/rgb/{number}.npy", 63 - RAMP)
    return f"{spec}#nearer"


def by_group(table, metric="sra1", prompt="rgb", subset="overall"):
    rows = table.query("metric == @metric and prompt == @prompt and subset == @subset")
    return {row.group: (round(row.value, 1), row.n) for row in rows.itertuples()}


def test_rows_hold_each_pair_with_its_points_values_and_outcome(cli, model, dataset):
    cli("eval", "--model", f"@x={model}", "--dataset", dataset, "--rows=out/rows.csv")
    rows = pd.read_csv("out/rows.csv")
    assert set(rows["model"]) == {"'@x"}
    pairs = rows.dropna(subset="pair").set_index(["prompt", "image", "pair"])
    assert len(pairs) == 2 * 6 * 2
    columns = ["x1", "y1", "x2", "y2", "subset", "value1", "value2", "sra1", "sra2"]
    assert pairs.loc[("rgb", 0, 1), columns].tolist() == [40, 40, 20, 7, "reverse", 40, 20, 100, 0]
    columns = ["value1", "value2", "last_value1", "last_value2", "rgb_layer", "ml_sra"]
    assert pairs.loc[("lvp", 0, 1), columns].tolist() == [60, 80, 40, 20, 1, 100]
    assert pairs.loc[("lvp", 5, 1), columns].tolist() == [60, 80, 23, 43, 1, 0]
    assert sorted(rows.dropna(subset="detail")["image"]) == list(range(6))


def test_rows_add_up_to_the_table_and_replace_only_rows(tmp_path):
    for _ in range(2):
        table = mdnb.evaluate("dpt", limit=3, rows="rows.csv").query("subset == 'overall'")
    means = pd.read_csv("rows.csv").groupby("prompt").mean(numeric_only=True)
    for row in table.itertuples():
        assert means.loc[row.prompt, row.metric] == pytest.approx(row.value), row.metric
    (tmp_path / "mine.csv").write_text("image,light\n")
    with pytest.raises(MdnbError, match="is not a file of rows"):
        mdnb.evaluate("dpt", limit=1, rows="mine.csv")
    assert (tmp_path / "mine.csv").read_text() == "image,light\n"


@pytest.mark.parametrize(
    ("encoding", "comma", "name"),
    [("utf-8", ",", "{}"), ("utf-8-sig", ";", "images/{}.png"), ("utf-8", "\t", "{}.png ")],
)
def test_by_a_column_of_ones_own(evaluate, model, dataset, tmp_path, encoding, comma, name):
    lights = ["día", "día", "día", "NA", "NA"]
    lines = [f"Image{comma}light", *(name.format(n) + comma + v for n, v in enumerate(lights))]
    (tmp_path / "mine.csv").write_text("\r\n".join(lines), encoding)
    with pytest.warns(MdnbWarning, match="grouped as unknown: 5"):
        table = evaluate(model, dataset, by="mine.csv:light")
    assert by_group(table) == {"all": (66.7, 12), "día": (100, 6), "NA": (50, 4), "unknown": (0, 2)}
    # Alone, image 5 would make RGB layer 2, and get its Reverse pair half right by a coin.
    last = table.query("group == 'unknown' and metric == 'ml_sra' and subset == 'reverse'")
    assert last[["value", "blind"]].to_numpy().tolist() == [[0, 0]]


def test_by_glass_area(cli, model, dataset):
    for number, columns in enumerate([0, 15, 16, 16, 63, 64]):
        save(dataset / f"masks/{number}.png", 255 * (columns > RAMP).astype(np.uint8))
    assert list(by_group(mdnb.evaluate(model, dataset, by="area")).items()) == [
        ("all", (66.7, 12)),
        ("no glass", (100, 2)),
        ("0 to 25% glass", (100, 2)),
        ("25 to 50% glass", (100, 4)),
        ("75 to 100% glass", (0, 4)),
    ]
    assert "sra1    75 to 100% glass  0.0" in cli(
        "eval", "--model", model, "--dataset", dataset, "--by=area"
    )


def test_by_kind_of_scene():
    table = mdnb.evaluate("dpt", prompts="rgb", limit=12, by="kind", rows="rows.csv")
    rows = pd.read_csv("rows.csv").dropna(subset="pair")
    kinds = rows.groupby(rows["image"].str.rpartition("-")[0])["sra1"]
    expected = {kind: (round(own.mean(), 1), len(own)) for kind, own in kinds}
    assert len(expected) > 1
    assert by_group(table) == {"all": (round(rows["sra1"].mean(), 1), len(rows)), **expected}


@pytest.mark.parametrize(
    ("by", "message"),
    [
        ("knd", "Did you mean 'kind'"),
        ("area", "has a glass mask"),
        ("gone.csv:light", "Cannot read gone.csv"),
        ("mine.csv:ligth", "Did you mean 'light'"),
        ("mine.csv:light", "puts 0 in both 'day' and 'night'"),
    ],
)
def test_a_bad_split_costs_no_pass(brightness, dataset, tmp_path, by, message):
    (tmp_path / "mine.csv").write_text("image,light\n0,day\n0.png,night\n")
    with pytest.raises(MdnbError, match=message):
        mdnb.evaluate(brightness.spec, dataset, by=by)
    assert brightness.passes == 0


def test_quiet_leaves_the_results_and_the_warnings(cli, dataset, tmp_path):
    flat = write_maps(tmp_path / "flat", rgb=0 * RAMP)
    out = cli("eval", f"--model={flat}#nearer", "--dataset", dataset, "--quiet", "--format=csv")
    assert len(pd.read_csv(io.StringIO(out)))
    assert "are constant" in cli.stderr
    assert all(line.startswith("warning: ") for line in cli.stderr.splitlines())


def test_a_run_on_the_papers_data_stands_above_its_rows():
    measured = mdnb.published().query("model == 'dpt' and table == '1'").assign(model="mine")
    lines = paper_tables(measured.assign(source="measured"), ["md3k", "da2k"]).splitlines()
    row = " 58.0 91.9 75.7 71.1 10.2 89.8 55.2 44.8 94.8 91.5 83.2 72.2".replace(" ", " & ")
    blocks = [line for line in lines if "textit" in line or line.endswith(rf"{row} \\")]
    assert blocks[:4] == [
        r"\multicolumn{13}{l}{\textit{Measured on MD-3K; one layer: DA-2K}} \\",
        rf"mine{row} \\",
        r"\multicolumn{13}{l}{\textit{Published on MD-3K; one layer: DA-2K}} \\",
        rf"DPT{row} \\",
    ]
    assert r"DPT & LVP & 70.3$^\dagger$ & 46.4 & 88.7 \\" in lines


def test_several_datasets_fill_one_table(cli):
    datasets = "--dataset=glassrooms", "--dataset=glassrooms-twins"
    both = cli("eval", *datasets, "--limit=2", "--align=depth", "--format=paper")
    first, second = (
        next(line for line in out.splitlines() if line.startswith("DPT")).split(" & ")
        for out in (cli("eval", each, "--limit=2", "--format=paper") for each in datasets)
    )
    assert " & ".join(first[:11] + second[11:]) in both.splitlines()
    assert "--" not in both
    assert "Published" not in both
    with pytest.raises(MdnbError, match="for one dataset"):
        cli("eval", *datasets, "--rows=rows.csv")


@pytest.mark.parametrize(
    ("count", "resize", "expected"),
    [(1033, "640x480", True), (1032, "640x480", False), (1033, "native", False)],
)
def test_only_a_whole_dataset_under_the_papers_protocol_compares(count, resize, expected):
    dataset = SimpleNamespace(name="da2k", samples=[SimpleNamespace(pairs=())] * count)
    assert comparable(dataset, resize) == expected


def test_a_row_for_a_paper(cli, model, dataset):
    out = cli("eval", "--model", f"a_b&c={model}", "--dataset", dataset, "--format=paper")
    row = "66.7 50.0 0.0 50.0 66.7 33.3 0.0 100.0 66.7 0.0 -- --"
    assert rf"a\_b\&c & {' & '.join(row.split())} \\" in out.splitlines()
    assert r"a\_b\&c & LVP & 33.3 & 66.7 & 0.0 \\" in out.splitlines()


@pytest.mark.parametrize("name", ["__x__", "_x_", "*x*", "a_b", "`x`", "<b>x", "a|b"])
def test_a_name_stays_text_in_markdown(name):
    out = render(mdnb.published().head(1).assign(model=name, blind=0), "markdown")
    page = MarkdownIt().enable("table").render(out)
    assert f"<td>{name.replace('<', '&lt;').replace('>', '&gt;')}</td>" in page


def test_the_book_has_every_cell_of_the_papers_tables():
    shown = [
        pd.read_csv(io.StringIO(output.data["text/csv"]))
        for cell in nbformat.read(ROOT / "notebooks/tables.ipynb", 4).cells
        for output in cell.get("outputs", ())
        if "text/csv" in output.data
    ][:7]  # the notes on them follow
    # Rows times columns, as the paper prints Tables 1, 2, the mask baseline, and A to D.
    assert [len(table) for table in shown] == [20 * 12, 16 * 4, 2 * 3, 9 * 12, 12 * 12, 15, 19 * 3]
    first, *_, dense, _, shifts = shown
    dpt = first.loc[first["model"] == "dpt", "value"].tolist()
    assert dpt == [58.0, 91.9, 75.7, 71.1, 10.2, 89.8, 55.2, 44.8, 94.8, 91.5, 83.2, 72.2]
    assert {0.137, 83.68, 97.66} <= set(dense["value"])
    assert shifts.loc[shifts["model"] == "dav2-l", "value"].tolist() == [-30.6, 68.2, 98.8]
