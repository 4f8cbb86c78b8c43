"""The coins of `_draw`, tossed on the device."""

# Triton reads annotations on a kernel as its own types.
# mypy: disable-error-code="no-untyped-def, untyped-decorator, no-untyped-call"

import numbers

import torch
import triton
import triton.language as tl

from maskcheck.fast import _draw
from maskcheck.fast._draw import Integers, Stream
from maskcheck.fast._tensors import to_device
from maskcheck.fast._triton import launch_rows
from maskcheck.fast._triton.tiles import own_rows

COIN_BITS = tl.constexpr(_draw.COIN_BITS)
NO_TOKEN = tl.constexpr(_draw.NO_TOKEN)
_HALF = tl.constexpr(_draw.COIN_BITS // 2)
_ACCEPT = tl.constexpr(int(Stream.ACCEPT))


@triton.jit
def _scrambled(x):
    """One step of SplitMix64, on uint64."""
    x += 0x9E3779B97F4A7C15
    x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9
    x = (x ^ (x >> 27)) * 0x94D049BB133111EB
    return x ^ (x >> 31)


@triton.jit
def seeded_coin(seed, position, stream):
    """As `_draw.seeded_coins`. All three are int64."""
    request = _scrambled(seed.to(tl.uint64, bitcast=True)).to(tl.int64, bitcast=True) + stream
    request = _scrambled(request.to(tl.uint64, bitcast=True))
    coin = _scrambled(_scrambled(position.to(tl.uint64, bitcast=True)) ^ request)
    return (coin >> (64 - COIN_BITS)).to(tl.int64, bitcast=True)


@triton.jit
def point_of(coin, total):
    """Where a coin falls in a total weight, as in `_draw.draw`. It is below any total but 0."""
    coin_high, total_high = coin >> _HALF, total >> _HALF
    coin_low, total_low = coin - (coin_high << _HALF), total - (total_high << _HALF)
    return coin_high * total_high + ((coin_high * total_low + coin_low * total_high) >> _HALF)


@triton.jit(do_not_specialize=["rows", "seeds", "positions", "drafts", "last_stream"])
def coins_kernel(
    rows, seeds, positions, drafts, last_stream, coins,
    ROWS: tl.constexpr, COLUMNS: tl.constexpr,
):  # fmt: skip
    """Each row gets a coin for each of its drafts, and then one for the token that it draws."""
    row = own_rows(rows, ROWS)
    seed, first = tl.load(seeds + row), tl.load(positions + row)
    start = 0
    while start <= drafts:
        slot = start + tl.arange(0, COLUMNS)[None, :]
        position = first + tl.where(slot < drafts, slot, 0)
        coin = seeded_coin(seed, position, tl.where(slot < drafts, _ACCEPT, last_stream))
        tl.store(coins + row * (drafts + 1) + slot, coin, slot <= drafts)
        start += COLUMNS


def per_row(name: str, value: Integers, like: torch.Tensor) -> torch.Tensor:
    """A contiguous int64 for each row of `like`, on its device."""
    home = value.device if isinstance(value, torch.Tensor) else torch.device("cpu")
    values = _draw.per_row(name, value, len(like), home)
    if isinstance(value, numbers.Integral):
        # Filling needs no copy to the device, which a CUDA graph could not hold.
        return like.new_full((len(like),), int(value), dtype=torch.int64)
    return to_device(values, like).contiguous()


def toss(
    like: torch.Tensor,
    drafts: int,
    last_stream: Stream,
    seeds: Integers | None,
    positions: Integers | None,
    generator: torch.Generator | None,
) -> torch.Tensor:
    """`[rows, drafts + 1]` coins for the rows of `like`."""
    shape = (len(like), drafts + 1)
    if seeds is None:
        return _draw.random_coins(shape, like.device, generator)
    if positions is None:
        raise ValueError(_draw.SEEDS_NEED_POSITIONS)
    seeded = per_row("seeds", seeds, like), per_row("positions", positions, like)
    coins = like.new_empty(shape, dtype=torch.int64)
    launch_rows(coins_kernel, like, drafts + 1, *seeded, drafts, int(last_stream), coins)
    return coins
