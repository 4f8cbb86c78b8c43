"""Settles a row from a short list of its highest logits, which is all that most rows need."""

import math

import numpy as np
import torch

from maskcheck.fast import _mass
from maskcheck.fast._arguments import Array, Filters
from maskcheck.fast._passes import column

_DEEPEST_GROUP = 12


def _partition(x: torch.Tensor, count: int) -> torch.Tensor:
    # NumPy's selection is vectorised, and torch's is not.
    return torch.from_numpy(x.float().numpy().argpartition(-count)[:, -count:])


def _top_columns(x: torch.Tensor, count: int) -> torch.Tensor:
    """On a CPU. The highest logits lie in the groups with the highest maxima, which are cheap."""
    rows, width = x.shape
    depth = min(math.isqrt(width // count), _DEEPEST_GROUP)
    if depth < 4:
        return _partition(x, count)
    groups = width // depth
    grouped = depth * groups
    best = _top_columns(x[:, :grouped].view(rows, depth, groups).amax(1), count).numpy()
    members = (best[:, None] + np.arange(0, grouped, groups)[:, None]).reshape(rows, -1)
    rest = np.broadcast_to(np.arange(grouped, width), (rows, width - grouped))
    columns = torch.from_numpy(np.concatenate([members, rest], 1))
    return columns.gather(1, _partition(x.gather(1, columns), count))


def highest(x: torch.Tensor, length: int) -> tuple[torch.Tensor, torch.Tensor]:
    """Each row's highest logits in float32, and their columns, in token order. NaN ranks first."""
    length = min(length, x.shape[1])
    if x.is_cpu:
        columns = torch.from_numpy(np.sort(_top_columns(x, length).numpy()))
    else:
        columns = x.topk(length, sorted=False).indices.sort().values
    return x.gather(1, columns).float(), columns


def keep_listed(
    listed: Array, filters: Filters, unlisted: Array | None = None
) -> tuple[Array, Array]:
    """The mask over float32 logits in token order, and the logit down to which it relies on them.

    `unlisted` is the least and the most that each row weighs outside its list; 0 if not given.
    Where the two give different cuts, the mask relies on everything: -inf.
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
        if unlisted is None:
            most = _mass.needed(total, filters.top_p)
        else:
            least, most = _mass.needed(total + unlisted, filters.top_p)
            count = (above < most[:, None]).sum(1)
            sure = (filters.top_k == 0) & (above[row, count - 1] < least) & (total >= most)
            relied_on = np.where(sure, values[row, count - 1], relied_on)
        keep &= (above < most[:, None]) | (filters.top_p == 1)[:, None]
    mask = np.empty(listed.shape, bool)
    mask[row[:, None], order] = keep
    return mask, relied_on
