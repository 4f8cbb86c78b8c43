"""Which tokens a sampler may draw from one row, and how often.

docs/reference/contracts/sample.md derives the bounds.

Several masks may be right for a row, and a sampler may use another one for each draw. So the
probability of a set of tokens is a range: it holds for any mixture of right masks.
"""

from bisect import bisect_left
from dataclasses import dataclass

from maskcheck.oracle.keep_mask import SUM_UNIT, Conventions, Params, Ranking, right_cuts


@dataclass(frozen=True)
class Support:
    """The right masks of one row. Tokens are counted from the most likely down."""

    certain: int
    """This many tokens are in every right mask."""
    possible: int
    """This many are in some right mask. No other token may be drawn."""
    certain_mass: float
    possible_mass: float
    """The total weights of those two groups, where the top token's weight is 1."""
    least_mass: float
    most_mass: float
    """The range of a right mask's total weight."""
    slack: float
    """How far rounding can move the probability of any set of tokens."""


def support(row: Ranking, params: Params, conventions: Conventions) -> Support:
    """For a temperature above 0."""
    return support_of(row, right_cuts(row, params, conventions), conventions)


def support_of(row: Ranking, cuts: set[int], conventions: Conventions) -> Support:
    """For masks that keep any of these numbers of tokens."""
    fewest, most = min(cuts), max(cuts)
    certain, filtered = row.count, row.as_filtered(conventions)
    if fewest < row.count:
        # A token that rounding can tie with the first one dropped may be dropped in its place.
        dropped = row.logits[fewest]
        certain = bisect_left(row.logits, True, key=lambda x: not filtered.outranks(x, dropped))
    possible = filtered.merge_end(most)
    # The band bounds the error of the set's weight, and again of the total. Each token can also
    # gain or lose one step of a float32 coin.
    slack = 2 * row.band(possible) + possible * SUM_UNIT
    mass = row.mass
    return Support(
        certain, possible, mass[certain], mass[possible], mass[fewest], mass[most], slack
    )


def greedy_choices(row: Ranking) -> int:
    """How many tokens may be given at temperature 0: the maxima, up to rounding."""
    return row.merge_end(1)


def chance_range(right: Support, certain: float, possible: float) -> tuple[float, float]:
    """The least and the most probability of drawing from a set of tokens.

    `certain` is the weight of its tokens that are in every right mask, and `possible` of those
    that are in some right mask.
    """
    rest_certain, rest_possible = right.certain_mass - certain, right.possible_mass - possible
    # The set gets at least its own least share, and at least what the rest cannot get.
    least = max(certain / right.most_mass, 1 - rest_possible / right.least_mass)
    most = min(possible / right.least_mass, 1 - rest_certain / right.most_mass)
    return max(0.0, least - right.slack), min(1.0, most + right.slack)
