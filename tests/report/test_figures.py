"""Four models with long names in one figure: no text meets other text, or leaves the figure."""

from itertools import combinations, product

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import seaborn as sns

import mdnb.notebook as nb
from mdnb.report.figures import THEME

NAMES = ["__x__", *(f"glass-finetune-step-{step}000:predict" for step in (10, 20, 30))]
MAP = nb.DepthMap(np.eye(48, 64), "disparity")
ROWS = pd.DataFrame(product(NAMES, ["rgb", "lvp"]), columns=["model", "prompt"]).assign(
    value=np.arange(8), source="measured", dataset="rooms", subset="overall"
)
FIGURES = {
    "titles": lambda: nb.pictures([dict.fromkeys(["room", *NAMES], MAP)]),
    "row labels": lambda: nb.pictures([dict.fromkeys("abcde", MAP)] * 4, NAMES),
    "panels": lambda: nb.dot_panels(
        ROWS, "prompt", "model", "model", "ML-SRA minus LVP's (points)"
    ),
    "legend": lambda: nb.dot_panels(ROWS, "prompt", "model", "subset", "ML-SRA"),
    "a panel each": lambda: nb.model_panels(NAMES, 2.9),
}


@pytest.mark.parametrize("name", FIGURES)
def test_every_name_is_legible(name):
    with plt.rc_context():
        sns.set_theme(**THEME)
        FIGURES[name]()
        figure = plt.gcf()
        figure.draw_without_rendering()
        texts = [t for ax in figure.axes for t in (ax.title, ax.xaxis.label, ax.yaxis.label)]
        texts += [text for legend in figure.legends for text in legend.texts]
        boxes = [text.get_window_extent() for text in texts if text.get_text()]
        plt.close(figure)
    assert set(NAMES) <= {text.get_text().replace("\n", "") for text in texts}
    assert not any(first.overlaps(second) for first, second in combinations(boxes, 2))
    assert all(figure.bbox.padded(1).count_contains(box.corners()) == 4 for box in boxes)
