"""What `evaluate` and `mdnb compare` share: which methods run, and what is said about them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pandas as pd

from mdnb.core.errors import MdnbError, some, warn
from mdnb.datasets.sample import Dataset
from mdnb.engine.passes import Engine
from mdnb.engine.run import Run, covers, prompts_of
from mdnb.methods import METHODS, MethodSpec, native, resolve_methods
from mdnb.models.base import Model
from mdnb.report import notes
from mdnb.report.verdicts import verdict
from mdnb.scores.results import Results

NO_LAYERS = (
    "native needs a model that gives several layers or a glass mask: maps of one shape in a list, "
    "an (L, H, W) array, or a dict with `layers`. Each model here gave one map."
)


@dataclass(frozen=True)
class Asked:
    """The flags that choose the methods."""

    prompts: Sequence[MethodSpec]
    methods: Sequence[MethodSpec] = ()
    controls: bool = False
    masks: str | None = None

    def specs(self, dataset: Dataset, models: Sequence[Model]) -> list[MethodSpec]:
        specs = list(self.prompts)
        if "label-free" in specs:
            specs.append("lvp")  # given as a prompt, it brings LVP's rows with it
        specs += self.methods
        specs.append(native.METHOD.name)  # it needs no pass, and has no rows for a single map
        if self.controls:
            specs.append("controls")
        if self.masks:
            specs.append("mask-predicted")
        label_free = prompts_of([METHODS["label-free"]])
        if dataset.labels == {"mask"} and all(
            covers(m, dataset.samples, label_free) for m in models
        ):
            specs.append("label-free")  # or nothing would be scored against the masks
        return specs

    def run(self, engine: Engine, dataset: Dataset, models: Sequence[Model]) -> Run:
        """With all its passes finished."""
        if not dataset.labels:
            raise MdnbError(f"{dataset.name} has no labels to score against.")
        masks = self.masks and str(self.masks)
        methods = resolve_methods(self.specs(dataset, models), dataset, models, masks)
        saved = [model.name for model in models if model.saved]
        if saved and (painting := [method.name for method in methods if method.own_prompt]):
            warn(
                f"{' and '.join(painting)} would show the model a new picture, and cannot be run "
                f"on saved maps: {some(saved)}."
            )
        run = Run(engine, dataset, models, methods)
        notes.warn_about_dataset(dataset)
        engine.say_what_is_reused()
        return run.finish()

    def check_native(self, runs: Sequence[Run]) -> None:
        wanted = native.METHOD.name in (*self.prompts, *self.methods)
        if wanted and not any(native.METHOD in run.methods for run in runs):
            raise MdnbError(NO_LAYERS)


def verdicts(results: Results) -> Iterator[str]:
    judged = results.table.query("metric == 'ml_sra' and subset == 'overall'")
    for name, method in zip(judged["model"], judged["prompt"], strict=True):
        if not method.startswith("control-"):
            yield f"Verdict on {name}, {method}: {verdict(results, name, method)}"


class _Shared(dict[str, float]):
    """pandas copies a table's `attrs` at every step, which would make a long one quadratic."""

    def __deepcopy__(self, _: object) -> "_Shared":
        return self


def flat_scores(table: pd.DataFrame, with_model: bool) -> dict[str, float]:
    """Values under keys of the form `[MODEL/]METHOD/METRIC[/SUBSET][/GROUP]`."""
    scores = _Shared()
    for row in table.to_dict("records"):
        parts = [row["model"]] if with_model else []
        parts += [row["prompt"], row["metric"]]
        if row["subset"] != "overall":
            parts.append(row["subset"])
        if row.get("group", "all") != "all":
            parts.append(row["group"])
        scores["/".join(parts)] = float(row["value"])
    return scores
