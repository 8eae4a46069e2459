"""Show pictures to a model: decode ahead of it, in batches, here or on a cluster."""

import contextlib
import itertools
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any, TypeVar

from mdnb.core.arrays import Array
from mdnb.core.depthmap import Prediction
from mdnb.core.errors import MdnbError, ModelError
from mdnb.engine.features import LATENTS, compare_features
from mdnb.engine.options import RunOptions
from mdnb.engine.passes import Pass
from mdnb.io.images import read_image
from mdnb.models import resident
from mdnb.models.base import Model, Runtime
from mdnb.models.saved import read_saved

T = TypeVar("T")
Task = Callable[[Runtime], Any]  # called where the model is; it holds pixels, and no path
# From labelled tasks to their labelled results, in any order.
Backend = Callable[[Iterable[tuple[Any, Task]]], Iterator[tuple[Any, Any]]]
_LARGE_PIXELS = 8_000_000


@contextlib.contextmanager
def backend_for(options: RunOptions) -> Iterator[Backend]:
    if options.scheduler or len(options.runtimes) > 1:
        from mdnb.engine.cluster import connected

        with connected(options) as backend:
            yield backend
    else:
        yield lambda tasks: ((label, task(options.runtimes[0])) for label, task in tasks)


def _ahead(calls: Iterable[Callable[[], T]], threads: int, window: int) -> Iterator[T]:
    """Results in order, with at most `window` calls started and not yet handed over."""
    with ThreadPoolExecutor(threads) as pool:
        started: deque[Future[T]] = deque()
        for call in calls:
            started.append(pool.submit(call))
            while started and (len(started) >= window or started[0].done()):
                yield started.popleft().result()
        while started:
            yield started.popleft().result()


def _prompted(passes: list[Pass], resize: str) -> list[tuple[Pass, Array]]:
    sample = passes[0].sample
    image = read_image(sample.image if sample.pixels is None else sample.pixels, resize)
    return [(each, each.prompt(image)) for each in passes]


def _features(model: Model, images: list[Array], runtime: Runtime) -> list[Prediction]:
    return [compare_features(model, runtime, image) for image in images]


def _batches(
    passes: Sequence[Pass], resize: str, size: int, threads: int
) -> Iterator[tuple[list[Pass], Task]]:
    """Sorted by picture, so that each is decoded once; and by size, so that batches fill."""
    order = {image: n for n, image in enumerate(dict.fromkeys(p.sample.image for p in passes))}
    passes = sorted(passes, key=lambda each: order[each.sample.image])
    if resize == "native":
        passes.sort(key=lambda each: each.sample.size)
    by_image = itertools.groupby(passes, lambda each: each.sample.image)
    calls = (partial(_prompted, list(group), resize) for _, group in by_image)
    shown = itertools.chain.from_iterable(_ahead(calls, threads, threads + size))
    model = passes[0].model
    for (_, latents), alike in itertools.groupby(
        shown, lambda item: (item[1].shape, item[0].prompt is LATENTS)
    ):
        while items := list(itertools.islice(alike, size)):
            batch, images = [each for each, _ in items], [image for _, image in items]
            if latents:
                yield batch, partial(_features, model, images)
            else:
                names = [f"{each.sample.image.name} ({each.prompt.name})" for each in batch]
                yield batch, partial(resident.predict, model, images=images, names=names)


def _read_saved(each: Pass, keep: Callable[[Pass, Prediction], None]) -> None:
    assert each.saved_map
    try:
        output = read_saved(each.saved_map, each.model.kind, each.sample)
    except MdnbError as error:
        raise ModelError(f"{each.model.name} failed on {each.saved_map}: {error}") from error
    keep(each, output)


def infer(
    passes: Sequence[Pass],
    keep: Callable[[Pass, Prediction], None],
    options: RunOptions,
    backend: Backend,
) -> None:
    """Run the passes of one model. `keep` gets each output, while the next ones run."""
    model = passes[0].model
    large = any(each.sample.size[0] * each.sample.size[1] > _LARGE_PIXELS for each in passes)
    threads = 1 if large else 2
    calls: Iterable[Callable[[], None]]
    if model.saved:
        size, calls = threads, (partial(_read_saved, each, keep) for each in passes)
    else:
        size = (options.batch_size or 0) if model.batches else 1
        if not size:  # asked where the model runs, since a cluster's workers may have GPUs
            ((_, size),) = backend([(None, resident.default_batch_size)])
        calls = (
            partial(keep, each, output)
            for batch, outputs in backend(_batches(passes, options.resize, size, threads))
            for each, output in zip(batch, outputs, strict=True)
        )
    list(_ahead(calls, threads, size + 1))
