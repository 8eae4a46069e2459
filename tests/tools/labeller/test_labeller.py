"""`mdnb label` as its page drives it, without a browser."""

import contextlib
import errno
import io
import json
import os
import shutil
import tempfile
import uuid
from pathlib import Path

import numpy as np
import pytest
import requests
from helpers import ROOT, annotate, annotations_of, pair, save, texture
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageOps
from served import pairs_of, served

from mdnb import MdnbError
from mdnb.datasets import load_dataset
from mdnb.io.images import read_image
from mdnb_tools.labeller.agreement import kappa
from mdnb_tools.labeller.first import FirstReading
from mdnb_tools.labeller.folder import PhotoFolder
from mdnb_tools.labeller.second import SecondReading

POINTS = [[50, 10], [5, 30]]


class Client:
    def __init__(self, address):
        self.address, self.subject = address, requests.get(f"{address}subject").json()
        self.view = {}
        self.show()

    def post(self, action, headers=None, **fields):
        headers = {"Origin": self.address.rstrip("/")} | (headers or {})
        seen = {name: self.view.get(name) for name in ("item", "stamp")}
        fields = {"subject": self.subject, "id": uuid.uuid4().hex} | seen | fields
        return requests.post(self.address + action, json=fields, headers=headers)

    def ask(self, action, **fields):
        response = self.post(action, **fields)
        if not response.ok:
            raise MdnbError(response.json()["error"])
        return response.json()

    def show(self, move=0, **fields):
        self.view = self.ask("view", move=move, **fields)

    def do(self, action, **fields):
        self.ask(action, **fields)
        self.show()


@contextlib.contextmanager
def labelling(folder, reading=FirstReading):
    with served(folder, reading) as server:
        yield Client(server.address)


@pytest.mark.parametrize(
    ("glass", "behind", "saved"),
    [
        (1, 1, pair(1)),
        (1, 2, pair(2)),
        (2, 2, pair(1, *POINTS[::-1])),
        (2, 1, pair(2, *POINTS[::-1])),
        (1, 0, pair(0)),
        (0, 0, pair(0)),
    ],
)
def test_answers_become_compact_records(glass, behind, saved):
    folder = save(Path("photos/a.png"), texture()).parent
    with labelling(folder) as page:
        page.do("save", points=POINTS, glass=glass, behind=behind)
        assert pairs_of(folder) == {"a.png": [saved]}
        page.do("remove", points=POINTS, glass=glass, behind=behind)
    assert [path.name for path in folder.iterdir()] == ["a.png"]


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_turned_photo_is_shown_upright_and_saved_as_stored(tmp_path, suffix, orientation):
    pixels = np.zeros((48, 64, 3), np.uint8)
    pixels[4:13, 46:55] = 255
    exif, path = Image.Exif(), tmp_path / f"a.{suffix}"
    exif[ExifTags.Base.Orientation] = orientation
    options = {"compression": "tiff_lzw"} if suffix == "tif" else {}
    Image.fromarray(pixels).save(path, exif=exif, **options)
    upright = np.asarray(ImageOps.exif_transpose(Image.open(path)))[..., 0] > 127
    spot = np.argwhere(upright).mean(axis=0)[::-1].round().astype(int).tolist()
    with labelling(tmp_path) as page:
        shown = Image.open(io.BytesIO(requests.get(page.address + page.view["photo"][1:]).content))
        np.testing.assert_array_equal(np.asarray(shown)[..., 0] > 127, upright)
        page.do("save", points=[spot, [0, 0]], glass=1, behind=1)
        assert page.view["saved"][0]["points"] == [spot, [0, 0]]
    (sample,) = load_dataset(tmp_path).samples
    stored = np.argwhere(read_image(sample.image)[..., 0] > 127).mean(axis=0)[::-1]
    assert list(sample.pairs[0].first) == stored.round().tolist()


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_saved_pairs_follow_a_photo_that_is_turned_later(turns):
    pixels = np.zeros((48, 64), np.uint8)
    pixels[10, 50], pixels[30, 5], pixels[:8, :20] = 255, 200, 100
    folder = save(Path("photos/a.png"), pixels).parent
    with labelling(folder) as page:
        page.do("save", points=POINTS, glass=1, behind=1)
    turned = np.rot90(pixels, turns)
    save(folder / "a.png", turned)
    points = [np.argwhere(turned == grey)[0, ::-1].tolist() for grey in (255, 200)]
    assert load_dataset(folder).samples[0].points.tolist() == [points]
    with labelling(folder) as page:
        assert page.view["saved"][0]["points"] == points
        with pytest.raises(MdnbError, match="a saved pair already"):
            page.do("save", points=points, glass=1, behind=1)
    with labelling(folder, SecondReading) as page:
        assert sorted(page.view["points"]) == sorted(points)


