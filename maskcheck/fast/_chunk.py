"""The torch back end of both keep masks, for one chunk of rows.

A list of the highest logits settles the rows that it can, and selection the others. Every route
gives the same bits.
"""

import numpy as np
import torch

from maskcheck.fast import _mass, _nucleus
from maskcheck.fast._arguments import Array, Filters
from maskcheck.fast._cuts import keep_selected
from maskcheck.fast._passes import finite, host, new_bytes, pad, put, subset
from maskcheck.fast._ranks import Ranks
from maskcheck.fast._shortlist import highest, keep_listed

NARROW = 512
"""A shard up to this wide is its own shortlist."""
SPARE = 32
"""A shortlist holds twice top_k and this many more, so that ties at the cut seldom overflow it."""
LONGEST_LIST = 1024
NUCLEUS_LIST = 96
"""The shortlist for top-p alone across ranks. A language model's nucleus is seldom longer."""
WORTH_A_TRY = 1 << 17
"""With fewer logits in a chunk, trying a list for top-p alone costs about as much as selection."""


def _keep_unlisted(x: torch.Tensor, filters: Filters, ranks: Ranks) -> torch.Tensor:
    own_top = x.amax(1, keepdim=True).float()
    if not host(own_top).max() < np.inf:
        return _keep_unlisted(finite(x), filters, ranks)
    top = host(ranks.gather(own_top)).max(1)
    return keep_selected(x, top, np.full_like(top, -np.inf), filters, ranks)


def _nucleus_rows(filters: Filters, ranks: Ranks) -> Array:
    rows: Array = (filters.top_k == 0) & (filters.top_p < 1)
    rows &= rows.sum() * ranks.width >= WORTH_A_TRY
    return rows


def _keep_shortlisted(x: torch.Tensor, filters: Filters, ranks: Ranks) -> torch.Tensor:
    short = (filters.top_k > 0) & (2 * filters.top_k + SPARE <= LONGEST_LIST)
    nucleus = _nucleus_rows(filters, ranks)
    length = int(np.maximum(short * (2 * filters.top_k + SPARE), nucleus * NUCLEUS_LIST).max())
    if not length:
        return _keep_unlisted(x, filters, ranks)
    values, columns = highest(x, length)
    if not host(values).max() < np.inf:
        return _keep_shortlisted(finite(x), filters, ranks)
    summary = pad(values, length)
    if nucleus.any():
        own_edge = host(summary).min(1).clip(min=_mass.LOWEST)
        summary = torch.cat([summary, _mass.estimate(x, own_edge, filters)], 1)
    every = host(ranks.gather(summary)).reshape(len(x), ranks.size, -1)
    lists, unlisted = every[:, :, :length], None
    top, edges = lists.max((1, 2)), lists.min(2)
    if nucleus.any():
        unlisted = _mass.unlisted(top, edges, length, every[:, :, -1], filters) * nucleus
    mask, relied_on = keep_listed(lists.reshape(len(x), -1), filters, unlisted)
    # No token is missing above the lowest entry of any rank's list, and none at all if it is -inf.
    edge = edges.max(1)
    rows = ~((short | nucleus) & ((relied_on > edge) | (edge == -np.inf)))
    kth = np.where(short, relied_on, -np.inf)
    if rows.all():
        return keep_selected(x, top, kth, filters, ranks)
    own = torch.from_numpy(ranks.own(mask)[:, : columns.shape[1]]).to(x.device)
    keep = new_bytes(x, torch.bool).zero_().scatter_(1, columns, own)
    if rows.any():
        rest = keep_selected(subset(x, rows), top[rows], kth[rows], filters[rows], ranks)
        put(keep, rows, rest)
    return keep


def _keep_nuclei(x: torch.Tensor, filters: Filters, ranks: Ranks) -> torch.Tensor:
    """The mask of rows with top-p and no top-k, on a single rank."""
    maxima = _nucleus.group_maxima(x)
    top = maxima.max(1)
    if not top.max() < np.inf:
        return _keep_nuclei(finite(x), filters, ranks)
    floor, tried = _nucleus.choose_floor(maxima, top, filters)
    kth, rows = np.full_like(top, -np.inf), ~tried
    if rows.all():
        return keep_selected(x, top, kth, filters, ranks)
    keep, sure = _nucleus.keep_likely(subset(x, tried), top[tried], floor[tried], filters[tried])
    if rows.any():
        keep = put(new_bytes(x, torch.bool), tried, keep)
    rows[tried] = ~sure
    if rows.any():
        rest = keep_selected(subset(x, rows), top[rows], kth[rows], filters[rows], ranks)
        put(keep, rows, rest)
    return keep


def _keep_wide(x: torch.Tensor, filters: Filters, ranks: Ranks) -> torch.Tensor:
    rows = _nucleus_rows(filters, ranks)
    if ranks.size > 1 or not rows.any():
        return _keep_shortlisted(x, filters, ranks)
    nuclei = _keep_nuclei(subset(x, rows), filters[rows], ranks)
    if rows.all():
        return nuclei
    keep = put(new_bytes(x, torch.bool), rows, nuclei)
    return put(keep, ~rows, _keep_shortlisted(subset(x, ~rows), filters[~rows], ranks))


def keep_chunk(x: torch.Tensor, filters: Filters, ranks: Ranks) -> torch.Tensor:
    """The mask of this rank's real columns, of which there may be none."""
    width = x.shape[1]
    if ranks.width > NARROW:
        return _keep_wide(x if width else pad(x, 1), filters, ranks)[:, :width]
    mask, _ = keep_listed(host(ranks.gather(pad(finite(x.float()), ranks.width))), filters)
    return torch.from_numpy(ranks.own(mask)[:, :width]).to(x.device)
