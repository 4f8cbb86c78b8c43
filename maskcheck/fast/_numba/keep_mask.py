"""The keep mask, a row at a time. A row is read from memory once, and then stays in the cache."""

import math
from typing import Any

import numba
import numpy as np
import torch

from maskcheck.fast import _cpu, _mass
from maskcheck.fast._arguments import Filters
from maskcheck.fast._numba import helper, task
from maskcheck.fast._numba.memory import (
    FORMATS,
    ZERO,
    Pointer,
    as_bits,
    as_float,
    float32_row,
    int32,
    int64,
    pointer,
    take_next,
)
from maskcheck.fast._numba.select import (
    INFINITY,
    ROOM_BYTES,
    Measure,
    find_cut,
    list_between,
    room_at,
)

_BLOCK = 128
_STREAMS = 4
"""A row is read in this many parts at once, which memory serves sooner than one part."""
_PAGE = 4096
_LOWEST = _mass.LOWEST
_INFINITY_BITS = 0x7F800000
_MINUS_INFINITY_BITS = -0x800000


@helper
def _finite_maximum(x: Pointer, start: int, stop: int) -> Any:
    maximum = -INFINITY
    for column in range(start, stop):
        if maximum < x[column] < INFINITY:
            maximum = x[column]
    return maximum


@helper
def _whole_block_maximum(x: Pointer, start: int) -> Any:
    """A maximum of integers vectorises, and one of floats does not."""
    highest = lowest = as_bits(x[start])
    for offset in range(_BLOCK):
        bits = as_bits(x[start + offset])
        highest, lowest = max(highest, bits), min(lowest, bits)
    if highest >= _INFINITY_BITS:
        return _finite_maximum(x, start, start + _BLOCK)
    # The bits of negative floats are in reverse order, with NaN beyond -inf.
    return as_float(highest if highest >= 0 else min(lowest, int32(_MINUS_INFINITY_BITS)))


@helper
def _clear(keep: Pointer, start: int) -> None:
    """Clears the mask of `_STREAMS` blocks.

    The memory is often that of an earlier mask, and so mostly clear. What is only read need not be
    written back from the cache.
    """
    seen = np.uint8(0)
    for offset in range(_STREAMS * _BLOCK):
        seen = np.uint8(seen | keep[start + offset])
    if seen:
        for offset in range(_STREAMS * _BLOCK):
            keep[start + offset] = 0


@helper
def _read_row(x: Pointer, width: int, maxima: Pointer, keep: Pointer) -> tuple[Any, Any, int]:
    """Writes each block's highest finite logit, or -inf, and clears the mask meanwhile.

    Returns the highest and the lowest of these maxima, and how many are finite.
    """
    # A new page that is read before it is written faults twice, and the second fault interrupts
    # every thread. So each page is written to before `_clear` reads it.
    for column in range(0, width, _PAGE):
        keep[column] = 0
    keep[width - 1] = 0
    part = width // (_STREAMS * _BLOCK)
    for step in range(part):
        for stream in range(_STREAMS):
            block = stream * part + step
            maxima[block] = _whole_block_maximum(x, block * _BLOCK)
        _clear(keep, step * _STREAMS * _BLOCK)
    for column in range(part * _STREAMS * _BLOCK, width):
        keep[column] = 0
    blocks = (width + _BLOCK - 1) // _BLOCK
    for block in range(_STREAMS * part, blocks):
        start = block * _BLOCK
        if start + _BLOCK <= width:
            maxima[block] = _whole_block_maximum(x, start)
        else:
            maxima[block] = _finite_maximum(x, start, width)

    top, bottom, live_blocks = -INFINITY, INFINITY, 0
    for block in range(blocks):
        top, bottom = max(top, maxima[block]), min(bottom, maxima[block])
        live_blocks += maxima[block] > -INFINITY
    return top, bottom, live_blocks


@helper
def _min_p_floor(top: Any, temperature: float, min_p: float) -> Any:
    """As `_mass.min_p_floor`."""
    if min_p == 0:
        return _LOWEST
    exact = max(top + temperature * math.log(min_p), np.float64(_LOWEST))
    floor = np.float32(exact)
    return np.nextafter(floor, INFINITY) if floor < exact else floor


