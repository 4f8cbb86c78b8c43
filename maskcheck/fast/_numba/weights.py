"""The tokens' weights, and their exact sums."""

from typing import Any, NamedTuple

import numpy as np

from maskcheck.fast._numba import helper
from maskcheck.fast._numba.memory import ZERO, Pointer, int64
from maskcheck.fast._numba.room import RUN, Room
from maskcheck.fast._numba.vectors import WEIGHED, weigh_together, weight

_WHOLE = 2.0**52
"""Added to a smaller whole number in float64, it leaves that number in the low bits."""
_WHOLE_BITS = int(np.float64(_WHOLE).view(np.int64))


class Measure(NamedTuple):
    """What turns a row's logits into weights. Each is a float32."""

    top: Any
    slope: Any
    rounder: Any


@helper
def weigh_run(
    x: Pointer, start: int, length: int, low: Any, measure: Measure, out: Pointer
) -> None:
    """Writes the weights of `x[start : start + length]`, with 0 for those outside [low, top]."""
    whole = length // WEIGHED * WEIGHED
    for i in range(0, whole, WEIGHED):
        weigh_together(x, start + i, low, measure, out, i)
    for i in range(whole, length):
        logit = x[start + i]
        out[i] = weight(logit, measure) if low <= logit <= measure.top else np.float32(0)


@helper
def add_up(weights: Pointer, length: int, heaviest: Any) -> int:
    """The sum of the weights, each rounded down. None is above `heaviest`."""
    total = ZERO
    if heaviest < _WHOLE:  # Few CPUs can turn a vector of floats into int64, so this goes around.
        for i in range(length):
            shifted = np.float64(np.float64(np.floor(weights[i])) + _WHOLE)
            total += int64(np.float64(shifted).view(np.int64)) - _WHOLE_BITS
        return total
    for i in range(length):
        total += int64(weights[i])
    return total


@helper
def total_weight(x: Pointer, n: int, low: Any, measure: Measure, room: Room) -> int:
    """The weight of the logits from `low` up. That of each run of them is left in `room.sums`."""
    total, heaviest = ZERO, weight(measure.top, measure)
    for run in range((n + RUN - 1) // RUN):
        length = min(RUN, n - run * RUN)
        weigh_run(x, run * RUN, length, low, measure, room.weights)
        room.sums[run] = add_up(room.weights, length, heaviest)
        total += room.sums[run]
    return total
