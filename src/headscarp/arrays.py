"""The array type used in signatures, and how hot loops are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numpy.typing import NDArray

Array = NDArray[Any]
_Function = TypeVar("_Function", bound=Callable[..., Any])

_OPTIONS = {"nogil": True, "error_model": "numpy"}


def kernel(function: _Function) -> _Function:
    """Compile a function that Python calls. It is cached on disk and releases the GIL."""
    return cast(_Function, numba.njit(cache=True, **_OPTIONS)(function))


def fused_kernel(function: _Function) -> _Function:
    """A kernel that may fuse a multiplication with an addition, for loops that are little else."""
    return cast(_Function, numba.njit(cache=True, fastmath={"contract"}, **_OPTIONS)(function))


def lean_kernel(function: _Function) -> _Function:
    """A kernel that allocates nothing. It skips reference counting, which matters where arrays are sliced in a loop."""
    return cast(_Function, numba.njit(cache=True, _nrt=False, **_OPTIONS)(function))


def step(function: _Function) -> _Function:
    """Compile a part of a kernel. It is inlined and may not allocate, so arrays pass through it for free."""
    options = {"_nrt": False, "forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(_Function, numba.njit(**_OPTIONS, **options)(function))
