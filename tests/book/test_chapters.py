"""The chapters on datasets and models that lack something.

Their cells run in this process and no HTML is made, which saves a kernel for each.
"""

import re
from types import SimpleNamespace

import matplotlib.pyplot as plt
import numpy as np
import pytest
from helpers import RAMP, ROOT, annotate, pair, save, texture, write_maps

import mdnb
import mdnb.notebook as nb
from mdnb.report import display, tables
from mdnb_tools.site import builder, rendering
from mdnb_tools.site.execution import read_notebook, with_values


@pytest.fixture
def build(cli, monkeypatch, tmp_path):
    """Runs `mdnb build`, and gives what each chapter said and showed, and any remark on it."""
    texts = {}

    def execute_page(page):
        notebook, namespace, shown = read_notebook(page.source), {}, []
        for module in (display, tables):
            monkeypatch.setattr(module, "display", lambda forms, **_: shown.extend(forms.values()))
        for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):
            is_parameters = "parameters" in cell.metadata.get("tags", ())
            exec(with_values(cell.source, page.parameters if is_parameters else {}), namespace)
            plt.close("all")
        texts[page.name] = re.sub(r'src="data:[^"]*"', "", "\n".join(shown))
        assert not re.search(r"\bnan\b", texts[page.name]), page.name
        return notebook

    def render(notebooks, source, strict):
        for name, notebook in notebooks.items():
            texts[name] = texts.get(name, "") + notebook.cells[0].source
        source.mkdir()
        return source

    monkeypatch.setattr(builder, "execute_page", execute_page)
    monkeypatch.setattr(builder, "_KERNELS", 1)
    monkeypatch.setattr(rendering, "render", render)
    monkeypatch.setattr(plt, "show", lambda: None)

    def run(*flags, chapters=()):
        cli("build", *flags, *(f"--chapter={name}" for name in chapters), "--out=book")
        return texts

    return run


def test_a_book_on_the_papers_datasets(build, brightness, tmp_path):
    """Unlike GlassRooms: one pair an image, mixed shapes, no dense layers, and sparse depth."""
    glass, plain = {}, {}
    for number, size in enumerate([(90, 60), (60, 90)] * 3):
        mask = np.zeros(size[::-1], np.uint8)
        mask[8:50, 4:55] = 255
        save(tmp_path / f"md/images/{number}.jpg", texture(number, size))
        save(tmp_path / f"md/masks/{number}.png", mask)
        glass[f"images/{number}.jpg"] = [pair(1 + number % 2)]
        key = f"images/scene{number % 2}/{number}.jpg"
        save(tmp_path / "da" / key, texture(number, size))
        plain[key] = [{"point1": [2, 50], "point2": [25, 10], "closer_point": "point1"}]
        save(tmp_path / f"ki/rgb/{number}.png", texture(number, (124, 37)))
        save(tmp_path / f"ki/depth/{number}.png", 30 * texture(9, (124, 37))[..., 0].astype("u2"))
    annotate(tmp_path / "md", glass)
    annotate(tmp_path / "da", plain)
    datasets = [f"--dataset={spec}" for spec in ("md3k:md", "da2k:da", "kitti:ki")]
    with pytest.warns(mdnb.MdnbWarning, match="forbid publishing"):
        texts = build("--model", brightness.spec, *datasets, "--limit=4")

    for name in texts.keys() - {"tables", "fidelity", "kinds", "controlnet"}:
        assert re.search(r"(Measured on|images of) MD-3K", texts[name]), name
    assert "on 4 images of MD-3K" in texts["controlnet"]
    for dataset in ("DA-2K", "KITTI"):
        assert f"Measured on {dataset}<" in texts["fidelity"]
    for name in ("glass", "two-depths"):  # whose tests of twins and layers MD-3K cannot serve
        assert "Measured on GlassRooms<" in texts[name]
    assert "It cannot use MD-3K or DA-2K or KITTI" in texts["kinds"]
    assert "This run is shortened" in texts["kinds"]
    assert "cue sweep" not in texts["kinds"]
    assert "not like for like" in texts["your-model"]


