"""Every way to get a prediction out of a model. A new method is one file, and a line here."""

from collections.abc import Iterable, Sequence

from mdnb.core.errors import MdnbError, some, unknown
from mdnb.datasets.sample import LABELS, Dataset
from mdnb.io.usercode import names_function
from mdnb.methods import controls, givenmasks, labelfree, maskfill, painting
from mdnb.methods.base import NATIVE, RGB, Method, paired_with_rgb
from mdnb.methods.prompts import PROMPTS, PromptSpec
from mdnb.models.base import Model

MethodSpec = Method | PromptSpec

_REGISTERED = [
    RGB,
    paired_with_rgb("lvp"),
    NATIVE,
    labelfree.label_free(),
    maskfill.filling("mask-true", givenmasks.TRUE, version=1),
    painting.paint(),
    painting.auto(),
    *controls.CONTROLS,
    controls.FROSTED,
    controls.ALL_GLASS,
]
METHODS = {method.name: method for method in _REGISTERED}


def _methods_of(
    spec: MethodSpec, dataset: Dataset, models: Sequence[Model], masks: str | None
) -> list[Method]:
    if isinstance(spec, Method):
        return [spec]
    if not isinstance(spec, str):
        return [paired_with_rgb(spec)]
    if spec == "paint" and masks:
        return [painting.paint(givenmasks.given(masks, dataset))]
    if spec in METHODS:
        return [METHODS[spec]]
    if spec == "all":
        free = (m for m in METHODS.values() if not m.own_prompt and m is not controls.FROSTED)
        return [m for m in free if len(dataset.with_labels(*m.peeks)) == len(dataset.samples)]
    if spec == "controls":
        others = models if len(models) > 1 else ()
        return [*controls.CONTROLS, *map(controls.other_model, others)]
    if spec == "mask-predicted":
        if not masks:
            raise MdnbError("mask-predicted needs --masks: a folder of masks, or a segmenter.")
        return [maskfill.filling(spec, givenmasks.given(masks, dataset))]
    if spec.partition(":")[0] not in PROMPTS and not names_function(spec):
        names = dict.fromkeys([*METHODS, "mask-predicted", *PROMPTS])
        raise unknown("method or prompt", spec, names, ", or file.py:function")
    return [paired_with_rgb(spec)]


def resolve_methods(
    specs: Iterable[MethodSpec],
    dataset: Dataset,
    models: Sequence[Model] = (),
    masks: str | None = None,
) -> list[Method]:
    """RGB, which every other method builds on, and then those that were asked for.

    `all` stands for every method that the dataset allows and that costs no pass beyond RGB and
    LVP, and `controls` for the controls among those.
    """
    found: dict[str, Method] = {}
    # By identity, since a callable may not be hashable.
    for spec in {s if isinstance(s, str) else id(s): s for s in ["rgb", *specs]}.values():
        for method in _methods_of(spec, dataset, models, masks):
            if found.setdefault(method.name, method) is not method:
                raise MdnbError(f"Two methods are called {method.name}. Rename one function.")
            _check_labels(method, dataset)
    return list(found.values())


def _check_labels(method: Method, dataset: Dataset) -> None:
    for label in method.peeks:
        if lacking := [sample.name for sample in dataset.samples if not sample.label(label)]:
            raise MdnbError(
                f"{method.name} needs {LABELS[label]}, and {len(lacking)} images of "
                f"{dataset.name} have none: {some(lacking)}."
            )
