"""The keep-mask oracle against the exact one, and against what float32 code really does."""

import dataclasses
import itertools
import math

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from maskcheck.batch.numbers import exact
from maskcheck.oracle import bitmask, sharded_keep_mask
from maskcheck.oracle.keep_mask import (
    PRECISIONS,
    Conventions,
    Params,
    Ranking,
    overflow_cuts,
    right_cuts,
)
from maskcheck.strategies import keep_mask_cases
from suites.keep_mask.exact import right_masks

EVERY_CONVENTION = [
    Conventions(*values)
    for values in itertools.product(
        ("sequential", "min-p-first", "joint"),
        ("all", "split"),
        ("split", "all"),
        ("unfiltered", "argmax", "filtered"),
        ("first", "last"),
    )
]
FIXED = settings(max_examples=400, derandomize=True, database=None, deadline=None)


def ranking(logits, temperature=1.0, precision="float32"):
    return Ranking(logits, temperature, PRECISIONS[precision])


def cuts(logits, conventions=None, precision="float32", **params):
    row = ranking(logits, params.get("temperature", 1.0), precision)
    return right_cuts(row, Params(**params), conventions or Conventions())


def exact_cuts(logits, params, conventions):
    return {len(mask) for mask in right_masks(logits, params, conventions)}


@FIXED
@given(keep_mask_cases(), st.sampled_from(EVERY_CONVENTION))
def test_every_exact_answer_is_right(case, conventions):
    for index, row in enumerate(case.logits.array[:2, :7].tolist()):
        if max(row) > -math.inf:
            params = case.params(index)
            found = right_cuts(ranking(row, params.temperature), params, conventions)
            assert exact_cuts(row, params, conventions) <= found


@FIXED
@given(
    st.lists(st.sampled_from([-math.inf, -3, -1.5, -1, 0, 0.25, 2]), max_size=5),
    st.builds(
        Params,
        st.sampled_from([1.0, 0.7, 2.0, 0.0]),
        st.none() | st.integers(-1, 6),
        st.none() | st.integers(1, 39).map(lambda n: n / 40),
        st.none() | st.integers(0, 20).map(lambda n: n / 20),
    ),
    st.sampled_from(EVERY_CONVENTION),
)
def test_every_right_answer_is_exact_for_a_top_p_within_1e_5(others, params, conventions):
    row = [0.0, *others]
    nearby = [params.top_p and params.top_p + nudge for nudge in (-1e-5, 0, 1e-5)]
    allowed = set().union(
        *(exact_cuts(row, dataclasses.replace(params, top_p=p), conventions) for p in nearby)
    )
    assert right_cuts(ranking(row, params.temperature), params, conventions) <= allowed


def test_a_prefix_sum_that_equals_p_falls_either_way():
    assert cuts([0.0] * 4, top_p=0.5) == {2, 3}
    assert cuts([0.0] * 4, top_p=0.5 - 2e-6) == {2}
    assert cuts([0.0] * 4, top_p=0.5 + 2e-6) == {3}


def test_the_band_applies_at_one():
    assert cuts([0.0, -5.0, -30.0], top_p=1.0) == {2, 3}
    assert cuts([0.0, -5.0, -30.0]) == {3}


def test_neighbours_that_scaling_merges_give_a_union_and_not_its_hull():
    row = [exact(3.00000095)] + [exact(3.00000072)] * 99
    assert len(set((torch.tensor(row) / 0.7).tolist())) == 1
    assert cuts(row, temperature=0.7, top_k=1, top_p=0.505) == {1, 51}


@pytest.mark.parametrize(("tail", "p"), [(-16.65, 0.999), (-9.25, 0.15)])
def test_float32_softmax_stays_in_the_band_on_long_tails(tail, p):
    row = torch.full((262_144,), tail)
    row[0] = 0
    ranked = ranking(row.tolist())
    error = abs(float(row.softmax(0)[0]) - 1 / ranked.mass[-1])
    assert error <= ranked.band(ranked.count) < 2e-3
    ascending = int((row.flip(0).softmax(0).cumsum(0) > 1 - p).sum())
    descending = int((row.softmax(0).cumsum(0) < p).sum()) + 1
    assert {ascending, min(descending, len(row))} <= right_cuts(
        ranked, Params(top_p=p), Conventions()
    )


@pytest.mark.parametrize(
    ("precision", "unit", "tiny"),
    [("float32", 2**-24, 2**-126), ("float16", 2**-11, 2**-24), ("bfloat16", 2**-8, 2**-126)],
)
def test_the_bounds_are_those_in_the_docs(precision, unit, tiny):
    logits = [3.0, 1.0] + [-2.0] * 38
    row = ranking(logits, 0.5, precision)
    assert PRECISIONS[precision].largest == torch.finfo(getattr(torch, precision)).max
    assert (row.precision.unit, row.precision.tiny) == (unit, tiny)
    assert row.slack(1.0) == unit * (3 * 2 + 3 * 4 + 4)
    for n in (2, 40):
        exponents = [2 * (x - 3) for x in logits[:n]]
        drift = sum(math.exp(d) * math.expm1(unit * (3 * 6 - 6 * d + 4)) for d in exponents)
        share = drift / sum(map(math.exp, exponents))
        band = (n / 8 + min(n, 32)) * 2**-24 + 6 * unit + n * tiny + share
        assert row.band(n) == pytest.approx(band, rel=1e-7, abs=0)


