"""Rows worked by hand, on which each convention and each edge of a filter decides the answer."""

import math

import pytest

from maskcheck.oracle.keep_mask import (
    PRECISIONS,
    Conventions,
    Params,
    Precision,
    Ranking,
    right_cuts,
)

FALLING = [math.log(share) for share in (0.4, 0.3, 0.2, 0.1)]
NO_ROUNDING = Precision(unit=0.0, tiny=0.0, largest=8.0)


def cuts(logits, params, precision=PRECISIONS["float32"], **conventions):
    row = Ranking(logits, params.temperature, precision)
    return right_cuts(row, params, Conventions(**conventions))


@pytest.mark.parametrize(
    ("conventions", "after_top_k", "after_min_p"),
    [
        ({}, {1}, {2}),
        ({"order": "sequential"}, {1}, {2}),
        ({"order": "min-p-first"}, {1}, {1}),
        ({"order": "joint"}, {2}, {2}),
    ],
)
def test_the_order_sets_what_top_p_renormalises_over(conventions, after_top_k, after_min_p):
    # Either filter leaves two tokens. The first holds 4/7 of those, and 0.4 of the whole row.
    assert cuts(FALLING, Params(top_k=2, top_p=0.5), **conventions) == after_top_k
    assert cuts(FALLING, Params(min_p=0.6, top_p=0.5), **conventions) == after_min_p


@pytest.mark.parametrize(
    ("conventions", "kept"), [({}, 3), ({"top_k_ties": "all"}, 3), ({"top_k_ties": "split"}, 2)]
)
def test_a_tie_at_the_kth_token(conventions, kept):
    assert cuts([1.0, 0.0, 0.0, -1.0], Params(top_k=2), **conventions) == {kept}


@pytest.mark.parametrize(
    ("conventions", "kept"),
    [
        ({}, {5}),
        ({"greedy": "unfiltered"}, {5}),
        ({"greedy": "argmax"}, {1, 2}),
        ({"greedy": "filtered"}, {3}),
    ],
)
def test_a_greedy_row(conventions, kept):
    # Unscaled, the weights are 1, 1, 0.37, 0.14 and 0.05.
    row = [0.0, 0.0, -1.0, -2.0, -3.0, -math.inf]
    assert cuts(row, Params(temperature=0.0, min_p=0.3), **conventions) == kept


def test_top_p_never_brings_back_what_top_k_dropped():
    assert cuts(FALLING, Params(top_k=2, top_p=1.0)) == {2}


def test_a_lead_of_exactly_the_two_slacks_does_not_outrank():
    # With u = 1/8, the slacks of 0 and -4 are 4/8 and 28/8.
    row = Ranking([0.0, -4.0], 1.0, Precision(unit=1 / 8, tiny=0.0, largest=8.0))
    assert not row.outranks(0.0, -4.0)
    assert row.outranks(0.0, -4.5)


def test_without_rounding_a_token_exactly_at_min_p_is_kept():
    assert cuts([0.0, math.log(0.5), -2.0], Params(min_p=0.5), NO_ROUNDING) == {2}


def test_without_rounding_only_logits_scaled_below_the_lowest_value_overflow():
    assert cuts([0.0, -4.0, -5.0], Params(temperature=0.5), NO_ROUNDING) == {2, 3}


def test_a_min_p_equal_to_the_underflow_may_keep_a_token_of_no_weight():
    # The top token's probability is 1/2, so the threshold is twice `tiny`.
    half = PRECISIONS["float16"]
    assert cuts([0.0, 0.0, -1000.0], Params(min_p=4 * half.tiny), half) == {2, 3}


def test_the_underflow_is_a_probability_of_the_whole_row():
    # The probabilities are 2/3 and 1/3, and the threshold 2/3 of min_p, give or take 0.1.
    coarse, row = Precision(unit=0.0, tiny=0.05, largest=8.0), [0.0, math.log(0.5)]
    assert cuts(row, Params(min_p=0.64), coarse) == {1, 2}
    assert cuts(row, Params(min_p=0.66), coarse) == {1}
