"""The explorer on the reference results, where close pairs test that it is exact."""

import json
import re
import shutil

import pytest
from helpers import ROOT, explorer_orders
from playwright.sync_api import expect

import mdnb.notebook as nb
from mdnb_tools.site import explorer

PARAMETERS = {"models": ["dpt", "zoedepth"], "dataset": "glassrooms", "limit": 4}
NEXT_PAIR = "document.getElementById('explorer-pair').click()"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The page without the theme around it."""
    folder = tmp_path_factory.mktemp("explorer")
    shutil.copytree(ROOT / "book/_static", folder / "_static")
    (html,) = re.findall(r"(?s)```{raw} html(.*?)```", (ROOT / "book/explorer.md").read_text())
    (folder / "book").mkdir()
    style = '<meta charset="utf-8"><link rel="stylesheet" href="../_static/book.css">'
    (folder / "book/explorer.html").write_text(f"<!doctype html>{style}{html}")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MDNB_HOME", str(folder / "home"))
        patch.setattr(explorer, "PAINTED_SCENES", 3)
        explorer.write_data(folder / "_static/explorer", explorer.declare(PARAMETERS))
    return folder


@pytest.fixture
def page(browser):
    page = browser.new_page()
    yield page
    page.close()


def visit(page, site, query=""):
    page.goto(f"{(site / 'book/explorer.html').as_uri()}?{query}")


@pytest.mark.parametrize("twin", [False, True])
def test_every_order_at_a_labelled_pair_is_the_one_that_was_scored(site, twin):
    found = nb.Study(PARAMETERS).measure(nb.Need(["lvp"]))
    rows = (found.twins if twin else found).rows("sra1")
    scored = rows.set_index(["model", "prompt", "image", "pair"])["sra1"]
    compared = 0
    for file in site.glob("_static/explorer/scene-*.js"):
        scene = json.loads(file.read_text().removeprefix("mdnbScene(").removesuffix(");\n"))
        for model, maps in scene["views"]["twin" if twin else "glass"]["maps"].items():
            for prompt in ("rgb", "lvp"):
                for number, order in enumerate(maps[prompt]["orders"]):
                    right = order == scene["pairs"][number]["layer1"]
                    assert 100 * right == scored[model, prompt, scene["name"], number]
                    compared += 1
    assert compared == len(scored)


@pytest.mark.parametrize("method", ["lvp", "auto"])
def test_the_page_gives_the_stored_score_of_each_pair(site, page, method):
    found = nb.Study(PARAMETERS).measure(nb.Need([method]))
    sample = found.dataset.samples[1]
    rows = found.rows("ml_sra").query("model == 'zoedepth' and prompt == @method")
    stored = rows.loc[rows["image"] == sample.name, "ml_sra"].tolist()
    a, b = (",".join(map(str, at)) for at in sample.points[0])
    visit(page, site, f"scene={sample.name}&model=zoedepth&method={method}&a={a}&b={b}")
    shown = []
    for _ in sample.pairs:
        own, second, glass, behind = explorer_orders(page)
        shown.append(100 * (second == glass and own == behind))
        page.evaluate(NEXT_PAIR)
    assert shown == stored


def test_neighbouring_points_get_no_order_from_a_small_copy(site, page):
    visit(page, site, "a=300,200&b=301,200")
    assert explorer_orders(page) == ["t"] * 4  # too close to tell


def test_back_and_reload_restore_what_was_chosen(site, page):
    visit(page, site)
    explorer_orders(page)
    first, table = page.input_value("#explorer-scene"), page.inner_text("#explorer-orders")
    page.select_option("#explorer-scene", index=2)
    page.check("#explorer-twin")
    explorer_orders(page)
    chosen = page.inner_text("#explorer-orders")
    assert "Where the pane was" in chosen
    page.reload()
    explorer_orders(page)
    assert page.inner_text("#explorer-orders") == chosen
    page.go_back()
    page.go_back()
    expect(page.locator("#explorer-app")).to_have_attribute("data-scene", first)
    expect(page.locator("#explorer-scene")).to_have_value(first)
    assert page.inner_text("#explorer-orders") == table


def test_the_pointer_reads_the_true_layers(site, page):
    sample = nb.Study(PARAMETERS).dataset.samples[0]
    x, y = sample.pairs[0].first
    visit(page, site, "scene=unknown&a=nonsense")
    explorer_orders(page)
    scale = page.locator("#explorer-photo").bounding_box()["width"] / sample.size[0]
    page.locator("#explorer-photo").hover(position={"x": x * scale, "y": y * scale})
    cells = page.locator("#explorer-orders td:last-child").all_inner_texts()[2:]
    truth = [layer.read(sample.size)[y, x] for layer in sample.layers]
    assert [float(cell.split()[0]) for cell in cells] == pytest.approx(truth, rel=0.03)
    assert page.locator("#explorer-section polyline").count() == 4


def cells_of(page, column):
    explorer_orders(page)
    return page.locator(f"#explorer-orders td:nth-child({column})").all_inner_texts()


@pytest.mark.parametrize("method", ["auto", "label-free", "mask-true", "control-plane"])
def test_a_metric_models_second_map_is_in_metres(site, page, method):
    visit(page, site, f"model=zoedepth&method={method}")
    found = nb.Study(PARAMETERS).measure(nb.Need([method]))
    sample = found.dataset.samples[0]
    at = next(place for place, pair in enumerate(sample.pairs) if pair.subset == "reverse")
    disparity = found.map("zoedepth", method, sample).at(sample.points, sample.size)[at, 0]
    number, unit = cells_of(page, 3)[1].split()
    assert (float(number), unit) == (pytest.approx(1 / disparity, rel=1e-3), "m")


def test_a_tap_places_a_point_and_moves_the_pointer(site, browser):
    with browser.new_context(has_touch=True, is_mobile=True) as context:
        visit(page := context.new_page(), site)
        explorer_orders(page)
        for x in (15, 120):
            page.locator("#explorer-photo").tap(position={"x": x, "y": 20})
            assert cells_of(page, 5) == cells_of(page, 3 if x == 15 else 4)


def test_a_value_at_an_edge_is_marked(site, page):
    glass = nb.Study(PARAMETERS).dataset.samples[0].glass()[240]
    inside = glass.nonzero()[0]
    visit(page, site, f"a={inside[-1]},240&b={inside[-1] - 60},240")
    assert "at an edge" in cells_of(page, 3)[3]
    assert "at an edge" not in cells_of(page, 4)[2]


@pytest.mark.parametrize(
    ("query", "remark"),
    [
        ("method=rgb", "^$"),
        ("method=auto", "looks through the glass"),
        ("method=auto&scene=railing-6", "finds no glass"),
        ("method=auto&scene=window-1", "auto was not run here"),
    ],
)
def test_the_second_map_is_explained(site, page, query, remark):
    visit(page, site, query)
    explorer_orders(page)
    expect(page.locator("#explorer-status")).to_have_text(re.compile(remark))


def test_the_old_scene_goes_while_the_next_loads(site, page):
    visit(page, site)
    explorer_orders(page)
    page.route("**/scene-1.js", lambda route: None)
    page.select_option("#explorer-scene", index=1)
    expect(page.locator("#explorer-status")).to_contain_text("Loading")
    expect(page.locator("#explorer-photo")).to_be_hidden()


@pytest.mark.parametrize("lost", ["index.js", "scene-0.js"])
def test_a_failed_load_says_so(site, page, tmp_path, lost):
    shutil.copytree(site, tmp_path / "copy", ignore=shutil.ignore_patterns(lost))
    visit(page, tmp_path / "copy")
    expect(page.locator("#explorer-status")).to_contain_text("could not be loaded")
    expect(page.locator("#explorer-photo")).to_be_hidden()
