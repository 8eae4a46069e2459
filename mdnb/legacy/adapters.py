"""Deprecated: the calls of release 1.0's notebooks whose shape has changed, over today's code."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from mdnb.book import chapter
from mdnb.book.chapter import Measurement, Need
from mdnb.core.arrays import Array
from mdnb.core.dense import rank_correlation
from mdnb.core.depthmap import DepthMap
from mdnb.core.planes import plane_through
from mdnb.datasets import load_dataset
from mdnb.datasets.sample import LABELS, Dataset, Sample
from mdnb.engine.options import RunOptions
from mdnb.engine.passes import Engine
from mdnb.methods import givenmasks, labelfree, maskfill
from mdnb.methods.base import Method
from mdnb.models.base import Model
from mdnb.report import colours
from mdnb.report.display import say
from mdnb.report.verdicts import FEWEST_SCENES, side
from mdnb.scores import pairs
from mdnb.scores.intervals import summarise
from mdnb.scores.results import with_overall

ERRORS = ("absrel", "delta1", "delta2", "delta3")
LAYER_METRICS = ("layer_position", "absrel_layer1", "absrel_layer2", "absrel_opaque")
interpolated = maskfill.Filled


class Study(chapter.Study):
    def __init__(self, _chapter: str, *parameters: Any) -> None:
        super().__init__(dict(zip(chapter.SHARED, parameters, strict=True)), takes=list(LABELS))

    def accepts(self, dataset: Dataset) -> bool:
        return True

    def measure(  # type: ignore[override]
        self, prompts: Sequence[Any] = ("lvp",), dataset: Any = None, limit: int | None = None
    ) -> "Run":
        return Run(self, load_dataset(dataset or self.dataset, limit), prompts)

    def measure_if_possible(self, *arguments: Any, **named: Any) -> "Run | None":
        run = self.measure(*arguments, **named)
        return run if run.models else None


class Run:
    def __init__(self, study: Study, dataset: Dataset, prompts: Sequence[Any]) -> None:
        self.study, self.dataset, self._specs = study, dataset, prompts
        self.results = self.again()
        self.prompts = list(self.results.methods)
        self.models = {m.name: m for m in study.models if m.name in self.results.models}

    def again(self, *methods: Any, **scoring: Any) -> Measurement:
        everything = len(self.dataset.samples)
        need = Need(methods or self._specs, self.dataset, everything, twins=False)
        return chapter.Study.measure(self.study, need, **scoring)

    def sketch(self, model: str, prompt: str, image: str) -> DepthMap:
        return self.results.map(model, prompt, self.dataset[image])


def _without_rgb(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[rows["prompt"] != "rgb"]


def _by_image(rows: pd.DataFrame) -> pd.DataFrame:
    """These notebooks may rename `image` to choose what an interval resamples."""
    return rows.drop(columns="scene")


def trials(run: Run) -> pd.DataFrame:
    if run.dataset.two_layers:
        return _by_image(run.results.rows("sra1"))
    rows = _by_image(run.results.rows("sra"))
    return rows.assign(subset=np.where(rows["order1"] == rows["order2"], "same", "reverse"))


def twin_trials(glazed: Run, empty: Run) -> pd.DataFrame:
    twins = trials(empty).assign(scene_has="no pane")
    twins["image"] = twins["image"].str.removesuffix("-twin")
    rows = pd.concat([trials(glazed).assign(scene_has="a pane"), twins], ignore_index=True)
    return rows[rows["subset"] == "reverse"]


def control_trials(run: Run, _trials: pd.DataFrame) -> pd.DataFrame:
    rows = _by_image(_without_rgb(run.again("controls").rows("sra1")))
    return rows[rows["prompt"] != "control-constant"]


def predicted_masks(spec: str, dataset: Dataset, _device: str = "auto") -> Method:
    return maskfill.filling("mask-predicted", givenmasks.given(spec, dataset))


def _mask_rows(run: Run, prompt: str, masks: Any, metric: str) -> pd.DataFrame:
    function = givenmasks.Masks(lambda scene: masks(scene.sample))
    method = masks if isinstance(masks, Method) else maskfill.filling(prompt, function)
    return _by_image(_without_rgb(run.again(method).rows(metric))).assign(prompt=prompt)


def mask_trials(run: Run, prompt: str, masks: Any) -> pd.DataFrame:
    return _mask_rows(run, prompt, masks, "sra1")


def mask_overlaps(run: Run, prompt: str, masks: Any) -> pd.DataFrame:
    return _mask_rows(run, prompt, masks, "mask_iou")


def label_free(run: Run, settings: Any = None) -> tuple[pd.DataFrame, pd.DataFrame]:
    found = run.again(labelfree.label_free(**asdict(settings)) if settings else "label-free")
    return _by_image(found.rows("ml_sra")), _by_image(found.rows("mask_iou"))


def score(run: Run) -> pd.DataFrame:
    return run.results.table


def dense_errors(run: Run, align: str | None = None, crop: str | None = None) -> pd.DataFrame:
    return _by_image(run.again(align=align, crop=crop or None).rows("absrel"))


def layer_errors(run: Run) -> pd.DataFrame:
    return _by_image(run.results.rows("layer_position")).reset_index(drop=True)


def _of_each_sketch(run: Run, value: Any) -> pd.DataFrame:
    keys = product(run.models, run.prompts, run.dataset.samples)
    rows = [(m, p, s.name, value(run.results.map(m, p, s), s)) for m, p, s in keys]
    return pd.DataFrame(rows, columns=["model", "prompt", "image", "value"])


def plane_shares(run: Run) -> pd.DataFrame:
    def share(small: DepthMap, _: Sample) -> float:
        disparity = small.disparity()
        left_over = (disparity - plane_through(disparity)).var()
        return float(100 * (1 - left_over / disparity.var())) if np.ptp(disparity) else 100.0

    return _of_each_sketch(run, share)


def rank_correlations(run: Run) -> pd.DataFrame:
    return _of_each_sketch(
        run, lambda m, s: rank_correlation(m.resized(s.size).disparity(), s.depth.read(s.size))
    )


def stored_features(model: Model, dataset: Dataset, sample: Sample, options: RunOptions) -> Any:
    alone = Dataset(dataset.name, (sample,), dataset.fingerprints)
    return Engine(options).features(model, alone)[sample.name]


def pair_table(dataset: Dataset) -> pd.DataFrame:
    return _by_image(pairs.pair_table(dataset.samples))


def judged(table: pd.DataFrame, model: str, prompt: str, near: Iterable[Array]) -> pd.DataFrame:
    order = -np.sign(np.diff(np.concatenate(list(near)))).ravel()
    hits = {f"sra{layer}": 100.0 * (order == table[f"order{layer}"]) for layer in (1, 2)}
    return table.assign(model=model, prompt=prompt, ties=100.0 * (order == 0), **hits)


def by_subset(rows: pd.DataFrame, metrics: Sequence[str]) -> pd.DataFrame:
    keys, long = ["model", "prompt", "subset"], with_overall(rows)
    return pd.concat(
        [summarise(long, keys, m).assign(metric=m) for m in metrics], ignore_index=True
    )


def with_alpha(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.assign(alpha=rows["sra2"] - rows["sra1"])


def paired(rows: pd.DataFrame) -> pd.DataFrame:
    keys = ["model", "image", "pair"]
    rgb = rows.loc[rows["prompt"] == "rgb", [*keys, "sra1", "sra2"]]
    both = _without_rgb(rows).merge(rgb, on=keys, suffixes=("", "_rgb"))
    lead = (both["sra1_rgb"] - both["sra2_rgb"]).groupby([both["model"], both["prompt"]])
    first = (lead.transform("sum") > 0) & ~both["prompt"].str.startswith("mask-")
    right = np.where(first, both["sra1_rgb"] * both["sra2"], both["sra2_rgb"] * both["sra1"]) / 100
    return both.assign(ml_sra=right, rgb_layer=2 - first.astype(int))


def sweep_limit(limit: int | None) -> int | None:
    return limit and 9 * math.ceil(limit / 12)


def twins_of(dataset: str) -> str:
    path = dataset.removeprefix("glassrooms:")
    return "glassrooms-twins" if dataset == "glassrooms" else f"glassrooms-twins:{path}"


def caution_if_few(dataset: Dataset) -> None:
    if len(dataset.samples) < FEWEST_SCENES:
        say("**Caution.** So few images give intervals that are too narrow. No verdict is final.")


def verdict(
    row: Any,
    above: str = "better than",
    below: str = "worse than",
    unclear: str = "not told apart from",
    level: float = 0,
) -> str:
    return side(row, above, below, unclear, level)


def one(rows: pd.DataFrame, **keys: str) -> Any:
    """The row with these values, or one full of NaN if the dataset has no such subset."""
    found = rows.loc[(rows[list(keys)] == pd.Series(keys)).all(axis=1)]
    if len(found) > 1:
        raise ValueError(f"{keys} picks {len(found)} rows")
    return next(found.reset_index(drop=True).reindex([0]).itertuples())


def label_points(ax: Any, x: pd.Series, y: pd.Series, names: Sequence[str]) -> None:
    """Name points on axes that span about -100 to 100, moving a name down where two would meet."""
    taken: list[tuple[float, float]] = []
    leader = {"arrowstyle": "-", "color": colours.NEUTRAL, "lw": 0.4, "relpos": (0, 0.5)}
    for at_y, at_x, name in sorted(zip(y, x, names, strict=True), reverse=True):
        spot = at_y
        while any(abs(at_x - a) < 24 and abs(spot - b) < 5 for a, b in taken):
            spot -= 1
        taken.append((at_x, spot))
        ax.annotate(
            name, (at_x, at_y), (at_x + 3.5, spot), va="center", fontsize=7.5, arrowprops=leader
        )
