"""Probability mass as integers, whose sums do not depend on order, chunking or sharding.

Only correctly rounded operations are used, one at a time. A library `exp`, or a fused multiply-add,
may round one way in a vector loop and another in its scalar tail, and then a token's weight would
depend on where it stands.
"""

import math

import numpy as np
import torch

from maskcheck.fast._arguments import Array, Filters

LOWEST = torch.finfo(torch.float32).min

# 2**f on [0, 1], highest power first; exact at 0, and within 3e-9 before rounding.
_EXP2 = [
    torch.tensor(c)
    for c in (
        0.000216129212,
        0.00124678448,
        0.00967545173,
        0.0554852805,
        0.240229306,
        0.693147044,
        1.0,
    )
]


def weight_bits(vocab: int) -> int:
    """The top token weighs 2**bits: as much as lets a whole row be summed in int64."""
    return 62 - vocab.bit_length()


def column(values: Array, like: torch.Tensor) -> torch.Tensor:
    """Host values as [rows, 1], on the device of `like`."""
    return torch.from_numpy(values[:, None]).to(like.device)


def slopes(filters: Filters, like: torch.Tensor) -> torch.Tensor:
    """What turns half a gap between logits into a power of two."""
    return column((2 / math.log(2) / filters.temperature).astype(np.float32), like)


def weights(x: torch.Tensor, top: torch.Tensor, slope: torch.Tensor, vocab: int) -> torch.Tensor:
    """exp((x - top) / temperature) in fixed point, for float32 x <= top. -inf weighs 0."""
    # Halving is exact, fused or not, and keeps the gap between extreme logits finite.
    power = torch.add(top * -0.5, x, alpha=0.5).mul_(slope).clamp_(min=-64)
    whole = power.floor()
    fraction = power.sub_(whole)
    value = fraction * _EXP2[0]
    for coefficient in _EXP2[1:-1]:
        value.add_(coefficient).mul_(fraction)
    value.add_(_EXP2[-1])
    # Adding to the exponent field multiplies by a power of two.
    value.view(torch.int32).add_(whole.add_(weight_bits(vocab)).int(), alpha=1 << 23)
    return value.long()


def needed(total: torch.Tensor, top_p: torch.Tensor) -> torch.Tensor:
    """The mass that the kept prefix must reach. At least 1, so that the top token is kept."""
    return (total * top_p).ceil_().long().clamp_(min=1)


def min_p_floor(top: torch.Tensor, filters: Filters) -> torch.Tensor:
    """The lowest float32 logit that min-p keeps; where it is off, the lowest finite one."""
    gaps = [
        temperature * math.log(min_p) if min_p else -math.inf
        for temperature, min_p in zip(
            filters.temperature.tolist(), filters.min_p.tolist(), strict=True
        )
    ]
    exact = (top + column(np.array(gaps), top)).clamp_(min=LOWEST)
    rounded = exact.float()
    return torch.where(rounded < exact, rounded.nextafter(top), rounded)