@helper
def _list_from(x: Pointer, width: int, maxima: Pointer, low: Any, top: Any, out: Pointer) -> int:
    """Lists the logits in [low, top], reading only the blocks that hold one. Returns how many."""
    count = ZERO
    for block in range((width + _BLOCK - 1) // _BLOCK):
        if maxima[block] >= low:
            stop = min(block * _BLOCK + _BLOCK, width)
            count = list_between(x, block * _BLOCK, stop, low, top, out, count)
    return count


@helper
def _write_row(
    x: Pointer, width: int, maxima: Pointer, floor: Any, dropped: int, keep: Pointer
) -> None:
    """Keeps the finite logits from `floor` up, but for the first `dropped` that equal it."""
    for block in range((width + _BLOCK - 1) // _BLOCK):
        if maxima[block] < floor:
            continue
        start, stop = block * _BLOCK, min(block * _BLOCK + _BLOCK, width)
        tied = int32(0)
        if dropped:
            for column in range(start, stop):
                tied = int32(tied + (x[column] == floor))
        if 0 < tied <= dropped:
            dropped -= tied
            for column in range(start, stop):
                keep[column] = (x[column] > floor) & (x[column] < INFINITY)
            continue
        for column in range(start, stop):
            keep[column] = (x[column] >= floor) & (x[column] < INFINITY)
        if tied:
            for column in range(start, stop):
                if dropped and x[column] == floor:
                    keep[column] = 0
                    dropped -= 1


@task
def _keep_rows(job: Pointer) -> None:
    """Makes masks until no row is left. `job` is laid out by `_cpu.run_task`."""
    words = numba.carray(job, 10, np.int64)
    rows, logits, kind, row_stride, column_stride, width, table, rounder, mask = words[1:]
    filters = numba.carray(pointer(table, np.float64), (rows, 4))
    blocks = (width + _BLOCK - 1) // _BLOCK
    # Most of this is never touched, and then costs nothing.
    memory = np.empty(ROOM_BYTES // 4 + 3 * width + blocks, np.float32)
    room = room_at(int64(memory.ctypes.data))
    after_room = int64(memory.ctypes.data) + ROOM_BYTES + 4 * width
    converted = pointer(after_room, np.float32)
    shortlist = pointer(after_room + 4 * width, np.float32)
    maxima = pointer(after_room + 8 * width, np.float32)

    row = take_next(job)
    while row < rows:
        x = float32_row(logits, kind, row * row_stride, column_stride, width, converted)
        keep = pointer(mask + row * width, np.uint8)
        top, bottom, live_blocks = _read_row(x, width, maxima, keep)
        temperature, k = filters[row, 0], filters[row, 1]
        top_p, min_p = filters[row, 2], filters[row, 3]
        floor, dropped = _LOWEST, ZERO
        if live_blocks:
            reach = _mass.REACH * temperature
            if bottom < top:
                reach = min(reach, _mass.SPREADS * (np.float64(top) - bottom))
            slope = np.float32(_mass.HALF_GAP_TO_POWER / temperature)
            by_count = Measure(False, k, top, slope, np.float32(rounder))
            by_mass = Measure(True, top_p, top, slope, np.float32(rounder))

            listed, count = x, width
            if 0 < k <= live_blocks and bottom < top:
                # At least k logits reach the k-th highest of the maxima, and seldom many more.
                floor, _ = find_cut(maxima, blocks, floor, reach, by_count, room)
                listed, count = shortlist, _list_from(x, width, maxima, floor, top, shortlist)
            elif 2 * live_blocks < blocks:  # A grammar has forbidden most tokens.
                listed, count = shortlist, _list_from(x, width, maxima, floor, top, shortlist)
            if k:
                floor, _ = find_cut(listed, count, floor, reach, by_count, room)
            if top_p < 1:
                if k:  # Weighing costs more than listing what top-k left.
                    count = list_between(listed, ZERO, count, floor, top, shortlist, ZERO)
                    listed = shortlist
                floor, dropped = find_cut(listed, count, floor, reach, by_mass, room)
            least = _min_p_floor(top, temperature, min_p)
            if least > floor:
                floor, dropped = least, ZERO
        _write_row(x, width, maxima, floor, dropped, keep)
        row = take_next(job)
    memory[0] = 0  # Numba frees an array after its last use, which must come after the pointers'.


def write_keep_mask(logits: torch.Tensor, filters: Filters, mask: torch.Tensor) -> None:
    """`mask` is contiguous."""
    rows, width = logits.shape
    source = logits.data_ptr(), FORMATS[logits.dtype], *logits.stride(), width
    table = filters.table  # Held here, since another thread may replace the cached one.
    settings = table.data_ptr(), int(_mass.rounder(width))
    _cpu.run_task(_keep_rows.ctypes, rows, 4 * width, *source, *settings, mask.data_ptr())
