"""Score the layers that are sorted without labels."""

import numpy as np
import pandas as pd

from mdnb.core.arrays import resized_mask
from mdnb.engine.run import Run
from mdnb.methods.labelfree import Settings, sort_layers
from mdnb.scores.masks import iou
from mdnb.scores.trials import judged, pair_table

PROMPT = "label-free"


def label_free(run: Run, settings: Settings | None = None) -> tuple[pd.DataFrame, pd.DataFrame]:
    """`ml_sra` for each pair; and `rgb_layer` and, given a true mask, `mask_iou` for each image."""
    pairs, trials, images = pair_table(run.dataset), [], []
    for name in run.models:
        glass, background = [], []
        for sample in run.dataset.samples:
            rgb, lvp = (run.sketch(name, prompt, sample.name) for prompt in ("rgb", "lvp"))
            layers = sort_layers(rgb, lvp, settings)
            glass.append(layers.glass.at(sample.points, sample.size))
            background.append(layers.background.at(sample.points, sample.size))
            found = resized_mask(layers.ambiguous, sample.size)
            overlap = iou(found, sample.glass()) if sample.mask else np.nan
            images.append((name, PROMPT, sample.name, layers.rgb_layer, overlap))
        first, second = (judged(pairs, name, PROMPT, near) for near in (glass, background))
        both = first["sra1"] * second["sra2"] / 100
        trials.append(first.assign(sra2=second["sra2"], ml_sra=both).drop(columns="ties"))
    columns = ["model", "prompt", "image", "rgb_layer", "mask_iou"]
    return pd.concat(trials, ignore_index=True), pd.DataFrame(images, columns=columns)
