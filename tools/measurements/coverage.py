"""How often a 95% interval holds the truth, and how often the gate fails a model that is no worse.

Usage: coverage.py [chosen-on]. It prints the table of book/formats.md, and runs no model.

A population is the scenes of one score of one method, or of the paired difference of two methods.
Datasets of 10, 24 and 48 scenes are drawn from it. The rule's two constants were chosen on DPT's
rendered scenes, which `chosen-on` shows; without it, the table is of all the other populations.
"""

import sys
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

import mdnb.notebook as nb
from mdnb.scores.intervals import interval, limits_of
from mdnb.scores.results import Results, with_overall

DRAWS = 2000
SCENES = 10, 24, 48
METHODS = ["rgb", "lvp", "mask-true", "label-free", "auto"]
KINDS = {
    "SRA, ML-SRA, alpha": ["sra1", "sra2", "ml_sra", "alpha"],
    "due_to_glass": ["due_to_glass"],
    "glass_score": ["glass_score"],
    "detail, mask_iou, deltas": ["detail", "mask_iou", "delta1", "delta2", "delta3"],
    "layer_position": ["layer_position"],
    "AbsRel": ["absrel", "absrel_layer1", "absrel_layer2", "absrel_opaque"],
}


def rendered(model: str) -> Iterator[Results]:
    needs = {"glassrooms": nb.Need(METHODS[1:4]), "glassrooms2": nb.Need(twins=False)}
    for dataset, need in needs.items():
        yield nb.Study({"models": model, "dataset": dataset}, main=need).measure()


def populations(results: Results, metric: str) -> Iterator[pd.DataFrame]:
    """Each method, and each less LVP and less the blind plane, on each subset."""
    rows = results.rows(metric, blind=True)
    if rows.empty:
        return
    rows = with_overall(rows)
    differences = (
        nb.changes(rows, "prompt", rival, ["model", "subset"], metric)
        for rival in ("lvp", "control-plane")
    )
    for each in (rows, *differences):
        for _, own in each[each["prompt"].isin(METHODS)].groupby(["model", "prompt", "subset"]):
            if own[metric].nunique() > 1:
                yield own


def simulate(rows: pd.DataFrame, metric: str) -> Iterator[dict[str, Any]]:
    rng, truth, limits = np.random.default_rng(0), rows[metric].mean(), limits_of(rows, metric)
    sums, counts = rows.groupby("scene")[metric].agg(["sum", "count"]).to_numpy(float).T
    deviation = np.sqrt(np.mean((sums - truth * counts) ** 2)) / counts.mean()
    for scenes in SCENES:
        drawn = rng.integers(len(sums), size=(scenes, DRAWS))
        low, high = interval(sums[drawn], counts[drawn], limits)
        found = {
            "scenes": scenes,
            "covered": 100 * np.mean((low <= truth) & (truth <= high)),
            # Against a normal interval that is told the population's standard deviation.
            "width": np.nanmean(high - low) / (2 * 1.96 * deviation / np.sqrt(scenes)),
        }
        if "minus" in rows:
            # Two models that are equally good: a coin says which of them is B in each scene.
            signs = rng.choice([-1, 1], size=drawn.shape)
            _, high = interval(signs * sums[drawn], counts[drawn], limits)
            found["alarms"] = 100 * np.mean(high < 0)
        yield found


def trials(sources: list[Results]) -> Iterator[dict[str, Any]]:
    for results in sources:
        for kind, metrics in KINDS.items():
            if kind == "AbsRel" and results.name == "glassrooms2":
                kind = "AbsRel on GlassRooms 2"
            for metric in metrics:
                for rows in populations(results, metric):
                    yield from (found | {"kind": kind} for found in simulate(rows, metric))
                    if kind.startswith("SRA"):  # as in MD-3K, where each image has one pair
                        single = simulate(rows.assign(scene=range(len(rows))), metric)
                        yield from (
                            found | {"kind": "The same, one pair a scene"} for found in single
                        )


def main(chosen_on: bool) -> None:
    if chosen_on:
        sources = list(rendered("dpt"))
    else:
        stored = map(nb.stored, ("gdd-pairs", "gdd-pairs-painted", "kitti-sample"))
        sources = [*rendered("zoedepth"), *stored]
    print("| Scores | Populations | Covered at 10 | 24 | 48 | False alarms | Width at 48 |")
    print("|---|---|---|---|---|---|---|")
    for kind, own in pd.DataFrame(trials(sources)).groupby("kind", sort=False):
        covered = own.groupby("scenes")["covered"].agg(["mean", "min"]).to_numpy()
        widths = own.loc[own["scenes"] == SCENES[-1], "width"]
        cells = [kind, len(widths), *(f"{mean:.1f} ({worst:.1f})" for mean, worst in covered)]
        cells += [f"{own['alarms'].max():.1f}", f"{widths.median():.2f}"]
        print(f"| {' | '.join(map(str, cells))} |")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(chosen_on=sys.argv[1:] == ["chosen-on"])
