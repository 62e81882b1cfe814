"""Operations on many values at once, which Numba's vectoriser does not find by itself.

They are written as portable LLVM vector code, so they become AVX-512, AVX2 or NEON as the processor allows.
None checks bounds: each reads a whole vector from a contiguous array, starting at a flat offset.

Each is a Numba intrinsic, which only compiled code can call. Its Python function runs while that code is compiled,
and returns a signature and a builder of instructions. The docstrings describe the call as a kernel makes it: without
the first parameter, which Numba supplies.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

from headscarp.core.arrays import Array

LANES = 64
FEW_LANES = 32
SEARCH_LANES = 16
_WORD = ir.IntType(64)
intrinsic: Callable[[Callable[..., Any]], Callable[..., int]] = extending.intrinsic


def aligned_zeros(shape: tuple[int, ...], dtype: Any) -> Array:
    """Make zeros that start on a cache line, so that no vector straddles two.

    Parameters
    ----------
    shape : tuple of int
        The array's shape.
    dtype : dtype
        Its type.

    Returns
    -------
    ndarray
    """
    size = math.prod(shape) * np.dtype(dtype).itemsize
    room = np.zeros(size + 64, np.uint8)
    return np.ndarray(shape, dtype, room, -room.ctypes.data % 64)


def _pointer(context: Any, builder: Any, signature: Any, arguments: Any, lanes: int) -> Any:
    """Point at the vector that starts in the first argument, at the offset given by the second."""
    array_type = signature.args[0]
    data = context.make_array(array_type)(context, builder, arguments[0]).data
    vector = ir.VectorType(context.get_data_type(array_type.dtype), lanes)
    return builder.bitcast(builder.gep(data, [arguments[1]]), vector.as_pointer())


def _repeat(builder: Any, value: Any, lanes: int) -> Any:
    """A vector with one value in every lane."""
    empty = ir.Constant(ir.VectorType(value.type, lanes), ir.Undefined)
    first = builder.insert_element(empty, value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, empty, ir.Constant(ir.VectorType(ir.IntType(32), lanes), None))


@intrinsic
def at_most(_: Any, codes: Any, offset: Any, shift: Any, limit: Any) -> Any:
    """Test 64 bytes for (byte + shift) mod 256 <= limit.

    Parameters
    ----------
    _ : typing context
        Supplied by Numba.
    codes : ndarray of uint8
        Holds the bytes.
    offset : int
        Where the 64 start.
    shift, limit : uint8
        The terms of the test.

    Returns
    -------
    int64
        A bit for each byte, set where it passes.
    """

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values = builder.load(_pointer(context, builder, signature, arguments, LANES), align=1)
        shifts, limits = (_repeat(builder, value, LANES) for value in arguments[2:])
        return builder.bitcast(builder.icmp_unsigned("<=", builder.add(values, shifts), limits), _WORD)

    return types.int64(codes, types.int64, types.uint8, types.uint8), build


@intrinsic
def non_zero(_: Any, values: Any, offset: Any) -> Any:
    """Test 64 integers for not being zero.

    Parameters
    ----------
    _ : typing context
        Supplied by Numba.
    values : ndarray of int
        Holds the integers.
    offset : int
        Where the 64 start.

    Returns
    -------
    int64
        A bit for each integer, set where it is not zero.
    """

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        loaded = builder.load(_pointer(context, builder, signature, arguments, LANES), align=1)
        return builder.bitcast(builder.icmp_unsigned("!=", loaded, ir.Constant(loaded.type, None)), _WORD)

    return types.int64(values, types.int64), build


@intrinsic
def add_where(_: Any, sums: Any, offset: Any, mask: Any, amount: Any) -> Any:
    """Add an amount to those of 64 integers whose bit is set in a mask.

    Parameters
    ----------
    _ : typing context
        Supplied by Numba.
    sums : ndarray of int
        Holds the integers.
    offset : int
        Where the 64 start.
    mask : int64
        A bit for each.
    amount : int
        What to add.

    Returns
    -------
    None
        `sums` is changed in place.
    """

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer = _pointer(context, builder, signature, arguments, LANES)
        old = builder.load(pointer, align=1)
        chosen = builder.bitcast(arguments[2], ir.VectorType(ir.IntType(1), LANES))
        new = builder.add(old, _repeat(builder, arguments[3], LANES))
        builder.store(builder.select(chosen, new, old), pointer, align=1)

    return types.void(sums, types.int64, types.int64, sums.dtype), build


@intrinsic
def add_from(_: Any, sums: Any, offset: Any, keys: Any, least: Any, amount: Any) -> Any:
    """Add an amount to those of 32 integers whose key is at least some value.

    Parameters
    ----------
    _ : typing context
        Supplied by Numba.
    sums : ndarray of int
        Holds the integers.
    offset : int
        Where the 32 start, in both `sums` and `keys`.
    keys : ndarray of int
        Of the same type as `sums`.
    least : int
        The least key that gets the amount.
    amount : int
        What to add.

    Returns
    -------
    None
        `sums` is changed in place.
    """

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer = _pointer(context, builder, signature, arguments, FEW_LANES)
        old = builder.load(pointer, align=1)
        keys = builder.load(_pointer(context, builder, signature, [arguments[2], arguments[1]], FEW_LANES), align=1)
        chosen = builder.icmp_signed(">=", keys, _repeat(builder, arguments[3], FEW_LANES))
        new = builder.add(old, _repeat(builder, arguments[4], FEW_LANES))
        builder.store(builder.select(chosen, new, old), pointer, align=1)

    return types.void(sums, types.int64, sums, sums.dtype, sums.dtype), build


@intrinsic
def squared_distances(_: Any, out: Any, offset: Any, points: Any, centre: Any) -> Any:
    """Measure from a centre to each of 64 points. The sums never leave the registers.

    Parameters
    ----------
    _ : typing context
        Supplied by Numba.
    out : ndarray of float
        Receives the squared distances.
    offset : int
        Where the 64 start.
    points : ndarray of shape (dimensions, 64)
        Of the same type as `out`.
    centre : ndarray of shape (dimensions,)
        Of that type too.

    Returns
    -------
    None
        `out` is changed in place.
    """

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        target = _pointer(context, builder, signature, arguments, LANES)
        points = context.make_array(signature.args[2])(context, builder, arguments[2])
        centre = context.make_array(signature.args[3])(context, builder, arguments[3])
        total = cgutils.alloca_once_value(builder, ir.Constant(target.type.pointee, None))
        with cgutils.for_range(builder, centre.nitems) as loop:
            row = builder.load(builder.gep(builder.bitcast(points.data, target.type), [loop.index]), align=1)
            coordinate = builder.load(builder.gep(centre.data, [loop.index]))
            gap = builder.fsub(row, _repeat(builder, coordinate, LANES))
            square = builder.fmul(gap, gap, flags=["contract"])
            builder.store(builder.fadd(builder.load(total), square, flags=["contract"]), total)
        builder.store(builder.load(total), target, align=1)

    return types.void(out, types.int64, points, centre), build


@intrinsic
def count_below(_: Any, edges: Any, offset: Any, value: Any) -> Any:
    """Count how many of 16 floats are less than a value.

    Parameters
    ----------
    _ : typing context
        Supplied by Numba.
    edges : ndarray of float
        Holds the floats.
    offset : int
        Where the 16 start.
    value : float
        What they are compared with.

    Returns
    -------
    int64
        From 0 to 16; 0 for NaN.
    """

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        loaded = builder.load(_pointer(context, builder, signature, arguments, SEARCH_LANES), align=1)
        below = builder.fcmp_ordered("<", loaded, _repeat(builder, arguments[2], SEARCH_LANES))
        return builder.ctpop(builder.zext(builder.bitcast(below, ir.IntType(SEARCH_LANES)), _WORD))

    return types.int64(edges, types.int64, edges.dtype), build


@intrinsic
def lowest_bit(_: Any, mask: Any) -> Any:
    """Find the lowest set bit of a mask.

    Parameters
    ----------
    _ : typing context
        Supplied by Numba.
    mask : int64
        It must not be zero.

    Returns
    -------
    int64
        The bit's position, from 0 to 63.
    """

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(1))

    return types.int64(types.int64), build
