"""Run independent pieces of work on Dask, and tell whoever is watching how far they are."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from itertools import count
from typing import TypeVar

import dask.config
import dask.system
import dask.threaded

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
Watcher = Callable[[str, int, int], None]  # what is being done, pieces finished, pieces in all

_watcher: ContextVar[Watcher] = ContextVar("watcher", default=lambda label, done, total: None)


@contextmanager
def watched_by(watcher: Watcher) -> Iterator[None]:
    """Report the progress of all work inside this block."""
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


@contextmanager
def stage(label: str) -> Iterator[None]:
    """Report work that has no pieces."""
    _watcher.get()(label, 0, 1)
    yield
    _watcher.get()(label, 1, 1)


def thread_count() -> int:
    return int(dask.config.get("num_workers", None) or dask.system.CPU_COUNT)


@contextmanager
def using_threads(threads: int | None) -> Iterator[None]:
    with dask.config.set(num_workers=threads or thread_count()):
        yield


def run_tasks(function: Callable[[_Item], _Result], items: Sequence[_Item], label: str) -> list[_Result]:
    """Apply a function to each item. Results come in the items' order, however the work was scheduled."""
    watcher, finished = _watcher.get(), count(1)
    graph = {(label, number): (partial(function, item),) for number, item in enumerate(items)}
    watcher(label, 0, len(items))
    callbacks = [(None, None, None, lambda *_: watcher(label, next(finished), len(items)), None)]
    # Leaving the pool waits for running tasks, so that none still writes while a failed run is cleared away.
    with ThreadPoolExecutor(thread_count()) as pool:
        return list(dask.threaded.get(graph, list(graph), pool=pool, callbacks=callbacks))
