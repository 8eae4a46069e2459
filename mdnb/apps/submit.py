"""A model's answer to LayeredDepth, as the files that its server scores."""

from collections.abc import Iterator
from pathlib import Path

from tqdm import tqdm

from mdnb.core.arrays import Array
from mdnb.core.depthmap import nearness
from mdnb.core.errors import MdnbError, some
from mdnb.datasets.sample import Dataset
from mdnb.engine.passes import Engine
from mdnb.engine.run import Run, Trial, View, prompts_of
from mdnb.engine.sketch import restore_whole
from mdnb.methods.base import Method
from mdnb.methods.paired import RGB
from mdnb.models.base import Model
from mdnb.scores.submission import files_of, is_foreign, write_submission
from mdnb.scores.tuples import layered_depths


def _depths(
    engine: Engine, dataset: Dataset, model: Model, method: Method
) -> Iterator[tuple[Array, bool]]:
    """For each sample, its (L, H, W) depths and whether they are metres."""
    if method is RGB or (method.paired and method.prompts):
        prompt = prompts_of([method])[-1]
        tickets = engine.plan(model).add(dataset.samples, prompt, dataset.fingerprints, whole=True)
        engine.say_what_is_reused()
        engine.run_now(model)
        for sample, ticket in zip(dataset.samples, tickets, strict=True):
            whole = restore_whole(engine.attachment(model, ticket, "whole"), model.kind)
            values = whole.resized(sample.size).values
            yield -nearness(values, model.kind)[None], model.kind == "metres"
    else:
        run = Run(engine, dataset, [model], [method])
        engine.say_what_is_reused()
        run.finish()
        for sample in dataset.samples:
            yield layered_depths(Trial(View(run, model, sample), method))


def submit(engine: Engine, dataset: Dataset, model: Model, method: Method, out: Path) -> int:
    """Returns how many files were written."""
    if "front" not in method.outputs:
        raise MdnbError(f"{method.name} gives no depth to submit.")
    files = [file for sample in dataset.samples for file in files_of(out, sample.name)]
    if foreign := [file.name for file in files if is_foreign(file)]:
        raise MdnbError(
            f"{out} holds {some(foreign)}, which this command did not write and will not replace. "
            "Choose another --out."
        )
    found = zip(dataset.samples, _depths(engine, dataset, model, method), strict=True)
    for sample, (depths, metres) in tqdm(
        found, "Writing", len(dataset.samples), unit="image", delay=5, mininterval=5
    ):
        write_submission(out, sample.name, depths, metres=metres)
    return len(files)
