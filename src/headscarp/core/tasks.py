"""Run independent pieces of work on Dask, and tell whoever is watching how far they are."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from functools import partial
from itertools import count
from typing import Any, TypeVar

import dask.config
import dask.system
import dask.threaded

from headscarp.core.cluster import connected, run_on

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
Watcher = Callable[[str, int, int], None]  # what is being done, pieces finished, pieces in all

_watcher: ContextVar[Watcher] = ContextVar("watcher", default=lambda label, done, total: None)
_cluster: ContextVar[Any] = ContextVar("cluster", default=None)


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


@contextmanager
def using_cluster(address: str | None) -> Iterator[None]:
    with connected(address) if address else nullcontext() as client:
        token = _cluster.set(client)
        try:
            yield
        finally:
            _cluster.reset(token)


def run_tasks(
    function: Callable[[_Item], _Result], items: Sequence[_Item], label: str, anywhere: bool = False
) -> list[_Result]:
    """Apply a function to each item. Results come in the items' order, however the work was scheduled.

    A function can run `anywhere`, and so on a cluster, if it can be pickled and changes nothing in memory.
    """
    watcher, finished = _watcher.get(), count(1)
    watcher(label, 0, len(items))

    def tick(*_: object) -> None:
        watcher(label, next(finished), len(items))

    if anywhere and _cluster.get():
        return run_on(_cluster.get(), function, items, tick)
    graph = {(label, number): (partial(function, item),) for number, item in enumerate(items)}
    # Leaving the pool waits for running tasks, so that none still writes while a failed run is cleared away.
    with ThreadPoolExecutor(thread_count()) as pool:
        return list(dask.threaded.get(graph, list(graph), pool=pool, callbacks=[(None, None, None, tick, None)]))


class Memo(dict[_Item, _Result]):
    """A function's results so far. Unlike functools.cache, it takes them along to a cluster."""

    def __init__(self, function: Callable[[_Item], _Result]) -> None:
        self._function = function

    def __missing__(self, item: _Item) -> _Result:
        return self.setdefault(item, self._function(item))
