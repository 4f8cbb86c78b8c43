"""The oracle's ranges, against every right mask worked out one by one."""

import math
from itertools import combinations

import pytest

from maskcheck.oracle.keep_mask import PRECISIONS, Conventions, Params, Ranking
from maskcheck.oracle.sample import chance_range, greedy_choices, support

SPLIT = Conventions(top_k_ties="split")


def ranking(logits, temperature=1.0):
    return Ranking(logits, temperature, PRECISIONS["float32"])


def range_of(tokens, logits, params, conventions):
    """For logits in descending order."""
    row = ranking(logits, params.temperature)
    right = support(row, params, conventions)
    weights = {token: math.exp(row.exponent(logits[token])) for token in tokens}
    certain = sum(weight for token, weight in weights.items() if token < right.certain)
    possible = sum(weight for token, weight in weights.items() if token < right.possible)
    return chance_range(right, certain, possible)


def test_one_right_mask_gives_its_softmax_to_within_rounding():
    least, most = range_of([1], [1.0, 0.0, -1.0], Params(0.5, top_k=2), Conventions())
    assert least < 1 / (1 + math.exp(2)) < most < least + 1e-5


@pytest.mark.parametrize("size", [1, 2, 3])
def test_a_split_tie_gives_the_least_and_the_most_of_any_way_to_split_it(size):
    logits = [1.0, 0.0, 0.0, 0.0, -1.0]
    masks = [(0, *tied) for tied in combinations((1, 2, 3), 2)]

    def share(tokens, mask):
        return sum(math.exp(logits[t]) for t in mask if t in tokens) / (math.e + 2)

    for tokens in combinations(range(5), size):
        shares = [share(tokens, mask) for mask in masks]
        expected = pytest.approx((min(shares), max(shares)), abs=1e-5)
        assert range_of(tokens, logits, Params(top_k=3), SPLIT) == expected


def test_a_top_p_on_a_prefix_sum_allows_both_masks():
    logits = [math.log(2), 0.0, 0.0]
    assert range_of([0], logits, Params(top_p=0.5), SPLIT) == pytest.approx((2 / 3, 1), abs=1e-5)


def test_greedy_allows_only_what_rounding_can_tie():
    assert greedy_choices(ranking([3.0, 3.0, 2.9999998, 2.999], 0)) == 3
