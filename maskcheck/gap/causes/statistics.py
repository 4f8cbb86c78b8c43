"""The few statistics that the causes share."""

import math
from dataclasses import dataclass

import numpy as np

from maskcheck.gap.batch import Batch, Side
from maskcheck.gap.rows import Bools, Floats, Ints

SURE = 4.5
"""How many standard errors an effect must be from 0 before it is believed."""
CERTAIN = -1e-9
"""A log-prob above this is an exact 0."""
_MOST_TOKENS = 200_000
"""Shapes are judged on this many tokens. Counts of rare tokens and of rows use them all."""
_SMALLEST_RESOLVED = 1e-5
"""Nearer to 0 than this, a float32 log-softmax keeps too few digits for log-odds."""


def sample(batch: Batch, among: Bools | None = None) -> Ints:
    """The indices of finite tokens, spread evenly over the batch."""
    index = np.flatnonzero(batch.finite if among is None else batch.finite & among)
    return index[:: math.ceil(len(index) / _MOST_TOKENS) or 1]


def log_odds(log_probs: Floats) -> Floats:
    """log(p / (1 - p)). Noise in the logits is about equally large everywhere on this scale."""
    odds: Floats = log_probs - np.log(np.maximum(-np.expm1(log_probs), 1e-12))
    return odds


@dataclass(frozen=True)
class Odds:
    """The tokens whose log-odds both sides resolve."""

    level: Floats
    """The mean of the two sides' log-odds."""
    change: Floats
    """The trainer's less the rollout's."""
    gap: Floats
    weights: Floats
    """The rollout sampled these tokens, so it favours those that its own noise raised. Weights of
    the square root of the importance ratio take that tilt out."""
    row: Ints

    @staticmethod
    def of(batch: Batch, index: Ints) -> "Odds":
        left, right = batch.rollout[index], batch.trainer[index]
        keep = (left < -_SMALLEST_RESOLVED) & (right < -_SMALLEST_RESOLVED)
        level = (log_odds(left) + log_odds(right)) / 2
        for side in Side:
            # A side that rounds to 0 is also too coarse for the values next to 0.
            keep &= level < log_odds(np.array(-2 * step_from_zero(batch.side(side)[index])))
        left, right = left[keep], right[keep]
        weights = np.exp(np.clip(right - left, -2, 2) / 2)
        change = log_odds(right) - log_odds(left)
        return Odds(level[keep], change, right - left, weights, batch.row[index][keep])


def step_from_zero(log_probs: Floats) -> float:
    """How far the nearest value is from the exact zeros, if there are any."""
    zero = log_probs > CERTAIN
    return float(-log_probs[~zero].max()) if zero.any() and not zero.all() else 0.0


def has_cliff(log_probs: Floats) -> bool:
    """Whether there are exact zeros with nothing next to them, as top-p and min-p leave.

    A low temperature rounds to 0 too, but by degrees.
    """
    return step_from_zero(log_probs) > 1e-4


@dataclass(frozen=True)
class Estimate:
    value: float
    error: float

    def exceeds(self, floor: float = 0.0, sureness: float = SURE) -> bool:
        """Whether it is surely not 0, and larger than `floor` too.

        With millions of tokens everything is surely not 0, so most tests need the floor.
        """
        return abs(self.value) > max(floor, sureness * self.error)


UNKNOWN = Estimate(0.0, math.inf)
_FEWEST = 8


def mean(values: Floats, weights: Floats | None = None) -> Estimate:
    if len(values) < _FEWEST:
        return UNKNOWN
    shares = np.full(len(values), 1 / len(values)) if weights is None else weights / weights.sum()
    value = float((shares * values).sum())
    return Estimate(value, _widened(np.sqrt(((shares * (values - value)) ** 2).sum()), len(values)))


def slope(x: Floats, y: Floats) -> Estimate:
    if len(x) < _FEWEST or np.ptp(x) < 1e-3:
        return UNKNOWN
    x, y = x - x.mean(), y - y.mean()
    spread = (x * x).sum()
    value = float((x * y).sum() / spread)
    squares = (y - value * x) ** 2
    # The larger of the plain error and the one that allows for uneven scatter.
    variance = max(squares.mean() / spread, (x * x * squares).sum() / spread**2)
    return Estimate(value, _widened(np.sqrt(variance), len(x)))


def _widened(error: float, count: int) -> float:
    """About what Student's t adds, this far out in the tail, for a small sample."""
    return float(error) * (1 + 8 / count)


def likeness_within(groups: Ints, values: Floats) -> tuple[float, int]:
    """The correlation of each value with the mean of the rest of its group, and their number."""
    _, group, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    in_company = sizes[group] > 1
    others = (np.bincount(group, values)[group] - values) / np.maximum(sizes[group] - 1, 1)
    own, others = values[in_company], others[in_company]
    if len(own) < _FEWEST or own.std() == 0 or others.std() == 0:
        return 0.0, 0
    return float(np.corrcoef(own, others)[0, 1]), len(own)
