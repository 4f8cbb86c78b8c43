"""The tokens' weights, and their exact sums."""

from typing import Any, NamedTuple

import numpy as np

from maskcheck.fast import _mass
from maskcheck.fast._numba import helper
from maskcheck.fast._numba.memory import ZERO, Pointer, as_bits, as_float, int32, int64
from maskcheck.fast._numba.room import RUN, Room

_C5, _C4, _C3, _C2, _C1, _C0 = map(np.float32, _mass.EXP2)
_WHOLE = 2.0**52
"""Added to a smaller whole number in float64, it leaves that number in the low bits."""
_WHOLE_BITS = int(np.float64(_WHOLE).view(np.int64))


class Measure(NamedTuple):
    by_mass: bool
    """If not, each token weighs 1."""
    top: Any
    slope: Any
    rounder: Any


@helper
def weight(logit: Any, measure: Measure) -> Any:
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
def weigh_run(
    x: Pointer, start: int, length: int, low: Any, measure: Measure, out: Pointer
) -> None:
    """Writes the weights of `x[start : start + length]`, with 0 for those outside [low, top]."""
    for i in range(length):
        logit = x[start + i]
        mass = weight(logit, measure)
        out[i] = mass if (logit >= low) & (logit <= measure.top) else np.float32(0)


@helper
def add_up(weights: Pointer, length: int, heaviest: Any) -> int:
    """The sum of the weights, each rounded down. None is above `heaviest`."""
    total = ZERO
    if heaviest < _WHOLE:  # Few CPUs can turn a vector of floats into int64, so this goes around.
        for i in range(length):
            shifted = np.float64(np.float64(np.floor(weights[i])) + _WHOLE)
            total += np.float64(shifted).view(np.int64) - _WHOLE_BITS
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
