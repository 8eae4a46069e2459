"""The whole way from names to results, which `evaluate`, `score` and `compare` share."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from mdnb.core.errors import MdnbError, some, warn
from mdnb.datasets.sample import Dataset
from mdnb.engine.options import RunOptions
from mdnb.engine.run import Run, covers, prompts_of
from mdnb.engine.runner import Runner
from mdnb.methods import METHODS, MethodSpec, resolve_methods
from mdnb.models.base import Model
from mdnb.report import notes
from mdnb.report.rows import check_destination, rows_of, write_rows
from mdnb.scores.base import Scoring
from mdnb.scores.groups import groups_of
from mdnb.scores.results import Results
from mdnb.scores.scoring import checked, score


def _implied(dataset: Dataset, models: Sequence[Model], masks: str | None) -> list[str]:
    """The methods that are scored without being asked for."""
    names = ["native"]  # it needs no pass, and has no rows for a single map
    if masks:
        names.append("mask-predicted")
    prompts = prompts_of([METHODS["label-free"]])
    if dataset.labels == {"mask"} and all(covers(m, dataset.samples, prompts) for m in models):
        names.append("label-free")  # or nothing would be scored against the masks
    return names


class Evaluation:
    """Checks all that it is given, and then runs the passes. `results` scores them."""

    def __init__(
        self,
        models: Sequence[Model],
        dataset: Dataset,
        asked: Sequence[MethodSpec],
        options: RunOptions,
        scoring: Scoring,
        masks: str | None = None,
        by: str | None = None,
        rows: Path | None = None,
    ) -> None:
        if not dataset.labels:
            raise MdnbError(f"{dataset.name} has no labels to score against.")
        checked(scoring, dataset)
        self._scoring, self._rows = scoring, rows
        self.groups = groups_of(dataset, by) if by else {}
        self.notes: list[str] = []
        if rows:
            check_destination(rows)
        specs = [*asked, *_implied(dataset, models, masks)]
        methods = resolve_methods(specs, dataset, models, masks)
        saved = [model.name for model in models if model.saved]
        if saved and (painting := [method.name for method in methods if method.own_prompt]):
            warn(
                f"{' and '.join(painting)} would show the model a new picture, and cannot be run "
                f"on saved maps: {some(saved)}."
            )
        self.run = Run(Runner(options), dataset, models, methods)
        notes.warn_about_dataset(dataset)
        self.run.runner.say_what_is_reused()
        notes.warn_about_maps(self.run.finish())
        notes.check_crop(self.run, scoring)
        if "native" in asked and METHODS["native"] not in self.run.methods:
            raise MdnbError(
                "native needs a model that gives several layers or a glass mask: maps of one shape "
                "in a list, an (L, H, W) array, or a dict with `layers`. Each model here gave one "
                "map."
            )

    def results(self) -> Iterator[Results]:
        """One model's at a time, since the rows of many may not fit in memory."""
        rows = []
        for name in self.run.models:
            results = score(self.run, self._scoring, name)
            if not results.scored:
                continue
            notes.warn_if_reversed(results)
            self.notes += notes.assignments(self.run, results, self._scoring.assignment)
            rows += [rows_of(self.run, results, self.groups)] if self._rows else []
            yield results
            del results
        self.notes += notes.notes(self.run, self._scoring)
        if self._rows and rows:
            write_rows(self._rows, rows)