EXPLICIT = {
    "point1": [7.5, "3"],
    "point2": [20, 20],
    "foreground_label": "Far",
    "background_label": "near",
    "by": {"name": "Zoë"},
}


def test_records_that_are_there_stay_as_they_are(dataset):
    old = {"./image/0.jpg": [EXPLICIT, pair(3)], "images\\1.png": [pair(2)], "images/2.png": []}
    (dataset / "annotations.json").write_bytes(json.dumps(old).encode("utf-16"))
    with labelling(dataset) as page:
        assert page.view["name"] == "images/2.png"
        page.show(item="images/0.png")
        step = {"points": [[1, 1], [30, 30]], "glass": 1, "behind": 1}
        page.do("save", **step)
        added = [EXPLICIT, pair(3), pair(1, *step["points"])]
        assert pairs_of(dataset) == old | {"./image/0.jpg": added}
        assert [drawn["subset"] for drawn in page.view["saved"]] == ["reverse", "unsure", "same"]
        meanwhile = {"images/5.png": [pair(2)]}
        annotate(dataset, annotations_of(dataset) | meanwhile)
        page.do("remove", **step)
    assert pairs_of(dataset) == old | meanwhile


UNREADABLE = [
    "",
    "[]",
    '{"images/0.png": [',
    '{"images/0.png": [], "images/0.png": []}',
    '{"images/gone.png": []}',
    '{"images/0.png": [{"label": 1, "label": 2}]}',
    json.dumps({"images/0.png": [pair(7)]}),
]


@pytest.mark.parametrize("text", UNREADABLE)
def test_a_file_that_cannot_be_read_is_left_alone(cli, dataset, text):
    file = dataset / "annotations.json"
    with labelling(dataset) as page:
        file.write_text(text)
        with pytest.raises(MdnbError, match=r"annotations\.json"):
            page.do("save", points=POINTS, glass=1, behind=1)
    with pytest.raises(MdnbError, match=r"annotations\.json"):
        cli("label", dataset, "--no-open")
    assert file.read_text() == text


def test_photos_are_found_in_order_and_the_rest_are_named():
    for name in ("10.png", "2.png", "images/a/1.png", "masks/2.png", "trip/x.png"):
        save(Path("d", name), texture())
    for name in ("phone.HEIC", "empty.jpg"):
        Path("d", name).touch()
    folder = PhotoFolder(Path("d"))
    assert folder.photos == ["2.png", "10.png", "images/a/1.png"]
    assert [note.split(": ")[1] for note in folder.notes] == [
        "empty.jpg, phone.HEIC.",
        "trip/x.png.",
    ]
    with labelling(Path("d")) as page:
        page.do("save", points=POINTS, glass=1, behind=1)
    assert load_dataset("d")["2"].mask == Path("d/masks/2.png").absolute()


def test_only_its_own_page_is_served(dataset):
    before = pairs_of(dataset)
    fields = {"points": POINTS, "glass": 1, "behind": 1}
    with labelling(dataset) as page:
        foreign = {"Host": "localhost.example", "Origin": "http://localhost.example"}
        for headers in (foreign, {"Origin": "http://localhost:1"}, {"Origin": "null"}):
            assert page.post("save", headers, **fields).status_code == 403
            assert requests.get(f"{page.address}photo/0", headers=headers).status_code == 403
        assert page.post("save", {"Origin": None}, **fields).status_code == 403
        for path in ("annotations.json", "photo/6", "photo/..%2fannotations.json"):
            assert requests.get(page.address + path).status_code == 404
    assert pairs_of(dataset) == before


