"""Choose the label-free settings on scenes that the book does not score.

mdnb data render --seed 1 --scenes 12 --no-twins --out tuning
python benchmarks/label_free.py tuning
"""

import itertools
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import mdnb
from mdnb.datasets import load_dataset
from mdnb.engine.run import measure
from mdnb.methods.labelfree import Settings
from mdnb.scores.labelfree import label_free

GRID = (0.001, 0.01, 0.03), (0.02, 0.05, 0.1), (0, 0.2, 0.4, 0.6, 0.8)

scenes = load_dataset(sys.argv[1])
with tempfile.TemporaryDirectory() as folder:
    for sample in scenes.samples:
        for prompt, layer in zip(("lvp", "rgb"), sample.layers, strict=True):
            Path(folder, prompt).mkdir(exist_ok=True)
            metres = layer.read(sample.size)
            np.save(Path(folder, prompt, sample.name), np.where(metres > 0, metres, np.inf))
    models = map(mdnb.model, ["dpt", "zoedepth", f"oracle=maps:{folder}#metres"])
    run = measure(list(models), scenes, sketches=True)

rows = []
for settings in itertools.starmap(Settings, itertools.product(*GRID)):
    pairs, images = label_free(run, settings)
    ml_sra, iou = (
        pairs.groupby("model")["ml_sra"].mean(),
        images.groupby("model")["mask_iou"].mean(),
    )
    real = {"ml_sra": ml_sra.drop("oracle").mean(), "iou": iou.drop("oracle").mean()}
    oracle = {"oracle_ml_sra": ml_sra["oracle"], "oracle_iou": iou["oracle"]}
    rows.append(vars(settings) | real | oracle)

# The true layers must be sorted perfectly. Among those settings, the best sum of both scores wins.
table = pd.DataFrame(rows).query("oracle_ml_sra == 100").eval("total = ml_sra + iou")
print(table.sort_values("total", ascending=False).head(10).round(3).to_string(index=False))
