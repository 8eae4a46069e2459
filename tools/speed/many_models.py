"""Time and memory of `mdnb eval --controls` with many models, at two numbers of pairs.

Usage: many_models.py [--models N] [--pairs N] [--per-image N]. The models cost nothing to run.
"""

import argparse
import resource
import tempfile
from pathlib import Path

from speed import MDNB, report, timed, write_dataset

MODELS = """import numpy as np
def model(seed):
    values = np.random.default_rng(seed).random((48, 64))
    return lambda image: values + np.asarray(image)[..., 0] / 255
"""


def cost(work, models, pairs, per_image):
    """Processor seconds and peak gigabytes, from an empty store."""
    dataset = write_dataset(work / f"{pairs}-pairs", pairs // per_image, (64, 48), per_image)
    file = work / "instant.py"
    file.write_text(MODELS + "".join(f"m{number} = model({number})\n" for number in range(models)))
    flags = [f"--model={file}:m{number}#nearer" for number in range(models)]
    command = [*MDNB, "eval", "--dataset", dataset, "--resize=native", "--controls", *flags]
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    _, peak = timed(command, work / f"{pairs}-home")
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, peak


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", type=int, default=20)
    parser.add_argument("--pairs", type=int, default=30_000, help="and first a third of them")
    parser.add_argument("--per-image", type=int, default=1000, help="pairs")
    options = parser.parse_args()
    print("| Work | Target | Measured |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for pairs in (options.pairs // 3, options.pairs):
            seconds, peak = cost(Path(folder), options.models, pairs, options.per_image)
            work = f"{options.models} models, {pairs:,} pairs, {options.per_image} an image"
            report(work, "linear; 1.5 GB", f"{seconds:.0f} s of processor time, {peak:.2f} GB")
