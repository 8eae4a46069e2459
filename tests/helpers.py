"""Small datasets and models whose right answers are known without mdnb."""

import contextlib
import http.server
import json
import signal
import sys
import threading
from pathlib import Path

import numpy as np
import pandas as pd
from bs4 import BeautifulSoup
from PIL import Image

from mdnb.apps.video import write_timed

ROOT = Path(__file__).parents[1]
ROOMS = ROOT / "data/glassrooms"
MDNB = [sys.executable, "-m", "mdnb"]
PROBE = "probe", "--method=label-free"  # which loads no glass finder
WIDTH, HEIGHT = 64, 48
RAMP = np.tile(np.arange(WIDTH, dtype=float), (HEIGHT, 1))


def texture(seed=0, size=(WIDTH, HEIGHT)):
    return np.random.default_rng(seed).integers(256, size=(*size[::-1], 3), dtype=np.uint8)


def save(path, values):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".npy":
        np.save(path, values)
    else:
        Image.fromarray(values).save(path)
    return path


def pair(label, first=(50, 10), second=(5, 30)):
    """By default, RAMP read as disparity has the first point nearer, as the glass does."""
    return {"point1": list(first), "point2": list(second), "label": label}


def annotate(folder, annotations):
    (folder / "annotations.json").write_text(json.dumps(annotations))


def annotations_of(folder):
    return json.loads((folder / "annotations.json").read_text())


def checked_pairs(folder):
    """Checks each label against the dense layers. Gives label, dx and dy of each pair."""
    found = []
    for key, records in annotations_of(folder).items():
        name = key.removeprefix("images/").replace(".jpg", ".png")
        glass, behind, mask = (
            np.asarray(Image.open(folder / part / name), float)
            for part in ("layer1", "layer2", "masks")
        )
        assert ((glass <= behind) | (behind == 0)).all()
        assert ((mask > 127) == (glass != behind)).all()
        for record in records:
            a, b = (tuple(record[point][::-1]) for point in ("point1", "point2"))
            near, far = (a, b) if record["label"] == 1 else (b, a)
            assert mask[a] == mask[b] == 255
            assert min(glass[b] / glass[a], behind[far] / behind[near]) > 1.099
            found.append((record["label"], a[1] - b[1], a[0] - b[0]))
    return np.array(found)


def write_dataset(folder, count=6):
    """Each image has one Same pair and one Reverse pair."""
    for number in range(count):
        save(folder / f"images/{number}.png", texture(number))
    records = [pair(1), pair(2, (40, 40), (20, 7))]
    annotate(folder, {f"images/{number}.png": records for number in range(count)})
    return folder


def write_maps(folder, rgb=RAMP, lvp=None, count=6, suffix=".npy"):
    for prompt, values in {"rgb": rgb, "lvp": rgb if lvp is None else lvp}.items():
        for number in range(count):
            save(folder / prompt / f"{number}{suffix}", values)
    return f"maps:{folder}"


def write_video(path, frames, rate):
    write_timed(path, ((number / rate, pixels) for number, pixels in enumerate(frames)), rate)


class Function:
    """A `file.py:function` model that counts its passes in a file, from any process.

    Those on the fixed pictures, which show whether it has changed, are counted apart.
    """

    def __init__(self, path, result="pixels.mean(axis=2)", first="pass"):
        self.path, self.log, self.checks = path, *map(path.with_suffix, (".log", ".checks"))
        self.spec = f"{path}:predict#nearer"
        self.log.touch()
        path.write_text(
            "import os, time, traceback\nimport numpy as np\n\n"
            "def predict(image):\n"
            "    check = '_observe' in [f.f_code.co_name for f, _ in traceback.walk_stack(None)]\n"
            f"    with open({str(self.checks)!r} if check else {str(self.log)!r}, 'a') as log:\n"
            "        print(os.getpid(), file=log)\n"
            "    pixels = np.asarray(image)\n"
            f"    {first}\n"
            f"    return {result}\n"
        )

    @property
    def passes(self):
        return len(self.log.read_text().split())


def heed_ctrl_c():
    """For a child process: under a background job, it would inherit an ignored Ctrl-C."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def row(table, metric, prompt="rgb", subset="overall"):
    (found,) = table.query(
        "metric == @metric and prompt == @prompt and subset == @subset"
    ).itertuples()
    return found


def value(table, *keys, **named):
    return row(table, *keys, **named).value


def assert_same_scores(first, second):
    columns = ["prompt", "subset", "metric", "value", "low", "high", "n"]
    pd.testing.assert_frame_equal(first[columns], second[columns], check_dtype=False)


@contextlib.contextmanager
def serving(respond):
    """A loopback server that calls `respond(request)`. Gives its address."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            respond(self)

        do_HEAD = do_GET

        def reply(self, status, body=b"", headers=()):
            self.send_response(status)
            for name, text in ({"Content-Length": len(body)} | dict(headers)).items():
                self.send_header(name, str(text))
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(body)

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def section(book, notebook):
    """The part of a built book that one notebook made."""
    page = BeautifulSoup((book / f"notebooks/{notebook}.html").read_text(), "html.parser")
    return page.select_one("article.bd-article")


def explorer_orders(page):
    """The first letter of each order that the explorer gives, once it shows its address."""
    page.wait_for_function(
        "document.getElementById('explorer-app').dataset.address === location.search"
    )
    return [text[0] for text in page.locator("#explorer-orders td:nth-child(2)").all_inner_texts()]
