"""Dense readouts as tables with one row for each model, prompt and image."""

import itertools

import pandas as pd

from mdnb.core.dense import natural_alignment, rank_correlation
from mdnb.core.errors import MdnbError, some, warn
from mdnb.engine.run import Run
from mdnb.scores.controls import plane_share

ERRORS = ("absrel", "delta1", "delta2", "delta3")
LAYER_METRICS = ("layer_position", "absrel_layer1", "absrel_layer2", "absrel_opaque")


def _table(run: Run, readout: str, keys: dict[str, str] | None, lacking: str) -> pd.DataFrame:
    rows, skipped = [], set()
    for model in run.models:
        for prompt in run.prompts:
            for sample in run.dataset.samples:
                values = run.readout(model, prompt, sample.name, readout)
                if values := values.get(keys[model]) if keys else values:
                    rows.append({"model": model, "prompt": prompt, "image": sample.name, **values})
                else:
                    skipped.add(sample.name)
    if not rows:
        raise MdnbError(f"Every image of {run.dataset.name} has {lacking}.")
    if skipped:
        warn(f"{len(skipped)} images have {lacking}, and are left out: {some(sorted(skipped))}.")
    return pd.DataFrame(rows)


def dense_errors(run: Run, align: str | None = None, crop: str | None = None) -> pd.DataFrame:
    """By default, in the space that suits each model and under the dataset's usual crop."""
    crop = crop or run.dataset.crop
    keys = {
        name: f"{crop} {align or natural_alignment(model.kind)}"
        for name, model in run.models.items()
    }
    return _table(run, "errors", keys, "no valid depth inside the crop")


def layer_errors(run: Run) -> pd.DataFrame:
    return _table(run, "layers", None, "no opaque pixel or no glass")


def plane_shares(run: Run) -> pd.DataFrame:
    """How much of each sketch is one plane, as `value`."""
    keys = itertools.product(run.models, run.prompts, (s.name for s in run.dataset.samples))
    rows = [(*key, plane_share(run.sketch(*key))) for key in keys]
    return pd.DataFrame(rows, columns=["model", "prompt", "image", "value"])


def rank_correlations(run: Run) -> pd.DataFrame:
    """Each sketch's rank correlation with true disparity, as `value`."""
    rows = []
    for sample in run.dataset.samples:
        assert sample.depth
        truth = sample.depth.read(sample.size)
        for model in run.models:
            for prompt in run.prompts:
                disparity = run.sketch(model, prompt, sample.name).resized(sample.size).disparity()
                rows.append((model, prompt, sample.name, rank_correlation(disparity, truth)))
    return pd.DataFrame(rows, columns=["model", "prompt", "image", "value"])
