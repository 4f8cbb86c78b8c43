"""The three passes in torch operations, a few rows at a time.

A weight takes only correctly rounded operations, one at a time. A library `exp` may round one way
in a vector loop and another in its scalar tail, and a weight would then depend on its column.
"""

import math
from collections.abc import Iterator

import torch
from torch import Tensor

from maskcheck.fast._mass import EXP2
from maskcheck.fast._softmax import LOWEST_POWER, ROUNDER

# On a CPU the working copies should stay in the cache. A GPU wants few launches.
_CPU_TILE, _GPU_TILE = 1 << 17, 1 << 21


def _tiles(
    logits: Tensor, keep: Tensor | None, spares: int
) -> Iterator[tuple[slice, Tensor, list[Tensor]]]:
    """Runs of rows, each as a float32 copy with -inf for what is masked, and room to work in."""
    rows, width = logits.shape
    height = min(rows, max(1, (_CPU_TILE if logits.is_cpu else _GPU_TILE) // width))
    room = logits.new_empty((1 + spares, height, width), dtype=torch.float32)
    for start in range(0, rows, height):
        run = slice(start, start + height)
        tile, *spare = room[:, : rows - start]
        tile.copy_(logits[run])
        if keep is not None:
            tile.masked_fill_(~keep[run], -math.inf)
        yield run, tile, spare


def _weigh(tile: Tensor, top: Tensor, slope: Tensor, spare: list[Tensor]) -> tuple[Tensor, Tensor]:
    """The powers, in place of the tile, and the weights."""
    weight, fraction, exponent = spare
    power = tile.sub_(top[:, None]).mul_(slope[:, None])
    power.nan_to_num_(LOWEST_POWER).clamp_(min=LOWEST_POWER)
    torch.add(power, ROUNDER, out=exponent)
    torch.sub(power, torch.sub(exponent, ROUNDER, out=fraction), out=fraction)
    torch.mul(fraction, EXP2[0], out=weight)
    for coefficient in EXP2[1:-1]:
        weight.add_(coefficient).mul_(fraction)
    # Moved into the exponent field, the low bits make a power of two. The high bits overflow away.
    exponent.view(torch.int32).mul_(1 << 23)
    return power, weight.add_(EXP2[-1]).mul_(exponent)


def find_top(logits: Tensor, keep: Tensor | None, top: Tensor) -> None:
    for run, tile, _ in _tiles(logits, keep, spares=0):
        torch.amax(tile, 1, out=top[run])
    top.masked_fill_(top.isnan(), math.inf)


def add_up(
    logits: Tensor, keep: Tensor | None, top: Tensor, slope: Tensor, bits: int, sums: Tensor
) -> None:
    for run, tile, spare in _tiles(logits, keep, spares=3):
        power, weight = _weigh(tile, top[run], slope[run], spare)
        if sums.shape[1] > 1:
            sums[run, 1] = power.mul_(weight).mul_(-(2.0**bits)).round_().long().sum(1)
        sums[run, 0] = weight.mul_(2.0**bits).round_().long().sum(1)


def write_gradient(
    logits: Tensor,
    keep: Tensor | None,
    top: Tensor,
    slope: Tensor,
    factor: Tensor,
    shift: Tensor | None,
    gradient: Tensor,
) -> None:
    for run, tile, spare in _tiles(logits, keep, spares=3):
        power, weight = _weigh(tile, top[run], slope[run], spare)
        if shift is not None:
            weight.mul_(power.add_(shift[run, None]))
        gradient[run] = weight.mul_(factor[run, None])
