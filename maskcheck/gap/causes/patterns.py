"""Where in the batch the gap sits. Each pattern is a lead, and none proves a cause."""

import math
from collections.abc import Iterator

import numpy as np

from maskcheck.gap.batch import Batch
from maskcheck.gap.causes import statistics
from maskcheck.gap.rows import Bools, Ints

_SMALLEST_GAP = 0.3
"""In nats. A part of the batch must have this mean gap, and more than the rest, to stand out."""
_TIMES_THE_REST = 4
_FEWEST_IN_ROW, _FEWEST_ROWS = 8, 4
_ROWS_SHOWN = 5


def uneven(batch: Batch, typical: float) -> Iterator[str]:
    """Rows and positions that stand out, however small a share of the batch they are."""
    sizes, lengths = np.abs(batch.gap), np.bincount(batch.row)
    means = np.bincount(batch.row, sizes) / np.maximum(lengths, 1)
    long_enough = lengths >= _FEWEST_IN_ROW
    if np.count_nonzero(long_enough) > 1:
        usual = float(np.quantile(means[long_enough], 0.4, method="lower"))
        # One wild token does not make a bad row, so a quarter of its tokens must be far off.
        bound = max(_SMALLEST_GAP, _TIMES_THE_REST * usual, min(3 * typical, 1))
        mostly = np.bincount(batch.row, sizes > bound) >= np.maximum(lengths / 4, 5)
        if len(rows := np.flatnonzero(mostly & (means > bound))):
            listed = ", ".join(map(str, rows[:_ROWS_SHOWN])) + ", ..." * (len(rows) > _ROWS_SHOWN)
            yield (
                f"Some rows stand out ({listed}), with a gap of {means[rows].mean():.2g} nats "
                f"against {usual:.2g} in a usual row. See whether they were padded, cut short or "
                "resumed differently."
            )

    ends = np.cumsum(lengths)[lengths > 0]
    starts = ends - lengths[lengths > 0]
    for words, tokens, lead in (
        ("first", starts, "The two sides may end the prompt differently."),
        ("last", ends - 1, "An end token may have been added after sampling."),
    ):
        if _FEWEST_ROWS <= len(tokens) < len(sizes):
            here = float(np.median(sizes[tokens]))
            rest = (sizes.sum() - sizes[tokens].sum()) / (len(sizes) - len(tokens))
            if here > max(_SMALLEST_GAP, _TIMES_THE_REST * rest, min(3 * typical, 1)):
                yield (
                    f"The {words} token of a row has a gap of {here:.2g} nats, against {rest:.2g} "
                    f"for the others. {lead}"
                )


def leads(batch: Batch, index: Ints) -> Iterator[str]:
    """More to go on, for a gap that is already known not to be rounding."""
    if not len(index):
        return
    lengths = np.bincount(batch.row)
    ordinals = index - (np.cumsum(lengths) - lengths)[batch.row[index]]
    early, late = ordinals <= np.quantile(ordinals, 0.25), ordinals > np.quantile(ordinals, 0.75)
    sizes = np.abs(batch.gap[index])
    first, last = statistics.mean(sizes[early]), statistics.mean(sizes[late])
    if abs(first.value - last.value) > statistics.SURE * math.hypot(first.error, last.error):
        trend = f"from {first.value:.2g} nats early in a response to {last.value:.2g} late in it"
        if first.value > 2.5 * last.value:
            yield f"The gap falls {trend}, as when the two sides see different prompts."
        elif last.value > 2.5 * first.value:
            yield f"The gap grows {trend}, as with a penalty, wrong positions or a lost token."


def penalised(batch: Batch, index: Ints, typical: float) -> Iterator[str]:
    """A penalty lowers the tokens that came before, and so raises the new ones."""
    if batch.tokens is None:
        return
    repeated = _repeated(batch.row[index], batch.tokens[index])
    again, new = (statistics.mean(batch.gap[index][part]) for part in (repeated, ~repeated))
    difference = statistics.Estimate(again.value - new.value, math.hypot(again.error, new.error))
    are_opposite = again.value * new.value < 0 and again.exceeds(sureness=2.5)
    if are_opposite and difference.exceeds(max(0.01, typical / 3)):
        yield (
            f"The signed gap is {again.value:+.2g} nats for tokens that came earlier in their "
            f"response, and {new.value:+.2g} for new ones. See whether one side applies a "
            "repetition, frequency or presence penalty."
        )


def _repeated(rows: Ints, ids: Ints) -> Bools:
    distinct, numbers = np.unique(ids, return_inverse=True)
    _, firsts = np.unique(rows * len(distinct) + numbers, return_index=True)
    repeated = np.ones(len(ids), bool)
    repeated[firsts] = False
    return repeated
