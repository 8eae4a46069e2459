"""Print each speed and memory target beside what this machine does.

Usage: speed.py [--images N] [--rounds N] [--bfloat16] [PART...]
The parts are book, pipeline, layers, models, runtimes, scaling, memory and ci. Where a target is
set against the first release, that and this checkout take turns.
"""

import argparse
import json
import os
import platform
import subprocess
import sys
import tempfile
from collections import defaultdict
from fractions import Fraction
from pathlib import Path
from statistics import median

import numpy as np
from PIL import Image
from timing import RELEASE, clone, instant_model, timed, versions, write_dataset

from mdnb.apps.video import write_timed
from mdnb.datasets import load_dataset
from mdnb.io.images import read_image
from mdnb.models.catalog import CATALOG

MDNB = [sys.executable, "-m", "mdnb"]
MD3K_IMAGES, PHOTO = 3161, (1280, 1024)
LAYERS = """import pathlib, statistics, sys, time, mdnb, skimage.data
from mdnb_tools.cli import keep_freed_memory
keep_freed_memory()
seconds = []
for _ in range(5):
    start = time.perf_counter()
    assert mdnb.layers(skimage.data.stereo_motorcycle()[0], "dpt").outcome == "no glass"
    seconds.append(time.perf_counter() - start)
pathlib.Path(sys.argv[1]).write_text(str(statistics.median(seconds[1:])))
"""


def report(work, target, measured):
    print(f"| {work} | {target} | {measured} |", flush=True)


def against_release(seconds):
    then, now = median(seconds[RELEASE]), median(seconds["now"])
    return f"{now / then:.0%} of its time: {now:.4g} s against {then:.4g} s"


def in_turns(commands, arguments, work, rounds):
    """The seconds of each version, each time from an empty store, and this one's peak memory."""
    seconds, peak = defaultdict(list), 0
    for _ in range(rounds):
        for name, command in commands.items():
            home = Path(tempfile.mkdtemp(dir=work))
            cost = timed([*command, *arguments], home)
            seconds[name].append(cost.seconds)
        peak = max(peak, cost.gigabytes)
    return seconds, peak, home


def book(work, options):
    commands = versions(work)
    seconds, peak, home = in_turns(commands, ["build"], work, options.rounds)
    measured = f"{against_release(seconds)}, in {peak:.1f} GB"
    report("`mdnb build` with no model", "50%, in 3 GB", measured)
    report("The same book again", "15 s", f"{timed([*MDNB, 'build'], home).seconds:.1f} s")
    seconds, *_ = in_turns(commands, ["build", instant_model(work)], work, options.rounds)
    report("`mdnb build` with an instant model", "50%", against_release(seconds))


def pipeline(work, options, count=1000):
    dataset = write_dataset(work / "photos", count, PHOTO, 1)
    arguments = ["eval", instant_model(work), "--dataset", dataset]
    seconds, *_ = in_turns(versions(work), arguments, work, options.rounds)
    then, now = (count / median(seconds[name]) for name in (RELEASE, "now"))
    measured = f"{now / then:.2f} times: {now:.1f} against {then:.1f}"
    report("All but the model, in images a second", "1.5 times", measured)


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


def layers(work, options):
    dataset, ratios = write_dataset(work / "few", options.images, PHOTO, 1), []
    for _ in range(options.rounds):
        plain = plain_loop(work, "dpt", dataset)[0]
        timed([sys.executable, "-c", LAYERS, work / "seconds"], work)
        ratios.append(float((work / "seconds").read_text()) / plain)
    report("`mdnb.layers` without glass", "1.25 plain passes", f"{median(ratios):.2f}")


def models(work, options):
    dataset = write_dataset(work / "few", options.images, PHOTO, 2000)
    commands = {name: [*command, "eval"] for name, command in versions(work).items()}
    if options.bfloat16:
        commands["bfloat16"] = [*MDNB, "eval", "--precision=bfloat16"]
    for model in ("dpt", "zoedepth"):
        plain, baseline = plain_loop(work, model, dataset)
        seconds, kept = defaultdict(list), {}
        for turn in range(options.rounds):
            for name, command in commands.items():
                home = work / f"{model}-{name}-{turn}"
                timed([*command, "--model", model, "--dataset", dataset], home)
                finished, values = stored(home)
                seconds[name].append(steady_seconds(finished))
                same = [
                    np.sign(np.diff(v)) == np.sign(np.diff(values[k])) for k, v in baseline.items()
                ]
                kept[name] = np.mean(same)
        measured = f"{against_release(seconds)}; the plain loop takes {plain:.4g} s"
        report(f"{model}: a pass through `mdnb eval`", "100%", measured)
        report(f"{model}: the plain loop's orders that are kept", "99.9%", f"{kept['now']:.3%}")
        if options.bfloat16:
            measured = f"{median(seconds['bfloat16']):.4g} s, keeping {kept['bfloat16']:.3%}"
            report(f"{model} in bfloat16", "", measured)


