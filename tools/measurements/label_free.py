"""Choose the label-free settings on scenes that the book does not score.

mdnb data render --seed 1 --scenes 12 --no-twins --out tuning
python tools/measurements/label_free.py tuning
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from shared import combinations

import mdnb.notebook as nb
from mdnb.datasets import load_dataset

GRID = {
    "tolerance": (0.001, 0.01, 0.03),
    "threshold": (0.02, 0.05, 0.1),
    "bridge": (0, 0.2, 0.4, 0.6, 0.8),
}


def write_oracle(scenes, folder):
    """Saved maps that hold the true layers."""
    for sample in scenes.samples:
        for prompt, layer in zip(("lvp", "rgb"), sample.layers, strict=True):
            Path(folder, prompt).mkdir(exist_ok=True)
            metres = layer.read(sample.size)
            np.save(Path(folder, prompt, sample.name), np.where(metres > 0, metres, np.inf))
    return f"oracle=maps:{folder}#metres"


def main(tuning, models=("dpt", "zoedepth")):
    scenes, grid = load_dataset(tuning), combinations(GRID)
    methods = [nb.label_free(str(number), **settings) for number, settings in enumerate(grid)]
    with tempfile.TemporaryDirectory() as folder:
        study = nb.Study({"models": [*models, write_oracle(scenes, folder)]})
        scores = study.measure(nb.Need(methods, scenes, twins=False)).table
    scores = scores.query("subset == 'overall' and metric in ('ml_sra', 'mask_iou')")
    scores = scores[scores["prompt"].str.isdigit()].astype({"prompt": int})
    real, oracle = (
        scores.query(which).pivot_table(index="prompt", columns="metric", values="value")
        for which in ("model != 'oracle'", "model == 'oracle'")
    )
    table = pd.DataFrame(grid).join(real).join(oracle.add_prefix("oracle_"))
    # The true layers must be sorted perfectly. Of those settings, the best sum of both scores wins.
    table = table.query("oracle_ml_sra == 100").eval("total = ml_sra + mask_iou")
    print(table.sort_values("total", ascending=False).head(10).round(3).to_string(index=False))


if __name__ == "__main__":
    main(sys.argv[1])
