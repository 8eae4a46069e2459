"""Choose the settings of `paint` and `auto`, on pictures that the book does not score.

mdnb data render --part train --scenes 100 --width 448 --out renders
python benchmarks/painting.py renders GDD
"""

import itertools
import sys

import pandas as pd

import mdnb.notebook as nb
from mdnb.methods import givenmasks
from mdnb.methods.painting import painting
from mdnb.methods.panes import Settings

SCENES = 20
GRID = {
    "fill": ("grey", "mean"),
    "align": ("line", "spread"),
    "flat": (0, 0.5, 1),
    "clear": (0, 50, 90),
}

renders, photographs = f"glassrooms2:{sys.argv[1]}", f"gdd-pairs-tuning:{sys.argv[2]}"
grid = [dict(zip(GRID, values, strict=True)) for values in itertools.product(*GRID.values())]
methods = [painting(str(n), givenmasks.TRUE, Settings(**each)) for n, each in enumerate(grid)]
study = nb.Study({"models": ["dpt"], "options": {"precision": "bfloat16"}})


def scores(dataset, limit=None):
    table = study.measure(nb.Need(methods, dataset, limit, twins=False)).table
    table = table.query("subset == 'overall' and prompt != 'rgb'").astype({"prompt": int})
    return table.pivot(index="prompt", columns="metric", values="value")


rendered, real = scores(renders, SCENES), scores(photographs)
table = pd.DataFrame(grid).assign(
    photographs=real["ml_sra"], renders=rendered["ml_sra"], absrel=rendered["absrel_layer1"]
)
# A point of ML-SRA on either set is worth a point of relative error.
table = table.eval("total = photographs + renders - 100 * absrel")
print(table.sort_values("total", ascending=False).round(3).to_string(index=False))
