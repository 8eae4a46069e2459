"""The labeller's page, in a browser."""

import contextlib
import json
import signal
import subprocess
from pathlib import Path

import pytest
from filelock import FileLock
from helpers import MDNB, RAMP, heed_ctrl_c, pair, save, texture, value
from playwright.sync_api import expect
from served import pairs_of, served

from mdnb_tools.labeller.second import SecondReading

LEFT, RIGHT, LOW = (5, 30), (50, 10), (30, 40)
expect.set_options(timeout=60_000)  # a busy machine is slow, not wrong


@pytest.fixture
def label(browser):
    """Runs `mdnb label`. A request to elsewhere, a dialog or a script error fails the test."""

    @contextlib.contextmanager
    def run(*arguments):
        command, faults = [*MDNB, "label", "--no-open", *arguments], []
        process = subprocess.Popen(
            command, stdout=subprocess.PIPE, text=True, preexec_fn=heed_ctrl_c
        )
        with process, browser.new_context() as context:
            try:
                address, page = process.stdout.readline().strip(), context.new_page()
                page.on("request", lambda r: r.url.startswith(address) or faults.append(r.url))
                page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
                page.on("pageerror", lambda error: faults.append(error))
                page.goto(address)
                press(page)
                run.process = process
                yield page
                run.printed = process.communicate(timeout=60)[0]
            finally:
                process.kill()
        assert (faults, process.returncode) == ([], 0)

    return run


def press(page, *keys):
    """As a person does, who sees the result of one key before pressing the next."""
    idle = expect(page.locator("body"))
    idle.to_have_attribute("aria-busy", "false")
    for key in keys:
        page.keyboard.press(key)
        idle.to_have_attribute("aria-busy", "false")


def click(page, *points):
    box = page.locator("#stage").bounding_box()
    for x, y in points:
        page.mouse.click(
            box["x"] + (x + 0.5) / 64 * box["width"], box["y"] + (y + 0.5) / 48 * box["height"]
        )
    press(page)


def push(page, *buttons):
    for name in buttons:
        page.get_by_role("button", name=name).click()
        press(page)


def test_ten_photos_become_a_table_by_mouse(label, evaluate):
    for number in range(10):
        save(Path(f"photos/{number}.jpg"), texture(number))
        save(Path(f"m/rgb/{number}.npy"), RAMP)  # the right is nearer
    with label("photos") as page:
        for number in range(10):
            expect(page.locator("#progress")).to_contain_text(f"Photo {number + 1} of 10")
            click(page, (5, 30), (50, 10))
            push(page, "Point 2", "Point 2" if number < 3 else "Point 1", "Next photo")
        push(page, "Finish")
    assert "pairs saved: 10" in label.printed
    assert pairs_of(Path("photos"))["9.jpg"] == [pair(2)]
    table = evaluate("maps:m#nearer", "photos", prompts=["rgb"])
    assert (value(table, "sra1"), value(table, "sra2")) == (100, 30)


def test_keyboard_undo_skip_and_resume(label):
    hostile = "z<img src=x onerror=alert(1)> #%é&amp;.png"
    for name in ("a.png", "b.png", hostile):
        save(Path("photos", name), texture())
    two_points = ["Enter", *["ArrowRight"] * 5, "ArrowUp", "Shift+ArrowLeft", "Enter"]
    with label("photos") as page:
        press(page, "Enter", "Enter")
        expect(page.get_by_role("alert")).to_contain_text("too close")
        press(page, "s", "s")  # the pair, and then the photo
        expect(page.locator("#name")).to_have_text("b.png")
        press(page, *two_points, "2", "u", "1", "2")
        saved = {"b.png": [pair(2, (32, 24), (39, 22))]}
        assert pairs_of(Path("photos")) == saved
        press(page, "p", *two_points, "1", "1", "n")
        assert len(pairs_of(Path("photos"))) == 2
        press(page, "u", "u", "s", "n", "n")
        assert pairs_of(Path("photos")) == saved
        label.process.send_signal(signal.SIGINT)
    with label("photos") as page:
        expect(page.locator("#name")).to_have_text(hostile)
        expect(page.locator("#photo")).to_be_visible()
        press(page, "q")


def test_a_second_reading_by_keyboard(label, dataset):
    with label(dataset, "--second-reading") as page:
        press(page, "s", "0", "0", "u")
        for _ in range(12):
            first, second = (mark.bounding_box()["x"] for mark in page.locator(".point").all())
            right = "1" if first > second else "2"
            press(page, right, right)
        expect(page.locator("#report")).to_contain_text("Behind it: 6 of 12 agree")
        press(page, "k", "q")
    assert "On the glass: 12 of 12 agree" in label.printed
    aside = pair(0, (40, 40), (20, 7)) | {"first_label": 2}
    assert pairs_of(dataset)["images/0.png"] == [pair(1), aside]


