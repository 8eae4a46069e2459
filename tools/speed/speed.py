"""Print each speed and memory target beside what this machine does.

Usage: speed.py [--images N] [--rounds N] [--bfloat16] [PART...]
The parts are book, models, auto, pipeline, memory, photo and many_models.
"""

import argparse
import io
import json
import os
import platform
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple

import numpy as np
from PIL import Image

from mdnb.datasets import load_dataset
from mdnb.models.catalog import CATALOG

MDNB = [sys.executable, "-m", "mdnb"]
MD3K_IMAGES = 3161
CHECKOUT = Path(__file__).parents[2]
TARGETS = {"AMD": {"dpt": 2.0, "zoedepth": 2.5}, "Intel": {"dpt": 1.4, "zoedepth": 1.8}}
SETTINGS = {"PyTorch": [], "OpenVINO": ["--device=openvino"], "bfloat16": ["--precision=bfloat16"]}
INSTANT_MODEL = """import numpy as np
MAP = np.add.outer(np.sin(np.arange(384) / 9), np.cos(np.arange(384) / 7)).astype("float32")
def predict(image):
    return MAP
"""
COUNTED = """import os
def counted(image):
    with open(os.environ["MDNB_HOME"] + "/calls", "ab") as calls:
        calls.write(b".")
    return predict(image)
"""
RANDOM_MODELS = """import numpy as np
def model(seed):
    values = np.random.default_rng(seed).random((48, 64))
    return lambda image: values + np.asarray(image)[..., 0] / 255
"""
AUTO = """import pathlib, statistics, sys, time, mdnb
from mdnb_tools.cli import keep_freed_memory
keep_freed_memory()
seconds = []
for file in sorted(pathlib.Path(sys.argv[1]).glob("images/*")):
    start = time.perf_counter()
    if mdnb.layers(file, "dpt")[2].any():
        seconds.append(time.perf_counter() - start)
pathlib.Path(sys.argv[2]).write_text(str(statistics.median(seconds[1:])))
"""
ENLARGE = """import ast, sys
from PIL import Image
exif = Image.Exif()
exif[0x0112] = 6
Image.open(sys.argv[1]).resize(ast.literal_eval(sys.argv[3]), 0).save(sys.argv[2], exif=exif)
"""


class Cost(NamedTuple):
    seconds: float
    processor_seconds: float
    gigabytes: float  # at the peak


def processor():
    info = Path("/proc/cpuinfo")
    names = re.findall(r"model name\s*: (.*)", info.read_text()) if info.exists() else []
    return names[0] if names else platform.processor()


def report(work, target, measured):
    print(f"| {work} | {target} | {measured} |", flush=True)


