"""Choose the label-free settings on scenes that the book does not score.

mdnb data render --seed 1 --scenes 12 --no-twins --out tuning
python tools/measurements/label_free.py tuning
"""

import itertools
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import mdnb.notebook as nb
from mdnb.datasets import load_dataset

GRID = {
    "tolerance": (0.001, 0.01, 0.03),
    "threshold": (0.02, 0.05, 0.1),
    "bridge": (0, 0.2, 0.4, 0.6, 0.8),
}

scenes = load_dataset(sys.argv[1])
with tempfile.TemporaryDirectory() as folder:
    for sample in scenes.samples:
        for prompt, layer in zip(("lvp", "rgb"), sample.layers, strict=True):
            Path(folder, prompt).mkdir(exist_ok=True)
            metres = layer.read(sample.size)
            np.save(Path(folder, prompt, sample.name), np.where(metres > 0, metres, np.inf))
    study = nb.Study({"models": ["dpt", "zoedepth", f"oracle=maps:{folder}#metres"]})
    grid = [dict(zip(GRID, values, strict=True)) for values in itertools.product(*GRID.values())]
    methods = [nb.label_free(str(number), **settings) for number, settings in enumerate(grid)]
    scores = study.measure(nb.Need(methods, scenes, twins=False)).table.query("subset == 'overall'")

rows = []
for number, settings in enumerate(grid):
    own = scores[scores["prompt"] == str(number)].pivot(
        index="model", columns="metric", values="value"
    )
    real, oracle = own.drop("oracle").mean(), own.loc["oracle"]
    found = {"ml_sra": real["ml_sra"], "iou": real["mask_iou"]}
    rows.append(
        settings | found | {"oracle_ml_sra": oracle["ml_sra"], "oracle_iou": oracle["mask_iou"]}
    )

# The true layers must be sorted perfectly. Among those settings, the best sum of both scores wins.
table = pd.DataFrame(rows).query("oracle_ml_sra == 100").eval("total = ml_sra + iou")
print(table.sort_values("total", ascending=False).head(10).round(3).to_string(index=False))
