"""Settles a row from a short list of its highest logits, which is all that top-k needs."""

import math

import numpy as np
import torch

from maskcheck.fast import _mass
from maskcheck.fast._arguments import Array, Filters
from maskcheck.fast._passes import BLOCK
from maskcheck.fast._tensors import column, finite


def highest(
    x: torch.Tensor, maxima: torch.Tensor, length: int
) -> tuple[torch.Tensor, torch.Tensor]:
    """Each row's highest finite logits in float32, or -inf, and their columns, in token order."""
    width = x.shape[1]
    # The highest logits lie in the blocks with the highest maxima. A partial block is always read.
    whole = width // BLOCK
    blocks = maxima[:, :whole].topk(min(length, whole), sorted=False).indices.sort().values
    members = blocks[:, :, None] * BLOCK + torch.arange(BLOCK, device=x.device)
    rest = torch.arange(whole * BLOCK, width, device=x.device).expand(len(x), -1)
    columns = torch.cat([members.flatten(1), rest], 1)
    values = finite(x.gather(1, columns).float())
    best = values.topk(min(length, width), sorted=False).indices.sort().values
    return values.gather(1, best), columns.gather(1, best)


def keep_listed(listed: Array, filters: Filters) -> tuple[Array, Array]:
    """The mask over float32 logits in token order, and the k-th of them; -inf without top-k."""
    row = np.arange(len(listed))
    order = listed.argsort(kind="stable")[:, ::-1]
    values = listed[row[:, None], order]
    top = np.maximum(values[:, 0], _mass.LOWEST)
    kth = values[row, np.minimum(filters.top_k, values.shape[1]) - 1]
    kth[filters.top_k == 0] = -math.inf
    left = values >= np.maximum(kth, _mass.LOWEST)[:, None]
    keep = left & (values >= _mass.min_p_floor(top, filters)[:, None])
    if (filters.top_p < 1).any():
        x = torch.from_numpy(values)
        slope = column(_mass.slopes(filters), x)
        weight = _mass.weights(x, column(top, x), slope, filters.vocab).numpy() * left
        running = weight.cumsum(1)
        need = _mass.needed(running[:, -1], filters.top_p)
        keep &= (running - weight < need[:, None]) | (filters.top_p == 1)[:, None]
    mask = np.empty(listed.shape, bool)
    mask[row[:, None], order] = keep
    return mask, kth
