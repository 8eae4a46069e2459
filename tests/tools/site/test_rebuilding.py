"""What a build leaves out: work that is already done, and the long tail of a new model's passes."""

import os

import pytest
from helpers import annotate, pair, save, texture

from mdnb.engine.runner import Runner
from mdnb_tools.site import builder, planning
from mdnb_tools.site.pages import Request, plan_pages


@pytest.fixture
def built(cli, brightness, monkeypatch, tmp_path):
    """Builds with the site's writing replaced, and says whether that was reached."""
    sites = []

    def write_site(pages, kernels, stage, say):
        (stage / "index.html").write_text("a book")
        sites.append(stage)
        return stage

    def build(*flags):
        before = len(sites)
        cli("build", "--model", brightness.spec, "--dataset=mine", "--chapter=preference", *flags)
        return len(sites) > before

    monkeypatch.setattr(builder, "_write_site", write_site)
    save(tmp_path / "mine/images/0.jpg", texture(0))
    annotate(tmp_path / "mine", {"images/0.jpg": [pair(1)]})
    assert build()
    return build


def test_an_unchanged_book_is_kept(built):
    assert not built()


@pytest.mark.parametrize(
    "flag", ["--force", "--limit=1", "--chapter=tables", "--figures=svg", "--out=elsewhere"]
)
def test_another_request_is_built(built, flag):
    assert built(flag)


@pytest.mark.parametrize("change", ["label", "model", "lost page", "cut page", "store"])
def test_any_change_is_built(built, cli, brightness, tmp_path, change):
    page = tmp_path / "_build/html/index.html"
    if change == "label":
        annotate(tmp_path / "mine", {"images/0.jpg": [pair(2)]})
    elif change == "model":
        with (tmp_path / "brightness.py").open("a") as file:
            file.write("\nEDITED = True\n")
    elif change == "store":
        cli("eval", "--model", brightness.spec, "--dataset=mine", "--prompt=sobel")
    elif change == "cut page":
        os.truncate(page, 1)
    else:
        page.unlink()
    assert built()
    assert not built()


def passes_of_a_new_model(model, full, monkeypatch):
    runners = []
    monkeypatch.setattr(Runner, "run", lambda runner, *models: runners.append(runner) or {})
    pages, load = plan_pages(Request([model.spec], [], [], {"limit": None}, {}, full))
    planning.run_passes(pages, load, force=False)
    planned = (each for passes in runners[-1].passes.values() for each in passes)
    return len({each.address for each in planned if not each.model.masks})  # less the finder's


def test_a_new_models_book_costs_at_most_450_passes(brightness, monkeypatch):
    spare = 10  # for a network's features, or the checks of a function
    assert passes_of_a_new_model(brightness, False, monkeypatch) + spare <= 450
    assert passes_of_a_new_model(brightness, True, monkeypatch) > 900
