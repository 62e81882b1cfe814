"""Send tasks to a dask.distributed cluster."""

import pickle
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from importlib import import_module
from typing import Any

import cloudpickle
from threadpoolctl import threadpool_limits

from headscarp.core.errors import StudyError


@contextmanager
def connected(address: str) -> Iterator[Any]:
    """Connect to a Dask scheduler for the length of a `with` block.

    Parameters
    ----------
    address : str
        The scheduler's address, as ``tcp://host:port``.

    Yields
    ------
    distributed.Client
        A client that does not become Dask's default.

    Raises
    ------
    StudyError
        If dask.distributed is not installed, no scheduler answers in 10 seconds, or it has no workers.
    """
    try:
        client = import_module("distributed").Client(address, timeout=10, set_as_default=False)
    except ImportError:
        raise StudyError("A cluster needs dask.distributed.\nInstall it with: pip install distributed") from None
    except (OSError, ValueError) as error:
        raise StudyError(f"No Dask scheduler answers at {address}: {error}\nCheck `scheduler=`.") from None
    with client:
        if not client.nthreads():
            raise StudyError(f"The scheduler at {address} has no workers.\nStart some with: dask worker {address}")
        yield client


def run_on(client: Any, function: Callable[[Any], Any], items: Sequence[Any], tick: Callable[[], None]) -> list[Any]:
    """Apply a function to each item on a cluster's workers.

    The function travels as a task's result, not as scattered data, so that the cluster can replace a lost copy.

    Parameters
    ----------
    client : distributed.Client
        From `connected`.
    function : callable
        Takes one item. It must be fit for cloudpickle.
    items : sequence
        One for each task.
    tick : callable
        Called as each task finishes.

    Returns
    -------
    list
        The results, in the items' order.
    """
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # Dask advises scattering anything large
        packed = client.submit(bytes, cloudpickle.dumps(function), pure=False)
    futures = client.map(_call, items, packed=packed, pure=False)
    try:
        results = {}
        for future in import_module("distributed").as_completed(futures, loop=client.loop):
            results[future.key] = future.result()
            tick()
        return [results[future.key] for future in futures]
    finally:
        client.cancel(futures)


def _call(item: Any, packed: bytes) -> Any:
    return _unpacked(packed)(item)


@lru_cache(1)
def _unpacked(packed: bytes) -> Any:
    function = pickle.loads(packed)
    threadpool_limits(1)  # as in a local job; BLAS rounds differently on several threads
    return function
