"""`shift`, where one side reads each label from the logits of the position beside it.

That side's log-probs are then tiny, and match nothing in the other's. Four traces remain, and any
one of them tells this from wrong weights or from the labels of another row.
"""

import math
from dataclasses import dataclass

import numpy as np

from maskcheck.gap.batch import Batch, Side
from maskcheck.gap.causes import statistics
from maskcheck.gap.causes.diagnosis import Cause, Diagnosis
from maskcheck.gap.rows import Bools, Floats, Ints

_FAR_BELOW = 1.5
"""The median gap, in nats. A shift gives 3 to 20, and a wrong prompt less than 1."""
_MOST_CORRELATION = 0.8
"""A shift leaves up to 0.6, since a rare token is unlikely anywhere."""
_LOWEST = -60.0
_AGREEMENT = 0.75
"""In nats. It leaves room for the rounding of coarse logits."""
_CONTROL_LAGS = (-4, -3, -2, 2, 3, 4)
_FEWEST_REPEATS = 2
_FEWEST_CLASHES = 8
_SMALLEST_GAIN = 0.015
"""The share of the variance that a neighbour must explain. Others explain up to 0.005."""
_NEIGHBOUR = {-1: "previous", 1: "next"}


@dataclass(frozen=True)
class _Tokens:
    batch: Batch
    broken: Side
    index: Ints

    def wrong(self) -> Floats:
        return np.fmax(self.batch.side(self.broken)[self.index], _LOWEST)

    def beside(self, lag: int) -> tuple[Ints, Bools]:
        """Each token's neighbour at that lag, and whether it has one."""
        row, column = self.batch.row, self.batch.column
        others = np.clip(self.index + lag, 0, len(row) - 1)
        return others, (row[others] == row[self.index]) & (
            column[others] - column[self.index] == lag
        )

    def right(self, index: Ints) -> Floats:
        return np.fmax(self.batch.side(self.broken.other)[index], _LOWEST)


def far_below(batch: Batch) -> tuple[Side, float] | None:
    """The side that finds most sampled tokens far less likely than the other does, and how far."""
    index = statistics.sample(batch)
    if not len(index):
        return None
    median = float(np.median(batch.gap[index]))
    if abs(median) < _FAR_BELOW:
        return None
    return (Side.TRAINER if median < 0 else Side.ROLLOUT), abs(median)


def shifted_labels(batch: Batch) -> Diagnosis | None:
    if not (below := far_below(batch)):
        return None
    broken, distance = below
    tokens = _Tokens(batch, broken, statistics.sample(batch))
    wrong, right = tokens.wrong(), tokens.right(tokens.index)
    if not wrong.std() or not right.std() or np.corrcoef(wrong, right)[0, 1] > _MOST_CORRELATION:
        return None
    traces = (trace(tokens, lag) for trace in _TRACES for lag in (-1, 1))
    if not (sentence := next(filter(None, traces), None)):
        return None
    evidence = (f"The median token is {distance:.3g} nats less likely to {broken}.", sentence)
    if broken is Side.TRAINER:
        fix = (
            "The trainer's labels and logits are off by one. Pair `logits[:, :-1]` with "
            "`input_ids[:, 1:]`, and shift only once: some fused losses shift by themselves."
        )
    else:
        fix = (
            "The rollout's labels and logits are off by one. It must report each token's log-prob "
            "from the logits that the token was sampled from."
        )
    return Diagnosis(Cause.SHIFT, evidence, fix)


def _shared_logits(tokens: _Tokens, lag: int) -> str | None:
    """Two probabilities from one softmax cannot add up to more than 1."""

    def clashes(lag: int) -> int:
        others, present = tokens.beside(lag)
        right, wrong = tokens.right(others), tokens.wrong()
        too_much = wrong > _left_over(right) + 0.5
        may_be_one_token = np.abs(wrong - right) < _AGREEMENT
        return int(np.count_nonzero(present & ~may_be_one_token & too_much))

    here, usual = clashes(lag), float(np.mean([clashes(other) for other in _CONTROL_LAGS]))
    # Under the right logits and the wrong labels, it is lag 0 that has no clashes.
    if usual < _FEWEST_CLASHES or here > usual / 10 or clashes(0) < usual / 3:
        return None
    return (
        f"Its probability and {tokens.broken.other}'s for the {_NEIGHBOUR[lag]} token add up to "
        f"more than 1 at {here:,} positions, against {usual:,.0f} for tokens further off. So it "
        f"reads the logits of the {_NEIGHBOUR[lag]} position."
    )


