"""Finds a cut without sorting: weigh logits into buckets, keep the bucket of the cut, repeat."""

import math
from typing import Any, NamedTuple

import numpy as np

from maskcheck.fast import _mass
from maskcheck.fast._numba import helper
from maskcheck.fast._numba.memory import ZERO, Pointer, as_bits, as_float, int32, int64, pointer

_BUCKETS = 512
_LANES = 4
"""Neighbours add to different copies of a bucket, so that no addition waits for the last."""
_RUN = 256
"""The weights of this many logits are made in a vector loop, and then added up one by one."""
_SCAN = 32
"""Looking for a bucket's logits, this many are passed over at once if none is among them."""

INFINITY = np.float32(np.inf)
_C5, _C4, _C3, _C2, _C1, _C0 = map(np.float32, _mass.EXP2)


class Measure(NamedTuple):
    """A cut lies where the weight, from the top down, first reaches `amount`."""

    by_mass: bool
    """If so, `amount` is a share of the mass. If not, it is a number of tokens."""
    amount: float
    top: Any
    slope: Any
    rounder: Any


class Room(NamedTuple):
    """Working memory, which a thread uses for one row after another."""

    listed: Pointer
    histogram: Pointer
    weights: Pointer
    places: Pointer


ROOM_BYTES = 8 * _BUCKETS * _LANES + 8 * _RUN
"""What `room_at` needs besides 4 bytes for each logit."""


@helper
def room_at(address: int) -> Room:
    weights = address + 8 * _BUCKETS * _LANES
    return Room(
        pointer(address + ROOM_BYTES, np.float32),
        pointer(address, np.int64),
        pointer(weights, np.float32),
        pointer(weights + 4 * _RUN, np.int32),
    )


@helper
def _weight(logit: Any, measure: Measure) -> Any:
    """`_mass.weights`, operation for operation, before its rounding down to an integer."""
    half = np.float32(0.5)
    power = (logit * half - measure.top * half) * measure.slope
    power = power if power > np.float32(-64) else np.float32(-64)
    exponent = power + measure.rounder
    f = power - (exponent - measure.rounder)
    value = ((((f * _C5 + _C4) * f + _C3) * f + _C2) * f + _C1) * f + _C0
    mass = as_float(int32(as_bits(value) + (as_bits(exponent) << 23)))
    return mass if measure.by_mass else np.float32(1)


@helper
def _bucket(logit: Any, high: Any, scale: float, last: int) -> Any:
    """Even buckets from `high` down. The last takes all the rest, and what is not finite."""
    # In float64, no gap overflows and none is too small to scale.
    place = abs(np.float64(high) - np.float64(logit)) * scale
    return int32(place if place < last else np.float64(last))


@helper
def _fill_histogram(
    x: Pointer, n: int, low: Any, high: Any, scale: float, last: int, measure: Measure, room: Room
) -> int:
    """Weighs the logits in [low, high], and returns their total. Bucket b ends up in entry b."""
    _, histogram, weights, places = room
    for entry in range((last + 1) * _LANES):
        histogram[entry] = 0
    for start in range(0, n, _RUN):
        length = min(_RUN, n - start)
        for i in range(length):
            logit = x[start + i]
            weight = _weight(logit, measure)
            weights[i] = weight if (logit >= low) & (logit <= high) else np.float32(0)
            places[i] = _bucket(logit, high, scale, last) * _LANES + (int32(i) & (_LANES - 1))
        for i in range(length):
            histogram[places[i]] += int64(weights[i])
    total = 0
    for bucket in range(last + 1):
        in_bucket = 0
        for lane in range(_LANES):
            in_bucket += histogram[bucket * _LANES + lane]
        histogram[bucket] = in_bucket
        total += in_bucket
    return total


@helper
def list_between(x: Pointer, first: int, n: int, low: Any, high: Any, out: Pointer, at: int) -> int:
    """Appends those of `x[first:n]` in [low, high] to `out[:at]`, and returns its new length.

    `out` may be `x` itself.
    """
    for start in range(first, n, _SCAN):
        stop = min(start + _SCAN, n)
        hits = int32(0)
        for i in range(start, stop):
            hits = int32(hits + ((x[i] >= low) & (x[i] <= high)))
        if hits:
            for i in range(start, stop):
                logit = x[i]
                out[at] = logit  # Always writing spares a branch that cannot be predicted.
                at += (logit >= low) & (logit <= high)
    return at


@helper
def _list_bucket(
    x: Pointer, n: int, low: Any, high: Any, scale: float, last: int, chosen: int, out: Pointer
) -> tuple[int, Any, Any]:
    """Lists the logits of one bucket, and returns their number, the lowest and the highest."""
    # Two comparisons are cheaper than a bucket, so first list all that are within a bucket of it.
    above = min(np.float32(high - max(chosen - 1, 0) / scale), high)
    below = low if chosen == last else max(np.float32(high - (chosen + 2) / scale), low)
    near = list_between(x, ZERO, n, below, above, out, ZERO)
    count, least, most = 0, INFINITY, -INFINITY
    for i in range(near):
        logit = out[i]
        if _bucket(logit, high, scale, last) == chosen:
            out[count] = logit
            count += 1
            least, most = min(least, logit), max(most, logit)
    return count, least, most


@helper
def find_cut(
    x: Pointer, n: int, low: Any, reach: float, measure: Measure, room: Room
) -> tuple[Any, int]:
    """The lowest kept logit among those from `low` up, and how many that hold it are not needed.

    `x` holds the top logit. `reach` is a positive guess at how far below it the cut lies, on which
    only speed depends.
    """
    high, need = measure.top, 0
    while True:
        last = min(_BUCKETS, max(n // 8, 4)) - 1
        scale = last / reach
        total = _fill_histogram(x, n, low, high, scale, last, measure, room)
        if need == 0:  # Only the first round sees the whole weight.
            share = max(math.ceil(total * measure.amount), 1) if measure.by_mass else 0
            need = min(share if measure.by_mass else int64(measure.amount), total)
        chosen = ZERO
        while chosen < last and room.histogram[chosen] < need:
            need -= room.histogram[chosen]
            chosen += 1
        n, low, high = _list_bucket(x, n, low, high, scale, last, chosen, room.listed)
        x, reach = room.listed, np.float64(high) - np.float64(low)
        if not reach > 0:
            return low, (room.histogram[chosen] - need) // int64(_weight(low, measure))
