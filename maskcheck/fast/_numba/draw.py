"""The draw, as `_draw.py` defines it: from a coin to one of a row's kept tokens."""

from typing import Any

import numpy as np

from maskcheck.fast import _draw
from maskcheck.fast._numba import helper, inlined
from maskcheck.fast._numba.blocks import Row, block_source, list_from, whole_row
from maskcheck.fast._numba.filters import LOWEST, extent, filter_row
from maskcheck.fast._numba.memory import ZERO, Pointer, int64
from maskcheck.fast._numba.room import RUN, Room
from maskcheck.fast._numba.vectors import BLOCK
from maskcheck.fast._numba.weights import total_weight, weigh_run

NO_TOKEN: int = int64(_draw.NO_TOKEN)
_COIN_BITS = _draw.COIN_BITS
_HALF = _COIN_BITS // 2
_LOW_BITS = (1 << _HALF) - 1
_INCREMENT, _FIRST_FACTOR, _SECOND_FACTOR = _draw.SPLITMIX64
_DENSE_FROM = 0.5
"""Where this share of the blocks holds a kept token, weighing the row beats listing those."""


@inlined
def _shifted(x: int, bits: int) -> int:
    return (x >> bits) & ((1 << (64 - bits)) - 1)


@helper
def _scrambled(x: int) -> int:
    # Numba takes it that a signed sum does not overflow.
    x = int64(np.uint64(x) + np.uint64(_INCREMENT))
    x = int64(np.uint64(x ^ _shifted(x, 30)) * np.uint64(_FIRST_FACTOR))
    x = int64(np.uint64(x ^ _shifted(x, 27)) * np.uint64(_SECOND_FACTOR))
    mixed: int = x ^ _shifted(x, 31)
    return mixed


@helper
def seeded_coin(seed: int, position: int, stream: int) -> int:
    request = _scrambled(int64(np.uint64(_scrambled(seed)) + np.uint64(stream)))
    return _shifted(_scrambled(_scrambled(position) ^ request), 64 - _COIN_BITS)


@helper
def run_at(coin: int, total: int, sums: Pointer) -> tuple[int, int]:
    """The run in which the coin falls, and how much of that run's weight comes before it."""
    coin_high, coin_low = coin >> _HALF, coin & _LOW_BITS
    total_high, total_low = total >> _HALF, total & _LOW_BITS
    point = coin_high * total_high + ((coin_high * total_low + coin_low * total_high) >> _HALF)
    run = ZERO
    while point >= sums[run]:
        point -= sums[run]
        run += 1
    return run, point


@helper
def place_at(point: int, weights: Pointer) -> int:
    """The first place at which the running weight passes `point`."""
    place = ZERO
    while point >= int64(weights[place]):
        point -= int64(weights[place])
        place += 1
    return place


@inlined
def _first_maximum(row: Row) -> int:
    top, _, live_blocks = extent(row)
    if not live_blocks:
        return NO_TOKEN
    block = ZERO
    while row.maxima[block] < top:
        block += 1
    x, token = block_source(row, block), block * BLOCK
    while x[token] != top:
        token += 1
    return token


@inlined
def _is_sparse(row: Row, floor: Any) -> bool:
    reaching = 0
    for block in range(row.blocks):
        reaching += row.maxima[block] >= floor
    return reaching < _DENSE_FROM * row.blocks


@inlined
def draw_row(row: Row, filters: Pointer, coin: int, rounder: Any, room: Room) -> int:
    """`filters` is a row of `Filters.table`."""
    if filters[0] == 0:
        return _first_maximum(row)
    floor, dropped, listed, measure = filter_row(row, filters, rounder, room)
    if measure.top < LOWEST:
        return NO_TOKEN
    if listed < 0 and (dropped or _is_sparse(row, floor)):
        listed = list_from(row, floor, measure.top, room.logits, room.tokens)
    place = ZERO
    while dropped:
        if room.logits[place] == floor:
            room.logits[place] = np.nan
            dropped -= 1
        place += 1

    x, count = (whole_row(row), row.width) if listed < 0 else (room.logits, listed)
    run, point = run_at(coin, total_weight(x, count, floor, measure, room), room.sums)
    weigh_run(x, run * RUN, min(RUN, count - run * RUN), floor, measure, room.weights)
    place = run * RUN + place_at(point, room.weights)
    return place if listed < 0 else int64(room.tokens[place])
