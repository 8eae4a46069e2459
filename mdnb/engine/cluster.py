"""Spread passes over Dask workers. They get pixels and return maps, so they share no files."""

import contextlib
import itertools
import logging
import os
import uuid
import warnings
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError
from functools import partial
from typing import Any

from mdnb.core.errors import MdnbError, ModelError, note, require
from mdnb.engine.inference import Backend, Task
from mdnb.engine.options import RunOptions
from mdnb.models.base import Runtime

distributed = require("distributed", extra="cluster")
_POLL_SECONDS = 5


def _await_worker(client: Any) -> None:
    """At the start, and whenever the last worker has gone, as at the end of its walltime."""
    if client.nthreads():
        return
    try:
        seconds = int(os.environ.get("MDNB_WORKER_WAIT", "600"))
    except ValueError as error:
        raise MdnbError(f"MDNB_WORKER_WAIT must be a whole number of seconds: {error}.") from None
    address = client.scheduler.address
    note(f"The scheduler at {address} has no worker; waiting up to {seconds} s.")
    try:
        client.wait_for_workers(1, timeout=seconds)
    except TimeoutError:
        raise MdnbError(
            f"No worker joined within {seconds} s. Start one with `dask worker {address}`, or set "
            "MDNB_WORKER_WAIT to more seconds. Finished work is kept."
        ) from None


def next_finished(client: Any, futures: list[Any]) -> Any:
    while True:
        try:
            return distributed.wait(futures, _POLL_SECONDS, "FIRST_COMPLETED").done
        except TimeoutError:
            _await_worker(client)


def _predict(task: Task, runtimes: list[Runtime]) -> Any:
    """On a worker. A local cluster's workers are named by their index among the devices."""
    runtime = runtimes[distributed.get_worker().name if len(runtimes) > 1 else 0]
    try:
        return task(runtime)
    except ModelError as error:
        return ModelError(str(error))  # returned, or Dask would log a traceback of its own


def _on_workers(
    client: Any, options: RunOptions, tasks: Iterable[tuple[Any, Task]]
) -> Iterator[tuple[Any, Any]]:
    waiting = iter(tasks)
    running: dict[Any, Any] = {}
    try:
        while True:
            # Two tasks a worker: one runs while the next travels.
            room = 2 * max(1, len(client.nthreads())) - len(running)
            for label, task in itertools.islice(waiting, max(room, 0)):
                call = partial(_predict, task, options.runtimes)
                running[client.submit(call, key=f"pass-{uuid.uuid4().hex}")] = label
            if not running:
                return
            for future in next_finished(client, list(running)):
                result = future.result()
                if isinstance(result, ModelError):
                    raise result
                yield running.pop(future), result
    except distributed.KilledWorker as error:
        raise ModelError("The model keeps killing its workers; give them more memory.") from error
    except (OSError, CancelledError) as error:
        raise MdnbError(f"The cluster was lost ({error}). Run again to resume.") from error
    finally:
        for future in running:
            future.release()


def _local_cluster(devices: int) -> Any:
    threads = str(max(1, (os.cpu_count() or 1) // devices))
    # Dask would give each worker's torch one thread, and make glibc return memory eagerly.
    environment = {"OMP_NUM_THREADS": threads, "MKL_NUM_THREADS": threads}
    environment |= {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(2**31 - 1)}
    with require("dask", extra="cluster").config.set(
        {"distributed.nanny.pre-spawn-environ": environment}
    ):
        return distributed.LocalCluster(
            n_workers=devices,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            memory_limit=0,
            # A worker that closes during a heartbeat logs an error. Real failures are raised.
            silence_logs=logging.CRITICAL,
        )


@contextlib.contextmanager
def client_of(scheduler: Any) -> Iterator[Any]:
    """A client of a scheduler that has a worker."""
    with contextlib.ExitStack() as stack:
        try:
            client = stack.enter_context(distributed.Client(scheduler, timeout=10))
            _await_worker(client)
        except (OSError, ValueError) as error:
            raise MdnbError(f"No Dask scheduler answers at {scheduler}: {error}") from error
        yield client


@contextlib.contextmanager
def connected(options: RunOptions) -> Iterator[Backend]:
    with contextlib.ExitStack() as stack:
        target = options.scheduler or stack.enter_context(_local_cluster(len(options.runtimes)))
        client = stack.enter_context(client_of(target))
        stack.enter_context(warnings.catch_warnings())
        warnings.filterwarnings("ignore", "Sending large graph")  # a batch of pixels is the task
        yield partial(_on_workers, client, options)