@pytest.fixture
def tab(browser):
    """Opens a tab on a server. It agrees to leave when asked, and keeps the questions."""
    errors = []

    def opened(server):
        page = context.new_page()
        page.asked = []
        page.on("dialog", lambda dialog: (page.asked.append(dialog.type), dialog.accept()))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(server.address)
        press(page)
        return page

    with browser.new_context() as context:
        yield opened
    assert errors == []


@pytest.fixture
def photos():
    for number, name in enumerate("abc"):
        save(Path(f"photos/{name}.png"), texture(number))
    return Path("photos")


def mark(page, first=RIGHT, second=LEFT):
    click(page, first, second)
    press(page, "1", "1")


def shown(page):
    """The photo's name, and the numbers of saved pairs and of loose points on it."""
    return page.inner_text("#name"), page.locator("line").count(), page.locator(".point").count()


def question(page):
    points = [point.get_attribute("style") for point in page.locator(".point").all()]
    return page.inner_text("#name"), points


def replies(folder):
    file = folder / "second-reading.json"
    stored = json.loads(file.read_text())["answers"] if file.exists() else []
    return [(reply["glass"], reply["behind"]) for reply in stored]


def stalled(server):
    """While this is held, no change can be written, as when another `mdnb label` hangs."""
    return FileLock(server.reading.folder.lock.lock_file)


def reload(page):
    page.reload()
    press(page)


@pytest.mark.parametrize("onward", "sn")
def test_undo_takes_back_a_move_before_any_pair(tab, photos, onward):
    with served(photos) as server:
        page = tab(server)
        mark(page)
        press(page, onward, "u")
        assert (shown(page), pairs_of(photos)) == (("a.png", 1, 0), {"a.png": [pair(1)]})
        press(page, "u")
        expect(page.get_by_role("status")).to_contain_text("no longer saved")
        assert shown(page) == ("a.png", 0, 2)
        assert not (photos / "annotations.json").exists()
        press(page, "1", "2")
        assert pairs_of(photos) == {"a.png": [pair(2)]}


def test_each_tab_undoes_only_its_own_steps(tab, photos):
    with served(photos) as server:
        first, second = tab(server), tab(server)
        mark(first)
        mark(second)
        expect(second.get_by_role("alert")).to_contain_text("a saved pair already")
        press(second, *"uuuu")
        expect(second.get_by_role("alert")).to_contain_text("Nothing to undo")
        mark(second, LOW)
        press(second, "n")
        mark(second)
        press(first, *"uuuuuu")
        assert shown(first) == ("a.png", 1, 0)
    assert pairs_of(photos) == {"a.png": [pair(1, LOW)], "b.png": [pair(1)]}


def test_a_stalled_save_shows_and_impatience_undoes_only_that(tab, photos):
    with served(photos) as server:
        page = tab(server)
        mark(page)
        press(page, "n")
        click(page, RIGHT, LEFT)
        with stalled(server):
            for key in "11" + "u" * 8 + "2211":
                page.keyboard.press(key)
            expect(page.get_by_role("status")).to_have_text("Saving…")
        expect(page.get_by_role("status")).to_contain_text("no longer saved")
        press(page)
        assert shown(page) == ("b.png", 0, 2)
    assert pairs_of(photos) == {"a.png": [pair(1)]}


def test_a_reload_during_a_stalled_save_saves_once(tab, photos):
    with served(photos) as server:
        page = tab(server)
        click(page, RIGHT, LEFT)
        press(page, "1")
        with stalled(server):
            page.keyboard.press("2")
            page.reload()
            expect(page.get_by_role("status")).to_have_text("Saving…")
        press(page)
        assert (shown(page), pairs_of(photos)) == (("a.png", 1, 0), {"a.png": [pair(2)]})
        press(page, "u")
    assert not (photos / "annotations.json").exists()


def test_an_answer_outlasts_a_server_that_stopped(tab, photos):
    with served(photos) as server:
        page = tab(server)
    mark(page)
    expect(page.get_by_role("alert")).to_contain_text(f"--port {server.server_port}")
    with served(photos, port=server.server_port):
        reload(page)
    assert pairs_of(photos) == {"a.png": [pair(1)]}


def test_a_double_click_or_close_points_save_nothing(tab, photos):
    with served(photos) as server:
        page = tab(server)
        click(page, RIGHT, (52, 10))
        expect(page.get_by_role("alert")).to_contain_text("too close")
        press(page, "1", "1")
        click(page, LEFT)
        page.get_by_role("button", name="Point 1").dblclick()
        press(page)
        expect(page.locator("#ask")).to_contain_text("Behind the glass")
        assert not (photos / "annotations.json").exists()
        page.get_by_role("button", name="Point 2").dblclick()
        press(page)
    assert pairs_of(photos) == {"a.png": [pair(2)]}


def test_a_half_made_pair_is_kept(tab, photos):
    with served(photos) as server:
        page = tab(server)
        click(page, RIGHT, LEFT)
        press(page, "1")
        press(tab(server), "n")  # which moves the place at which a new tab starts
        reload(page)
        assert page.asked == ["beforeunload"]
        for key in "npq":
            press(page, key)
            expect(page.get_by_role("alert")).to_contain_text("not saved yet")
        press(page, "s", "u", "2")
    assert pairs_of(photos) == {"a.png": [pair(2)]}


