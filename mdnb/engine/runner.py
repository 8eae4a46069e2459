"""Run pending passes: decode ahead of the model, and read out and store behind it."""

import contextlib
import itertools
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any, NamedTuple, Never, TypeVar

from tqdm import tqdm

from mdnb.core.arrays import Array
from mdnb.core.errors import MdnbError, ModelError
from mdnb.engine.features import LATENTS, compare_features
from mdnb.engine.options import RunOptions
from mdnb.engine.plan import Pass, Plan
from mdnb.engine.readouts import WHOLE
from mdnb.engine.sketch import restore_whole
from mdnb.io.images import read_image
from mdnb.models import resident
from mdnb.models.base import Model, Runtime
from mdnb.models.saved import read_saved

T = TypeVar("T")
_LARGE_PIXELS = 8_000_000


class Batch(NamedTuple):
    passes: list[Pass]
    images: list[Array]

    def task(self, model: Model) -> Callable[[Runtime], list[Any]]:
        """What to call where the model is. It holds pixels and names, and no path."""
        if self.passes[0].prompt is LATENTS:
            return partial(_features, model, self.images)
        names = [f"{each.sample.image.name} ({each.prompt.name})" for each in self.passes]
        return partial(resident.predict, model, images=self.images, names=names)


Finished = Iterator[tuple[list[Pass], list[Any]]]
Backend = Callable[[Model, Iterable[Batch]], Finished]


def _features(model: Model, images: list[Array], runtime: Runtime) -> list[Any]:
    return [compare_features(model, runtime, image) for image in images]


def _ahead(tasks: Iterable[Callable[[], T]], threads: int, window: int) -> Iterator[T]:
    """Results in order, with at most `window` tasks started and not yet handed over."""
    with ThreadPoolExecutor(threads) as pool:
        started: deque[Future[T]] = deque()
        for task in tasks:
            started.append(pool.submit(task))
            while started and (len(started) >= window or started[0].done()):
                yield started.popleft().result()
        while started:
            yield started.popleft().result()


def _prompted(passes: list[Pass], resize: str) -> list[tuple[Pass, Array]]:
    image = read_image(passes[0].sample.image, resize)
    return [(each, each.prompt(image)) for each in passes]


def _kind_of_batch(item: tuple[Pass, Array]) -> object:
    each, image = item
    return image.shape, each.prompt is LATENTS


def _batches(passes: list[Pass], options: RunOptions, size: int, threads: int) -> Iterator[Batch]:
    by_image = itertools.groupby(passes, lambda each: each.sample.image)
    tasks = (partial(_prompted, list(group), options.resize) for _, group in by_image)
    prepared = itertools.chain.from_iterable(_ahead(tasks, threads, threads + size))
    for _, alike in itertools.groupby(prepared, _kind_of_batch):
        while items := list(itertools.islice(alike, size)):
            yield Batch([each for each, _ in items], [image for _, image in items])


def _in_this_process(options: RunOptions, model: Model, batches: Iterable[Batch]) -> Finished:
    for batch in batches:
        yield batch.passes, batch.task(model)(options.runtimes[0])


def _finish_from_whole_maps(plan: Plan) -> None:
    """A map that was kept whole gives any further readout without the model."""
    for each in plan.pending:
        if WHOLE.key in each.values and (npz := each.attachment(WHOLE.key)):
            each.keep(restore_whole(npz, plan.model.kind))


def _keep_saved(model: Model, each: Pass) -> None:
    assert each.saved_map
    try:
        prediction, coarse = read_saved(each.saved_map, model.kind, each.sample)
    except MdnbError as error:
        raise ModelError(f"{model.name} failed on {each.saved_map}: {error}") from error
    each.keep(prediction, coarse=coarse)


def _run(plan: Plan, passes: list[Pass], backend: Backend, bar: "tqdm[Never]") -> None:
    model, options = plan.model, plan.options
    large = any(each.sample.size[0] * each.sample.size[1] > _LARGE_PIXELS for each in passes)
    threads = 1 if large else 2
    tasks: Iterable[Callable[[], None]]
    if model.saved:
        size, tasks = threads, (partial(_keep_saved, model, each) for each in passes)
    else:
        size = options.batch_size or resident.default_batch_size(model, options.runtimes[0])
        size = size if model.batches else 1
        tasks = (
            partial(each.keep, output)
            for done, outputs in backend(model, _batches(passes, options, size, threads))
            for each, output in zip(done, outputs, strict=True)
        )
    for _ in _ahead(tasks, threads, size + 1):
        bar.update()


@contextlib.contextmanager
def _backend(options: RunOptions) -> Iterator[Backend]:
    if options.scheduler or len(options.runtimes) > 1:
        from mdnb.engine.cluster import connected

        with connected(options) as backend:
            yield backend
    else:
        yield partial(_in_this_process, options)


def execute(plans: Sequence[Plan]) -> dict[str, str]:
    """Run the plans, one model at a time. Returns the reason for each model that failed."""
    for plan in plans:
        _finish_from_whole_maps(plan)
    work = [(plan, passes) for plan in plans if (passes := plan.pending)]
    failures: dict[str, str] = {}
    if not work:
        return failures
    quiet = plans[0].options.quiet
    for plan, passes in () if quiet else work:
        what = "maps to read" if plan.model.saved else "passes to run"
        stored = len(plan.passes) - len(passes)
        print(f"{plan.model.name}: {len(passes):,} {what}, {stored:,} stored", file=sys.stderr)
    # What a user's prompt or model prints is no result.
    with contextlib.redirect_stdout(sys.stderr), _backend(plans[0].options) as backend:
        for plan, passes in work:
            interval = 0.2 if sys.stderr.isatty() else 10
            name, total = plan.model.name, len(passes)
            bar = tqdm(desc=name, total=total, unit="pass", mininterval=interval, disable=quiet)
            try:
                with bar:
                    _run(plan, passes, backend, bar)
            except ModelError as error:
                failures[plan.model.name] = str(error)
    return failures
