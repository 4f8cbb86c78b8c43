"""`rounding`: the gap is small and even.

There is no mark that proves rounding, so each test here is one that rounding must pass. Each gives
a sentence if it fails, and `unexplained` shows those sentences.
"""

import math
from collections.abc import Iterator

import numpy as np

from maskcheck.gap.batch import Batch, Side
from maskcheck.gap.causes import patterns, statistics
from maskcheck.gap.causes.diagnosis import Cause, Diagnosis
from maskcheck.gap.causes.statistics import Odds
from maskcheck.gap.rows import Bools, Floats, Ints

# The "typical" gap is the mean one over uncertain tokens. Certain tokens have next to none, so a
# mean over all would say more of the model's confidence than of its rounding.
UNCERTAIN = math.log(0.7)
SMALL = 0.1
"""The typical gap of logits below 32, which bfloat16 rounds in steps of 1/8 or less."""
LARGEST = 0.35
"""That of GPT-2, whose logits are near -100, at a temperature of 0.7."""
WIDEST_SCATTER = 0.45
"""The standard deviation of that model's changes in log-odds."""
_OUTLIER_NATS, _OUTLIER_TIMES_TYPICAL = 1.0, 7
_TOKENS_PER_OUTLIER = 2000
"""A large model does have a rare wild token, as when rounding sends it to another expert."""
NEGLIGIBLE = 1e-3
"""In nats. No pattern in a gap below this is worth a name."""
MOST_TILT = 0.015
"""Temperatures that are less than 1.5% apart are not told from rounding."""
_ENOUGH_TOKENS = 1000


def rounding(batch: Batch, index: Ints) -> Diagnosis:
    size = typical(batch, index)
    if not batch.gap.any():
        evidence = (
            "The two sides are identical. If one is a copy of the other, as in verl's bypass mode, "
            "then nothing was compared.",
        )
        return Diagnosis(Cause.ROUNDING, evidence, "None is needed.")
    sentences = [
        f"The gap is small and even: {size:.2g} nats for a typical uncertain token, with a signed "
        f"mean of {batch.gap.mean():+.2g} over all. It leans neither way, and no row or position "
        "stands out."
    ]
    if size > SMALL:
        sentences.append(
            "That is much for rounding. It fits bfloat16 logits beyond 32 or a low temperature, "
            "but slightly stale or quantised weights look the same."
        )
    if len(batch.gap) < _ENOUGH_TOKENS:
        sentences.append(
            f"A mild cause can hide in so few tokens; save {_ENOUGH_TOKENS:,} or more to be surer."
        )
    fix = (
        "Correct for it with importance sampling, or make it smaller: take the logits, the "
        "temperature and the softmax in float32 on both sides. `maskcheck diff log-probs TRAINER "
        "ROLLOUT` shows how much arises after the logits."
    )
    return Diagnosis(Cause.ROUNDING, tuple(sentences), fix)


def objections(batch: Batch, index: Ints, odds: Odds) -> Iterator[str]:
    """A sentence for each way in which the gap of the finite tokens is unlike rounding."""
    if not len(index) or np.abs(batch.gap).max() < NEGLIGIBLE:
        return
    size = typical(batch, index)
    if size > LARGEST * _allowance(len(index)):
        yield f"The gap is too large for rounding: {size:.2g} nats for a typical uncertain token."
    elif size > SMALL:
        yield from _unlike_coarse_rounding(batch, index, odds, size)

    bound = outlier_bound(size)
    outliers = np.abs(batch.gap) > bound
    if are_too_many(outliers, len(outliers)):
        yield f"The gap is over {bound:.2g} nats at {outliers.sum():,} of {len(outliers):,} tokens."
    if size > NEGLIGIBLE:
        if direction := lean(odds):
            higher = Side.TRAINER if direction > 0 else Side.ROLLOUT
            yield f"The gap leans one way: {higher} is higher more than chance allows."
        if statistics.slope(odds.level, odds.change).exceeds(max(MOST_TILT, size / 8)):
            yield "The gap changes with the token's probability."
    yield from patterns.uneven(batch, size)
    yield from patterns.penalised(batch, index, size)


