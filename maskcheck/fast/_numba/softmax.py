"""The three passes of log-probs and entropy. They give the same bits as `_softmax/eager.py`."""

# Numba's intrinsics take types and return code, which annotations cannot describe.
# mypy: disable-error-code="no-untyped-call"

from collections.abc import Callable
from typing import Any

import numpy as np
from torch import Tensor

from maskcheck.fast import _cpu
from maskcheck.fast._arguments import Array
from maskcheck.fast._mass import EXP2
from maskcheck.fast._numba import helper, kernel
from maskcheck.fast._numba.memory import (
    BFLOAT16,
    FLOAT32,
    FORMATS,
    Pointer,
    as_bits,
    as_float,
    float32_row,
    in_order,
    pointer,
)
from maskcheck.fast._softmax import LOWEST_POWER, ROUNDER

_STRIP = 2048
"""A row is worked on in strips of this many columns, which stay in the first-level cache."""
_C5, _C4, _C3, _C2, _C1, _C0 = map(np.float32, EXP2)
_LOWEST_POWER, _ROUNDER = np.float32(LOWEST_POWER), np.float32(ROUNDER)
_INFINITY = np.float32(np.inf)

Source = tuple[int, int, int, int, int, int, int]
"""The logits' address, format and two strides; the keep mask's address, or 0, and two strides."""


@helper
def _new_room() -> Any:
    """Numba frees an array after its last use by name, so each kernel uses it on every strip."""
    return np.empty(3 * _STRIP, np.float32)


@helper
def _line(room: Any, number: int) -> Pointer:
    """One of three strips to work in. A loop vectorises only if it reads and writes apart."""
    return pointer(np.int64(room.ctypes.data) + 4 * _STRIP * number, np.float32)


@helper
def _strip(source: Source, row: int, column: int, count: int, room: Any) -> Pointer:
    """`count` logits from `column` on, as float32, with -inf for what is masked."""
    logits, kind, row_stride, stride, keep, keep_row_stride, keep_stride = source
    first = row * row_stride + column * stride
    values = float32_row(logits, kind, first, stride, count, _line(room, 0))
    if not keep:
        return values
    kept = pointer(keep + row * keep_row_stride + column * keep_stride, np.uint8)
    masked = _line(room, 1)
    for index in range(count):
        value = values[index]
        masked[index] = value if kept[index * keep_stride] else -_INFINITY
    return masked


@helper
def _power(logit: Any, top: Any, slope: Any) -> Any:
    power = (logit - top) * slope
    return power if power > _LOWEST_POWER else _LOWEST_POWER  # A NaN goes to the lowest too.


@helper
def _weight(power: Any) -> Any:
    exponent = power + _ROUNDER
    f = power - (exponent - _ROUNDER)
    value = ((((f * _C5 + _C4) * f + _C3) * f + _C2) * f + _C1) * f + _C0
    return value * as_float(np.int32(as_bits(exponent) << 23))


@helper
def _fixed_point(value: Any, rounder: Any) -> Any:
    """The nearest multiple of the last bit of `rounder`, counted in those. It vectorises."""
    shifted = np.float64(np.float64(value) + rounder)
    return np.float64(shifted).view(np.int64) - np.float64(rounder).view(np.int64)


@helper
def _to_bfloat16(value: Any) -> Any:
    bits = as_bits(value)
    nearest = np.int32(bits + 0x7FFF + ((bits >> 16) & 1)) >> 16
    return np.uint16(nearest if value == value else 0x7FC0)


@helper
def _to_float16(value: Any) -> Any:
    bits = as_bits(value)
    size = np.int32(bits & 0x7FFFFFFF)
    # The exponent's bias shrinks from 127 to 15, and 13 bits are rounded away, ties to even.
    normal: Any = min(np.int32(size - (112 << 23) + 0xFFF + ((size >> 13) & 1)) >> 13, 0x7C00)
    # The last bit of 0.5 in float32 is float16's smallest step, so adding it rounds a subnormal.
    subnormal = as_bits(as_float(size) + np.float32(0.5)) - as_bits(np.float32(0.5))
    half = np.int32(subnormal if size < (113 << 23) else normal) | ((bits >> 16) & 0x8000)
    return np.uint16(half if value == value else 0x7E00)


