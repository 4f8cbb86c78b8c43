"""Working memory, which a thread uses for one row after another."""

from typing import Any, NamedTuple

import numpy as np

from maskcheck.fast._numba import helper
from maskcheck.fast._numba.memory import Pointer, int64, pointer

RUN = 256
"""The weights of this many logits are made at once, and stay in the first-level cache."""
HISTOGRAM = 2048
"""The entries of `Room.histogram`."""
_LINE = 64


class Room(NamedTuple):
    histogram: Pointer
    weights: Pointer
    places: Pointer
    """With `weights`, one run."""
    sums: Pointer
    """The weight of each run of a row."""
    maxima: Pointer
    is_copied: Pointer
    copy: Pointer
    """These three are those of a `Row`."""
    logits: Pointer
    tokens: Pointer
    """With `logits`, a list of the tokens that the filters may keep."""
    bucket: Pointer
    """The logits of one bucket of a histogram."""


@helper
def new_room(width: int) -> tuple[Any, Room]:
    """The memory, and its parts. Most of it is seldom touched, and then costs nothing.

    Numba frees an array after its last use by name, so a kernel must use it once more at its end.
    """
    # In bytes: 4 for each logit, and 4 for each 64 of them. Each part starts a cache line.
    whole = (4 * width // _LINE + 1) * _LINE
    small = (width // 16 // _LINE + 1) * _LINE
    memory = np.empty(_LINE + 8 * HISTOGRAM + 8 * RUN + 3 * small + 4 * whole, np.uint8)
    histogram = (int64(memory.ctypes.data) // _LINE + 1) * _LINE
    weights = histogram + 8 * HISTOGRAM
    sums = weights + 8 * RUN
    copy = sums + 3 * small
    return memory, Room(
        pointer(histogram, np.int64),
        pointer(weights, np.float32),
        pointer(weights + 4 * RUN, np.int32),
        pointer(sums, np.int64),
        pointer(sums + small, np.float32),
        pointer(sums + 2 * small, np.uint8),
        pointer(copy, np.float32),
        pointer(copy + whole, np.float32),
        pointer(copy + 2 * whole, np.int32),
        pointer(copy + 3 * whole, np.float32),
    )
