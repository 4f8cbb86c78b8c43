"""Settles a row from a short list of its highest logits, which is all that most rows need."""

import math

import numpy as np
import torch

from maskcheck.fast import _mass
from maskcheck.fast._arguments import Array, Filters
from maskcheck.fast._passes import column


def _top_columns(x: torch.Tensor, count: int) -> torch.Tensor:
    if not x.is_cpu:
        return x.topk(count, sorted=False).indices
    # NumPy's selection is vectorised, and torch's is not.
    return torch.from_numpy(x.float().numpy().argpartition(-count)[:, -count:])


def highest(x: torch.Tensor, length: int) -> tuple[torch.Tensor, torch.Tensor]:
    """Each row's highest logits in float32, and their columns, in token order. NaN ranks first."""
    rows, width = x.shape
    depth = math.isqrt(width // length)
    if depth < 4:
        columns = _top_columns(x, min(length, width))
    else:
        # The highest logits lie in the groups with the highest maxima, and maxima are cheap.
        groups = width // depth
        maxima = x[:, : depth * groups].view(rows, depth, groups).amax(1)
        best = _top_columns(maxima, length)
        starts = torch.arange(0, depth * groups, groups, device=x.device)
        rest = torch.arange(depth * groups, width, device=x.device).expand(rows, -1)
        columns = torch.cat([(best[:, None] + starts[:, None]).flatten(1), rest], 1)
        columns = columns.gather(1, _top_columns(x.gather(1, columns), length))
    columns = columns.sort().values
    return x.gather(1, columns).float(), columns


def keep_listed(
    listed: Array, filters: Filters, estimate: Array | None = None
) -> tuple[Array, Array]:
    """The mask over float32 logits in token order, and the logit down to which it relies on them.

    Top-p takes the list for all the mass, unless a row has an `estimate` of its mass that is not
    NaN. Where the estimate's error could move the cut, the mask relies on everything: -inf.
    """
    row = np.arange(len(listed))
    order = listed.argsort(kind="stable")[:, ::-1]
    values = listed[row[:, None], order]
    top = np.maximum(values[:, 0], _mass.LOWEST)
    kth = values[row, np.minimum(filters.top_k, values.shape[1]) - 1]
    relied_on = np.where(filters.top_k > 0, kth, -np.inf)
    left = values >= np.maximum(relied_on, _mass.LOWEST)[:, None]
    keep = left & (values >= _mass.min_p_floor(top, filters)[:, None])
    if (filters.top_p < 1).any():
        x = torch.from_numpy(values)
        slope = column(_mass.slopes(filters), x)
        weight = _mass.weights(x, column(top, x), slope, filters.vocab).numpy() * left
        running = weight.cumsum(1)
        total, above = running[:, -1], running - weight
        most = least = _mass.needed(total, filters.top_p)
        if estimate is not None:
            estimated = ~np.isnan(estimate)
            guess = np.where(estimated, estimate, 0) * 2.0 ** _mass.weight_bits(filters.vocab)
            least, most = (
                np.where(estimated, _mass.needed(guess * (1 + error), filters.top_p), most)
                for error in (-_mass.ESTIMATE_ERROR, _mass.ESTIMATE_ERROR)
            )
            count = (above < most[:, None]).sum(1)
            sure = estimated & (above[row, count - 1] < least) & (total >= most)
            relied_on = np.where(sure, values[row, count - 1], relied_on)
        keep &= (above < most[:, None]) | (filters.top_p == 1)[:, None]
    mask = np.empty(listed.shape, bool)
    mask[row[:, None], order] = keep
    return mask, relied_on
