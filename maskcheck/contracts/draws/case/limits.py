"""How many draws any case may ask for, and how they are put into calls."""

import math

MAX_DRAWS = 1 << 22
"""No case file may ask for more."""
MAX_SEED = 1 << 62
"""Seeds and positions count up from a case's own, and must stay within int64."""

REAL_WIDTH = 151_936
WIDTHS = (1025, 8193, 50_257, REAL_WIDTH)
BATCH_SIZES = (1, 2, 3, 5, 8, 9, 17, 33, 65, 129, 257, 513, 1025, 4097)
"""Code changes path at powers of 2, so a distribution is measured at each of these sizes."""

_LARGEST_BATCH = 16_000
"""Past any real batch, and still within the 65,535 that a CUDA grid allows on every axis."""


def in_batches(draws: int, largest: int = _LARGEST_BATCH, smallest: int = 1) -> tuple[int, int]:
    """A batch size, and an even number of calls, that make up to that many draws."""
    size = max(smallest, min(largest, draws // 4))
    return size, max(2, draws // size // 2 * 2)


def calls_for(draws: int, batch: int) -> int:
    """An even number of calls of this size that make at least that many draws."""
    return 2 * math.ceil(draws / (2 * batch))


def wide_batch(width: int) -> int:
    """Past 32 rows, except where a call that large would take three times as long for each row."""
    return 4 if width >= REAL_WIDTH else 34


def check_calls(calls: int, draws: int, seeds: tuple[int, ...]) -> None:
    if calls < 1 or (calls > 1 and calls % 2):
        raise ValueError("calls should be 1, or even: the second half confirms the first")
    if draws > MAX_DRAWS or calls > 4096:
        raise ValueError(f"it would take more than {MAX_DRAWS} draws or 4096 calls")
    if not all(0 <= seed <= MAX_SEED for seed in seeds):
        raise ValueError("seeds and positions should be from 0 to 2^62")