def test_a_step_that_is_no_answer_saves_nothing():
    folder = save(Path("photos/a.png"), texture(size=(1000, 48))).parent
    step = {"points": POINTS, "glass": 1, "behind": 1}
    firsts = ([1000, 0], [-1, 0], [True, 30], [30, False], [30.5, 0], ["30", 0], [30], None)
    too_close = ([5, 30], [7, 30], [14, 30])  # under a hundredth of the longer side
    wrongs = [{"points": [first, [5, 30]]} for first in (*firsts, *too_close)]
    wrongs += [{"points": None}, {"glass": 3}, {"glass": True}, {"behind": None}]
    wrongs += [{"item": "../a.png"}, {"item": []}, {"stamp": "0"}, {"subject": "0"}]
    with labelling(folder) as page:
        for wrong in wrongs:
            assert page.post("save", **step | wrong).status_code in (400, 409), wrong
        assert not (folder / "annotations.json").exists()
        page.do("save", **step | {"points": [[15, 30], [5, 30]]})


@pytest.mark.parametrize("reading", [FirstReading, SecondReading])
def test_a_step_that_arrives_again_is_made_once(dataset, reading):
    def files():
        return [json.loads(file.read_text()) for file in sorted(dataset.glob("*.json"))]

    step = {"points": [[1, 1], [30, 30]], "glass": 1, "behind": 2}
    with labelling(dataset, reading) as page:
        page.ask("save", id="saving", **step)
        saved = files()
        page.ask("save", id="saving", **step)
        with pytest.raises(MdnbError, match=r"already|another tab"):
            page.ask("save", **step)
        assert files() == saved
        page.ask("remove", id="undoing", **step)
        undone = files()
        page.ask("save", id="saving", **step)  # held up on its way, and overtaken
        assert files() == undone != saved
        page.ask("save", **step | {"behind": 1})
        other = files()
        with pytest.raises(MdnbError, match="changed elsewhere"):
            page.ask("remove", **step)
        assert files() == other


@pytest.mark.parametrize("flags", [["--no-open"], ["--second-reading"], ["--keep=all"]])
@pytest.mark.parametrize(("place", "remedy"), [("rooms", "a copy"), ("home", "MDNB_HOME")])
def test_a_read_only_place_is_named_first(cli, dataset, monkeypatch, flags, place, remedy):
    def read_only(dir):  # permissions would not stop a test that runs as root
        if place in dir.parts[len(dataset.parent.parts) :]:
            raise OSError(errno.EROFS, os.strerror(errno.EROFS), str(dir))
        return io.BytesIO()

    monkeypatch.setattr(tempfile, "TemporaryFile", read_only)
    with pytest.raises(MdnbError, match=f"{place}.*: Read-only file system. .*{remedy}"):
        cli("label", dataset, *flags)
    assert "Read twice: 0 of 12" in cli("label", dataset, "--agreement")


def test_what_an_earlier_release_stored_means_what_it_meant(cli):
    folder = Path(shutil.copytree(ROOT / "tests/fixtures/labels-1", "photos"))
    stored = pairs_of(folder)
    with labelling(folder) as page:
        drawn = [each["subset"] for each in page.view["saved"]]
        assert drawn == ["same", "unsure", "same", "unsure"]
        page.show(1)  # these were clicked on the upright photo
        assert page.view["saved"] == [{"points": [[10, 60], [40, 5]], "subset": "reverse"}]
    assert cli("label", folder, "--keep", "agreed").splitlines() == [
        "Read twice: 4 of 4 pairs",
        "On the glass: 4 of 4 agree (100.0%), Cohen's kappa 1.00",
        "Behind it: 3 of 4 agree (75.0%), Cohen's kappa 0.50",
        "In both layers: 3 of 4 agree (75.0%)",
        "Set aside as unsure: 1",
    ]
    assert pairs_of(folder) == stored
    cli("label", folder, "--keep", "all")
    assert pairs_of(folder)["plain.png"][1] == pair(2, (40, 40), (20, 7))


