"""The numbers behind the page's charts: the gap in bins of position, probability and sequence."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from maskcheck.gap.batch import Batch
from maskcheck.gap.rows import Floats, Ints

_MOST_BINS = 32
_FEWEST_TOKENS_PER_BIN = 40
_PROBABILITY_EDGES = (0.0001, 0.001, 0.01, 0.03, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99)


@dataclass(frozen=True)
class Bin:
    tick: str
    label: str
    count: int
    lost: int
    """Its tokens with probability 0 on one side. The figures below leave them out."""
    mean: float
    low: float
    high: float
    """Nine tokens in ten lie from `low` to `high`."""


@dataclass(frozen=True)
class Chart:
    title: str
    axis: str
    bins: tuple[Bin, ...]

    @property
    def ticks(self) -> list[float]:
        """Round values for the vertical axis, which take in 0 and every bin."""
        values = [0.0, *(value for one in self.bins for value in (one.low, one.mean, one.high))]
        span = max(max(values) - min(values), 1e-9)
        power = 10.0 ** math.floor(math.log10(span / 5))
        step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= span / 5)
        first, last = math.floor(min(values) / step), math.ceil(max(values) / step)
        return [step * number for number in range(first, max(last, first + 1) + 1)]


def charts(batch: Batch) -> list[Chart]:
    by_position = _in_ranges(batch, _ordinals(batch))
    drawn = [
        Chart("By position", "sampled tokens since the start of the response", by_position),
        Chart("By probability", "the rollout's probability of the token, up to", _by_chance(batch)),
    ]
    if batch.row[0] != batch.row[-1]:
        drawn.append(Chart("By sequence", "row of the batch", _in_ranges(batch, batch.row)))
    return drawn


def _ordinals(batch: Batch) -> Ints:
    """Each token's place among the counted ones of its row, so that prompts do not blur it."""
    lengths = np.bincount(batch.row)
    return np.arange(len(batch.row)) - (np.cumsum(lengths) - lengths)[batch.row]


def _in_ranges(batch: Batch, numbers: Ints) -> tuple[Bin, ...]:
    end = int(numbers.max()) + 1
    wanted = min(_MOST_BINS, max(4, len(numbers) // _FEWEST_TOKENS_PER_BIN))
    width = math.ceil(end / wanted)
    ranges = [(start, min(start + width, end) - 1) for start in range(0, end, width)]
    names = [(f"{a:,}", f"{a:,}" if a == b else f"{a:,} to {b:,}") for a, b in ranges]
    return _bins(batch, numbers // width, names)


def _by_chance(batch: Batch) -> tuple[Bin, ...]:
    edges = itertools.pairwise((0, *_PROBABILITY_EDGES, 1))
    names = [(f"{high:g}", f"{low:g} to {high:g}") for low, high in edges]
    log_probs = np.nan_to_num(batch.rollout, nan=-math.inf)
    return _bins(batch, np.searchsorted(np.log(_PROBABILITY_EDGES), log_probs), names)


def _bins(batch: Batch, numbers: Ints, names: Sequence[tuple[str, str]]) -> tuple[Bin, ...]:
    bins = []
    for number, (tick, label) in enumerate(names):
        inside = np.flatnonzero(numbers == number)
        gaps: Floats = batch.gap[inside[batch.finite[inside]]]
        figures = (gaps.mean(), *np.quantile(gaps, (0.05, 0.95))) if len(gaps) else (0, 0, 0)
        bins.append(Bin(tick, label, len(gaps), len(inside) - len(gaps), *map(float, figures)))
    return tuple(bins)
