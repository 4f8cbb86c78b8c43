"""The torch back end of both keep masks, for one chunk of rows.

A list of the highest logits settles the rows that it can, and selection the others. Every route
gives the same bits.
"""

import numpy as np
import torch

from maskcheck.fast import _mass, _nucleus
from maskcheck.fast._arguments import Array, Filters
from maskcheck.fast._cuts import keep_selected
from maskcheck.fast._passes import finite, host, pad, subset, writing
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


def _keep_unlisted(x: torch.Tensor, filters: Filters, ranks: Ranks, out: torch.Tensor) -> None:
    own_top = x.amax(1, keepdim=True).float()
    if not host(own_top).max() < np.inf:
        return _keep_unlisted(finite(x), filters, ranks, out)
    top = host(ranks.gather(own_top)).max(1)
    keep_selected(x, top, np.full_like(top, -np.inf), filters, ranks, out)


def _nucleus_rows(filters: Filters, ranks: Ranks) -> Array:
    rows: Array = (filters.top_k == 0) & (filters.top_p < 1)
    rows &= rows.sum() * ranks.width >= WORTH_A_TRY
    return rows


def _keep_shortlisted(x: torch.Tensor, filters: Filters, ranks: Ranks, out: torch.Tensor) -> None:
    short = (filters.top_k > 0) & (2 * filters.top_k + SPARE <= LONGEST_LIST)
    nucleus = _nucleus_rows(filters, ranks)
    length = int(np.maximum(short * (2 * filters.top_k + SPARE), nucleus * NUCLEUS_LIST).max())
    if not length:
        return _keep_unlisted(x, filters, ranks, out)
    values, columns = highest(x, length)
    if not host(values).max() < np.inf:
        return _keep_shortlisted(finite(x), filters, ranks, out)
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
    if not rows.all():
        own = torch.from_numpy(ranks.own(mask)[:, : columns.shape[1]]).to(x.device)
        out.zero_().scatter_(1, columns, own)
    if rows.any():
        with writing(out, rows) as part:
            keep_selected(subset(x, rows), top[rows], kth[rows], filters[rows], ranks, part)


def _keep_nuclei(x: torch.Tensor, filters: Filters, ranks: Ranks, out: torch.Tensor) -> None:
    """The mask of rows with top-p and no top-k, on a single rank."""
    maxima = _nucleus.group_maxima(x)
    top = maxima.max(1)
    if not top.max() < np.inf:
        return _keep_nuclei(finite(x), filters, ranks, out)
    floor, tried = _nucleus.choose_floor(maxima, top, filters)
    rows = ~tried
    if tried.any():
        with writing(out, tried) as part:
            rows[tried] = ~_nucleus.keep_likely(
                subset(x, tried), top[tried], floor[tried], filters[tried], part
            )
    if rows.any():
        kth = np.full_like(top[rows], -np.inf)
        with writing(out, rows) as part:
            keep_selected(subset(x, rows), top[rows], kth, filters[rows], ranks, part)


def _keep_wide(x: torch.Tensor, filters: Filters, ranks: Ranks, out: torch.Tensor) -> None:
    nuclei = _nucleus_rows(filters, ranks) & (ranks.size == 1)
    for rows, route in ((nuclei, _keep_nuclei), (~nuclei, _keep_shortlisted)):
        if rows.any():
            with writing(out, rows) as part:
                route(subset(x, rows), filters[rows], ranks, part)


def keep_chunk(x: torch.Tensor, filters: Filters, ranks: Ranks, out: torch.Tensor) -> None:
    """Writes the mask of this rank's real columns, if it has any, to the contiguous `out`."""
    width = x.shape[1]
    with np.errstate(under="ignore"):
        if ranks.width <= NARROW:
            mask, _ = keep_listed(host(ranks.gather(pad(finite(x.float()), ranks.width))), filters)
            out.copy_(torch.from_numpy(ranks.own(mask)[:, :width]))
        elif width:
            _keep_wide(x, filters, ranks, out)
        else:  # The other ranks still wait for this one's summaries.
            _keep_wide(pad(x, 1), filters, ranks, out.new_empty((len(x), 1)))
