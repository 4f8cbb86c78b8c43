"""Settles a row from a short list of its highest logits."""

import math

import torch

from maskcheck.fast import _mass
from maskcheck.fast._arguments import Filters


def finite(x: torch.Tensor) -> torch.Tensor:
    """NaN and +inf become -inf, which is never kept."""
    return x.nan_to_num(-math.inf, -math.inf, -math.inf)


def keep_listed(listed: torch.Tensor, filters: Filters) -> torch.Tensor:
    """The mask over float32 logits in token order, which include all that top-k leaves."""
    values, order = listed.sort(stable=True)
    top = values[:, -1:].clamp(min=_mass.LOWEST)
    keep = values >= (_mass.min_p_floor(top, filters) if filters.min_p.any() else _mass.LOWEST)
    if filters.top_k.any():
        kth = values.gather(1, _mass.column(-filters.top_k % values.shape[1], values))
        values = values.masked_fill(values < kth, -math.inf)
        keep &= values >= kth
    if (filters.top_p < 1).any():
        running = _mass.weights(values, top, _mass.slopes(filters, top), filters.vocab).cumsum(1)
        total, top_p = running[:, -1:], _mass.column(filters.top_p, top)
        keep &= (total - running < _mass.needed(total, top_p)) | (top_p == 1)
    return torch.empty_like(keep).scatter_(1, order, keep)
