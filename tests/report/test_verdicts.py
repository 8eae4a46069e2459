"""The book's computed sentences, for models whose behaviour is known by construction."""

import numpy as np
import pytest
from helpers import ROOT, save

from mdnb.book.chapters import sweep_limit
from mdnb.book.execution import execute
from mdnb.datasets import load_dataset

SCENES = 2
# The layer from RGB and from LVP with the pane, then the same two in the empty frame.
MODELS = {
    "reveals": (2, 1, 2, 2),
    "invents": (2, 1, 2, 1),
    "ignores": (2, 2, 2, 2),
    "removes": (1, 2, 2, 2),
    "unfills": (1, 1, 1, 2),
}


def sentences(chapter, folder):
    scenes = load_dataset("glassrooms", SCENES).samples
    cues = load_dataset("glassrooms-cues", sweep_limit(SCENES)).samples
    for sample in (*scenes, *cues):
        metres = [layer.read(sample.size).astype(np.float32) for layer in sample.layers]
        for model, layers in MODELS.items():
            names = [f"{p}/{sample.name}{end}" for end in ("", "-twin") for p in ("rgb", "lvp")]
            for name, layer in zip(names, layers, strict=True):
                depth = metres[layer - 1]
                save(folder / model / f"{name}.npy", np.where(depth > 0, depth, np.inf))
    parameters = {"models": [f"maps:{folder / m}#metres" for m in MODELS], "limit": SCENES}
    cells = execute(ROOT / f"notebooks/{chapter}.ipynb", parameters).cells
    shown = (output.get("data", {}) for cell in cells for output in cell.get("outputs", ()))
    return "\n".join(data.get("text/markdown", "") for data in shown).splitlines()


@pytest.mark.parametrize(
    ("chapter", "expected"),
    [
        ("overview", ["it may be", "no, as far", "do not say", "the other way", "do not say"]),
        (
            "twins",
            ["the pane than", "not clearly", "not clearly", "the background than", "the pane than"],
        ),
    ],
)
def test_the_verdict_holds_whichever_way_lvp_moves_a_model(chapter, expected, tmp_path):
    verdicts = [line for line in sentences(chapter, tmp_path) if "For **" in line]
    for model, words in zip(MODELS, expected, strict=True):
        (verdict,) = (line for line in verdicts if f"**{model}**" in line)
        assert words in verdict
