"""Probability mass as integers, whose sums do not depend on order, chunking or sharding.

A weight takes only correctly rounded operations, one at a time. A library `exp`, or a fused
multiply-add, may round one way in a vector loop and another in its scalar tail, and then a token's
weight would depend on where it stands.
"""

import math

import numpy as np
import torch

from maskcheck.fast._arguments import Array, Filters
from maskcheck.fast._passes import column, tiles

LOWEST = np.finfo(np.float32).min
"""As a Python float, NumPy 1 would widen the arrays that it meets."""
ESTIMATE_ERROR = 3e-5
"""Bounds the relative error of `estimate`, which is nearer 1e-6."""
ROUGH_ERROR = 4e-7
"""Bounds a rough weight's relative distance from the true one, before that is rounded down.

The polynomial is within 2e-7 of an `exp2` that is good to one unit in the last place, 1.2e-7.
"""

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


def _powers(x: torch.Tensor, top: torch.Tensor, slope: torch.Tensor) -> torch.Tensor:
    # Halving is exact, fused or not, and keeps the gap between extreme logits finite.
    return torch.add(top * -0.5, x, alpha=0.5).mul_(slope).clamp_(-64, 0)


def weights(x: torch.Tensor, top: torch.Tensor, slope: torch.Tensor, vocab: int) -> torch.Tensor:
    """exp((x - top) / temperature) in fixed point, for float32 x <= top. -inf weighs 0."""
    power = _powers(x, top, slope)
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


def rough_weights(x: torch.Tensor, top: torch.Tensor, slope: torch.Tensor) -> torch.Tensor:
    """`weights` in units of the top token, from the library's `exp2`, in half the passes."""
    return _powers(x, top, slope).exp2_().double()


def estimate(x: torch.Tensor, edge: Array, filters: Filters) -> torch.Tensor:
    """Each row's mass in units of a token at its finite `edge`, as which all higher tokens count.

    It is quick, but not the same bits everywhere.
    """
    slope = slopes(filters)
    scale = float(slope[0]) / 2
    shift = edge.astype(np.float64) * -scale
    # One multiply-add saves a pass, and is accurate enough while its terms are small.
    at_once = (slope == slope[0]).all() and scale > 1e-30 and abs(shift).max() < 128
    origin, factor = column(shift.astype(np.float32) if at_once else edge, x), column(slope, x)
    total = torch.zeros_like(origin)
    # With a single temporary, larger tiles still fit the cache.
    for rows, columns in tiles(x, scale=3):
        block = x[rows, columns].float()
        if at_once:
            powers = torch.add(origin[rows], block, alpha=scale).clamp_(-64, 0)
        else:
            powers = _powers(block, origin[rows], factor[rows])
        total[rows].add_(powers.exp2_().sum(1, keepdim=True))
    return total


def unlisted(
    top: Array, edges: Array, listed: Array | int, estimates: Array, filters: Filters
) -> Array:
    """The least and the most that each row's `weights` outside its lists add up to.

    The other arrays are `[rows, ranks]`. A rank has `listed` tokens, all from its edge up.
    """
    gaps = (edges - top.clip(min=LOWEST).astype(np.float64)[:, None]) / filters.temperature[:, None]
    unit = np.exp(gaps) * 2.0 ** weight_bits(filters.vocab)
    least, most = (
        ((estimates * (1 + error) - listed) * unit).sum(1)
        for error in (np.float64(-ESTIMATE_ERROR), np.float64(ESTIMATE_ERROR))
    )
    # Each weight is rounded down.
    bounds: Array = np.stack([least - filters.vocab, np.ceil(most)]).clip(min=0).astype(np.int64)
    return bounds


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
