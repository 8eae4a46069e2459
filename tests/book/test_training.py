"""The manual's page on developing a model, on GlassRooms at a quarter of its size."""

import re
import runpy
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from bs4 import BeautifulSoup
from helpers import ROOMS, ROOT, Function, annotate, annotations_of, pair, save
from PIL import Image

import mdnb
from mdnb import MdnbError
from mdnb.datasets import load_dataset
from mdnb_tools.cli import main


@pytest.fixture(scope="module")
def rooms(tmp_path_factory):
    """With `truth.npz`: each picture, and the two layers that it shows."""
    folder, annotations, known = tmp_path_factory.mktemp("small"), {}, []
    for sample in load_dataset("glassrooms", 26).samples:
        small = {}
        for file in ROOMS.glob(f"*/{sample.name}[.-]*"):
            small[file.parent.name] = np.asarray(Image.open(file))[::4, ::4]
            save(folder / file.relative_to(ROOMS), small[file.parent.name])
        pane, back = (np.where(small[k] > 0, small[k] / 1000, np.inf) for k in ("layer1", "layer2"))
        known += [(small["images"], [pane, back]), (small["twins"], [back, back])]
        key, records = f"images/{sample.name}.jpg", []
        for record in annotations_of(ROOMS)[key]:
            (x1, y1), (x2, y2) = points = [[n // 4 for n in record[f"point{k}"]] for k in (1, 2)]
            if pane[y1, x1] < pane[y2, x2] and back[y1, x1] != back[y2, x2]:
                records.append(pair(1 if back[y1, x1] < back[y2, x2] else 2, *points))
        annotations[key] = records
    annotate(folder, annotations)
    np.savez(folder / "truth.npz", *zip(*known, strict=True))
    return folder


def test_the_card_of_an_oracle_has_full_marks(cli, rooms, tmp_path):
    oracle = Function(
        tmp_path / "oracle.py",
        "LAYERS[np.abs(PICTURES - pixels).sum((1, 2, 3)).argmin()]",
        first="pixels = np.asarray(image.resize((160, 120)))[::8, ::8]",
    )
    with oracle.path.open("a") as file:
        file.write(f"PICTURES, LAYERS = np.load({str(rooms / 'truth.npz')!r}).values()\n")
        file.write("PICTURES = PICTURES[:, ::8, ::8].astype(int)\n")
    flags = (
        f"--model=__<i>x__={oracle.path}:predict#metres",
        f"--dataset={rooms}",
        "--resize=native",
    )
    assert cli("report", *flags, "--out=card", "--figures=svg") == "card/report.html\n"
    assert oracle.passes == 24 * 4 + 2

    page = BeautifulSoup(Path("card/report.html").read_text(), "html.parser")
    name, method, *marks = (cell.get_text() for cell in page.select_one("table").select("td"))
    assert (name, method) == ("__<i>x__", "native")
    assert [float(mark.split()[0]) for mark in marks] == pytest.approx([100] * 3, abs=0.5)
    assert "__<i>x__: Yes, it sees the glass" in page.get_text()
    assert "No reference model has stored results" in page.get_text()
    assert all(tag["src"].startswith("data:") and tag["alt"] for tag in page.select("[src]"))
    assert not page.select("a, script, i")
    figures = sorted(Path("card/figures").iterdir())
    assert len(figures) == len(page.select("img")) == 3
    assert all("<svg" in figure.read_text() for figure in figures)

    cli("eval", *flags, "--limit=1")
    assert oracle.passes == 24 * 4 + 2


@pytest.mark.parametrize("file", ["report.html", "index.html"])
def test_a_card_replaces_no_other_page(cli, brightness, tmp_path, file):
    (tmp_path / file).write_text("mine")
    with pytest.raises(MdnbError, match="Choose another --out"):
        cli("report", "--model", brightness.spec, "--out=.")
    assert ((tmp_path / file).read_text(), brightness.passes) == ("mine", 0)


def test_train_compare_and_gate(rooms, tmp_path, monkeypatch, capsys):
    for name in ("tiny_net", "train", "checkpoints"):
        shutil.copy(ROOT / f"book/examples/{name}.py", tmp_path)
    (tmp_path / "train").symlink_to(rooms)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(mdnb, "evaluate", partial(mdnb.evaluate, dataset=rooms, resize="native"))
    runpy.run_path("train.py")
    out, err = capsys.readouterr()
    before, after = (float(line.split()[-1]) for line in out.splitlines())
    assert after < before
    assert not err

    # So short a training ends differently on each processor, but always below the true layers.
    for sample in load_dataset(rooms).samples:
        metres = np.array([layer.read(sample.size) for layer in sample.layers])
        truth = np.divide(1, metres, out=np.zeros_like(metres), where=metres > 0)
        for name in (sample.name, f"{sample.name}-twin"):
            save(tmp_path / f"truth/rgb/{name}.npy", truth)
    gates = re.findall(r"--fail-if-worse [a-z_/]+", (ROOT / "book/training.md").read_text())
    flags = f"--larger=nearer --prompt=rgb --limit=12 --resize=native {' '.join(gates)}".split()
    for baseline, code in {"checkpoints.py:last": 0, "maps:truth": 3}.items():
        models = f"--model={baseline}", "--model=checkpoints.py:last"
        assert main(["compare", *models, f"--dataset={rooms}", *flags]) == code
