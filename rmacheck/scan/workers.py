"""Spreads tasks over processes, so that all cores work and a crash costs one task."""

from __future__ import annotations

import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from typing import Any, TypeVar

_Result = TypeVar("_Result")

_OBJECTS_BETWEEN_COLLECTIONS = 200_000  # most objects here live long, so collecting often finds little

_inherited: list[Callable[[], Any]] = []


def run_all(
    tasks: Sequence[Callable[[], _Result]],
    jobs: int,
    finished: Callable[[int, _Result | None], None] = lambda index, result: None,
) -> list[_Result | None]:
    """Each task's result, in order; None for one that killed its process. `finished` hears of each at once."""
    results: dict[int, _Result | None] = {}

    def keep(index: int, result: _Result | None) -> None:
        results[index] = result
        finished(index, result)

    # Tasks hold the front ends with all that they have indexed, which only a fork hands over for free.
    if jobs < 1 or "fork" not in multiprocessing.get_all_start_methods():
        for index, task in enumerate(tasks):
            keep(index, task())
    while remaining := [index for index in range(len(tasks)) if index not in results]:
        _run_in_pool(tasks, remaining, jobs, keep)
        # Any task that was running may have broken the pool, so each of those gets a process of its own.
        for suspect in [index for index in remaining if index not in results][:jobs]:
            if len(remaining) > 1:
                _run_in_pool(tasks, [suspect], 1, keep)
            if suspect not in results:
                keep(suspect, None)
    return [results[index] for index in range(len(tasks))]


def _run_in_pool(
    tasks: Sequence[Callable[[], _Result]], indices: list[int], jobs: int, keep: Callable[[int, _Result], None]
) -> None:
    pool = ProcessPoolExecutor(min(jobs, len(indices)), multiprocessing.get_context("fork"), _inherit, (tasks,))
    try:
        futures = {pool.submit(_run, index): index for index in indices}
        for future in as_completed(futures):
            if not isinstance(future.exception(), BrokenProcessPool):
                keep(futures[future], future.result())
    except BrokenProcessPool:
        pass  # it broke before all tasks were submitted
    finally:
        pool.shutdown(cancel_futures=True)


def _inherit(tasks: Sequence[Callable[[], Any]]) -> None:
    _inherited[:] = tasks
    prepare_worker()


def prepare_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # on Ctrl-C only the parent speaks
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    if parent is not None:
        parent.join()
        os._exit(1)


def _run(index: int) -> Any:
    return _inherited[index]()