@helper
def _store(values: Pointer, count: int, address: int, kind: int, first: int) -> None:
    if kind == FLOAT32:
        singles = pointer(address + 4 * first, np.float32)
        for index in range(count):
            singles[index] = values[index]
        return
    halves = pointer(address + 2 * first, np.uint16)
    if kind == BFLOAT16:
        for index in range(count):
            halves[index] = _to_bfloat16(values[index])
    else:
        for index in range(count):
            halves[index] = _to_float16(values[index])


@kernel
def _find_top(start: int, stop: int, source: Source, width: int, tops: Array) -> None:
    room = _new_room()
    for row in range(start, stop):
        highest = in_order(as_bits(-_INFINITY))
        for column in range(0, width, _STRIP):
            count = min(_STRIP, width - column)
            values = _strip(source, row, column, count, room)
            for index in range(count):
                value = values[index]
                key = in_order(as_bits(value if value == value else _INFINITY))
                highest = np.int32(max(highest, key))
        tops[row] = as_float(in_order(highest))


@kernel
def _add_up(
    start: int,
    stop: int,
    source: Source,
    width: int,
    tops: Array,
    slopes: Array,
    bits: int,
    sums: Array,
) -> None:
    room, rounder = _new_room(), np.float64(1.5 * 2.0 ** (52 - bits))
    for row in range(start, stop):
        top, slope, total, moment = tops[row], slopes[row], 0, 0
        for column in range(0, width, _STRIP):
            count = min(_STRIP, width - column)
            values = _strip(source, row, column, count, room)
            if sums.shape[1] == 1:
                for index in range(count):
                    total += _fixed_point(_weight(_power(values[index], top, slope)), rounder)
                continue
            for index in range(count):
                power = _power(values[index], top, slope)
                weight = _weight(power)
                total += _fixed_point(weight, rounder)
                moment += _fixed_point(-power * weight, rounder)
        sums[row, 0] = total
        if sums.shape[1] > 1:
            sums[row, 1] = moment


@kernel
def _write_gradient(
    start: int,
    stop: int,
    source: Source,
    width: int,
    tops: Array,
    slopes: Array,
    factors: Array,
    shifts: Array,
    gradient: int,
    gradient_stride: int,
) -> None:
    room = _new_room()
    for row in range(start, stop):
        top, slope, factor = tops[row], slopes[row], factors[row]
        for column in range(0, width, _STRIP):
            count = min(_STRIP, width - column)
            values, entries = _strip(source, row, column, count, room), _line(room, 2)
            if len(shifts):
                shift = shifts[row]
                for index in range(count):
                    power = _power(values[index], top, slope)
                    entries[index] = _weight(power) * (power + shift) * factor
            else:
                for index in range(count):
                    entries[index] = _weight(_power(values[index], top, slope)) * factor
            _store(entries, count, gradient, source[1], row * gradient_stride + column)


def _run(rows_kernel: Callable[..., None], logits: Tensor, keep: Tensor | None, *rest: Any) -> None:
    mask = (0, 0, 0) if keep is None else (keep.data_ptr(), *keep.stride())
    source = (logits.data_ptr(), FORMATS[logits.dtype], *logits.stride(), *mask)
    rows, width = logits.shape
    arguments = [item.numpy() if isinstance(item, Tensor) else item for item in rest]
    _cpu.run_rows(rows_kernel, rows, width * logits.itemsize, source, width, *arguments)


def find_top(logits: Tensor, keep: Tensor | None, top: Tensor) -> None:
    _run(_find_top, logits, keep, top)


def add_up(
    logits: Tensor, keep: Tensor | None, top: Tensor, slope: Tensor, bits: int, sums: Tensor
) -> None:
    _run(_add_up, logits, keep, top, slope, bits, sums)


def write_gradient(
    logits: Tensor,
    keep: Tensor | None,
    top: Tensor,
    slope: Tensor,
    factor: Tensor,
    shift: Tensor | None,
    gradient: Tensor,
) -> None:
    shifts = factor[:0] if shift is None else shift
    place = (gradient.data_ptr(), gradient.stride(0))
    _run(_write_gradient, logits, keep, top, slope, factor, shifts, *place)
