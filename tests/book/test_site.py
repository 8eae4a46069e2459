"""One whole book from three kinds of user model, read in a browser from file://."""

import json
import os
import re
import subprocess
from urllib.parse import unquote, urlsplit

import numpy as np
import pytest
import tiny
from bs4 import BeautifulSoup
from helpers import MDNB, ROOT, Function, save
from playwright.sync_api import expect

from mdnb.book.pages import listed_chapters

HOSTILE = '<script>alert(1)<b>"a_b_ *5%* $x$'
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
    run("build", *flags, *(f"--set={s}" for s in settings), "--limit=2", "--out=book")
    return work / "book"


@pytest.fixture
def page(browser):
    """At phone width. Any request off the disk, dialog or script error fails the test."""
    context, faults = browser.new_context(viewport={"width": 375, "height": 800}, offline=True), []
    page = context.new_page()
    page.on("request", lambda r: r.url.startswith(("file:", "data:")) or faults.append(r.url))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("pageerror", lambda error: "THEBE_JS_URL" in str(error) or faults.append(error))
    yield page
    context.close()
    assert not faults


def article(path):
    return BeautifulSoup(path.read_text(), "html.parser").select_one("article.bd-article")


@pytest.mark.parametrize("chapter", sorted(set(listed_chapters()) - {"benchmark"}))
def test_every_model_is_in_every_chapter_as_text(book, chapter):
    page = article(book / f"notebooks/{chapter}.html")
    text = " ".join(output.get_text() for output in page.select(".cell_output"))
    for name in NAMES:
        assert name in text.replace("”", '"').replace("“", '"')
    assert "lacks the maps" not in page.get_text()
    assert not re.search(r"\bnan\b", text)
    assert not page.select("section script")
    assert all(image["alt"] and "_images" not in image["alt"] for image in page.select("img"))


def test_no_link_is_dead_or_ambiguous(book):
    for path in book.glob("[nb]*/*.html"):
        ids = [element["id"] for element in article(path).select("[id]")]
        assert len(ids) == len(set(ids)), path.name
        for element in BeautifulSoup(path.read_text(), "html.parser").select("[href], [src]"):
            link = urlsplit(element.get("href") or element.get("src") or "")
            if not link.scheme and link.path:
                target = path.parent / unquote(link.path)
                assert target.exists(), (path.name, link.path)
                assert not link.fragment or f'id="{link.fragment}"' in target.read_text()


def test_figure_numbers_are_left_to_the_paper(book):
    captions = [c for path in book.glob("[nb]*/*.html") for c in article(path).select("figcaption")]
    assert captions
    assert not any(caption.select(".caption-number") for caption in captions)


def test_every_page_fits_a_phone_offline(book, page):
    pages = list(book.glob("[nb]*/*.html"))
    assert len(pages) == len(re.findall("file:|root:", (ROOT / "_toc.yml").read_text()))
    for path in pages:
        page.goto(path.as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= 375, path.name


def test_the_menu_opens_on_a_phone(book, page):
    page.goto((book / "notebooks/overview.html").as_uri())
    page.locator("button.primary-toggle:visible").click()
    page.get_by_role("link", name="The twin test", exact=True).click()
    expect(page.locator("article h1")).to_contain_text("Does it see the glass")


def test_the_video_plays(book, page):
    page.goto((book / "notebooks/video.html").as_uri())
    page.locator("video").first.evaluate("video => video.play()")
    page.wait_for_function("document.querySelector('video').played.length > 0")


@pytest.fixture
def explorer(book, page):
    page.goto((book / "notebooks/overview.html").as_uri())
    page.get_by_role("link", name="Open the explorer").click()
    page.wait_for_selector("#explorer-app[data-scene]")
    page.select_option("#explorer-model", "ramps")
    return page


def orders(page):
    return [text[0] for text in page.locator("#explorer-orders td:last-child").all_inner_texts()]


def test_clicks_are_ordered_by_each_map_and_layer(explorer):
    name = explorer.locator("#explorer-scene option:not(:checked)").inner_text()
    explorer.select_option("#explorer-scene", name)
    expect(explorer.locator("#explorer-app")).to_have_attribute("data-scene", name)
    records = json.loads((ROOT / "data/glassrooms/annotations.json").read_text())
    record = next(r for r in records[f"images/{name}.jpg"] if r["label"] == 2)
    photo = explorer.locator("#explorer-photo")
    scale = photo.bounding_box()["width"] / 640
    for x, y in (record["point2"], record["point1"]):
        photo.click(position={"x": x * scale, "y": y * scale})
    ramps = ["A", "B"] if record["point2"][0] > record["point1"][0] else ["B", "A"]
    assert orders(explorer) == [*ramps, "B", "A"]


def test_the_explorer_works_by_keyboard(explorer):
    explorer.focus("#explorer-depth")
    for key in ("Enter", "ArrowLeft", "ArrowLeft", "Enter"):
        explorer.keyboard.press(key)
    assert orders(explorer)[:2] == ["A", "B"]
    explorer.keyboard.press("Tab")
    left_edge = "view => view.getContext('2d').getImageData(9, 470, 1, 1).data[0]"
    for key, bright in (("End", False), ("Home", True)):  # all RGB, then all LVP
        explorer.keyboard.press(key)
        assert (explorer.locator("#explorer-depth").evaluate(left_edge) > 128) == bright
    explorer.keyboard.press("ArrowRight")
    expect(explorer.locator("#explorer-wipe")).to_have_value("1")


def test_the_leaderboard_sorts_both_ways(explorer):
    for descending in (True, False):
        explorer.get_by_role("button", name="ML-SRA Overall").press("Enter")
        cells = explorer.locator("#ranking td:nth-child(5)").all_inner_texts()
        values = [float(cell.split()[0]) for cell in cells[:-3]]  # three models have none
        assert values == sorted(values, reverse=descending)
        assert len(cells) == 19 + len(NAMES)
    assert HOSTILE in explorer.locator("#ranking").inner_text()