def runtimes(work, _):
    """Needs `pip install onnx onnxruntime`."""
    for model in ("dpt", "zoedepth"):
        command = [sys.executable, Path(__file__).with_name("peers.py"), model]
        seconds = json.loads(subprocess.check_output(command).splitlines()[-1])
        behind = seconds["mdnb"] / min(seconds["ONNX Runtime"], seconds["OpenVINO"]) - 1
        times = ", ".join(f"{name} {each:.2f} s" for name, each in seconds.items())
        report(f"{model}: behind the fastest other runtime", "3%", f"{behind:.1%}: {times}")


def scaling(work, _):
    model, frame = instant_model(work), read_image(load_dataset("glassrooms").samples[0].image)

    def images(count):
        dataset = write_dataset(work / f"images-{count}", count, (64, 48), 1)
        return ["eval", model, "--dataset", dataset, "--resize=native"]

    def pairs(count):
        dataset = write_dataset(work / f"pairs-{count}", 30, (64, 48), count // 30)
        return ["eval", model, "--dataset", dataset, "--resize=native", "--controls"]

    def frames(count):
        clip, rate = work / f"{count}.mp4", Fraction(25)
        write_timed(clip, ((n / rate, np.roll(frame, n, axis=1)) for n in range(count)), rate)
        return ["probe", clip, model, "--method=lvp", "--out=out"]

    for workload, count in {images: MD3K_IMAGES, frames: 30, pairs: 30_000}.items():
        name = workload.__name__
        once, tenfold = (
            timed([*MDNB, *workload(size)], work / f"{name}-{size}-home")
            for size in (count, 10 * count)
        )
        measured = f"{tenfold.seconds / once.seconds:.1f} times as long, "
        measured += f"in {tenfold.gigabytes:.2f} GB against {once.gigabytes:.2f}"
        report(f"{10 * count:,} {name} against {count:,}", "10 times, in flat memory", measured)


def memory(work, _):
    """ETH3D's frames, and the largest photo that is accepted."""
    model, picture = instant_model(work), Image.open(load_dataset("glassrooms").samples[0].image)
    for part in ("rgb", "depth"):
        (work / "eth3d" / part).mkdir(parents=True)
    for number in range(3):
        picture.resize((6048, 4032)).save(work / f"eth3d/rgb/{number}.jpg", quality=80 + number)
        np.linspace(1, 9 + number, 6048 * 4032, dtype="<f4").tofile(
            work / f"eth3d/depth/{number}.jpg"
        )
    picture.resize((10_320, 7_740), Image.Resampling.NEAREST).save(work / "large.jpg")
    commands = {
        "24-megapixel frames with true depth": ["eval", "--dataset=eth3d:eth3d"],
        "`probe --ply` of 80 megapixels": [
            "probe",
            "large.jpg",
            "--ply",
            "--out=out",
            "--method=label-free",
        ],
    }
    for name, arguments in commands.items():
        peak = timed([*MDNB, *arguments, model], work).gigabytes
        report(f"Memory for {name}", "2 GB", f"{peak:.2f} GB")


def ci(work, _):
    """Once each, in fresh clones, since it takes most of an hour."""
    commits = {"now": "HEAD", RELEASE: RELEASE}
    seconds = {
        name: [timed([clone(work / name, commit) / ".ci/run"], work / f"{name}-home").seconds]
        for name, commit in commits.items()
    }
    report("`.ci/run` in a fresh clone", "60%", against_release(seconds))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    every = book, pipeline, layers, models, runtimes, scaling, memory, ci
    parts = {part.__name__: part for part in every}
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--images", type=int, default=4, help="for each model; 64 suits a GPU")
    parser.add_argument("--rounds", type=int, default=3, help="of each version in turn")
    parser.add_argument("--bfloat16", action="store_true", help="time it too; slow if emulated")
    options = parser.parse_args()
    print(f"{os.cpu_count()} cores, {platform.platform()}\n")
    print("| Work | Target | Measured |\n|---|---|---|")
    for part in options.parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[part](Path(folder), options)
