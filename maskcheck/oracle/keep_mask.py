"""Which tokens a sampler may keep, for one row. docs/explanation/rounding.md derives each bound.

A right answer keeps a prefix of the row's finite tokens in descending order, up to tokens that
rounding can merge. So the set of right answers is a set of prefix lengths, called cuts.
"""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, repeat

SUM_UNIT = 2.0**-24
"""Sums are held in float32 at least, whatever the precision of their terms."""


@dataclass(frozen=True)
class Precision:
    unit: float
    """The largest relative error of one rounding."""
    tiny: float
    """The largest absolute error of a probability that underflows."""
    largest: float


PRECISIONS = {
    "float32": Precision(2.0**-24, 2.0**-126, 3.4028234663852886e38),
    "float16": Precision(2.0**-11, 2.0**-24, 65504.0),
    "bfloat16": Precision(2.0**-8, 2.0**-126, 3.3895313892515355e38),
}


@dataclass(frozen=True)
class Params:
    temperature: float = 1.0
    top_k: int | None = None
    top_p: float | None = None
    min_p: float | None = None


@dataclass(frozen=True)
class Conventions:
    order: str = "sequential"
    top_k_ties: str = "all"
    top_p_ties: str = "split"
    greedy: str = "unfiltered"
    temperature: str = "first"


class Ranking:
    """The finite logits of a row in descending order, at a temperature. Ranks count from 0."""

    def __init__(self, logits: Sequence[float], temperature: float, precision: Precision) -> None:
        self.logits = sorted(filter(math.isfinite, logits), reverse=True)
        self.count = len(self.logits)
        self.temperature = temperature or 1.0  # At 0, nothing is divided.
        self.precision = precision
        self._weights: list[float] = []
        self._mass = [0.0]
        self._raised = [0.0]
        """Like the mass, with each weight raised to the power that `_drift` explains."""

    @cached_property
    def unscaled(self) -> "Ranking":
        return Ranking(self.logits, 1.0, self.precision)

    def as_filtered(self, conventions: Conventions) -> "Ranking":
        """The row as the filters see it."""
        is_scaled_later = conventions.temperature == "last" and self.temperature != 1
        return self.unscaled if is_scaled_later else self

    def exponent(self, logit: float) -> float:
        """The log of a token's weight. The top token's weight is 1."""
        return (logit - self.logits[0]) / self.temperature

    def slack(self, logit: float) -> float:
        """How far rounding can move that exponent."""
        scaled = logit / self.temperature
        return self.precision.unit * (3 * abs(scaled) - 3 * self.exponent(logit) + 4)

    def outranks(self, logit: float, other: float) -> bool:
        """Whether `logit` is ahead of `other` by more than rounding can close."""
        return (logit - other) / self.temperature > self.slack(logit) + self.slack(other)

    def tie_end(self, cut: int) -> int:
        """The first cut from `cut` on that does not part equal logits."""
        return bisect_right(self.logits, -self.logits[cut - 1], key=lambda logit: -logit)

    def merge_end(self, cut: int) -> int:
        """The cut after every token that rounding can tie with the last one kept."""
        last = self.logits[cut - 1]
        return bisect_left(self.logits, True, lo=cut, key=lambda logit: self.outranks(last, logit))

    def whole_ties(self, fewest: int, most: int) -> set[int]:
        """What the cuts from `fewest` to `most` become when ties are kept whole."""
        logits, last = self.logits, self.merge_end(most)
        return {cut for cut in range(fewest, last) if logits[cut - 1] != logits[cut]} | {last}

    def mass_up_to(self, longest: int) -> list[float]:
        """A list whose item `cut` is the total weight that a cut keeps, for cuts up to `longest`.

        Tokens are weighed only when a filter needs them: top-k leaves few of a real vocabulary.
        """
        if len(self._weights) < longest:
            top, temperature, exp = self.logits[0], self.temperature, math.exp
            self._weights = [exp((logit - top) / temperature) for logit in self.logits[:longest]]
            self._mass = list(accumulate(self._weights, initial=0.0))
        return self._mass

    @property
    def mass(self) -> list[float]:
        """`mass[cut]` is the total weight that a cut keeps."""
        return self.mass_up_to(self.count)

    def _drift(self, among: int) -> float:
        """The most by which rounding in the exponents can move the mass of `among` tokens, as a
        share of that mass."""
        mass = self.mass_up_to(among)[among]
        # The scaled logit is within the exponent of the top one, so the slack is at most
        # `at_top - 6 * unit * exponent`, and the weight at most `exp(at_top) * weight ** power`.
        at_top, power = self.slack(self.logits[0]), 1 - 6 * self.precision.unit
        gain = math.exp(min(at_top, 100.0))
        if len(self._raised) <= among:
            self._raised = list(accumulate(map(pow, self._weights, repeat(power)), initial=0.0))
        return gain * self._raised[among] / mass - 1

    def band(self, among: int) -> float:
        """The largest error in a prefix's share of the mass of the first `among` tokens."""
        summing = (among / 8 + min(among, 32)) * SUM_UNIT
        single_steps = 6 * self.precision.unit + among * self.precision.tiny
        return summing + single_steps + self._drift(among)