def _repeats(tokens: _Tokens, lag: int) -> str | None:
    """Where a token comes twice running, the wrong label is the right one."""
    ids = tokens.batch.tokens
    if ids is None:
        return None
    others, present = tokens.beside(lag)
    repeated = present & (ids[others] == ids[tokens.index])
    wrong, count = tokens.wrong(), np.count_nonzero(repeated)
    for scored in (tokens.index, others):  # The labels moved, or the logits did.
        agrees = np.abs(wrong - tokens.right(scored)) < _AGREEMENT
        if count < _FEWEST_REPEATS or repeated.all() or agrees[repeated].mean() < 0.9:
            continue
        # One softmax has room for only one likely token. If both sides find it, it is a repeat.
        both_likely = np.minimum(wrong, tokens.right(scored)) > math.log(0.7)
        if np.count_nonzero(both_likely & present & ~repeated) > count / 20:
            continue
        by_chance = (np.count_nonzero(agrees[~repeated]) + 1) / np.count_nonzero(~repeated)
        hits = np.count_nonzero(agrees[repeated])
        if by_chance < 0.15 and hits * math.log(by_chance) < math.log(1e-3):
            return (
                f"The two agree on {hits:,} of the {count:,} tokens that are the same as the "
                f"{_NEIGHBOUR[lag]} one, where a shift does no harm, and on "
                f"{agrees[~repeated].mean():.1%} of the rest."
            )
    return None


def _ids(tokens: _Tokens, lag: int) -> str | None:
    """A log-prob depends most on the token that is scored."""
    ids = tokens.batch.tokens
    if ids is None:
        return None

    def dependence(lag: int) -> tuple[float, int]:
        others, present = tokens.beside(lag)
        return statistics.likeness_within(ids[others][present], tokens.wrong()[present])

    (here, count), (own, _) = dependence(lag), dependence(0)
    usual = max(0.0, float(np.mean([dependence(other)[0] for other in _CONTROL_LAGS])))
    stands_out = here - usual > max(0.2, statistics.SURE / math.sqrt(max(count, 1)))
    if not stands_out or here < max(0.4, own - 0.1):
        return None
    return (
        f"Its log-probs follow the id of the {_NEIGHBOUR[lag]} token, with a correlation of "
        f"{here:.2f}, against {own:.2f} for the token itself and {usual:.2f} for those further off."
    )


def _one_neighbour(tokens: _Tokens, lag: int) -> str | None:
    """The wrong value has a label or logits in common with one neighbour, and not the other."""
    neighbours = {offset: tokens.beside(offset) for offset in range(-2, 3)}
    inside = np.logical_and.reduce([present for _, present in neighbours.values()])
    wrong = tokens.wrong()[inside]
    # A running sum of log-probs leans on the previous token too, but it hardly moves.
    if len(wrong) < 100 or np.median(np.abs(np.diff(wrong))) < 0.5:
        return None

    def unexplained(without: int | None) -> float:
        rights = [
            tokens.right(i[inside]) for offset, (i, _) in neighbours.items() if offset != without
        ]
        terms = np.stack([np.ones(len(wrong)), *rights, *map(_left_over, rights)], axis=1)
        weights = np.linalg.lstsq(terms, wrong, rcond=None)[0]
        return float((wrong - terms @ weights).var()) + 1e-9

    full = unexplained(None)
    here, opposite = (1 - full / unexplained(offset) for offset in (lag, -lag))
    is_sure = here * len(wrong) > (statistics.SURE + 0.5) ** 2  # It has two terms to be lucky with.
    if not is_sure or here < max(_SMALLEST_GAIN, 3 * opposite):
        return None
    return (
        f"Its log-probs follow {tokens.broken.other}'s for the {_NEIGHBOUR[lag]} token, which "
        f"explains {here:.1%} of their variance, against {opposite:.1%} for the {_NEIGHBOUR[-lag]}."
    )


def _left_over(log_probs: Floats) -> Floats:
    """The log of the probability that is left for every other token."""
    left_over: Floats = np.log(np.maximum(-np.expm1(log_probs), 1e-6))
    return left_over


_TRACES = (_shared_logits, _repeats, _ids, _one_neighbour)
