"""The array type used in signatures, how hot loops are compiled, and sets of whole numbers."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
_Function = TypeVar("_Function", bound=Callable[..., Any])

_OPTIONS = {"nogil": True, "error_model": "numpy"}


def _compiled(function: _Function, **options: Any) -> _Function:
    compiled = numba.njit(**_OPTIONS, **options)(function)
    with suppress(RuntimeError):  # neither the package's folder nor the user's can be written to
        compiled.enable_caching()
    return cast(_Function, compiled)


def kernel(function: _Function) -> _Function:
    """Compile a function that Python calls. It is cached on disk and releases the GIL."""
    return _compiled(function)


def fused_kernel(function: _Function) -> _Function:
    """A kernel that may fuse a multiplication with an addition, for loops that are little else."""
    return _compiled(function, fastmath={"contract"})


def lean_kernel(function: _Function) -> _Function:
    """A kernel that allocates nothing. It skips reference counting, which matters where arrays are sliced in a loop."""
    return _compiled(function, _nrt=False)


def step(function: _Function) -> _Function:
    """Compile a part of a kernel. It is inlined and may not allocate, so arrays pass through it for free."""
    options = {"_nrt": False, "forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(_Function, numba.njit(**_OPTIONS, **options)(function))


# 2^-f for f from 0 to 1, to seven digits
_POWER_OF_TWO = np.polynomial.Chebyshev.interpolate(lambda f: 2**-f, 5, [0, 1]).convert(kind=np.polynomial.Polynomial)
_C0, _C1, _C2, _C3, _C4, _C5 = _POWER_OF_TWO.coef.astype(np.float32)


@step
def halvings(count: np.float32) -> np.float32:
    """2^-count, for a count of 0 or more. Unlike a call to exp, it becomes vector code."""
    count = min(count, np.float32(100))
    whole = np.int32(count)
    part = count - np.float32(whole)
    series = _C0 + part * (_C1 + part * (_C2 + part * (_C3 + part * (_C4 + part * _C5))))
    return series * np.int32((127 - whole) << 23).view(np.float32)


def distinct(numbers: Array) -> Array:
    """In order. For millions of whole numbers, np.unique's hashing is much slower than this sort."""
    ordered = np.sort(numbers, axis=None)
    return np.concatenate([ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]])


def among(numbers: Array, others: Array) -> Array:
    """Like np.isin, for the same reason.

    >>> among(np.array([[9, 4, 1]]), np.array([4, 7, 4])).tolist()
    [[False, True, False]]
    """
    ordered = np.sort(others, axis=None)
    return np.asarray(
        ordered.take(np.searchsorted(ordered, numbers), mode="clip") == numbers if ordered.size else numbers != numbers
    )
