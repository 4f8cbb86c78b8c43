"""Probability mass as integers, whose sums do not depend on order, chunking or sharding.

A weight takes only correctly rounded operations, one at a time. A library `exp`, or a fused
multiply-add, may round one way in a vector loop and another in its scalar tail, and then a token's
weight would depend on where it stands.
"""

import math

import numpy as np
import torch

from maskcheck.fast._arguments import Array, Filters
from maskcheck.fast._passes import blocks, column

LOWEST = float(np.finfo(np.float32).min)
ESTIMATE_ERROR = 3e-5
"""Bounds `estimate`'s relative distance from the sum of `weights`, which is nearer 1e-6."""

# 2**f on [0, 1], highest power first; exact at 0, and within 3e-9 before rounding.
_EXP2 = torch.tensor(
    [0.000216129212, 0.00124678448, 0.00967545173, 0.0554852805, 0.240229306, 0.693147044, 1.0],
    dtype=torch.float32,
    device="cpu",
).unbind()


def weight_bits(vocab: int) -> int:
    """The top token weighs 2**bits: as much as lets a whole row be summed in int64."""
    return 62 - vocab.bit_length()


def slopes(filters: Filters) -> Array:
    """What turns half a gap between logits into a power of two."""
    return (2 / math.log(2) / filters.temperature).astype(np.float32)


def _powers(x: torch.Tensor, top: torch.Tensor, slope: torch.Tensor) -> torch.Tensor:
    # Halving is exact, fused or not, and keeps the gap between extreme logits finite.
    return torch.add(top * -0.5, x, alpha=0.5).mul_(slope).clamp_min_(-64)


def weights(x: torch.Tensor, top: torch.Tensor, slope: torch.Tensor, vocab: int) -> torch.Tensor:
    """exp((x - top) / temperature) in fixed point, for float32 x <= top. -inf weighs 0."""
    power = _powers(x, top, slope)
    whole = power.floor()
    fraction = power.sub_(whole)
    value = fraction * _EXP2[0]
    for coefficient in _EXP2[1:-1]:
        value.add_(coefficient).mul_(fraction)
    value.add_(_EXP2[-1])
    # Adding to the exponent field multiplies by a power of two.
    exponent = fraction.view(torch.int32).copy_(whole.add_(weight_bits(vocab)))
    value.view(torch.int32).add_(exponent, alpha=1 << 23)
    return value.long()


def estimate(x: torch.Tensor, top: torch.Tensor, filters: Filters) -> torch.Tensor:
    """Each row's mass in units of its top token: quick, but not the same bits everywhere."""
    slope = column(slopes(filters), x)
    sums = [_powers(x[rows].float(), top[rows], slope[rows]).exp2_().sum(1) for rows in blocks(x)]
    return torch.cat(sums)[:, None]


def needed(total: Array, top_p: Array) -> Array:
    """The mass that the kept prefix must reach. At least 1, so that the top token is kept."""
    need: Array = np.maximum(np.ceil(total * top_p), 1).astype(np.int64)
    return need


def min_p_floor(top: Array, filters: Filters) -> Array:
    """The lowest float32 logit that min-p keeps; where it is off, the lowest finite one."""
    if not filters.min_p.any():
        return np.full(len(top), LOWEST, np.float32)
    logs = [math.log(min_p) if min_p else -math.inf for min_p in filters.min_p.tolist()]
    exact = np.maximum(top + filters.temperature * logs, LOWEST)
    floor: Array = exact.astype(np.float32)
    return np.where(floor < exact, np.nextafter(floor, np.maximum(top, floor)), floor)
