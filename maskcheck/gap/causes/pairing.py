"""`shift` and `order`: the right numbers in the wrong places.

Either is named only if moving the numbers back closes the gap.
"""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from maskcheck.gap.batch import Batch, Side
from maskcheck.gap.causes.diagnosis import Cause, Diagnosis
from maskcheck.gap.rows import Floats, Ints

# Two rows are compared by their unlikeness: the sum of their gaps over the sum of their sizes. It
# is about 0.02 under rounding, up to 0.3 under a wrong temperature, and 0.6 for unrelated rows.
_UNLIKE = 0.3
_ALIKE = 0.25
_ALIKE_PER_TELLING_TOKEN = 0.015
"""A short row must match more closely, since among many candidates one is near it by chance."""
_IMPROVEMENT = 0.5
_SIZE_PER_TOKEN = 0.02
"""Added to the sizes, so that a row of near-certain tokens is not unlike itself."""
_TELLING = -0.1
"""A log-prob below this helps to tell one row from another."""
_FEWEST_TELLING, _FEWEST_AFTER_PARTING = 4, 16
_LOWEST = -20.0
_PARTED = 0.75
"""In nats. The first gap as large as this marks where two sides part."""
_ROWS_TRIED, _TOKENS_TRIED, _MOST_CANDIDATES = 32, 96, 20_000
_SHARE_MATCHED = 0.75
_LAGS = np.array([lag for size in range(1, 513) for lag in (size, -size)])
_NEAR_LAGS = _LAGS[:8]


@dataclass(frozen=True)
class _Search:
    """Looks for the counted tokens of one side among all that the other side saved."""

    batch: Batch
    anchor: Side

    def other_at(self, rows: Ints, columns: Ints) -> Floats:
        """NaN outside a row."""
        saved = self.batch.saved(self.anchor.other)
        inside = (columns >= 0) & (columns < saved.lengths[rows])
        starts = np.cumsum(saved.lengths) - saved.lengths
        values = saved.values[np.where(inside, starts[rows] + columns, 0)]
        return np.where(inside, _bounded(values), np.nan)

    def best(self, tokens: Ints, rows: Ints, lags: Ints) -> tuple[int, float] | None:
        """Which candidate matches these tokens, and the mean gap that it leaves.

        `rows` and `lags` broadcast to `[candidates, tokens]`.
        """
        own = _bounded(self.batch.side(self.anchor)[tokens])
        present = _unlikeness(own, _bounded(self.batch.side(self.anchor.other)[tokens]))
        candidates = self.other_at(rows, self.batch.column[tokens] + lags)
        unlikeness = _unlikeness(own, candidates)
        telling = ((own < _TELLING) & ~np.isnan(candidates)).sum(axis=-1)
        most = np.minimum(
            _ALIKE_PER_TELLING_TOKEN * telling, min(_ALIKE, _IMPROVEMENT * float(present))
        )
        overlaps = np.isnan(candidates).mean(axis=-1) <= 0.5
        matches = overlaps & (telling >= _FEWEST_TELLING) & (unlikeness < most)
        if not matches.any():
            return None
        winner = int(np.where(matches, unlikeness, np.inf).argmin())
        # A token at the edge is now paired with padding, so its gap is clipped.
        return winner, float(np.nanmean(np.minimum(np.abs(own - candidates[winner]), 1)))


@dataclass(frozen=True)
class UnlikeRows:
    count: int
    total: int
    tried: dict[int, Ints]
    """Some of them, each with the indices of its first tokens."""

    def __str__(self) -> str:
        if self.count == self.total:
            return "every row"
        return f"{self.count:,} of {self.total:,} rows"


def unlike_rows(batch: Batch) -> UnlikeRows:
    left, right = _bounded(batch.rollout), _bounded(batch.trainer)
    lengths = np.bincount(batch.row)
    gaps = np.bincount(batch.row, np.abs(left - right) * batch.finite)
    sizes = np.bincount(batch.row, -(left + right) * batch.finite) + _SIZE_PER_TOKEN * lengths
    unlike = np.flatnonzero(gaps > _UNLIKE * sizes)
    longest = unlike[np.argsort(-lengths[unlike], kind="stable")[:_ROWS_TRIED]]
    starts = np.cumsum(lengths) - lengths
    tried = {}
    for row in np.sort(longest):
        tokens = starts[row] + np.arange(lengths[row])
        # A row may open with a long stretch of certain tokens, as every other row does.
        telling = np.minimum(left[tokens], right[tokens]) < _TELLING
        if telling.any():
            tried[int(row)] = tokens[telling][:_TOKENS_TRIED]
    return UnlikeRows(len(unlike), int(np.count_nonzero(lengths)), tried)


