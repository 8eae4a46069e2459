"""The rows behind the table, as a CSV file: one for each model, method and pair or image."""

from collections.abc import Mapping, Sequence
from functools import reduce
from pathlib import Path

import numpy as np
import pandas as pd

from mdnb.core.errors import MdnbError
from mdnb.engine.run import Run
from mdnb.io.files import write_atomically
from mdnb.report.formats import csv_text
from mdnb.scores.pairs import pair_table
from mdnb.scores.results import Results

_HEAD = ["dataset", "model", "prompt", "image"]
_VALUES = ["value1", "value2", "last_value1", "last_value2"]


def check_destination(path: Path) -> None:
    """Before any pass. Only an earlier file of rows is ever replaced."""
    if path.suffix.lower() != ".csv":
        raise MdnbError(f"Rows are written as CSV, so {path.name} must end in .csv.")
    if path.exists():
        with path.open("rb") as file:
            if not file.readline(1000).startswith(",".join(_HEAD).encode()):
                raise MdnbError(f"{path} exists, and is not a file of rows. Choose another name.")


def _values(run: Run, model: str, methods: Sequence[str]) -> pd.DataFrame:
    """What the first and the last map of each method hold at each pair."""
    rows = []
    for sample in run.dataset.with_labels("pairs"):
        view = run.view(run.models[model], sample)
        for method in (each for each in run.methods if each.name in methods):
            first, *others = method.predict(view).layers
            values, larger = np.full((len(sample.pairs), 4), np.nan), first.larger
            values[:, :2] = first.at(sample.points, sample.size)
            if others:
                values[:, 2:] = others[-1].at(sample.points, sample.size)
            directions = larger, others[-1].larger if others else None
            rows += [
                (method.name, sample.name, pair, *each, *directions)
                for pair, each in enumerate(values.tolist())
            ]
    columns = ["prompt", "image", "pair", *_VALUES, "larger", "last_larger"]
    return pd.DataFrame(rows, columns=columns)


def _joined(frames: Sequence[pd.DataFrame], keys: list[str]) -> pd.DataFrame:
    def join(left: pd.DataFrame, right: pd.DataFrame) -> pd.DataFrame:
        return left.merge(
            right[[*keys, *right.columns.difference(left.columns, False)]], "outer", keys
        )

    return reduce(join, frames)


def rows_of(
    run: Run, results: Results, groups: Mapping[str, Sequence[str]] | None = None
) -> pd.DataFrame:
    """Of one model's results. Pairs come first, then images, then tuples by image and size."""
    by_unit: dict[str, list[pd.DataFrame]] = {"pair": [], "image": [], "tuples": []}
    for score, rows in results.scored.items():
        unit = next(column for column in ("pair", "tuples", "image") if column in rows)
        own = [c for c in ("pair", "tuples", "weight", "rgb_layer") if c in rows]
        kept = rows.loc[rows["prompt"].isin(results.methods), [*_HEAD[1:], *own, *score.metrics]]
        by_unit[unit].append(kept.rename(columns={"weight": "n"}))
    blocks = []
    for unit, frames in by_unit.items():
        if not frames:
            continue
        block = _joined(frames, list(dict.fromkeys([*_HEAD[1:], unit])))
        if unit == "pair":
            pairs = pair_table(run.dataset.samples).drop(columns=["scene", "kind"])
            values = _values(run, block["model"].iloc[0], list(block["prompt"].unique()))
            described = pairs.merge(values, on=["image", "pair"])
            block = described.merge(block, on=["prompt", "image", "pair"])
        blocks.append(block)
    found = pd.concat(blocks, ignore_index=True).assign(dataset=results.name)
    about = {"kind": {sample.name: sample.group for sample in run.dataset.samples}}
    if groups:
        about["group"] = {image: group for group, images in groups.items() for image in images}
    found = found.assign(**{name: found["image"].map(each) for name, each in about.items()})
    return found[list(dict.fromkeys([*_HEAD, *about, *found.columns]))]


def write_rows(path: Path, frames: Sequence[pd.DataFrame]) -> None:
    rows = pd.concat(frames, ignore_index=True)
    whole = ("pair", "x1", "y1", "x2", "y2", "order1", "order2", "rgb_layer", "n")
    rows = rows.astype({column: "Int64" for column in whole if column in rows})
    write_atomically(path, f"{csv_text(rows)}\n".encode())
