"""What the benchmarks share: the cost of a command, the release to compare with, and workloads."""

import contextlib
import io
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil
from PIL import Image

from mdnb.datasets import load_dataset

CHECKOUT, RELEASE = Path(__file__).resolve().parents[2], "c2fab4b"
INSTANT_MODEL = """import numpy as np
MAP = np.add.outer(np.sin(np.arange(384) / 9), np.cos(np.arange(384) / 7)).astype("float32")
def predict(image):
    return MAP
"""


class Cost(NamedTuple):
    seconds: float
    gigabytes: float  # at the peak, of the command and all that it starts


def _memory(process):
    total = 0
    with contextlib.suppress(psutil.Error):
        for each in (process, *process.children(recursive=True)):
            total += each.memory_info().rss
    return total


def timed(command, home):
    """In a process of its own, with its store in `home`."""
    home.mkdir(exist_ok=True)
    environment, peak = os.environ | {"MDNB_HOME": str(home)}, 0
    with tempfile.TemporaryFile() as log:
        start = time.perf_counter()
        process = psutil.Popen(command, cwd=home, env=environment, stdout=log, stderr=log)
        while process.poll() is None:
            peak = max(peak, _memory(process))
            time.sleep(0.1)
        if process.returncode:
            log.seek(0)
            sys.exit(log.read().decode())
    return Cost(time.perf_counter() - start, peak / 1e9)


def clone(folder, commit="HEAD"):
    subprocess.run(["git", "clone", "--quiet", "--no-checkout", CHECKOUT, folder], check=True)
    subprocess.run(["git", "-C", folder, "checkout", "--quiet", "--detach", commit], check=True)
    return folder


def versions(work):
    """The `mdnb` command of the release and of this checkout, both with today's libraries."""
    command = [sys.executable, "-m", "mdnb"]
    return {
        RELEASE: ["env", f"PYTHONPATH={clone(work / RELEASE, RELEASE)}", *command],
        "now": command,
    }


def instant_model(work):
    (work / "instant.py").write_text(INSTANT_MODEL)
    return f"--model={work}/instant.py:predict#nearer"


def write_dataset(folder, count, size, pairs):
    """GlassRooms pictures as JPEGs of `size`, with random pairs. No two files are equal."""
    rng, annotations, pictures = np.random.default_rng(0), {}, []
    for sample in load_dataset("glassrooms", count).samples:
        pictures.append(io.BytesIO())
        Image.open(sample.image).resize(size).save(pictures[-1], "JPEG", quality=90)
    (folder / "images").mkdir(parents=True)
    for number in range(count):
        key = f"images/{number}.jpg"
        (folder / key).write_bytes(pictures[number % len(pictures)].getvalue() + b"%d" % number)
        first = rng.integers(size, size=(pairs, 2))
        second = (first + rng.integers(1, size, size=(pairs, 2))) % size
        annotations[key] = [
            {"point1": a, "point2": b, "label": 1 + number % 2}
            for a, b in zip(first.tolist(), second.tolist(), strict=True)
        ]
    (folder / "annotations.json").write_text(json.dumps(annotations))
    return folder
