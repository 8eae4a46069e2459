"""One whole book from three kinds of user model, read in a browser from file://."""

import io
import json
import os
import re
import subprocess
import sys
from urllib.parse import quote, unquote, urlsplit

import nbformat
import numpy as np
import pandas as pd
import pytest
import tiny
from axe_playwright_python.sync_playwright import Axe
from bs4 import BeautifulSoup
from helpers import MDNB, ROOT, Function, explorer_orders, save, section
from playwright.sync_api import expect

from mdnb_tools.site.rendering import listed_notebooks

HOSTILE = '<script>alert(1)<b>"a_b_ *5%* $x$'
# Axe takes long over each row and token, and those of one class look alike.
WITHOUT_REPEATS = """() => {
  for (const row of document.querySelectorAll(".mdnb-table tbody tr + tr + tr + tr")) row.remove();
  const seen = new Set();
  for (const token of document.querySelectorAll(".highlight pre span")) {
    if (seen.has(token.className)) token.remove();
    seen.add(token.className);
  }
}"""
NAMES = [HOSTILE, "neutral", "ramps"]


@pytest.fixture(scope="module")
def book(tmp_path_factory):
    work = tmp_path_factory.mktemp("site")

    def run(*arguments):
        environment = os.environ | {"MDNB_HOME": str(work / "home")}
        subprocess.run([*MDNB, *arguments], cwd=work, env=environment, check=True)

    run("data", "export", "glassrooms", "--book", "--limit=2", "--out=shown")
    for image in work.glob("shown/*/*.png"):
        # RGB is nearer on the right and every other prompt on the left, so orders are known.
        ramp = np.tile(np.arange(64.0), (48, 1)) * (1 if image.parent.name == "rgb" else -1)
        save(work / "ramps" / image.parent.name / f"{image.stem}.npy", ramp)
    models = [f"{HOSTILE}={Function(work / 'm.py').spec}", tiny.depth_anything(work / "neutral")]
    base, control = tiny.controlnet(work)
    settings = ["generate=true", f"base={base}", f"controlnet={control}", "side=24", "steps=1"]
    settings.append(f"masks={tiny.segmenter(work / 'segmenter', ['wall', 'windowpane'])}")
    flags = [f"--model={model}" for model in (*models, "maps:ramps#nearer")]
    run("build", *flags, *(f"--set={s}" for s in settings), "--limit=2", "--full", "--out=book")
    return work / "book"


@pytest.fixture
def page(browser):
    """At phone width. Any request off the disk, dialog or script error fails the test."""
    context, faults = browser.new_context(viewport={"width": 390, "height": 800}, offline=True), []
    page = context.new_page()
    page.on("request", lambda r: r.url.startswith(("file:", "data:")) or faults.append(r.url))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    yield page
    context.close()
    assert not faults


def article(path):
    return BeautifulSoup(path.read_text(), "html.parser").select_one("article.bd-article")


@pytest.mark.parametrize("chapter", sorted(set(listed_notebooks()) - {"benchmark", "tables"}))
def test_every_model_is_in_every_chapter_as_text(book, chapter):
    page = section(book, chapter)
    text = " ".join(output.get_text() for output in page.select(".cell_output, .answer"))
    for name in NAMES:
        assert name in text.replace("”", '"').replace("“", '"')
    assert "lacks the maps" not in page.get_text()
    assert "has no saved maps" not in text
    assert not re.search(r"\bnan\b", text)
    assert not page.select("section script")
    assert all(image["alt"] and "_images" not in image["alt"] for image in page.select("img"))


def test_no_link_is_dead_or_ambiguous(book):
    for path in book.glob("[nb]*/*.html"):
        page = BeautifulSoup(path.read_text(), "html.parser")
        ids = [element["id"] for element in page.select("article [id]")]
        assert len(ids) == len(set(ids)), path.name
        for element in page.select("[href], [src]"):
            link = urlsplit(element.get("href") or element.get("src") or "")
            if not link.scheme and (link.path or link.fragment):
                target = path.parent / unquote(link.path or path.name)
                assert target.exists(), (path.name, link.path)
                assert not link.fragment or f'id="{link.fragment}"' in target.read_text()


def test_figure_numbers_are_left_to_the_paper(book):
    pages = filter(None, map(article, book.glob("[nb]*/*.html")))
    captions = [caption for page in pages for caption in page.select("figcaption")]
    assert captions
    assert not any(caption.select(".caption-number") for caption in captions)


