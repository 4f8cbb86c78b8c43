"""Finds a cut by selection: weigh a row into buckets, keep the bucket of the cut, and repeat.

Ranks exchange a histogram and three numbers a round, whatever the size of the vocabulary.
"""

import math
from collections.abc import Callable

import numpy as np
import torch

from maskcheck.fast._arguments import Array
from maskcheck.fast._passes import Cut, Measure, Passes, PerRun, narrow, weigh_buckets
from maskcheck.fast._ranks import Ranks
from maskcheck.fast._tensors import column, finite, host, pad

FEW = 512
"""When a row has no more tokens left than this, they are sorted."""
SMALL = 1 << 16
"""So are this many logits in all on a single rank, where a round's fixed cost outweighs a sort."""
_LATER_BITS = 5
_LATER_BUCKETS = 1 << _LATER_BITS

Needed = Callable[[Array], Array]
"""From each row's total weight to a number between 1 and that total."""


def _keys(x: torch.Tensor) -> torch.Tensor:
    """Integers in the order of the floats, in which both zeros are 0."""
    bits = x.view(torch.int32)
    sign = bits >> 31
    return (bits & 0x7FFFFFFF).bitwise_xor_(sign).sub_(sign).long()


def _by_key(high: Array, low: Array, like: torch.Tensor) -> PerRun:
    """Buckets of equally many floats, so that seven rounds single out any value."""
    first, last = _keys(torch.from_numpy(np.stack([high, low]))).numpy()
    shifts = np.maximum(np.frexp(first - last)[1] - _LATER_BITS, 0).astype(np.int64)
    top, shift = column(first, like), column(shifts, like)
    return lambda x, rows: (
        (top[rows] - _keys(x)).bitwise_right_shift_(shift[rows]).clamp_max_(_LATER_BUCKETS - 1)
    )


def _extent(x: torch.Tensor, ranks: Ranks) -> tuple[Array, Array, Array]:
    """The highest and lowest finite logits of each row, and their count on each rank."""
    low, count = x.nan_to_num(neginf=math.inf).amin(1), (x > -math.inf).sum(1).float()
    every = host(ranks.gather(torch.stack([x.amax(1), low, count], 1)))
    return every[:, 0::3].max(1), every[:, 1::3].min(1), every[:, 2::3].astype(np.int64)


def _split_tie(value: Array, surplus: Array, tied: Array, ranks: Ranks) -> Cut:
    """Drops the tied tokens with the lowest ids, which are on the lowest ranks."""
    after_lower_ranks = np.maximum(surplus - tied[:, : ranks.rank].sum(1), 0)
    return Cut(value, np.minimum(after_lower_ranks, tied[:, ranks.rank]))


def _cut_among(listed: torch.Tensor, weigh: PerRun, needed: Needed, ranks: Ranks) -> Cut:
    """The cut among the logits that are left on all the ranks, by sorting them."""
    values, row = host(listed), np.arange(len(listed))
    descending = -np.sort(-values)
    weight = host(weigh(torch.from_numpy(descending).to(listed.device), slice(None)))
    running = torch.from_numpy(weight).cumsum(1).numpy()
    need = needed(running[:, -1])
    place = (running >= need[:, None]).argmax(1)
    value = descending[row, place]
    tie_end = (descending >= value[:, None]).sum(1, dtype=np.int32)
    surplus = (running[row, tie_end - 1] - need) // weight[row, place]
    tied = (values == value[:, None]).reshape(len(values), ranks.size, -1).sum(2, dtype=np.int32)
    return _split_tie(value, surplus, tied, ranks)


def _choose_bucket(weight: Array, need: Array) -> tuple[Array, Array]:
    """The bucket in which the running weight reaches `need`, and how much of it is needed."""
    row, running = np.arange(len(weight)), weight.cumsum(1)
    chosen = (running >= need[:, None]).argmax(1)
    return chosen, need - (running - weight)[row, chosen]


def _only(x: torch.Tensor, bucket_of: PerRun, chosen: Array) -> torch.Tensor:
    bucket = column(chosen, x)
    return narrow(x, lambda run, rows: bucket_of(run, rows) == bucket[rows])


def _cut_in_list(x: torch.Tensor, weigh: PerRun, need: Array, ranks: Ranks) -> Cut:
    """The later rounds, on the logits of the first round's bucket."""
    while ranks.size > 1 or x.numel() > SMALL:
        high, low, counts = _extent(x, ranks)
        if (high == low).all():
            each = host(weigh(column(high, x), slice(None)))[:, 0]
            return _split_tie(high, (counts.sum(1) * each - need) // each, counts, ranks)
        # Ranks send a list only if it takes no more bytes than the histogram would.
        few = FEW if ranks.size == 1 else min(FEW, 2 * _LATER_BUCKETS)
        if (most := int(counts.max())) <= few:
            x = ranks.gather(pad(narrow(x, lambda run, _: run > -math.inf), most))
            break
        bucket_of = _by_key(high, low, x)
        weight = host(ranks.add(weigh_buckets(x, _LATER_BUCKETS, bucket_of, weigh)))
        chosen, need = _choose_bucket(weight, need)
        x = _only(x, bucket_of, chosen)
    return _cut_among(x, weigh, lambda _: need, ranks)


def find_cut(
    x: torch.Tensor, measure: Measure, needed: Needed, ranks: Ranks, passes: Passes
) -> Cut:
    """Where the running weight, from the top down, first reaches what is needed.

    Every row has a finite logit on some rank.
    """
    weigh = measure.weigher(x)
    if ranks.size == 1 and x.numel() <= SMALL:
        return _cut_among(finite(x.float()), weigh, needed, ranks)
    weight = host(ranks.add(passes.histogram(x, measure)))
    chosen, need = _choose_bucket(weight, needed(weight.sum(1)))
    return _cut_in_list(passes.in_bucket(x, measure, chosen), weigh, need, ranks)
