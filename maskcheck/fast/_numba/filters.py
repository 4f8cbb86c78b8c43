"""Top-k, top-p and min-p on one row. The keep mask and the draw both start from the result."""

import math
from typing import Any, NamedTuple

import numpy as np

from maskcheck.fast import _mass
from maskcheck.fast._numba import helper, inlined
from maskcheck.fast._numba.blocks import Row, list_from, whole_row
from maskcheck.fast._numba.memory import (
    INFINITY,
    ZERO,
    Pointer,
    as_bits,
    as_float,
    in_order,
    int32,
    int64,
)
from maskcheck.fast._numba.room import Room
from maskcheck.fast._numba.select import (
    LANES,
    fill_histogram,
    find_cut,
    floor_of_highest,
    last_bucket,
)
from maskcheck.fast._numba.weights import Measure, total_weight

LOWEST = _mass.LOWEST
NOT_LISTED = -1
_LEAST_KEY, _MOST_KEY = int32(-(2**31)), int32(2**31 - 1)

# Where top-p has the whole row, a sample of it suggests which logits to list. Only speed depends
# on these numbers.
_SAMPLE_RUN, _SAMPLE_EVERY = 4, 256
_SAMPLED_FROM = 4096
"""The width of the narrowest row that is worth a sample."""
_CAUTION = 0.75
"""Of the mass that top-p may drop, the share that the list is meant to leave out."""


class Kept(NamedTuple):
    """The finite logits from `floor` up are kept, but for the first `dropped` that equal it."""

    floor: Any
    dropped: int
    listed: int
    """The length of a list in `Room.logits` and `Room.tokens` that has them all, or NOT_LISTED."""
    measure: Measure


@helper
def extent(row: Row) -> tuple[Any, Any, int]:
    """The highest and the lowest of the row's maxima, and how many are finite."""
    highest, lowest, live_blocks = _LEAST_KEY, _MOST_KEY, int32(0)
    for block in range(row.blocks):
        key = in_order(as_bits(row.maxima[block]))
        highest, lowest = int32(max(highest, key)), int32(min(lowest, key))
        live_blocks = int32(live_blocks + (row.maxima[block] > -INFINITY))
    return as_float(in_order(highest)), as_float(in_order(lowest)), int64(live_blocks)


@inlined
def _min_p_floor(top: Any, temperature: float, min_p: float) -> Any:
    """As `_mass.min_p_floor`, where min-p is on."""
    exact = max(top + temperature * math.log(min_p), np.float64(LOWEST))
    floor = np.float32(exact)
    return np.nextafter(floor, INFINITY) if floor < exact else floor


@inlined
def _likely_gap(
    x: Pointer, width: int, spare: int, reach: float, measure: Measure, room: Room
) -> float:
    """A distance below the top, such that the logits beyond it seem to weigh less than `spare`."""
    sample, count = room.logits, ZERO
    for start in range(0, width - _SAMPLE_RUN, _SAMPLE_EVERY):
        for offset in range(_SAMPLE_RUN):
            sample[count + offset] = x[start + offset]
        count += _SAMPLE_RUN
    bucket = last_bucket(count)
    scale = bucket / reach
    fill_histogram(sample, count, LOWEST, measure.top, scale, bucket, measure, room)
    allowance = _CAUTION * spare * count / width
    while bucket and room.histogram[bucket * LANES] <= allowance:
        allowance -= room.histogram[bucket * LANES]
        bucket -= 1
    return (bucket + 1) / scale


@inlined
def _list_enough(
    row: Row, gap: float, temperature: float, need: int, measure: Measure, room: Room
) -> int:
    """Lists the logits within `gap` of the top, or as many more as it takes to weigh `need`."""
    while True:
        low = np.float32(max(measure.top - gap, np.float64(LOWEST)))
        count = list_from(row, low, measure.top, room.logits, room.tokens)
        if total_weight(room.logits, count, low, measure, room) >= need:
            return count
        # Beyond 45 temperatures every weight is 0, so this ends within a few rounds.
        gap = 1.25 * gap + 2 * temperature


@helper
def filter_row(row: Row, filters: Pointer, rounder: Any, room: Room) -> Kept:
    """`filters` is a row of `Filters.table`."""
    temperature, k, top_p, min_p = filters[0], int64(filters[1]), filters[2], filters[3]
    top, bottom, live_blocks = extent(row)
    slope = np.float32(_mass.HALF_GAP_TO_POWER / temperature)
    measure = Measure(top, slope, rounder)
    floor, dropped, listed = LOWEST, ZERO, int64(NOT_LISTED)
    if not live_blocks:
        return Kept(floor, dropped, listed, measure)

    # Where a grammar has forbidden most tokens, a list of all that are left is short.
    is_sparse = 2 * live_blocks < row.blocks
    if 0 < k <= live_blocks:
        # If k of the maxima reach a floor, so do at least k logits, and seldom many more.
        floor = floor_of_highest(row.maxima, row.blocks, max(bottom, floor), top, k, k + k // 8)
    elif k and not is_sparse:
        floor = floor_of_highest(whole_row(row), row.width, floor, top, k, 2 * k)
    if k or (is_sparse and top_p < 1):
        listed = list_from(row, floor, top, room.logits, room.tokens)
    if 0 < k < listed:
        floor = floor_of_highest(room.logits, listed, floor, top, k, k)

    if top_p < 1:
        reach = _mass.REACH * temperature
        if bottom < top:
            reach = min(reach, _mass.SPREADS * (np.float64(top) - bottom))
        if floor < top:
            reach = min(reach, np.float64(top) - floor)
        x, count = (whole_row(row), row.width) if listed < 0 else (room.logits, listed)
        total = total_weight(x, count, floor, measure, room)
        need = min(max(int64(np.ceil(total * top_p)), 1), total)
        # A flat row keeps most of its tokens, and a list of those would save nothing.
        if listed < 0 and count >= _SAMPLED_FROM and top - bottom > temperature:
            gap = _likely_gap(x, count, total - need, reach, measure, room)
            listed = _list_enough(row, gap, temperature, need, measure, room)
            x, count, reach = room.logits, listed, gap
        floor, dropped = find_cut(x, count, floor, reach, need, measure, room)

    least = _min_p_floor(top, temperature, min_p) if min_p else LOWEST
    if least > floor:
        floor, dropped = least, ZERO
    return Kept(floor, dropped, listed, measure)