def read_again(page, count=100, slip=()):
    """Says that the right point is nearer in both layers, but behind the glass of `slip`."""
    seen = []
    while page.view["reading"] == "second" and len(seen) < count:
        seen.append(page.view)
        right = 1 if page.view["points"][0][0] > page.view["points"][1][0] else 2
        page.do("save", glass=right, behind=3 - right if page.view["name"] in slip else right)
    return seen


def test_the_page_is_sent_the_same_whatever_the_first_answers_were(dataset):
    sent = []
    for record in (pair(1), pair(2), pair(1, *POINTS[::-1])):
        annotate(dataset, {f"images/{number}.png": [record] for number in range(6)})
        (dataset / "second-reading.json").unlink(missing_ok=True)
        with labelling(dataset, SecondReading) as page:
            sent.append(read_again(page))
    assert sent[0] == sent[1] == sent[2]
    names = [view["name"] for view in sent[0]]
    assert names != sorted(names)
    assert {view["points"][0][0] for view in sent[0]} == {5, 50}


def test_a_second_reading_resumes_and_sets_pairs_aside_without_loss(cli, dataset):
    first = {f"images/{number}.png": [pair(1)] for number in range(5)}
    first |= {"images/0.png": [pair(1), pair(3)], "images/5.png": [EXPLICIT]}
    annotate(dataset, first)
    with labelling(dataset, SecondReading) as page:
        seen = read_again(page, 2, ["images/1.png"])
    with pytest.raises(MdnbError, match="4 pairs have no second reading"):
        cli("label", dataset, "--keep", "agreed")
    with labelling(dataset, SecondReading) as page:
        seen += read_again(page, slip=["images/1.png"])
    assert len(seen) == len({view["name"] for view in seen}) == 6
    assert pairs_of(dataset) == first

    for _ in range(2):  # what is set aside still counts against agreement
        report = cli("label", dataset, "--keep", "agreed")
        assert "On the glass: 6 of 6 agree (100.0%), Cohen's kappa 1.00" in report
        assert "Behind it: 4 of 6 agree (66.7%)" in report
        assert "Set aside as unsure: 2" in report
    assert {sample.name for sample in load_dataset(dataset).samples} == set("0234")
    cli("label", dataset, "--keep", "all")
    assert pairs_of(dataset) == first


@pytest.mark.parametrize("text", ["", "{}", '{"version": 2}', '{"version": 1, "answers": [3]}'])
def test_an_unknown_second_reading_is_left_alone(cli, dataset, text):
    (dataset / "second-reading.json").write_text(text)
    with pytest.raises(MdnbError, match=r"second-reading\.json cannot be read"):
        cli("label", dataset, "--second-reading", "--no-open")
    assert (dataset / "second-reading.json").read_text() == text


def test_kappa_by_hand():
    # 70% agree, and 0.5 * 0.6 + 0.5 * 0.4 = 50% would by chance.
    assert kappa([1] * 25 + [2] * 25, [1] * 20 + [2] * 5 + [1] * 10 + [2] * 15) == 0.4
    assert kappa([1, 2], [2, 1]) == -1
    assert kappa([1, 1], [1, 1]) is None


@given(st.lists(st.tuples(st.integers(1, 2), st.integers(0, 2)), max_size=20))
def test_kappa_equals_its_definition(answers):
    first, second = zip(*answers, (1, 2), strict=True)
    table = np.histogram2d(first, second, 3, [(0, 3), (0, 3)])[0] / len(first)
    chance = table.sum(axis=0) @ table.sum(axis=1)
    assert kappa(first, second) == pytest.approx((table.trace() - chance) / (1 - chance))