def typical(batch: Batch, index: Ints) -> float:
    uncertain = np.minimum(batch.rollout[index], batch.trainer[index]) < UNCERTAIN
    gaps = np.abs(batch.gap[index])
    return float((gaps[uncertain] if uncertain.any() else gaps).mean())


def lean(odds: Odds) -> int:
    """1 if the trainer is surely the higher on the whole, -1 if the rollout is, and else 0."""
    if not len(odds.gap) or np.abs(odds.gap).mean() < NEGLIGIBLE / 10:
        return 0
    uncertain = odds.level < 0
    for values, weights in (
        (odds.change, odds.weights),
        (odds.gap[uncertain], odds.weights[uncertain]),
    ):
        mean = statistics.mean(values, weights)
        # Rounding can lean a little: a bfloat16 sum drops the smallest of its terms.
        if len(values) and mean.exceeds(0.15 * float(values.std())):
            return 1 if mean.value > 0 else -1
    return 0


def is_scattered(odds: Odds) -> bool:
    """Whether the log-odds of likely tokens change by more than the worst rounding."""
    changes = odds.change[odds.level > 0]
    return len(changes) >= 20 and changes.std() > WIDEST_SCATTER * _allowance(len(changes))


def _allowance(count: int) -> float:
    """A few tokens may be far from their mean by chance."""
    return 1 + 2 / math.sqrt(count)


def are_too_many(outliers: Bools, tokens: int) -> bool:
    return bool(np.count_nonzero(outliers) > tokens // _TOKENS_PER_OUTLIER)


def outlier_bound(size: float) -> float:
    return max(_OUTLIER_NATS, _OUTLIER_TIMES_TYPICAL * min(size, LARGEST))


def grid(log_probs: Floats) -> float:
    """The step of a side whose values are all multiples of 1/32 or more, and else 0.

    A logit less its log-sum-exp is such a multiple, if both are in bfloat16.
    """
    values = log_probs[log_probs < 0]
    steps = (step for step in (1 / 2, 1 / 4, 1 / 8, 1 / 16, 1 / 32) if len(values) >= 8)
    return next((step for step in steps if np.mean(values % step == 0) > 0.8), 0.0)


def _unlike_coarse_rounding(batch: Batch, index: Ints, odds: Odds, size: float) -> Iterator[str]:
    """A gap this large is as likely to come from the weights, so more is asked of it."""
    left, right, gaps = batch.rollout[index], batch.trainer[index], batch.gap[index]
    uncertain = np.minimum(left, right) < UNCERTAIN
    if np.count_nonzero(uncertain) >= 30 and np.sqrt(np.mean(gaps[uncertain] ** 2)) > 1.75 * size:
        yield "The gap is both larger and less even than rounding: a few tokens have most of it."
    if is_scattered(odds):
        yield "The odds of likely tokens change more than rounding would change them."
    # Noise in the logits hardly moves a token that is far ahead of its rivals.
    certain = statistics.mean(np.abs(gaps[np.maximum(left, right) > -0.02]))
    if certain.exceeds(size / 2, sureness=3) and not (grid(left) or grid(right)):
        yield f"Even near-certain tokens are {certain.value:.2g} nats apart."
    if batch.tokens is not None:
        likeness, count = statistics.likeness_within(
            batch.tokens[index][uncertain], gaps[uncertain]
        )
        # The members of a group share their mean, which makes chance correlations larger.
        if count and likeness > max(0.35, 1.5 * statistics.SURE / math.sqrt(count)):
            yield (
                f"The same token id has much the same gap each time (a correlation of "
                f"{likeness:.2f}), as when the two sides have different weights."
            )
