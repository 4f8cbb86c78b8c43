"""How kernels reach a tensor: by its address, which costs far less than a NumPy view of it.

Indexing a pointer checks nothing, not even for a negative index, and so its loops vectorise.
"""

# Numba's intrinsics take types and return code, which annotations cannot describe.
# mypy: disable-error-code="no-untyped-def, untyped-decorator, no-untyped-call"

from typing import Any, TypeAlias

import numpy as np
import torch
from numba import types
from numba.extending import intrinsic

from maskcheck.fast._numba import helper

Pointer: TypeAlias = Any

int32: Any = np.int32
int64: Any = np.int64
"""Casts that mypy takes for plain integers. Numba widens all arithmetic to 64 bits unless told."""
ZERO: int = int64(0)
"""For a literal 0, Numba would compile a helper a second time."""
INFINITY = np.float32(np.inf)

FLOAT32, FLOAT16, BFLOAT16 = range(3)
FORMATS = {torch.float32: FLOAT32, torch.float16: FLOAT16, torch.bfloat16: BFLOAT16}
"""The dtype is a plain argument, so that one compilation serves all three."""


@intrinsic
def pointer(_, address, element):
    """`pointer(address, np.float32)` can be indexed like a flat array."""
    result = types.CPointer(element.instance_type)

    def generate(context, builder, signature, arguments):
        return builder.inttoptr(arguments[0], context.get_value_type(result))

    return result(types.intp, element), generate


@intrinsic
def address_of(_, elements):
    """The inverse of `pointer`."""

    def generate(context, builder, signature, arguments):
        return builder.ptrtoint(arguments[0], context.get_value_type(types.intp))

    return types.intp(elements), generate


@intrinsic
def as_float(_, bits):
    """The float32 whose bits are the low 32 of an integer."""

    def generate(context, builder, signature, arguments):
        return builder.bitcast(arguments[0], context.get_value_type(types.float32))

    return types.float32(types.int32), generate


@intrinsic
def as_bits(_, value):
    """The bits of a float32, as an int32."""

    def generate(context, builder, signature, arguments):
        return builder.bitcast(arguments[0], context.get_value_type(types.int32))

    return types.int32(types.float32), generate


@intrinsic
def take_next(_, counter):
    """Adds 1 to the int64 at an address, and returns the old value. No other thread gets it."""

    def generate(context, builder, signature, arguments):
        one = context.get_constant(types.int64, 1)
        address = builder.bitcast(arguments[0], one.type.as_pointer())
        return builder.atomic_rmw("add", address, one, "monotonic")

    return types.int64(types.voidptr), generate


@helper
def in_order(bits: Any) -> Any:
    """Turns a float's bits into an integer of the same order, and back. Its maximum vectorises."""
    return np.int32(bits ^ ((bits >> 31) & 0x7FFFFFFF))


@helper
def _from_float16(bits: Any) -> Any:
    size = np.int32(bits & 0x7FFF)
    # The exponent's bias grows from 15 to 127. That of an infinity or a NaN stays all ones.
    rebias = np.int32(224 << 23) if size >= 0x7C00 else np.int32(112 << 23)
    normal = np.int32((size << 13) + rebias)
    subnormal = as_bits(np.float32(size) * np.float32(2.0**-24))
    return as_float(np.int32((subnormal if size < 0x400 else normal) | ((bits & 0x8000) << 16)))


@helper
def float32_row(
    address: int, kind: int, first: int, stride: int, width: int, room: Pointer
) -> Pointer:
    """The row that starts at element `first`, as adjacent float32: in place, or copied to `room`.

    `kind` is one of `FORMATS`. The compiler vectorises each loop for a stride of 1.
    """
    if kind == FLOAT32:
        singles = pointer(address + 4 * first, np.float32)
        if stride == 1:
            return singles
        for column in range(width):
            room[column] = singles[column * stride]
        return room
    halves = pointer(address + 2 * first, np.uint16)
    if kind == BFLOAT16:
        for column in range(width):
            room[column] = as_float(np.int32(halves[column * stride] << 16))
    else:
        for column in range(width):
            room[column] = _from_float16(halves[column * stride])
    return room