def timed(command, home):
    """The cost of a command, in a process of its own."""
    environment = os.environ | {"MDNB_HOME": str(home), "MDNB_REFERENCE": "off"}
    with tempfile.TemporaryFile() as log:
        start = time.perf_counter()
        process = subprocess.Popen(command, env=environment, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        if status:
            log.seek(0)
            sys.exit(log.read().decode())
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
    return Cost(seconds, usage.ru_utime + usage.ru_stime, peak)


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


def steady_seconds(finished):
    """For one pass, once the first quarter has warmed everything up."""
    times = sorted(finished)[len(finished) // 4 - 1 :]
    return (times[-1] - times[0]) / (len(times) - 1)


def plain_loop(work, name, dataset):
    """The baseline's seconds for one pass, and its values at the points."""
    script, entry, out = Path(__file__).with_name("baseline.py"), CATALOG[name], work / "plain.npz"
    timed([sys.executable, script, entry.repository, entry.revision, dataset, out], work)
    values = dict(np.load(out))
    return steady_seconds(values.pop("finished")), values


def stored(home):
    """When each pass was written, and its values at the points."""
    finished, values = [], {}
    for file in (*home.glob("results/*/rgb-*/*.json"), *home.glob("results/*/lvp-*/*.json")):
        record = json.loads(file.read_text())
        (points,) = (v for key, v in record["readouts"].items() if key.startswith("points"))
        values[f"{record['prompt']['source']} {record['image']}"] = np.array(points)
        finished.append(file.stat().st_mtime)
    return finished, values


def models(work, options):
    dataset = write_dataset(work / "few", options.images, (1280, 1024), 2000)
    settings = list(SETTINGS)[: 3 if options.bfloat16 else 2]
    for name, target in TARGETS["AMD" if "AMD" in processor() else "Intel"].items():
        seconds, agreement = {setting: [] for setting in ("plain", *settings)}, {}
        for turn in range(options.rounds):
            plain, baseline = plain_loop(work, name, dataset)
            seconds["plain"].append(plain)
            for setting in settings:
                home = work / f"{name}-{setting}-{turn}"
                flags = ["--model", name, "--dataset", dataset, *SETTINGS[setting]]
                timed([*MDNB, "eval", *flags], home)
                finished, values = stored(home)
                seconds[setting].append(steady_seconds(finished))
                agreement[setting] = np.concatenate(
                    [
                        np.sign(np.diff(v)) == np.sign(np.diff(values[k]))
                        for k, v in baseline.items()
                    ]
                )
        base = median(seconds["plain"])
        for setting, agreed in agreement.items():
            ours, default = median(seconds[setting]), setting != "bfloat16"
            gains = [b / o for b, o in zip(seconds["plain"], seconds[setting], strict=False)]
            speed = f"{base / ours:.2f}x, rounds from {min(gains):.2f}x to {max(gains):.2f}x"
            speed += f" ({ours:.2f} s a pass against {base:.2f} s)"
            report(f"{name}, {setting}: speed", f"{target}x" if default else "opt-in", speed)
            orders = f"{agreed.mean():.3%} of {agreed.size:,}"
            report(f"{name}, {setting}: orders kept", "99.9%" if default else "opt-in", orders)


def auto(work, options):
    """With the networks loaded, on pictures in which the finder finds glass."""
    dataset = write_dataset(work / "few", options.images, (1280, 1024), 1)
    plain, ours = [], []
    for turn in range(options.rounds):
        plain.append(2 * plain_loop(work, "dpt", dataset)[0])
        written = work / f"out-{turn}"
        timed([sys.executable, "-c", AUTO, dataset, written], work)
        ours.append(float(written.read_text()))
    measured = f"{median(ours):.2f} s against {median(plain):.2f} s"
    report("`auto` on one photograph, against two plain passes", "no slower", measured)


def book(work, _):
    """In a fresh clone, as a newcomer builds it."""
    clone = work / "clone"
    subprocess.run(["git", "clone", "--quiet", CHECKOUT, clone], check=True)
    command = ["env", "-u", "MDNB_REFERENCE", "make", "-C", clone, "book"]
    first, again = (timed(command, work / "home").seconds for _ in range(2))
    size = sum(file.lstat().st_size for file in clone.glob(".venv/**/*")) / 1e9
    torch = "with torch" if any(clone.glob(".venv/lib/*/site-packages/torch")) else "no torch"
    report("`make book`: its environment", "1.5 GB, no torch", f"{size:.2f} GB, {torch}")
    report("`make book`: time, with the installation", "", f"{first:.0f} s")
    report("The same book again", "15 s", f"{again:.1f} s")

    (work / "counted.py").write_text(INSTANT_MODEL + COUNTED)
    build = [*MDNB, "build", "--model", f"{work}/counted.py:counted#nearer", "--out", work / "book"]
    (work / "new").mkdir()
    timed(["env", "-u", "MDNB_REFERENCE", *build], work / "new")
    passes = (work / "new/calls").stat().st_size
    report("A new model's book", "450 passes", f"{passes}, and 8 if it has features")


def instant_model(work):
    (work / "instant.py").write_text(INSTANT_MODEL)
    return f"--model={work}/instant.py:predict#nearer"


def without_a_model(work, dataset, *flags):
    return [*MDNB, "eval", instant_model(work), "--dataset", dataset, *flags]


def pipeline(work, _):
    command = without_a_model(work, write_dataset(work / "full", MD3K_IMAGES, (1280, 1024), 1))
    rate = MD3K_IMAGES / timed(command, work / "home").seconds
    report("All but the model, 1280x1024, RGB and LVP", "50 images/s", f"{rate:.1f} images/s")
    again = median(timed(command, work / "home").seconds for _ in range(3))
    imports = subprocess.run(
        [sys.executable, "-Ximporttime", *command[1:]],
        env=os.environ | {"MDNB_HOME": str(work / "home")},
        capture_output=True,
        check=True,
    )
    torch = "imports torch" if b" torch\n" in imports.stderr else "no torch"
    report("A finished 3,161-image run, again", "1.5 s, no torch", f"{again:.2f} s, {torch}")
    seconds = median(timed([*MDNB, "--help"], work).seconds for _ in range(5))
    report("`mdnb --help`", "0.5 s", f"{seconds:.2f} s")


def memory(work, _):
    costs = []
    for times in (1, 10):
        dataset = write_dataset(work / f"small-{times}", times * MD3K_IMAGES, (64, 48), 1)
        costs.append(timed(without_a_model(work, dataset, "--resize=native"), work / f"h{times}"))
    once, tenfold = costs
    report("31,610 images against 3,161: time", "10x", f"{tenfold.seconds / once.seconds:.1f}x")
    report("31,610 images: memory", "1 GB", f"{tenfold.gigabytes:.2f} GB")
    frames, picture = work / "eth3d", load_dataset("glassrooms").samples[0].image
    for part in ("rgb", "depth"):
        (frames / part).mkdir(parents=True)
    for number in range(3):
        Image.open(picture).resize((6048, 4032)).save(
            frames / f"rgb/{number}.jpg", quality=number + 80
        )
        depth = np.linspace(1, 9 + number, 6048 * 4032, dtype="<f4")
        depth.tofile(frames / f"depth/{number}.jpg")
        del depth  # a child's peak memory starts from its parent's
    peak = timed(without_a_model(work, f"eth3d:{frames}"), work / "eth3d-home").gigabytes
    report("24-megapixel ETH3D frames, all pixels valid: memory", "2 GB", f"{peak:.2f} GB")


def photo(work, _):
    """The largest pictures that each resize rule accepts, turned by EXIF."""
    source = load_dataset("glassrooms").samples[0].image
    model = instant_model(work)
    for size, flags in (((10_320, 7_740), []), ((6_120, 4_080), ["--resize=native"])):
        # In a process of its own: a child's peak memory starts from its parent's.
        timed([sys.executable, "-c", ENLARGE, source, work / "a.jpg", str(size)], work)
        command = [*MDNB, "probe", work / "a.jpg", model, "--ply", "--out", work / "out", *flags]
        command.append("--method=label-free")
        name = " ".join([f"`probe` of {size[0] * size[1] / 1e6:.0f} megapixels", *flags])
        report(f"{name}: memory", "2 GB", f"{timed(command, work / 'home').gigabytes:.2f} GB")


def many_models(work, _, count=20, per_image=1000):
    """`mdnb eval --controls` from an empty store, with models that cost nothing to run."""
    file = work / "random_models.py"
    file.write_text(RANDOM_MODELS + "".join(f"m{n} = model({n})\n" for n in range(count)))
    flags = [
        "--resize=native",
        "--controls",
        *(f"--model={file}:m{n}#nearer" for n in range(count)),
    ]
    for images in (10, 30):
        dataset = write_dataset(work / f"{images}-images", images, (64, 48), per_image)
        cost = timed([*MDNB, "eval", "--dataset", dataset, *flags], work / f"{images}-home")
        measured = f"{cost.processor_seconds:.0f} s of processor time, {cost.gigabytes:.2f} GB"
        report(f"{count} models, {images * per_image:,} pairs", "linear; 1.5 GB", measured)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    every = book, models, auto, pipeline, memory, photo, many_models
    parts = {part.__name__: part for part in every}
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--images", type=int, default=4, help="for each model; 64 suits a GPU")
    parser.add_argument("--rounds", type=int, default=3, help="of baseline and mdnb in turn")
    parser.add_argument("--bfloat16", action="store_true", help="time it too; slow if emulated")
    options = parser.parse_args()
    print(f"{processor()}, {os.cpu_count()} cores, {platform.platform()}\n")
    print("| Work | Target | Measured |\n|---|---|---|")
    for part in options.parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[part](Path(folder), options)
