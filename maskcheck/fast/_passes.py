"""The passes over whole rows that selection needs, and how the torch back end makes them.

All else works on short lists or on a few numbers a row. `_triton.passes` has the same functions.
"""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence

from maskcheck.fast import _mass
from maskcheck.fast._arguments import Array
from maskcheck.fast._tensors import column, column_runs, compare, finite, pad, row_runs, true_places

BLOCK = 128
"""A row's first pass takes the maximum of each block of this many columns."""
BUCKETS = 256

PerRun = Callable[[torch.Tensor, slice], torch.Tensor]
"""A function of some rows of float32 logits, and of which rows they are."""


@dataclass(frozen=True)
class Measure:
    """How each row's logits are weighed, and put into even buckets from the top down."""

    vocab: int
    top: Array
    floor: Array
    """Lower logits weigh nothing. It is finite."""
    scale: Array
    """Buckets for each unit of a logit. The last bucket takes all the rest."""
    slope: Array | None
    """That of `_mass.weights`, or None if every token weighs 1."""

    def weigher(self, like: torch.Tensor) -> PerRun:
        floor = column(self.floor, like)
        if self.slope is None:
            return lambda x, rows: (x >= floor[rows]).long()
        top, slope = column(self.top, like), column(self.slope, like)
        floored = (self.floor > _mass.LOWEST).any()

        def weigh(x: torch.Tensor, rows: slice) -> torch.Tensor:
            weight = _mass.weights(x, top[rows], slope[rows], self.vocab)
            return weight.mul_(x >= floor[rows]) if floored else weight

        return weigh

    def bucketer(self, like: torch.Tensor) -> PerRun:
        top, scale = column(self.top, like), column(self.scale, like)
        return lambda x, rows: (top[rows] - x).mul_(scale[rows]).clamp_max_(BUCKETS - 1).int()


@dataclass(frozen=True)
class Cut:
    """For each row, the lowest kept logit, and how many tokens that hold it this rank drops."""

    value: Array
    dropped: Array


class Passes(Protocol):
    def block_maxima(self, x: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """The logits to give to the other passes, and each block's highest finite one or -inf."""

    def histogram(self, x: torch.Tensor, measure: Measure) -> torch.Tensor:
        """The weight of each bucket, as `[rows, BUCKETS]`."""

    def in_bucket(self, x: torch.Tensor, measure: Measure, chosen: Array) -> torch.Tensor:
        """Each row's logits in one bucket and not below the floor, filled up with -inf."""

    def keep_from(self, x: torch.Tensor, cut: Cut, out: torch.Tensor) -> None:
        """Writes the mask to the contiguous `out`. A split tie drops the lowest ids."""


def weigh_buckets(x: torch.Tensor, buckets: int, bucket_of: PerRun, weigh: PerRun) -> torch.Tensor:
    weight = x.new_zeros((len(x), buckets), dtype=torch.int64)
    for rows in row_runs(x):
        for part in column_runs(x[rows]):
            run = part.float()
            weight[rows].scatter_add_(1, bucket_of(run, rows).long(), weigh(run, rows))
    return weight


def narrow(x: torch.Tensor, wanted: PerRun) -> torch.Tensor:
    """The wanted logits of each row in float32, filled up with -inf."""
    pieces: list[torch.Tensor] = []
    for rows in row_runs(x):
        flags = torch.cat([wanted(part.float(), rows) for part in column_runs(x[rows])], 1)
        found, counts = true_places(flags)
        pieces += x[rows].take(found).float().split_with_sizes(counts)
    packed = pad_sequence(pieces, True, -math.inf)
    return packed if packed.shape[1] else pad(packed, 1)


def block_maxima(x: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    whole = x.shape[1] // BLOCK
    parts = [x[:, : whole * BLOCK].view(len(x), whole, BLOCK).amax(2)]
    if x.shape[1] % BLOCK:
        parts.append(x[:, whole * BLOCK :].amax(1, keepdim=True))
    # Under autocast, `cat` refuses the half type that is not autocast's own.
    maxima = torch.cat([part.float() for part in parts], 1)
    # NaN and +inf are rare, so it pays to look for them before making a copy without them.
    return (x, maxima) if maxima.max() < math.inf else block_maxima(finite(x))


def histogram(x: torch.Tensor, measure: Measure) -> torch.Tensor:
    return weigh_buckets(x, BUCKETS, measure.bucketer(x), measure.weigher(x))


def in_bucket(x: torch.Tensor, measure: Measure, chosen: Array) -> torch.Tensor:
    bucket_of, bucket = measure.bucketer(x), column(chosen.astype(np.int32), x)
    listed = narrow(x, lambda run, rows: compare(operator.eq, bucket_of(run, rows), bucket[rows]))
    return listed.masked_fill_(listed < column(measure.floor, x), -math.inf)


def keep_from(x: torch.Tensor, cut: Cut, out: torch.Tensor) -> None:
    floor = column(cut.value, x)
    for rows in row_runs(x):
        run = x[rows].float()
        out[rows] = compare(operator.ge, run, floor[rows])
        if cut.dropped[rows].any():
            found, counts = true_places(compare(operator.eq, run, floor[rows]))
            ties = zip(found.split_with_sizes(counts), cut.dropped[rows].tolist(), strict=True)
            out[rows].view(-1).index_fill_(0, torch.cat([ids[:n] for ids, n in ties]), False)
