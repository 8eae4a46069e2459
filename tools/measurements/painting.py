"""Choose the settings of `paint` and `auto`, on pictures that the book does not score.

mdnb data render --part train --scenes 100 --width 448 --out renders
mdnb data render --seed 2 --scenes 24 --width 512 --samples 4 --no-twins --out rooms
python tools/measurements/painting.py paint glassrooms2:renders GDD
python tools/measurements/painting.py auto rooms GDD
"""

import sys

import pandas as pd
from shared import combinations

import mdnb.notebook as nb
from mdnb.methods import givenmasks
from mdnb.methods.painting import painting
from mdnb.methods.panes import Painting
from mdnb.models.finder import finder

SCENES = 20
GRID = {
    "fill": ("grey", "mean"),
    "align": ("line", "spread"),
    "flat": (0, 0.5, 1),
    "clear": (0, 50, 90),
}


def scores(study, methods, dataset, limit=None):
    table = study.measure(nb.Need(methods, dataset, limit, twins=False)).table
    table = table.query("subset == 'overall' and prompt != 'rgb'").astype({"prompt": int})
    return table.pivot(index="prompt", columns="metric", values="value")


def main(method, renders, photographs, model="dpt"):
    if method == "auto":  # with the other settings of paint, on scenes that the finder has not seen
        masks, limit = givenmasks.found_by(finder(), on_twins=False), None
        grid = [{"fill": fill} for fill in ("grey", "frost")]
    else:
        masks, limit = givenmasks.TRUE, SCENES
        grid = combinations(GRID)
    methods = [painting(str(n), masks, Painting(**each)) for n, each in enumerate(grid)]
    study = nb.Study({"models": [model], "options": {"precision": "bfloat16"}})
    rendered = scores(study, methods, renders, limit)
    real = scores(study, methods, f"gdd-pairs-tuning:{photographs}")
    table = pd.DataFrame(grid).assign(
        photographs=real["ml_sra"], renders=rendered["ml_sra"], absrel=rendered["absrel_layer1"]
    )
    # A point of ML-SRA on either set is worth a point of relative error.
    table = table.eval("total = photographs + renders - 100 * absrel")
    print(table.sort_values("total", ascending=False).round(3).to_string(index=False))


if __name__ == "__main__":
    main(*sys.argv[1:])
