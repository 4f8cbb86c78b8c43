"""Finds a cut by selection: weigh a row into buckets, keep the bucket of the cut, and repeat.

Ranks exchange a histogram and three numbers a round, whatever the size of the vocabulary.
"""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence

from maskcheck.fast._arguments import Array
from maskcheck.fast._passes import (
    blocks,
    column,
    compare,
    host,
    new_bytes,
    pad,
    positions,
    tiles,
)
from maskcheck.fast._ranks import Ranks

FEW = 512
"""When a row has no more tokens left than this, they are sorted."""
SMALL = 1 << 16
"""So are this many logits in all on a single rank, where a round's fixed cost outweighs a sort."""
_FIRST_BUCKETS = 256
_LATER_BITS = 5
_LATER_BUCKETS = 1 << _LATER_BITS

PerBlock = Callable[[torch.Tensor, slice], torch.Tensor]
"""A function of some rows of logits, and of which rows they are."""


@dataclass(frozen=True)
class Measure:
    """A cut lies where the running weight, from the top down, first reaches what is needed."""

    weigh: PerBlock
    """An int64 for each float32 logit; 0 for -inf."""
    needed: Callable[[Array], Array]
    """From a row's total weight to a number between 1 and that total."""
    reach: Array | float
    """A guess at how far below the top the cut can lie. Only speed depends on it."""


@dataclass(frozen=True)
class Cut:
    """For each row, the lowest kept logit, and how many tokens that hold it this rank drops."""

    value: Array
    dropped: Array


def _keys(x: torch.Tensor) -> torch.Tensor:
    """Integers in the order of the floats, in which both zeros are 0."""
    bits = x.view(torch.int32)
    sign = bits >> 31
    return (bits & 0x7FFFFFFF).bitwise_xor_(sign).sub_(sign).long()


def _by_gap(high: Array, low: Array, reach: Array | float, like: torch.Tensor) -> PerBlock:
    """Even buckets from the top down; the last takes all the rest. One round suits most rows."""
    span = np.minimum(high.astype(np.float64) - low, reach).clip(1e-30, 1e30)
    top, scale = column(high, like), column((_FIRST_BUCKETS / span).astype(np.float32), like)
    return lambda x, rows: (top[rows] - x).mul_(scale[rows]).clamp_max_(_FIRST_BUCKETS - 1).int()


def _by_key(high: Array, low: Array, like: torch.Tensor) -> PerBlock:
    """Buckets of equally many floats, so that seven rounds single out any value."""
    first, last = _keys(torch.from_numpy(np.stack([high, low]))).numpy()
    shifts = np.maximum(np.frexp(first - last)[1] - _LATER_BITS, 0).astype(np.int64)
    top, shift = column(first, like), column(shifts, like)
    return lambda x, rows: (
        (top[rows] - _keys(x)).bitwise_right_shift_(shift[rows]).clamp_max_(_LATER_BUCKETS - 1)
    )


def _narrow(x: torch.Tensor, wanted: PerBlock) -> torch.Tensor:
    """The wanted logits of each row in float32, filled up with -inf."""
    pieces: list[torch.Tensor] = []
    for rows in blocks(x):
        block = x[rows]
        found, counts = positions(wanted(block, rows))
        pieces += block.reshape(-1).index_select(0, found).split_with_sizes(counts)
    packed = pad_sequence(pieces, True, -math.inf) if len(pieces) > 1 else pieces[0][None]
    return (packed if packed.shape[1] else pad(packed, 1)).float()


def at_least(x: torch.Tensor, floor: Array) -> torch.Tensor:
    """The logits of each row from its floor up."""
    lowest = column(floor, x)
    return _narrow(x, lambda block, rows: compare(operator.ge, block.float(), lowest[rows]))


def _in_bucket(x: torch.Tensor, buckets: torch.Tensor, chosen: Array) -> torch.Tensor:
    bucket = column(chosen.astype(np.uint8), x)
    return _narrow(x, lambda _, rows: compare(operator.eq, buckets[rows], bucket[rows]))


def _histogram(
    x: torch.Tensor, histogram: torch.Tensor, bucket_of: PerBlock, weigh: PerBlock
) -> torch.Tensor:
    """Adds each logit's weight to its bucket, and returns the bucket of each."""
    buckets = new_bytes(x, torch.uint8)
    for rows, columns in tiles(x):
        block = x[rows, columns].float()
        buckets[rows, columns] = bucket = bucket_of(block, rows)
        histogram[rows].scatter_add_(1, bucket.long(), weigh(block, rows))
    return buckets


