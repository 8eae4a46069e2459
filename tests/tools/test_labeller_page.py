"""The real command and its page, in a browser."""

import contextlib
import signal
import subprocess
from pathlib import Path

import pytest
from helpers import MDNB, RAMP, annotations_of, heed_ctrl_c, pair, save, texture, value
from playwright.sync_api import expect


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
    for key in keys:
        page.keyboard.press(key)
    expect(page.locator("body")).to_have_attribute("aria-busy", "false", timeout=60_000)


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
    assert annotations_of(Path("photos"))["9.jpg"] == [pair(2)]
    table = evaluate("maps:m#nearer", "photos", prompts=["rgb"])
    assert (value(table, "sra1"), value(table, "sra2")) == (100, 30)


def test_keyboard_undo_skip_and_resume(label):
    hostile = "z<img src=x onerror=alert(1)> #%é&amp;.png"
    for name in ("a.png", "b.png", hostile):
        save(Path("photos", name), texture())
    two_points = ["Enter", *["ArrowRight"] * 5, "ArrowUp", "Shift+ArrowLeft", "Enter"]
    with label("photos") as page:
        press(page, "Enter", "Enter")
        expect(page.get_by_role("alert")).to_contain_text("must differ")
        press(page, "s", "s")  # the pair, and then the photo
        expect(page.locator("#name")).to_have_text("b.png")
        press(page, *two_points, "2", "u", "1", "2")
        saved = {"b.png": [pair(2, (32, 24), (39, 22))]}
        assert annotations_of(Path("photos")) == saved
        press(page, "p", *two_points, "1", "1", "n")
        assert len(annotations_of(Path("photos"))) == 2
        press(page, "u", "p")
        assert annotations_of(Path("photos")) == saved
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
    assert annotations_of(dataset)["images/0.png"] == [pair(1), aside]


def test_a_photo_that_breaks_off_can_be_passed(label, dataset):
    photo = dataset / "images/0.png"
    photo.write_bytes(photo.read_bytes()[:900])
    with label(dataset) as page:
        expect(page.get_by_role("alert")).to_contain_text("cannot be read")
        press(page, "n")
        expect(page.locator("#photo")).to_be_visible()
        press(page, "q")
