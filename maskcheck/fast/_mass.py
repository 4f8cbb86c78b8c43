"""Probability mass as integers, whose sums do not depend on order, chunking or sharding.

A weight takes only correctly rounded operations, one at a time. A library `exp`, or a fused
multiply-add, may round one way in a vector loop and another in its scalar tail, and then a token's
weight would depend on where it stands.
"""

import math

import numpy as np
import torch

from maskcheck.fast._arguments import Array, Filters

LOWEST = np.finfo(np.float32).min
"""As a Python float, NumPy 1 would widen the arrays that it meets."""

EXP2 = (0.00132647274, 0.00967151288, 0.0555073375, 0.240222421, 0.693146978, 1.0)
"""2**f on [-1/2, 1/2], highest power first; exact at 0, and within 1e-7 before rounding."""
_EXP2 = torch.tensor(EXP2, dtype=torch.float32, device="cpu").unbind()
HALF_GAP_TO_POWER = 2 / math.log(2)

# A search first looks for a cut within the lesser of two distances below the top logit.
# Only its speed depends on them.
REACH = 20.0
"""In temperatures. Tokens further down seldom hold a top-p cut."""
SPREADS = 3.0
"""In the distance from the highest to the lowest of the row's block maxima."""


def weight_bits(vocab: int) -> int:
    """The top token weighs 2**bits: as much as lets a whole row be summed in int64."""
    return 62 - vocab.bit_length()


def rounder(vocab: int) -> float:
    """Near this number float32 holds only integers, and its low bits are a weight's exponent."""
    return 1.5 * 2**23 + weight_bits(vocab)


def slopes(filters: Filters) -> Array:
    """What turns half a gap between logits into a power of two."""
    return (HALF_GAP_TO_POWER / filters.temperature).astype(np.float32)


def weights(x: torch.Tensor, top: torch.Tensor, slope: torch.Tensor, vocab: int) -> torch.Tensor:
    """exp((x - top) / temperature) in fixed point, for float32 x <= top. -inf weighs 0."""
    # Halving is exact, fused or not, and keeps the gap between extreme logits finite.
    power = torch.add(top * -0.5, x, alpha=0.5).mul_(slope).clamp_(-64, 0)
    exponent = power + rounder(vocab)
    value = exponent - rounder(vocab)
    fraction = power.sub_(value)
    torch.mul(fraction, _EXP2[0], out=value)
    for coefficient in _EXP2[1:-1]:
        value.add_(coefficient).mul_(fraction)
    value.add_(_EXP2[-1])
    # Adding to the exponent field multiplies by a power of two. The high bits overflow away.
    value.view(torch.int32).add_(exponent.view(torch.int32), alpha=1 << 23)
    return value.long()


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