@pytest.mark.parametrize(("width", "theme"), [(390, "dark"), (1280, "light")])
def test_every_page_fits_and_is_accessible_offline(book, page, width, theme):
    page.set_viewport_size({"width": width, "height": 800})
    page.emulate_media(color_scheme=theme)
    pages = [path for path in book.glob("[nb]*/*.html") if article(path)]
    assert len(pages) == len(listed_notebooks()) + len(list(ROOT.glob("book/*.md")))
    findings, axe, options = [], Axe(), {"preload": False, "resultTypes": ["violations"]}
    for path in pages:
        page.goto(path.as_uri())
        if path.stem == "explorer":
            explorer_orders(page)
        assert page.evaluate("document.documentElement.scrollWidth") <= width, path.name
        page.evaluate(WITHOUT_REPEATS)
        findings += [
            (path.name, each["id"], each["nodes"][0]["html"])
            for each in axe.run(page, options=options).response["violations"]
            if each["impact"] in ("serious", "critical")
        ]
    assert not findings


def test_a_downloaded_page_runs_under_papermill_with_the_readers_model(book, tmp_path):
    page = BeautifulSoup((book / "notebooks/fidelity.html").read_text(), "html.parser")
    download = book / "notebooks" / page.select_one("a.btn-download-source-button")["href"]
    cells = nbformat.read(download, 4).cells
    ours = nbformat.read(ROOT / "notebooks/fidelity.ipynb", 4).cells
    code = [(a, b) for a, b in zip(cells, ours, strict=True) if a.cell_type == "code"]
    assert [a.metadata.tags for a, b in code if a.source != b.source] == [["parameters"]]
    for path in download.parent.glob("*.ipynb"):
        for cell in nbformat.read(path, 4).cells:
            text = cell.source if cell.cell_type == "markdown" else str(cell.outputs)
            assert not re.search(r"\]\((?!http)|:::|```\{|Download as", text), path.name

    command = [
        sys.executable,
        "-m",
        "papermill",
        download,
        tmp_path / "out.ipynb",
        "-y",
        "limit: 1",
    ]
    environment = os.environ | {"MDNB_HOME": str(book.parent / "home")}
    subprocess.run(command, cwd=book.parent, env=environment, check=True)
    cells = nbformat.read(tmp_path / "out.ipynb", 4).cells
    forms = (output.get("data", {}) for cell in cells for output in cell.get("outputs", ()))
    rows = pd.concat(pd.read_csv(io.StringIO(f["text/csv"])) for f in forms if "text/csv" in f)
    twins = rows.query("dataset == 'glassrooms-twins'")
    assert set(twins["model"]) == set(NAMES)
    assert twins["low"].isna().all()  # as with one image


@pytest.mark.parametrize("chapter", ["preference", "modulation", "ablations", "fidelity"])
def test_an_answer_is_of_this_builds_models_alone(book, chapter):
    assert not re.search("DPT|ZoeDepth", section(book, chapter).select_one(".tag_answer").text)


def test_a_swiped_table_keeps_all_the_names_of_a_row(book, page):
    page.goto((book / "notebooks/fidelity.html").as_uri())
    table = page.locator(".mdnb-table", has_text="Dense errors under both fits")
    table.evaluate("box => box.scrollLeft = 1000")
    assert table.evaluate("box => box.scrollLeft") > 0
    cell = table.locator("tbody td").first
    assert cell.bounding_box()["x"] >= 0
    assert cell.evaluate("cell => getComputedStyle(cell, '::after').content") == '"depth, RGB"'


def test_the_menu_opens_on_a_phone(book, page):
    page.goto((book / "notebooks/overview.html").as_uri())
    page.locator("button.primary-toggle:visible").click()
    page.get_by_role("link", name="Fidelity", exact=True).click()
    expect(page.locator("article h1")).to_contain_text("What does LVP cost")


def test_the_video_plays(book, page):
    page.goto((book / "notebooks/controlnet.html").as_uri())
    page.locator("video").first.evaluate("video => video.play()")
    page.wait_for_function("document.querySelector('video').played.length > 0")


@pytest.mark.parametrize(
    ("words", "first"),
    [
        ("KITTI", "fidelity"),
        ("ControlNet", "controlnet"),
        ("Table 1", "tables"),
        ("Figure 13", "controlnet"),
        ("75.5", "notebooks/"),
        ("Layer preference", "preference"),
        ("SRA", "primer"),
    ],
)
def test_search_finds_the_page_about_it_first(book, page, words, first):
    page.goto(f"{(book / 'search.html').as_uri()}?q={words}")
    best = page.locator("#search-results li").first
    expect(best.locator("a")).to_have_attribute("href", re.compile(first))
    assert words.lower() in best.inner_text().lower()
    assert len(best.locator(".context").inner_text()) > 40