def test_images_and_masks_alone(build, brightness, tmp_path):
    for number in range(2):
        save(tmp_path / f"photos/image/{number}.jpg", texture(number))
        save(tmp_path / f"photos/mask/{number}.png", 255 * (RAMP < 16).astype(np.uint8))
    able = ["overview", "modulation", "ablations", "two-depths", "your-model"]
    chapters = [*able, "benchmark", "preference", "controlnet", "explorer"]
    texts = build("--model", brightness.spec, "--dataset=photos", "--limit=2", chapters=chapters)
    assert "Glass covers 25% to 25%" in texts["benchmark"]
    assert "no pairs labelled in two layers" in texts["benchmark"]
    assert "measured,photos,brightness:predict,control-all-glass,25.0," in texts["two-depths"]
    for name in able:
        assert "**photos** has no pairs labelled in two layers" in texts[name]
    assert "It cannot use **photos**" in texts["preference"]


@pytest.mark.parametrize("labels", [(1, 2), (1,)], ids=["both kinds", "no Reverse pair"])
def test_saved_maps_of_a_dataset_with_pairs_alone(build, tmp_path, labels):
    """So every section on a dataset of the book's own is left without a model."""
    records = [pair(1), pair(2, (40, 40), (20, 7))][: len(labels)]
    for number in range(2):
        save(tmp_path / f"pairs/images/{number}.png", texture(number))
    annotate(tmp_path / "pairs", {f"images/{number}.png": records for number in range(2)})
    maps = write_maps(tmp_path / "ramps", count=2)
    texts = build(f"--model={maps}#nearer", "--dataset=pairs", "--limit=2")
    for name in ("preference", "modulation", "ablations", "glass", "two-depths", "report"):
        assert "measured,pairs,ramps" in texts[name], name
    assert "has no saved maps for this part" in texts["glass"]
    assert "lacks the maps for this chapter" in texts["kinds"]
    assert ("no Reverse pair" in texts["report"]) == (labels == (1,))


def test_pictures_without_labels_are_the_video(build, brightness, tmp_path):
    for number in range(2):
        save(tmp_path / f"clip/images/{number}.png", texture(number))
    flags = "--model", brightness.spec, "--dataset=clip", "--limit=2"
    assert "one frame of **clip**" in build(*flags, chapters=["controlnet"])["controlnet"]


@pytest.mark.parametrize(
    ("model", "spec", "name", "order"),
    [
        ("dpt", "glassrooms", "glassrooms", ["stored", "own"]),
        ("dav2-s", "glassrooms", "glassrooms", ["own", "stored"]),
        ("dpt", "rooms", "rooms", ["own", "stored"]),
        ("dpt", "glassrooms:rooms", "glassrooms", ["own", "stored"]),
        ("dpt", "rooms", "gdd-pairs", ["own"]),
    ],
)
def test_stored_photographs_lead_unless_the_reader_brought_a_model_or_data(
    dataset, model, spec, name, order
):
    study = nb.Study({"dataset": spec})
    study.models = [SimpleNamespace(name=model)]
    sets = {"own": SimpleNamespace(name=name), "stored": SimpleNamespace(name="gdd-pairs")}
    assert study.beside(*sets.values()) == [sets[name] for name in order]


@pytest.mark.parametrize("name", sorted(set(rendering.listed_notebooks()) - {"tables"}))
def test_a_dataset_that_a_chapter_cannot_use_costs_no_pass(name, brightness):
    """As under papermill, where no build has checked it."""
    notebook, namespace = read_notebook(ROOT / f"notebooks/{name}.ipynb"), {}
    defaults, *cells = (cell.source for cell in notebook.cells if cell.cell_type == "code")
    given = with_values(defaults, {"models": [brightness.spec], "dataset": "glassrooms-walk"})
    with pytest.raises(mdnb.MdnbError, match="This chapter needs"):
        exec("\n".join([given, *cells]), namespace)
    assert brightness.passes == 0