def _extent(x: torch.Tensor, ranks: Ranks) -> tuple[Array, Array, Array]:
    """The highest and lowest finite logits of each row, and their count on each rank."""
    summary = []
    for rows in blocks(x):
        block = x[rows].float()
        low, count = block.amin(1), block.new_full((len(block),), x.shape[1])
        if not x.is_cpu or low.min() == -math.inf:
            scratch = block.nan_to_num(neginf=math.inf)
            low = scratch.amin(1)
            count = torch.eq(scratch, block, out=scratch).sum(1)
        summary.append(torch.stack([block.amax(1), low, count], 1))
    every = host(ranks.gather(torch.cat(summary)))
    return every[:, 0::3].max(1), every[:, 1::3].min(1), every[:, 2::3].astype(np.int64)


def _split_tie(value: Array, surplus: Array, tied: Array, ranks: Ranks) -> Cut:
    """Drops the tied tokens with the lowest ids, which are on the lowest ranks."""
    after_lower_ranks = np.maximum(surplus - tied[:, : ranks.rank].sum(1), 0)
    return Cut(value, np.minimum(after_lower_ranks, tied[:, ranks.rank]))


def _cut_among(listed: torch.Tensor, need: Array | None, measure: Measure, ranks: Ranks) -> Cut:
    """The cut among the logits that are left on all the ranks."""
    values, row = host(listed), np.arange(len(listed))
    descending = -np.sort(-values)
    weight = host(measure.weigh(torch.from_numpy(descending).to(listed.device), slice(None)))
    running = torch.from_numpy(weight).cumsum(1).numpy()
    need = measure.needed(running[:, -1]) if need is None else need
    place = (running >= need[:, None]).argmax(1)
    value = descending[row, place]
    tie_end = (descending >= value[:, None]).sum(1, dtype=np.int32)
    surplus = (running[row, tie_end - 1] - need) // weight[row, place]
    tied = (values == value[:, None]).reshape(len(values), ranks.size, -1).sum(2, dtype=np.int32)
    return _split_tie(value, surplus, tied, ranks)


def find_cut(x: torch.Tensor, measure: Measure, ranks: Ranks) -> Cut:
    """The cut of each row. Every row has a finite logit on some rank."""
    row = np.arange(len(x))
    left = need = None  # The weight of the logits that are left, and how much of it is needed.
    while True:
        if ranks.size == 1 and x.numel() <= SMALL:
            return _cut_among(x.float(), need, measure, ranks)
        high, low, counts = _extent(x, ranks)
        if (high == low).all():
            count = counts.sum(1)
            if left is None or need is None:
                left = count * host(measure.weigh(column(high, x), slice(None)))[:, 0]
                need = measure.needed(left)
            return _split_tie(high, (left - need) // (left // count), counts, ranks)
        bucket_count = _FIRST_BUCKETS if need is None else _LATER_BUCKETS
        # Ranks send a list only if it takes no more bytes than the histogram would.
        few = FEW if ranks.size == 1 else min(FEW, 2 * bucket_count)
        if (most := int(counts.max())) <= few:
            listed = pad(at_least(x, low) if x.shape[1] > most else x.float(), most)
            return _cut_among(ranks.gather(listed), need, measure, ranks)
        bucket_of = _by_gap(high, low, measure.reach, x) if need is None else _by_key(high, low, x)
        histogram = x.new_zeros((len(x), bucket_count), dtype=torch.int64)
        buckets = _histogram(x, histogram, bucket_of, measure.weigh)
        weight = host(ranks.add(histogram))
        running = weight.cumsum(1)
        need = measure.needed(running[:, -1]) if need is None else need
        chosen = (running >= need[:, None]).argmax(1)
        left = weight[row, chosen]
        need = need - (running[row, chosen] - left)
        x = _in_bucket(x, buckets, chosen)


def narrow_roughly(
    x: torch.Tensor, top: Array, reach: Array, weigh: PerBlock, share: Array
) -> tuple[torch.Tensor, Array, Array] | None:
    """One round on one rank, with float64 weights.

    Gives the logits of the bucket that takes each row to its `share` of the weight, and the weight
    above and below that bucket. None if the first columns are mostly -inf: a sort may do then.
    """
    _, low, counts = _extent(x[:, : 4 * FEW], Ranks(x.shape[1]))
    if counts.min() <= FEW:
        return None
    histogram = x.new_zeros((len(x), _FIRST_BUCKETS), dtype=torch.float64)
    buckets = _histogram(x, histogram, _by_gap(top, low, reach, x), weigh)
    weight = host(histogram)
    running = weight.cumsum(1)
    chosen = (running >= running[:, -1:] * share[:, None]).argmax(1)
    place = np.arange(_FIRST_BUCKETS) - chosen[:, None]
    return (
        _in_bucket(x, buckets, chosen),
        weight.sum(1, where=place < 0),
        weight.sum(1, where=place > 0),
    )