def test_an_old_tab_cannot_label_another_folder(tab, photos):
    other = save(Path("other/a.png"), texture(0)).parent  # even the same picture, by the same name
    with served(photos) as server:
        page = tab(server)
    with served(other, port=server.server_port):
        mark(page)
        expect(page.get_by_role("alert")).to_contain_text("serves other photos")
        reload(page)
        assert shown(page) == ("a.png", 0, 0)
    assert not list(Path().glob("*/annotations.json"))


def test_photos_that_go_or_change_are_skipped(tab, photos):
    with served(photos) as server:
        page = tab(server)
        mark(page)
        (photos / "b.png").unlink()
        press(page, "n")
        expect(page.get_by_role("status")).to_contain_text("Skipped b.png")
        save(photos / "c.png", texture(9))
        mark(page)
        expect(page.get_by_role("alert")).to_contain_text("c.png was removed or changed")
        (photos / "a.png").unlink()
        press(page, *"uuu")  # back to a.png, whose pair can no longer be shown
        mark(page, LOW)
        assert pairs_of(photos) == {"a.png": [pair(1)], "c.png": [pair(1, LOW)]}
        (photos / "c.png").unlink()
        press(page, "n")
        expect(page.get_by_role("alert")).to_contain_text("No photo is left")
        press(page, "q")
        expect(page.locator("#ask")).to_have_text("All is saved")


def test_a_photo_that_breaks_off_can_be_passed(tab, photos):
    (photos / "a.png").write_bytes((photos / "a.png").read_bytes()[:900])
    with served(photos) as server:
        page = tab(server)
        expect(page.locator("#ask")).to_contain_text("cannot be read")
        press(page, "n")
        expect(page.locator("#photo")).to_be_visible()


def test_an_unsure_pair_is_drawn_and_the_ends_are_said(tab, photos):
    with served(photos) as server:
        page = tab(server)
        click(page, RIGHT, LEFT)
        press(page, "1", "0", "p")
        assert page.locator("line.unsure").count() == 1
        expect(page.get_by_role("status")).to_have_text("This is the first photo.")
        press(page, *"nnns")
        expect(page.get_by_role("status")).to_have_text("This is the last photo.")
        assert shown(page) == ("c.png", 0, 0)


def test_a_second_reading_undoes_a_skip_and_only_its_own_answer(tab, dataset):
    with served(dataset, SecondReading) as server:
        first, second = tab(server), tab(server)
        start = question(first)
        press(first, "1", "2")
        following = question(first)
        press(first, "s", "u")
        assert (question(first), replies(dataset)) == (following, [(1, 2)])
        press(second, "2", "2")
        expect(second.get_by_role("alert")).to_contain_text("answered in another tab")
        press(second, *"uu00")
        press(first, *"uuu")
        assert (question(first), replies(dataset)) == (start, [(0, 0)])


def test_a_second_reading_survives_stalls_reloads_and_double_clicks(tab, dataset):
    with served(dataset, SecondReading) as server:
        page = tab(server)
        page.get_by_role("button", name="Point 1").dblclick()
        press(page, "n", "q")
        reload(page)
        assert replies(dataset) == []
        page.get_by_role("button", name="Point 2").dblclick()
        press(page)
        expect(page.locator("#ask")).to_contain_text("On the glass")
        asked = question(page)
        with stalled(server):
            for key in "22" + "u" * 8 + "1111":
                page.keyboard.press(key)
            expect(page.get_by_role("status")).to_have_text("Saving…")
        expect(page.get_by_role("status")).to_contain_text("no longer saved")
        press(page)
        assert (question(page), replies(dataset)) == (asked, [(1, 2)])
        press(page, "2", "2")
        with stalled(server):
            for key in "u" * 8:
                page.keyboard.press(key)
        press(page)
        assert (question(page), replies(dataset)) == (asked, [(1, 2)])
    with served(dataset, port=server.server_port):  # the first reading
        press(page, "1", "1")
        expect(page.get_by_role("alert")).to_contain_text("another reading")
    assert replies(dataset) == [(1, 2)]


def test_a_second_reading_skips_photos_that_go_and_undoes_keeping(tab, dataset):
    before = pairs_of(dataset)
    with served(dataset, SecondReading) as server:
        page = tab(server)
        kept = "1.png" if page.inner_text("#name") == "images/0.png" else "0.png"
        for file in dataset.glob("images/*"):
            if file.name != kept:
                file.unlink()
        press(page, "1", "1")
        expect(page.get_by_role("alert")).to_contain_text("was removed")
        press(page, "0", "0", "s")
        expect(page.get_by_role("status")).to_have_text("This is the last pair.")
        press(page, "0", "0", "k")
        expect(page.locator("#report")).to_contain_text("Set aside as unsure: 2")
        press(page, "u")
    assert (pairs_of(dataset), replies(dataset)) == (before, [(0, 0), (0, 0)])
