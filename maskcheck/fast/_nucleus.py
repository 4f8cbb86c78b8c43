"""Settles top-p alone on one rank, by sorting only the tokens that are at all likely.

A language model's nucleus may hold one token or a thousand, so the rows' lists differ in length.
They lie end to end in one array.
"""

import numpy as np
import torch

from maskcheck.fast import _mass
from maskcheck.fast._arguments import Array, Filters
from maskcheck.fast._passes import column, flag_from, host, true_places

GROUPS = 4096
_COARSE_GROUPS = 1024
FLOOR_SHARE = 6e-4
"""A token is listed if it holds about this share of the mass that top-p drops."""


def group_maxima(x: torch.Tensor) -> Array:
    """In float32, the maximum of each group of evenly spaced columns."""
    groups = min(GROUPS, x.shape[1])
    depth, rest = divmod(x.shape[1], groups)
    maxima = host(x[:, : depth * groups].view(len(x), depth, groups).amax(1).float())
    if rest:
        maxima[:, :rest] = np.maximum(maxima[:, :rest], host(x[:, -rest:].float()))
    return maxima


def choose_floor(maxima: Array, top: Array, filters: Filters) -> tuple[Array, Array]:
    """The lowest logit to list, and the rows worth listing. Only speed depends on either."""
    fold = -(-maxima.shape[1] // _COARSE_GROUPS)
    maxima = maxima[:, maxima.shape[1] % fold :].reshape(len(maxima), fold, -1).max(1)
    with np.errstate(over="ignore"):
        gaps = maxima - top.clip(min=_mass.LOWEST)[:, None]
        gaps /= filters.temperature.astype(np.float32)[:, None]
        mass = np.exp(gaps, out=gaps).sum(1).clip(min=1)
    gap = filters.temperature * np.log(mass * (1 - filters.top_p) * FLOOR_SHARE)
    floor = (top + gap.clip(max=0)).clip(min=_mass.LOWEST).astype(np.float32)
    crowding = (maxima >= floor[:, None]).sum(1, dtype=np.int32) / maxima.shape[1]
    # Listing has a fixed cost, which a few peaked rows among flat ones do not pay for.
    return floor, (top > -np.inf) & (crowding <= 7 / 8) & (crowding.mean() <= 1 / 2)


def _ascending(row: Array, values: Array) -> Array:
    """The stable order by row, then by value."""
    place_bits = len(row).bit_length()
    if int(row[-1]).bit_length() + place_bits > 31:
        return np.lexsort((values, row))
    # NumPy sorts plain integers ten times as fast.
    bits = values.view(np.int32)
    keys = (row << 32) + np.where(bits < 0, -(bits & 0x7FFFFFFF), bits)
    order: Array = np.sort((keys << place_bits) + np.arange(len(row))) & ((1 << place_bits) - 1)
    return order


def keep_likely(
    x: torch.Tensor, top: Array, floor: Array, filters: Filters, keep: torch.Tensor
) -> Array:
    """Writes the mask, and returns the rows where it is sure. Every `top` is finite."""
    estimates = host(_mass.estimate(x, floor, filters))
    flag_from(x, column(floor, x), keep)
    found = true_places(keep)
    values = host(x.take(torch.from_numpy(found).to(x.device)).float())
    row = found // x.shape[1]
    order = _ascending(row, values)
    found, values = found[order], values[order]

    listed, tops, slope = map(torch.from_numpy, (values, top[row], _mass.slopes(filters)[row]))
    weight = _mass.weights(listed, tops, slope, filters.vocab).numpy()
    counts = np.bincount(row)
    ends = counts.cumsum()
    running = weight.cumsum()  # It may wrap around, but its differences within a row do not.
    above, total = running[ends - 1][row] - running, np.add.reduceat(weight, ends - counts)
    unlisted = _mass.unlisted(top, floor[:, None], counts[:, None], estimates, filters)
    least, most = _mass.needed(total + unlisted, filters.top_p)
    dropped = above >= most[row]
    sure: Array = total >= most
    sure[row[(above >= least[row]) & ~dropped]] = False
    dropped |= values < _mass.min_p_floor(top, filters)[row]
    keep.view(-1).index_fill_(0, torch.from_numpy(found[dropped]).to(x.device), False)
    return sure
