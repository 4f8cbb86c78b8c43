"""Coins from seeds, and a draw by weight that no coin can steer to a token of weight 0.

The weights become integers before they are summed. Integer sums are exact in any order, so a draw
does not depend on the batch, and the last coin cannot fall past the end of a sum that rounded down.
"""

from collections.abc import Sequence
from enum import IntEnum
from typing import TypeAlias

import torch

from maskcheck.fast._arguments import describe

Integers: TypeAlias = int | Sequence[int] | torch.Tensor

NO_TOKEN = -1
COIN_BITS = 62
"""A coin is an integer below 2 ** COIN_BITS."""
UNIFORM_BITS = 24
"""The bits of a coin that accept a draft. So many are exact in float32, and stay below 1."""
_HALF = COIN_BITS // 2
SEEDS_NEED_POSITIONS = "seeds need positions, or every step would toss the same coin"
SPLITMIX64 = tuple(
    constant - 2**64 for constant in (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB)
)
"""Its increment and its two factors. They are written as int64, in which products wrap."""

# On a CPU, a chunk is a small enough part of the batch that its temporaries take less memory than
# the logits do. Within these sizes, in logits, it is worth its fixed cost and stays in the cache.
_CHUNKS = 32
_SMALLEST_CHUNK, _LARGEST_CHUNK = 1 << 15, 1 << 19
_DEVICE_CHUNK = 1 << 25


class Stream(IntEnum):
    """What a coin is for. A draft and its verification may share a seed, and must share no coin."""

    SAMPLE = 1
    ACCEPT = 2
    RESAMPLE = 3


def per_row(name: str, value: Integers, rows: int, device: torch.device) -> torch.Tensor:
    """One int64 for each row."""
    try:
        given = torch.as_tensor(value, device=device)
    except (TypeError, ValueError, RuntimeError) as error:
        raise ValueError(f"{name} must hold integers that fit int64: {error}") from None
    if given.numel() and (given.is_floating_point() or given.dtype == torch.bool):
        raise ValueError(f"{name} must hold integers, got {given.dtype}")
    if tuple(given.shape) not in ((), (1,), (rows,), (rows, 1)):
        raise ValueError(
            f"{name} must hold 1 value or one for each of the {rows} rows, "
            f"got shape {list(given.shape)}"
        )
    return given.long().reshape(-1).expand(rows)


def read_seeds(
    seeds: Integers | None, positions: Integers | None, rows: int, device: torch.device
) -> tuple[torch.Tensor, torch.Tensor] | None:
    """The seeds and positions of a seeded call. None for a call that is not seeded."""
    if seeds is None:
        return None
    if positions is None:
        raise ValueError(SEEDS_NEED_POSITIONS)
    return per_row("seeds", seeds, rows, device), per_row("positions", positions, rows, device)


def _shifted(x: torch.Tensor, bits: int) -> torch.Tensor:
    """A logical shift to the right. Torch's own copies the sign."""
    return (x >> bits) & ((1 << (64 - bits)) - 1)


def _scrambled(x: torch.Tensor) -> torch.Tensor:
    """One step of SplitMix64."""
    increment, first_factor, second_factor = SPLITMIX64
    x = x + increment
    x = (x ^ _shifted(x, 30)) * first_factor
    x = (x ^ _shifted(x, 27)) * second_factor
    return x ^ _shifted(x, 31)


def seeded_coins(seeds: torch.Tensor, positions: torch.Tensor, stream: Stream) -> torch.Tensor:
    request = _scrambled(_scrambled(seeds) + int(stream))
    return _shifted(_scrambled(_scrambled(positions) ^ request), 64 - COIN_BITS)


def random_coins(
    shape: tuple[int, ...], device: torch.device, generator: torch.Generator | None
) -> torch.Tensor:
    if generator is not None and not isinstance(generator, torch.Generator):
        raise ValueError(f"generator must be a torch.Generator or None, got {describe(generator)}")
    if generator is not None and generator.device.type != device.type:
        raise ValueError(f"generator must be on {device.type}, got one on {generator.device}")
    return torch.randint(1 << COIN_BITS, shape, device=device, generator=generator)


def row_chunks(rows: int, width: int, device: torch.device) -> list[slice]:
    """The rows that the torch back end takes at once. Its temporaries are about ten such chunks."""
    if device.type == "cpu":
        logits = min(max(rows * width // _CHUNKS, _SMALLEST_CHUNK), _LARGEST_CHUNK)
    else:
        logits = _DEVICE_CHUNK
    step = max(1, logits // width)
    return [slice(start, start + step) for start in range(0, rows, step)]


def draw(weights: torch.Tensor, coins: torch.Tensor) -> torch.Tensor:
    """One column of each row, in proportion to int64 `weights`, which it overwrites.

    A row's sum is below 2 ** COIN_BITS. A row whose weights are all 0 gives `NO_TOKEN`.
    """
    running = weights.cumsum_(1)
    total = running[:, -1]
    # coin * total / 2 ** COIN_BITS, rounded down and so below the total, with no overflow.
    low_bits = (1 << _HALF) - 1
    coin_high, coin_low = coins >> _HALF, coins & low_bits
    total_high, total_low = total >> _HALF, total & low_bits
    point = coin_high * total_high + ((coin_high * total_low + coin_low * total_high) >> _HALF)
    columns = torch.searchsorted(running, point[:, None], right=True)[:, 0]
    return columns.masked_fill_(total == 0, NO_TOKEN)