def test_tokens_merge_only_within_their_slack():
    row, unit = ranking([0.0, -1.0]), 2.0**-24
    assert not row.outranks(0.0, -8 * unit)
    assert row.outranks(0.0, -8.1 * unit)
    assert ranking([0.0], 0.25).outranks(0.0, -2.1 * unit)


def test_the_min_p_threshold_has_a_band_of_its_own():
    edge = 2.0**-24 * (4 + 4 + 10)  # The top's slack, the comparison, the token's slack.
    for sign, outside in ((1, {1}), (-1, {2})):
        assert cuts([0.0, -1.0], min_p=math.exp(-1 + sign * edge * 0.97)) == {1, 2}
        assert cuts([0.0, -1.0], min_p=math.exp(-1 + sign * edge * 1.03)) == outside


def test_equal_logits_on_the_min_p_threshold_may_part_but_not_those_at_the_top():
    # On a CPU, torch.exp2 gives 0.65071237 for this in its vector loop and 0.65071243 in its tail.
    row = [0.0, 0.0, -0.4296875, -0.4296875]
    assert cuts(row, min_p=exact(0.65071243)) == {2, 3, 4}
    assert cuts(row, min_p=1.0) == {2}
    first = Conventions(order="min-p-first")
    assert cuts([0.0] + [-1.0] * 9, first, min_p=math.exp(-1), top_p=0.6) == {1, 2, 3, 4, 5, 6}


def test_a_min_p_that_underflows_may_keep_or_drop_what_lies_near_it():
    row, tiny = [0.0, 0.0, -15.0, -40.0], 2.0**-24
    assert cuts(row, precision="float16", min_p=3.9 * tiny) == {2, 3, 4}
    assert cuts(row, precision="float16", min_p=4.1 * tiny) == {2, 3}
    assert cuts(row, precision="float16", min_p=tiny / 2) == {3, 4}
    assert cuts(row, precision="float16", min_p=10 * tiny) == {2}


def test_the_lowest_finite_value_may_overflow_when_scaled():
    lowest = torch.finfo(torch.float32).min
    assert cuts([0.0, -1.0, lowest, lowest], temperature=0.5) == {2, 4}
    assert cuts([0.0, -1.0, lowest, lowest], temperature=1.0) == {4}
    assert overflow_cuts(ranking([0.0, lowest / 2], 0.5)) == {1, 2}
    assert overflow_cuts(ranking([0.0, lowest / 2 * (1 - 2**-22)], 0.5)) == {2}
    assert overflow_cuts(ranking([lowest, lowest], 0.5)) == {2}


def test_a_logit_may_overflow_once_the_top_one_is_taken_off():
    assert overflow_cuts(ranking([7.0, 0.0], 1e-4, "float16")) == {1, 2}
    assert overflow_cuts(ranking([6.5, 0.0], 1e-4, "float16")) == {2}
    assert overflow_cuts(ranking([7.0, 0.0], 1e-4)) == {2}


def test_top_p_zero_keeps_the_top_token():
    assert cuts([0.0, 1.0], top_p=0.0) == {1}


def test_only_the_tokens_that_top_k_leaves_are_weighed():
    row = ranking([-float(rank) for rank in range(100)])
    assert right_cuts(row, Params(top_k=3, top_p=0.9, min_p=0.01), Conventions()) == {2}
    assert len(row.mass_up_to(0)) == 4


def test_thousands_of_earlier_cuts_with_wide_bands_are_joined():
    row = [-100 - (token // 2) / 1000 for token in range(40_000)]
    assert cuts(row, precision="bfloat16", top_k=20_000, top_p=0.5) >= set(range(1, 20_001))


def test_a_huge_top_logit_gives_a_full_band_and_no_overflow():
    assert cuts([3e38, 3e38, 0.0], top_p=0.1) == {1, 2, 3}


@given(st.lists(st.integers(-(2**31), 2**31 - 1) | st.just(0), min_size=1, max_size=4), st.data())
@FIXED
def test_the_bitmask_oracle_against_strings_of_bits(words, data):
    bits = "".join(f"{word & 0xFFFFFFFF:032b}"[::-1] for word in words)
    size = data.draw(st.integers(1, len(bits)))
    first = bits[:size].find("1")
    assert bitmask.first_allowed(words, size) == (None if first < 0 else first)
    width = data.draw(st.integers(size, len(bits) + 40))
    for vocab_size, uncovered, expected in (
        (size, "masked", bits[:size].ljust(width, "1")),
        (None, "kept", bits[:width].ljust(width, "1")),
        (None, "masked", bits[:width].ljust(width, "0")),
    ):
        assert bitmask.forbidden(words, width, vocab_size, uncovered) == [
            b == "0" for b in expected
        ]


def test_padding_and_inactive_rows():
    assert sharded_keep_mask.misplaced([True, False, False], 1, active=True) is None
    assert sharded_keep_mask.misplaced([True, True, False], 1, active=True) == 1
    assert sharded_keep_mask.misplaced([True, True, True], 1, active=False) is None
    assert sharded_keep_mask.misplaced([True, True, False], 1, active=False) == 2