def top_k_cuts(row: Ranking, k: int | None, ties: str) -> set[int]:
    if k is None or k <= 0 or k >= row.count:
        return {row.count}
    is_exact = ties == "split" or (ties == "argmax-at-1" and k == 1)
    return {k} if is_exact else row.whole_ties(k, k)


def top_p_cuts(row: Ranking, p: float | None, ties: str, earlier: set[int]) -> set[int]:
    """The shortest prefix that reaches `p` of the mass that one of the `earlier` cuts left."""
    if p is None:
        return earlier
    # One more token in the total moves the cut by one at most, so a run is done by its ends.
    starts = sorted(cut for cut in earlier if cut - 1 not in earlier)
    ends = sorted(cut for cut in earlier if cut + 1 not in earlier)
    mass, spans = row.mass_up_to(ends[-1]), []
    for first, last in zip(starts, ends, strict=True):
        band = row.band(last)
        fewest = bisect_left(mass, (p - band) * mass[first], lo=1, hi=first)
        most = bisect_right(mass, (p + band) * mass[last], lo=1, hi=last)
        if ties != "split":
            most = min(last, row.merge_end(most))
        spans.append((fewest, most))
    cuts, done = set[int](), 0
    for fewest, most in sorted(spans):  # Wide bands overlap, and each cut is added once.
        cuts.update(range(max(fewest, done + 1), most + 1))
        done = max(done, most)
    if ties == "split":
        return cuts
    return {cut for cut in cuts if cut in earlier or row.logits[cut - 1] != row.logits[cut]}


def min_p_cuts(row: Ranking, min_p: float | None) -> set[int]:
    """The tokens whose weight is at least `min_p`."""
    if not min_p:
        return {row.count}
    # The threshold carries the top token's slack, and underflow of the probabilities compared.
    # No weight is over 1, so the count tells when underflow is too small to weigh the row for.
    negligible = min_p - 2 * row.precision.tiny * row.count == min_p
    underflow = 0.0 if negligible else 2 * row.precision.tiny * row.mass[-1]
    margin = row.slack(row.logits[0]) + 4 * row.precision.unit
    high = math.log(min_p + underflow) + margin
    low = math.log(min_p - underflow) - margin if min_p > underflow else -math.inf
    surely = bisect_left(row.logits, True, key=lambda x: row.exponent(x) - row.slack(x) < high)
    maybe = bisect_left(row.logits, True, key=lambda x: row.exponent(x) + row.slack(x) < low)
    # Equal logits on the threshold may part: exp() can round by position. But exp(0) is exact.
    return set(range(max(surely, row.tie_end(1)), maybe + 1))


def overflow_cuts(row: Ranking) -> set[int]:
    """A logit that scaling takes below the lowest finite value may become -inf.

    Code that must not overflow upwards takes off the top logit first, which moves the rest down.
    """
    lowest = -row.precision.largest * row.temperature * (1 - 2 * row.precision.unit)
    lowest += max(0.0, row.logits[0])
    if row.temperature >= 1 or row.logits[-1] >= lowest:
        return {row.count}
    safe = bisect_left(row.logits, True, key=lambda logit: logit < lowest)
    return row.whole_ties(max(1, safe), row.count)


def both(first: set[int], second: set[int]) -> set[int]:
    """The cuts left by two filters: the shorter of any one from each."""
    longest = min(max(first), max(second))
    return {cut for cut in first | second if cut <= longest}


def right_cuts(row: Ranking, params: Params, conventions: Conventions) -> set[int]:
    """Every number of tokens that a right answer may keep."""
    if params.temperature == 0 and conventions.greedy == "unfiltered":
        return {row.count}
    if params.temperature == 0 and conventions.greedy == "argmax":
        return {1, row.tie_end(1)}

    if (filtered := row.as_filtered(conventions)) is not row:
        return both(right_cuts(filtered, params, conventions), overflow_cuts(row))

    def then_top_p(earlier: set[int]) -> set[int]:
        return top_p_cuts(row, params.top_p, conventions.top_p_ties, earlier)

    top_k = both(overflow_cuts(row), top_k_cuts(row, params.top_k, conventions.top_k_ties))
    min_p = min_p_cuts(row, params.min_p)
    if conventions.order == "sequential":
        return both(then_top_p(top_k), min_p)
    if conventions.order == "min-p-first":
        return then_top_p(both(min_p, top_k))
    return both(both(top_k, then_top_p({row.count})), min_p)