def shifted_arrays(batch: Batch, unlike: UnlikeRows) -> Diagnosis | None:
    if not unlike.tried:
        return None
    search = _Search(batch, Side.ROLLOUT)
    # All rows at once, for rows that are too short to match alone; else each with its own lag.
    tokens = np.concatenate(list(unlike.tried.values()))
    if together := search.best(tokens, batch.row[tokens], _NEAR_LAGS[:, None]):
        lags, left = Counter([int(_NEAR_LAGS[together[0]])]), together[1]
    else:
        found = [
            search.best(t, batch.row[t], _LAGS[:, None]) for t in _judged(batch, unlike).values()
        ]
        matched = [match for match in found if match]
        if not matched or len(matched) < _SHARE_MATCHED * len(found):
            return None
        lags = Counter(int(_LAGS[winner]) for winner, _ in matched)
        left = float(np.mean([gap for _, gap in matched]))

    lag = lags.most_common(1)[0][0]
    if len(lags) == 1:
        where = f"position i matches the trainer's position i {'+' if lag > 0 else '-'} {abs(lag)}"
    else:
        where = (
            f"values are in the trainer's row too, moved by {min(lags):+} to {max(lags):+} places"
        )
    evidence = (f"In {unlike} the two sides are far apart, and the rollout's {where}.", _left(left))
    if len(lags) == 1:
        fix = (
            "Slice both arrays to the same tokens. The logits at one position score the token at "
            "the next, so a response of n tokens takes `logits[:, -n - 1 : -1]`."
        )
    else:
        fix = "Pad both arrays on the same side, and cut each row at the length of its own prompt."
    return Diagnosis(Cause.SHIFT, evidence, fix)


def shifted_midway(batch: Batch) -> Diagnosis | None:
    """The sides agree at first, and are shifted from some token on."""
    far_apart = np.flatnonzero(np.abs(batch.gap) > _PARTED)
    if not len(far_apart):
        return None
    parting = np.full(batch.row[-1] + 1, len(batch.row))
    np.minimum.at(parting, batch.row[far_apart], far_apart)
    ends = batch.only(np.arange(len(batch.row)) >= parting[batch.row])
    unlike = unlike_rows(ends)
    # These tokens were picked for their gap, so a few of them would match elsewhere too easily.
    is_enough = sum(map(len, unlike.tried.values())) >= _FEWEST_AFTER_PARTING
    if not is_enough or not (found := shifted_arrays(ends, unlike)):
        return None
    first = parting[next(iter(unlike.tried))]
    evidence = (
        f"The sides part within a row, as at {batch.place(first)}. What follows is about the "
        "tokens from there on.",
        *found.evidence,
    )
    fix = (
        "One side has gained or lost a token. Give the trainer the ids that were sampled, and do "
        "not tokenize the text again, also between the turns of a conversation."
    )
    return Diagnosis(Cause.SHIFT, evidence, fix)


def reordered_rows(batch: Batch, unlike: UnlikeRows) -> Diagnosis | None:
    judged = _judged(batch, unlike)
    row_count = len(batch.arrays.rollout.lengths)
    # The mask belongs to one side's order. Only that side's counted tokens are all real.
    attempts = []
    for anchor in Side:
        search, matched = _Search(batch, anchor), {}
        for row, tokens in judged.items():
            first = max(0, min(row - _MOST_CANDIDATES // 2, row_count - _MOST_CANDIDATES))
            candidates = np.arange(first, min(row_count, first + _MOST_CANDIDATES))
            if match := search.best(tokens, candidates[:, None], np.zeros((1, 1), int)):
                matched[row] = (int(candidates[match[0]]), match[1])
        attempts.append((matched, anchor))
    matched, anchor = max(attempts, key=lambda attempt: len(attempt[0]))
    # A row in which another's values were found is accounted for as well.
    placed = judged.keys() & {*matched, *(other for other, _ in matched.values())}
    if not matched or len(placed) < _SHARE_MATCHED * len(judged):
        return None

    examples = ", ".join(f"{row} is {other}" for row, (other, _) in list(matched.items())[:4])
    evidence = (
        f"In {unlike} the two sides are far apart. Of {len(judged)} that were tried, "
        f"{len(placed)} are found in another row ({anchor}'s row, then {anchor.other}'s): "
        f"{examples}.",
        _left(float(np.mean([gap for _, gap in matched.values()]))),
    )
    fix = (
        "Find the step that reorders one array and not the other: balancing by length, dynamic "
        "micro-batches, a gather over ranks, or `repeat` for `repeat_interleave`. Carry an index "
        "with each sequence, and sort by it."
    )
    return Diagnosis(Cause.ORDER, evidence, fix)


def _judged(batch: Batch, unlike: UnlikeRows) -> dict[int, Ints]:
    """The rows that have enough in them to be recognised elsewhere."""
    return {
        row: tokens
        for row, tokens in unlike.tried.items()
        if np.count_nonzero(batch.rollout[tokens] < _TELLING) >= _FEWEST_TELLING
    }


def _left(gap: float) -> str:
    return f"Paired that way, the rows that were tried are about {gap:.2g} nats apart."


def _bounded(log_probs: Floats) -> Floats:
    """NaN and -inf become the lowest value, so that they match each other and little else."""
    bounded: Floats = np.minimum(np.fmax(log_probs, _LOWEST), 0)
    return bounded


def _unlikeness(own: Floats, others: Floats) -> Floats:
    sizes = np.nansum(_SIZE_PER_TOKEN - own - others, axis=-1) + _SIZE_PER_TOKEN
    unlikeness: Floats = np.nansum(np.abs(own - others), axis=-1) / sizes
    return unlikeness
