"""Tests on counts, for a contract whose target is random.

docs/reference/contracts/sample.md states the guarantee.

Draws come in two halves, from separate calls. An event is a fault only if an exact binomial test
rejects it on the first half, and then again, in the same direction, on the second.
"""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from maskcheck.model.pictures import Picture

LEVEL = 1e-10
"""The level of each one-sided test on each half. One event raises a false alarm with probability
2e-20 at most. A judge may test 50,000 events in an outcome, and a check may judge a million
outcomes, within a budget of 1e-9."""
MOST_IN_SUBSETS = 9
"""Up to this many categories, every set of them can be tested."""
_MISSED = 0.005
"""The chance that one half misses a distortion of the stated size."""


def rejected(hits: ArrayLike, draws: ArrayLike, least: ArrayLike, most: ArrayLike) -> list[int]:
    """The events whose counts rule out every probability from `least` to `most`, clearest first.

    `hits` is `[2, events]`, for the two halves. `draws` broadcasts to it, as do the bounds.
    """
    k, n, low, high = np.broadcast_arrays(np.asarray(hits), draws, least, most)
    # Only a count that is outside its range in both halves needs its tails worked out.
    suspects = np.flatnonzero((k > n * high).all(axis=0) | (k < n * low).all(axis=0))
    if not suspects.size:
        return []
    from scipy.special import bdtr, bdtrc  # It takes a while, and `maskcheck list` needs none.

    k, n, low, high = (values[:, suspects] for values in (k, n, low, high))
    too_many, too_few = bdtrc(k - 1, n, high).max(axis=0), bdtr(k, n, low).max(axis=0)
    p_values = np.minimum(too_many, too_few)
    return [int(suspects[i]) for i in np.argsort(p_values, kind="stable") if p_values[i] <= LEVEL]


def detectable(draws_in_a_half: int) -> float:
    """An event whose probability is this far out of its range is rejected 99 times in 100."""
    # By Hoeffding's inequality, twice: for the critical count, and for the chance to reach it.
    margin = math.sqrt(-math.log(LEVEL) / 2) + math.sqrt(-math.log(_MISSED) / 2)
    return margin / math.sqrt(draws_in_a_half) if draws_in_a_half else math.inf


@functools.cache
def subsets(count: int) -> NDArray[np.bool_]:
    """`[sets, count]`: every set of categories but none and all, the smallest first.

    Two distributions that are d apart in total variation differ by d on one of these sets.
    """
    members = np.arange(1, 2**count - 1)[:, None] >> np.arange(count) & 1
    return np.asarray(members[np.argsort(members.sum(axis=1), kind="stable")], dtype=bool)


@dataclass(frozen=True)
class Concordance:
    """How often two draws that are `lag` apart move the same way, in each half.

    Take two such pairs, (x, y) and (x', y'), in which x differs from x' and y from y'. If the
    draws are independent, x > x' and y > y' agree exactly half the time, whatever their
    distribution. So a wrong distribution is never taken for dependence.
    """

    lag: int
    agreeing: tuple[int, ...]
    compared: tuple[int, ...]

    @staticmethod
    def of(halves: Sequence[NDArray[Any]], lag: int) -> "Concordance":
        agreeing, compared = [], []
        for values in halves:
            # Blocks of `lag` draws are paired off, so that no draw is used twice.
            blocks = values[: len(values) // (2 * lag) * 2 * lag].reshape(-1, 2, lag)
            x, y = blocks[:, 0].ravel(), blocks[:, 1].ravel()
            # The second pair comes from the far end, where the same cause is least likely to act.
            half = len(x) // 2
            signs = np.sign(x[:half] - x[::-1][:half]) * np.sign(y[:half] - y[::-1][:half])
            agreeing.append(int(np.count_nonzero(signs > 0)))
            compared.append(int(np.count_nonzero(signs)))
        return Concordance(lag, tuple(agreeing), tuple(compared))

    @property
    def has_power(self) -> bool:
        """Whether it could be rejected at all."""
        return 0.5 ** min(self.compared) <= LEVEL

    def show(self) -> str:
        return (
            f"They moved the same way in {sum(self.agreeing):,} of {sum(self.compared):,} "
            "comparisons, where half is expected."
        )


def dependent(pairs: Sequence[Concordance]) -> Concordance | None:
    """The first of these that rules out independence."""
    if not pairs:
        return None
    hits = np.transpose([pair.agreeing for pair in pairs])
    found = rejected(hits, np.transpose([pair.compared for pair in pairs]), 0.5, 0.5)
    return pairs[min(found)] if found else None


@dataclass(frozen=True)
class Frequency:
    """How often something was drawn, beside the range that is right."""

    label: str
    drawn: float
    least: float
    most: float
    wrong: bool = False

    @property
    def excess(self) -> float:
        """How far the drawn share is outside the range."""
        return max(0.0, self.least - self.drawn, self.drawn - self.most)

    def expected(self) -> str:
        """The range, with enough digits to show that the drawn share is outside it."""
        gap = self.excess
        digits = 3 if not gap else max(3, 2 - math.floor(math.log10(gap / max(self.most, gap))))
        least, most = (f"{value:.{digits}g}" for value in (self.least, self.most))
        if self.most - self.least < max(gap / 10, 1e-4 * self.most):
            return f"{(self.least + self.most) / 2:.{digits}g}"
        return f"at most {most}" if self.least == 0 else f"{least} to {most}"


@dataclass(frozen=True)
class FrequencyPicture(Picture):
    template = Path(__file__).with_name("frequencies.html")

    lines: tuple[Frequency, ...]
    caption: str

    def largest(self) -> float:
        return max([1e-9, *(max(line.drawn, line.most) for line in self.lines)])
