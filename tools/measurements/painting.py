"""Choose the settings of `auto`, with DPT, on pictures that the book does not score.

mdnb data render --seed 3 --scenes 12 --width 512 --samples 16 --no-twins --out rooms
python tools/measurements/painting.py rooms GDD [FILL ...]
"""

import sys

import pandas as pd
from shared import combinations

import mdnb.notebook as nb
from mdnb.methods import givenmasks
from mdnb.methods.painting import Painting, painting

GRID = {"least_gap": (0.01, 0.03), "sure_gap": (0.02, 0.05, 0.1, 0.2)}


def scores(methods, dataset):
    table = nb.Study({"models": ["dpt"]}).measure(nb.Need(methods, dataset, twins=False)).table
    table = table.query("subset == 'overall' and prompt != 'rgb'").astype({"prompt": int})
    return table.pivot(index="prompt", columns="metric", values="value")


def main(renders, photographs, *fills):
    grid = combinations(GRID | {"fill": fills or ["frost"]})
    methods = [
        painting(str(number), givenmasks.FOUND, Painting(**each), version=None)
        for number, each in enumerate(grid)
    ]
    rendered, real = scores(methods, renders), scores(methods, f"gdd-pairs-tuning:{photographs}")
    table = pd.DataFrame(grid).assign(
        photographs=real["ml_sra"], renders=rendered["ml_sra"], absrel=rendered["absrel_layer1"]
    )
    # A point of ML-SRA on either set is worth a point of relative error.
    table = table.eval("total = photographs + renders - 100 * absrel")
    print(table.sort_values("total", ascending=False).round(3).to_string(index=False))


if __name__ == "__main__":
    main(*sys.argv[1:])
