"""One chunk of rows of the sharded keep mask, and of the torch back end, which is a single rank.

A list of the highest logits settles the rows that it can, and selection the others. Every route
gives the same bits.
"""

import numpy as np
import torch

from maskcheck.fast._arguments import Filters
from maskcheck.fast._cuts import selected_cut
from maskcheck.fast._passes import Passes
from maskcheck.fast._ranks import Ranks
from maskcheck.fast._shortlist import highest, keep_listed
from maskcheck.fast._tensors import finite, host, pad, subset, writing

NARROW = 512
"""A shard up to this wide is its own shortlist."""
SPARE = 32
"""A shortlist holds twice top_k and this many more, so that ties at the cut seldom overflow it."""
LONGEST_LIST = 1024


def _keep_wide(
    x: torch.Tensor, filters: Filters, ranks: Ranks, passes: Passes, out: torch.Tensor
) -> None:
    x, maxima = passes.block_maxima(x)
    short = (filters.top_k > 0) & (2 * filters.top_k + SPARE <= LONGEST_LIST)
    if short.any():
        length = 2 * int(filters.top_k[short].max()) + SPARE
        values, columns = highest(x, maxima, length)
    else:
        length, values = 1, maxima.amax(1, keepdim=True)
    summary = torch.cat([pad(values, length), maxima.amin(1, keepdim=True)], 1)
    every = host(ranks.gather(summary)).reshape(len(x), ranks.size, -1)
    lists, bottom = every[:, :, :length], every[:, :, length].min(1)
    top = lists.max((1, 2))

    kth, unsettled = np.full_like(top, -np.inf), ~short
    if short.any():
        mask, listed_kth = keep_listed(lists.reshape(len(x), -1), filters)
        kth[short] = listed_kth[short]
        # No token is missing above the lowest entry of any rank's list, nor any if that is -inf.
        edge = lists.min(2).max(1)
        unsettled |= (kth <= edge) & (edge > -np.inf)
        own = torch.from_numpy(ranks.own(mask)[:, : columns.shape[1]]).to(x.device)
        out.zero_().scatter_(1, columns, own)
    if (rows := unsettled).any():
        x = subset(x, rows)
        cut = selected_cut(x, top[rows], bottom[rows], kth[rows], filters[rows], ranks, passes)
        with writing(out, rows) as part:
            passes.keep_from(x, cut, part)


def keep_chunk(
    x: torch.Tensor, filters: Filters, ranks: Ranks, passes: Passes, out: torch.Tensor
) -> None:
    """Writes the mask of this rank's real columns, if it has any, to the contiguous `out`."""
    width = x.shape[1]
    with np.errstate(under="ignore"):
        if ranks.width <= NARROW:
            mask, _ = keep_listed(host(ranks.gather(pad(finite(x.float()), ranks.width))), filters)
            out.copy_(torch.from_numpy(ranks.own(mask)[:, :width]))
        elif width:
            _keep_wide(x, filters, ranks, passes, out)
        else:  # The other ranks still wait for this one's summaries.
            _keep_wide(pad(x, 1), filters, ranks, passes, out.new_empty((len(x), 1)))
