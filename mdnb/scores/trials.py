"""The per-pair table that every ordinal score is a mean of."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from mdnb.core.arrays import Array
from mdnb.core.depthmap import nearness
from mdnb.datasets.sample import Dataset
from mdnb.engine.run import Run


def pair_table(dataset: Dataset) -> pd.DataFrame:
    """One row for each annotated pair. An order is +1 if the first point is nearer, else -1."""
    rows = [
        (s.name, s.group, number, pair.subset, *pair.first, *pair.second, pair.layer1, pair.layer2)
        for s in dataset.samples
        for number, pair in enumerate(s.pairs)
    ]
    columns = ["image", "scene", "pair", "subset", "x1", "y1", "x2", "y2", "order1", "order2"]
    return pd.DataFrame(rows, columns=columns)


def judged(pairs: pd.DataFrame, model: str, prompt: str, near: Iterable[Array]) -> pd.DataFrame:
    """Score a hypothesis, given the nearness of both points of each pair. A tie matches neither."""
    first, second = np.concatenate(list(near)).T
    order = (first > second).astype(int) - (first < second)
    return pairs[["image", "scene", "pair", "subset"]].assign(
        model=model,
        prompt=prompt,
        sra1=100.0 * (order == pairs["order1"]),
        sra2=100.0 * (order == pairs["order2"]),
        ties=100.0 * (order == 0),
    )


def trials(run: Run) -> pd.DataFrame:
    """A row for each model, prompt and pair; `sra1`, `sra2` and `ties` are 0 or 100."""
    pairs, frames = pair_table(run.dataset), []
    for name, model in run.models.items():
        for prompt in run.prompts:
            raw = np.concatenate([run.points(name, prompt, s.name) for s in run.dataset.samples])
            frames.append(judged(pairs, name, prompt, [nearness(raw, model.kind)]))
    return pd.concat(frames, ignore_index=True)


def twin_trials(glazed: Run, empty: Run) -> pd.DataFrame:
    """The Reverse trials of scenes and of their twins, under one `image` name, by `scene_has`."""
    twins = trials(empty)
    twins = twins.assign(image=twins["image"].str.removesuffix("-twin"), scene_has="no pane")
    rows = pd.concat([trials(glazed).assign(scene_has="a pane"), twins], ignore_index=True)
    return rows[rows["subset"] == "reverse"]
