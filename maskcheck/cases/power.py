"""How many draws a case may ask for. The domain key `power` sets it."""

from collections.abc import Mapping

DRAWS = {"0.01": 512_000, "0.02": 128_000, "0.04": 32_000, "0.08": 8000, "0.16": 2000, "0.32": 500}
"""The draws that catch a distortion of each size, in total variation."""
AUTO, NONE = "auto", "none"
VALUES = (AUTO, *DRAWS, NONE)
MAX_DRAWS = 1 << 22
"""No case file may ask for more."""
MAX_SEED = 1 << 62
"""Seeds and positions count up from a case's own, and must stay within int64."""

_WITHOUT_POWER = 16
_LARGEST_BATCH = 16_000
"""Past any real batch, and still within the 65,535 that a CUDA grid allows on every axis."""


def most_draws(domain: Mapping[str, str]) -> int:
    if domain["power"] == NONE:
        return _WITHOUT_POWER
    return DRAWS.get(domain["power"], max(DRAWS.values()))


def in_batches(draws: int, largest: int = _LARGEST_BATCH) -> tuple[int, int]:
    """A batch size, and an even number of calls, that make up to that many draws."""
    size = max(1, min(largest, draws // 4))
    return size, max(2, draws // size // 2 * 2)


def check_calls(calls: int, draws: int, seeds: tuple[int, ...]) -> None:
    if calls < 1 or (calls > 1 and calls % 2):
        raise ValueError("calls should be 1, or even: the second half confirms the first")
    if draws > MAX_DRAWS or calls > 4096:
        raise ValueError(f"it would take more than {MAX_DRAWS} draws or 4096 calls")
    if not all(0 <= seed <= MAX_SEED for seed in seeds):
        raise ValueError("seeds and positions should be from 0 to 2^62")
