"""The torch back end of both keep masks, for one chunk of rows.

A shortlist settles the rows that it can, and selection the others. Both give the same bits.
"""

import operator

import numpy as np
import torch

from maskcheck.fast import _mass
from maskcheck.fast._arguments import Array, Filters
from maskcheck.fast._passes import blocks, column, compare, finite, host, pad, positions
from maskcheck.fast._ranks import Ranks
from maskcheck.fast._select import Cut, Measure, at_least, find_cut
from maskcheck.fast._shortlist import highest, keep_listed

NARROW = 512
"""A shard up to this wide is its own shortlist."""
SPARE = 32
"""A shortlist holds twice top_k and this many more, so that ties at the cut seldom overflow it."""
LONGEST_LIST = 1024
NUCLEUS_LIST = 96
"""The shortlist for top-p alone. A language model's nucleus is seldom longer."""
WORTH_A_TRY = 1 << 17
"""With fewer logits in a chunk, trying that list costs about as much as selection."""


def _subset(x: torch.Tensor, rows: Array) -> torch.Tensor:
    return x if rows.all() else x.index_select(0, column(np.flatnonzero(rows), x)[:, 0])


def _top_k_cut(x: torch.Tensor, filters: Filters, ranks: Ranks) -> Cut:
    lowest = column(np.full(1, _mass.LOWEST, np.float32), x)
    count = Measure(
        lambda block, _: compare(operator.ge, block, lowest).long(),
        lambda total: np.minimum(total, filters.top_k),
        reach=32,
    )
    return find_cut(x, count, ranks)


def _top_p_cut(x: torch.Tensor, top: Array, filters: Filters, ranks: Ranks) -> Cut:
    tops, slope = column(top, x), column(_mass.slopes(filters), x)
    mass = Measure(
        lambda block, rows: _mass.weights(block, tops[rows], slope[rows], filters.vocab),
        lambda total: _mass.needed(total, filters.top_p),
        reach=16 * filters.temperature,
    )
    return find_cut(x, mass, ranks)


def _keep_above(x: torch.Tensor, cut: Cut) -> torch.Tensor:
    keep, floor = x.new_empty(x.shape, dtype=torch.bool), column(cut.value, x)
    for rows in blocks(x):
        block = x[rows].float()
        keep[rows] = compare(operator.ge, block, floor[rows])
        if cut.dropped[rows].any():
            found, counts = positions(compare(operator.eq, block, floor[rows]))
            ties = zip(found.split_with_sizes(counts), cut.dropped[rows].tolist(), strict=True)
            keep[rows].view(-1).index_fill_(0, torch.cat([ids[:n] for ids, n in ties]), False)
    return keep


def _keep_selected(
    x: torch.Tensor, top: Array, kth: Array, filters: Filters, ranks: Ranks
) -> torch.Tensor:
    """The mask of rows that no shortlist settles. `kth` is -inf where it is not known."""
    floor, dropped = np.maximum(kth, _mass.LOWEST), np.zeros(len(x), np.int64)
    by_count, by_mass = (top > -np.inf) & [filters.top_k > 0, filters.top_p < 1]
    if (rows := by_count & (kth == -np.inf)).any():
        floor[rows] = _top_k_cut(_subset(x, rows), filters[rows], ranks).value
    for after_top_k in (False, True):
        if (rows := by_mass & (by_count == after_top_k)).any():
            left = at_least(_subset(x, rows), floor[rows]) if after_top_k else _subset(x, rows)
            cut = _top_p_cut(left, top[rows], filters[rows], ranks)
            floor[rows], dropped[rows] = cut.value, cut.dropped
    least = _mass.min_p_floor(top, filters)
    return _keep_above(x, Cut(np.maximum(floor, least), dropped * (floor >= least)))


def _keep_unlisted(x: torch.Tensor, filters: Filters, ranks: Ranks) -> torch.Tensor:
    own_top = x.amax(1, keepdim=True).float()
    if not host(own_top).max() < np.inf:
        return _keep_unlisted(finite(x), filters, ranks)
    top = host(ranks.gather(own_top)).max(1)
    return _keep_selected(x, top, np.full_like(top, -np.inf), filters, ranks)


def _whole_mass(tops: Array, masses: Array, filters: Filters) -> Array:
    """Joins the ranks' estimates, each in units of its own top token."""
    tops = np.maximum(tops, _mass.LOWEST).astype(np.float64)
    gaps = (tops - tops.max(1, keepdims=True)) / filters.temperature[:, None]
    mass: Array = (masses * np.exp(gaps.clip(min=-100))).sum(1)
    return mass


def _keep_wide(x: torch.Tensor, filters: Filters, ranks: Ranks) -> torch.Tensor:
    short = (filters.top_k > 0) & (2 * filters.top_k + SPARE <= LONGEST_LIST)
    nucleus = (filters.top_k == 0) & (filters.top_p < 1) & (len(x) * ranks.width >= WORTH_A_TRY)
    length = int(np.maximum(short * (2 * filters.top_k + SPARE), nucleus * NUCLEUS_LIST).max())
    if not length:
        return _keep_unlisted(x, filters, ranks)
    values, columns = highest(x, length)
    if not host(values).max() < np.inf:
        return _keep_wide(finite(x), filters, ranks)
    summary = pad(values, length)
    if nucleus.any():
        own_top = values.amax(1, keepdim=True).clamp_min_(_mass.LOWEST)
        summary = torch.cat([summary, _mass.estimate(x, own_top, filters)], 1)
    every = host(ranks.gather(summary)).reshape(len(x), ranks.size, -1)
    lists, estimate = every[:, :, :length], None
    if nucleus.any():
        estimate = np.where(nucleus, _whole_mass(lists.max(2), every[:, :, -1], filters), np.nan)
    mask, relied_on = keep_listed(lists.reshape(len(x), -1), filters, estimate)
    # No token is missing above the lowest entry of any rank's list, and none at all if it is -inf.
    edge = lists.min(2).max(1)
    settled = ((short | nucleus) & (relied_on > edge)) | (short & (edge == -np.inf))
    rows, kth = ~settled, np.where(short, relied_on, -np.inf)
    if rows.all():
        return _keep_selected(x, lists.max((1, 2)), kth, filters, ranks)
    own = torch.from_numpy(ranks.own(mask)[:, : columns.shape[1]]).to(x.device)
    keep = x.new_zeros(x.shape, dtype=torch.bool).scatter_(1, columns, own)
    if rows.any():
        keep[column(np.flatnonzero(rows), x)[:, 0]] = _keep_selected(
            _subset(x, rows), lists[rows].max((1, 2)), kth[rows], filters[rows], ranks
        )
    return keep


def keep_chunk(x: torch.Tensor, filters: Filters, ranks: Ranks) -> torch.Tensor:
    """The mask of this rank's real columns, of which there may be none."""
    width = x.shape[1]
    if ranks.width > NARROW:
        return (
            _keep_wide(x, filters, ranks) if width else _keep_wide(pad(x, 1), filters, ranks)[:, :0]
        )
    mask, _ = keep_listed(host(ranks.gather(pad(finite(x.float()), ranks.width))), filters)
    return torch.from_numpy(ranks.own(mask)[:, :width]).to(x.device)