def test_search_shows_text_as_text(book, page):
    page.goto(f"{(book / 'search.html').as_uri()}?q={quote(HOSTILE[:18])}")
    expect(page.locator("#search-results mark").first).to_have_text(HOSTILE[:18])


def test_search_does_not_index_code(book):
    index = (book / "searchindex.js").read_text()
    assert "Laplacian" in index
    assert "reset_index" not in index


def test_each_table_and_figure_has_a_file_that_holds_it(book):
    for path in book.glob("notebooks/*.html"):
        if page := article(path):
            links = [path.parent / link["href"] for link in page.select("a.download")]
            figures = [file for file in links if file.suffix == ".pdf"]
            assert len(figures) == len(page.select("figure:not(.mdnb-wipe) img")), path.name
            assert all(file.read_bytes().startswith(b"%PDF") for file in figures)
            files = [file for file in links if file.suffix == ".csv"]
            for table, file in zip(page.select(".mdnb-table"), files, strict=True):
                shown = re.findall(r"<td>(-?\d+(?:\.\d+)?)(?: <small|</td>)", str(table))
                assert re.fullmatch(r"[a-z-]+-\d+-[a-z].*", file.stem)
                assert set(pd.read_csv(file)["value"].dropna()) <= set(map(float, shown)), file.name


def test_a_figure_enlarges_and_the_front_picture_wipes(book, page):
    page.goto((book / "notebooks/overview.html").as_uri())
    page.locator(".mdnb-wipe input").fill("20")
    second = page.locator(".mdnb-wipe .maps > div").last
    expect(second).to_have_css("clip-path", "inset(0px 0px 0px 20%)")
    page.locator("button.enlarge").first.click()
    assert page.locator("dialog.enlarged img").bounding_box()["width"] >= 900
    page.get_by_role("button", name="Close").click()
    expect(page.locator("dialog.enlarged")).to_have_count(0)


def test_the_leaderboard_sorts_both_ways_and_keeps_its_names_in_view(book, page):
    page.goto((book / "notebooks/your-model.html").as_uri())
    board = page.locator("#the-leaderboard .mdnb-table").first
    for descending in (True, False):
        board.get_by_role("button", name="Overall").press("Enter")
        column = board.locator("th[aria-sort]").evaluate("heading => heading.cellIndex") + 1
        cells = board.locator(f".published td:nth-child({column})").all_inner_texts()
        values = [float(cell.split()[0]) for cell in cells[:-3]]  # three models have none
        assert values == sorted(values, reverse=descending)
        assert len(cells) == 19
    assert "70.3 derived" in cells
    assert HOSTILE in board.inner_text()
    board.evaluate("box => box.scrollLeft = 1000")
    assert board.evaluate("box => box.scrollLeft") > 0
    assert board.locator("tbody td").first.bounding_box()["x"] >= 0


def test_clicks_in_the_explorer_are_ordered_by_each_map_and_layer(book, page):
    page.goto((book / "notebooks/overview.html").as_uri())
    page.get_by_role("link", name="Open the explorer").click()
    page.select_option("#explorer-model", "ramps")
    name = page.locator("#explorer-scene option:not(:checked)").inner_text()
    page.select_option("#explorer-scene", name)
    expect(page.locator("#explorer-app")).to_have_attribute("data-scene", name)
    records = json.loads((ROOT / "data/glassrooms/annotations.json").read_text())
    record = next(r for r in records[f"images/{name}.jpg"] if r["label"] == 2)
    photo = page.locator("#explorer-photo")
    scale = photo.bounding_box()["width"] / 640
    for x, y in (record["point2"], record["point1"]):
        photo.click(position={"x": x * scale, "y": y * scale})
    ramps = ["A", "B"] if record["point2"][0] > record["point1"][0] else ["B", "A"]
    assert explorer_orders(page) == [*ramps, "B", "A"]


def test_the_explorer_works_by_keyboard(book, page):
    page.goto(f"{(book / 'book/explorer.html').as_uri()}?model=ramps")
    explorer_orders(page)
    page.focus("#explorer-depth")
    for key in ("Enter", "ArrowLeft", "ArrowLeft", "Enter"):
        page.keyboard.press(key)
    assert explorer_orders(page)[:2] == ["A", "B"]
    page.keyboard.press("Tab")
    left_edge = "view => view.getContext('2d').getImageData(9, 470, 1, 1).data[0]"
    for key, bright in (("End", False), ("Home", True)):  # all RGB, then all LVP
        page.keyboard.press(key)
        assert (page.locator("#explorer-depth").evaluate(left_edge) > 128) == bright
