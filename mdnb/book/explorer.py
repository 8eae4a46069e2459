"""The explorer's data, as scripts: a page opened from `file://` may not fetch anything else."""

import base64
import contextlib
import io
import json
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import pandas as pd

from mdnb.book.chapter import Measurement, Study
from mdnb.core.arrays import SKETCH_SIDE, Array, fit_within
from mdnb.datasets.sample import Sample
from mdnb.io.files import write_atomically
from mdnb.io.images import encode, read_image
from mdnb.report import colours
from mdnb.report.display import origin
from mdnb.report.paper import published_with_overall

SCENES = 48
_COLUMNS = {
    "RGB alpha (Reverse)": ("rgb", "reverse", "alpha"),
    "LVP alpha (Reverse)": ("lvp", "reverse", "alpha"),
    "ML-SRA Overall": ("lvp", "overall", "ml_sra"),
    "ML-SRA Same": ("lvp", "same", "ml_sra"),
    "ML-SRA Reverse": ("lvp", "reverse", "ml_sra"),
}


def _grid(disparity: Array) -> dict[str, Any]:
    """Sixteen-bit levels that grow towards the camera, and the two that the colours span."""
    levels = np.rint(65535 * colours.unit(disparity, (disparity.min(), disparity.max())))
    return {
        "width": levels.shape[1],
        "height": levels.shape[0],
        "range": colours.display_range(levels),
        "levels": base64.b64encode(levels.astype("<u2").tobytes()).decode(),
    }


def _scene(run: Measurement, sample: Sample) -> dict[str, Any]:
    photo = cv2.resize(
        read_image(sample.image), fit_within(sample.size, 640), interpolation=cv2.INTER_AREA
    )
    truth = []
    for layer in sample.layers or ():
        metres = cv2.resize(
            layer.read(sample.size),
            fit_within(sample.size, SKETCH_SIDE),
            interpolation=cv2.INTER_NEAREST_EXACT,
        )
        truth.append(_grid(np.divide(1, metres, out=np.zeros_like(metres), where=metres > 0)))
    return {
        "size": sample.size,
        "photo": "data:image/jpeg;base64,"
        + base64.b64encode(encode(photo, "JPEG", quality=85)).decode(),
        "pairs": [pair._asdict() for pair in sample.pairs],
        "truth": truth,
        "maps": [
            [_grid(run.map(m, p, sample).disparity()) for p in ("rgb", "lvp")] for m in run.models
        ],
    }


def _leaderboard(table: pd.DataFrame) -> list[dict[str, Any]]:
    rows = []
    for (source, dataset, model), block in table.groupby(
        ["source", "dataset", "model"], sort=False
    ):
        cells = block.set_index(["prompt", "subset", "metric"]).reindex(
            columns=["value", "low", "high", "blind"]
        )
        cells = cells.reindex(list(_COLUMNS.values())).round(1)
        values = json.loads(cells.to_json(orient="values"))
        rows.append({"model": model, "origin": origin(str(source), str(dataset)), "cells": values})
    return rows


def _script(path: Path, name: str, content: Any) -> None:
    write_atomically(path, f"{name}({json.dumps(content)});\n".encode())


def write_data(folder: Path, study: Study | None) -> None:
    """Without a `study`, only the published half of the leaderboard."""
    tables = [published_with_overall().query("dataset == 'md3k'")]
    index: dict[str, Any] = {"models": [], "scenes": [], "columns": list(_COLUMNS)}
    if study:
        with contextlib.redirect_stdout(io.StringIO()):  # the chapters show its cautions
            run = study.measure()
        if run.dataset.has("pairs"):
            tables.insert(0, run.table)
        samples = sorted(run.dataset.samples[:SCENES], key=lambda sample: sample.name)
        for number, sample in enumerate(samples):
            _script(
                folder / f"scene-{number}.js", "mdnbScene", _scene(run, sample) | {"number": number}
            )
        index |= {"models": list(run.models), "scenes": [sample.name for sample in samples]}
        index["first"] = index["scenes"].index(run.dataset.samples[0].name)
    index["leaderboard"] = _leaderboard(pd.concat(tables))
    index["colours"] = colours.coloured(np.linspace(0, 1, 256)).tolist()
    _script(folder / "index.js", "mdnbIndex", index)
