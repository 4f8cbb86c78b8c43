"""Finds a cut without sorting.

For top-k, counting is so cheap that the range can be halved again and again. For top-p, the logits
are weighed into buckets, the bucket of the cut is kept, and that is repeated.
"""

from typing import Any

import numpy as np

from maskcheck.fast._numba import helper, inlined
from maskcheck.fast._numba.memory import (
    INFINITY,
    ZERO,
    Pointer,
    address_of,
    as_bits,
    as_float,
    in_order,
    int32,
    int64,
    pointer,
)
from maskcheck.fast._numba.room import HISTOGRAM, RUN, Room
from maskcheck.fast._numba.vectors import SCAN, flags_between, lowest_flag, weight
from maskcheck.fast._numba.weights import Measure, weigh_run

LANES = 4
"""Neighbours add to different copies of a bucket, so that no addition waits for the last."""
_BUCKETS = HISTOGRAM // LANES


@helper
def floor_of_highest(x: Pointer, n: int, low: Any, top: Any, k: int, most: int) -> Any:
    """A floor in [low, top] that at least k of the logits reach, or else `low`.

    At most `most` reach it, unless more are tied with the k-th. There are at most 32 rounds.
    """
    enough, too_high = int64(in_order(as_bits(low))), int64(in_order(as_bits(top))) + 1
    while too_high - enough > 1:
        middle = (enough + too_high) >> 1
        floor, reaching = as_float(in_order(int32(middle))), int32(0)
        for i in range(n):
            reaching = int32(reaching + ((x[i] >= floor) & (x[i] <= top)))
        if k <= reaching <= most:
            return floor
        enough, too_high = (middle, too_high) if reaching > k else (enough, middle)
    return as_float(in_order(int32(enough)))


@inlined
def last_bucket(n: int) -> int:
    """That of a histogram of `n` logits."""
    return min(_BUCKETS, max(n // 8, 4)) - 1


@helper
def _bucket(logit: Any, high: Any, scale: float, last: int) -> Any:
    """Even buckets from `high` down. The last takes all the rest, and what is not finite."""
    # In float64, no gap overflows and none is too small to scale.
    place = abs(np.float64(high) - np.float64(logit)) * scale
    return int32(place if place < last else np.float64(last))


@helper
def fill_histogram(
    x: Pointer, n: int, low: Any, high: Any, scale: float, last: int, measure: Measure, room: Room
) -> None:
    """Weighs the logits from `low` up. No finite one is above `high`.

    Bucket b ends up in entry `b * LANES`.
    """
    histogram, weights, places = room.histogram, room.weights, room.places
    for entry in range((last + 1) * LANES):
        histogram[entry] = 0
    for start in range(0, n, RUN):
        length = min(RUN, n - start)
        weigh_run(x, start, length, low, measure, weights)
        for i in range(length):
            places[i] = _bucket(x[start + i], high, scale, last) * LANES + (int32(i) & (LANES - 1))
        for i in range(length):
            histogram[places[i]] += int64(weights[i])
    for bucket in range(last + 1):
        in_bucket = 0
        for lane in range(LANES):
            in_bucket += histogram[bucket * LANES + lane]
        histogram[bucket * LANES] = in_bucket


@helper
def list_between(
    x: Pointer, first: int, n: int, low: Any, high: Any, out: Pointer, columns: Pointer, at: int
) -> int:
    """Appends those of `x[first:n]` in [low, high] to `out[:at]`, and returns its new length.

    Their places in `x` go to `columns`. `out` may be `x` itself, and it may be `columns` too, where
    those are not wanted.
    """
    start = first
    while start + SCAN <= n:
        flags = flags_between(x, start, low, high)
        while flags:
            column = start + lowest_flag(flags)
            logit = x[column]
            columns[at], out[at] = column, logit
            at += 1
            flags &= flags - 1
        start += SCAN
    for column in range(start, n):
        logit = x[column]
        columns[at], out[at] = (
            column,
            logit,
        )  # Always writing spares a branch that is hard to guess.
        at += (logit >= low) & (logit <= high)
    return at


@inlined
def _list_bucket(
    x: Pointer, n: int, low: Any, high: Any, scale: float, last: int, chosen: int, out: Pointer
) -> tuple[int, Any, Any]:
    """Lists the logits of one bucket, and returns their number, the lowest and the highest."""
    # Two comparisons are cheaper than a bucket, so first list all that are within a bucket of it.
    above = min(np.float32(high - max(chosen - 1, 0) / scale), high)
    below = low if chosen == last else max(np.float32(high - (chosen + 2) / scale), low)
    near = list_between(x, ZERO, n, below, above, out, pointer(address_of(out), np.int32), ZERO)
    count, least, most = ZERO, INFINITY, -INFINITY
    for i in range(near):
        logit = out[i]
        if _bucket(logit, high, scale, last) == chosen:
            out[count] = logit
            count += 1
            least, most = min(least, logit), max(most, logit)
    return count, least, most


@helper
def find_cut(
    x: Pointer, n: int, low: Any, reach: float, need: int, measure: Measure, room: Room
) -> tuple[Any, int]:
    """The logit at which the weight, from the top down to `low`, first reaches `need`.

    With it comes the number of its ties that are not needed. `x` holds the top logit. `reach` is a
    positive guess at how far below that the cut lies, on which only speed depends.
    """
    high = measure.top
    while True:
        last = last_bucket(n)
        scale = last / reach
        fill_histogram(x, n, low, high, scale, last, measure, room)
        chosen = ZERO
        while chosen < last and room.histogram[chosen * LANES] < need:
            need -= room.histogram[chosen * LANES]
            chosen += 1
        n, low, high = _list_bucket(x, n, low, high, scale, last, chosen, room.bucket)
        x, reach = room.bucket, np.float64(high) - np.float64(low)
        if not reach > 0:
            return low, (room.histogram[chosen * LANES] - need) // int64(weight(low, measure))
