"""The new oracles, on values that can be checked by hand."""

import itertools
import math

import pytest

from maskcheck.oracle import bans, keep_mask, penalties
from maskcheck.oracle.evidence import Evidence
from maskcheck.oracle.keep_mask import Params
from maskcheck.oracle.next_token import Conventions, NextToken


def next_token(logits, facts=None, *, first=True, log_probs="raw", **params):
    raw = dict(enumerate(logits))
    facts = facts or dict.fromkeys(raw, penalties.Token())
    order = keep_mask.Conventions(temperature="first" if first else "last")
    conventions = Conventions(penalties.Conventions(), order, log_probs)
    return NextToken(raw, facts, Params(**params), conventions)


@pytest.mark.parametrize(
    ("history", "banned"),
    [([], {9}), ([1], {9, 2}), ([3, 1], {9, 2, 4}), ([1, 3], {9}), ([0, 3, 1], {9, 2, 4})],
)
def test_a_bad_word_bans_its_last_token_after_the_others(history, banned):
    assert bans.ending_a_bad_word([[9], [1, 2], [3, 1, 4]], history) == banned


def test_allowed_ids_and_min_tokens():
    assert bans.not_allowed(range(3), [1]) == {0, 2}
    assert bans.not_allowed(range(3), []) == set()
    assert [bans.stopping_early(7, length, 2) for length in range(3)] == [{7}, {7}, set()]


def test_bans_and_penalties_come_before_the_filters():
    facts = {1: penalties.Token(times=2, frequency=1.0), 2: penalties.Token(), 3: penalties.Token()}
    assert next_token([9.0, 2.0, 1.0, 0.5], facts, top_k=2).possible == [2, 3]


def test_temperature_before_or_after_the_filters():
    settings = {"temperature": 2.0, "min_p": 0.7}  # exp(-0.5) < 0.7 < exp(-0.25)
    assert next_token([0.0, -0.5], **settings).possible == [0, 1]
    assert next_token([0.0, -0.5], first=False, **settings).possible == [0]


def test_a_tie_at_the_cut_allows_either_token_and_is_not_clear():
    right = next_token([1.0, 0.0, 0.0, -1.0], top_k=2)
    assert (right.possible, right.is_clear) == ([0, 1, 2], False)
    least, most = right.chance_of_likeliest
    assert least < math.e / (math.e + 2) < math.e / (math.e + 1) < most


def test_the_rounding_of_a_long_count_can_tie_two_greedy_tokens():
    def possible(gap):
        facts = {0: penalties.Token(times=1000, frequency=0.001), 1: penalties.Token()}
        return next_token([1.0, -gap], facts, temperature=0).possible

    assert (possible(1e-5), possible(1e-3)) == ([0, 1], [0])


@pytest.mark.parametrize(
    ("stage", "logits"),
    [("raw", [0, 2, 1]), ("penalised", [4, 2, 1]), ("scaled", [2, 1, 0.5]), ("filtered", [2, 1])],
)
def test_log_probs_at_each_stage(stage, logits):
    facts = {0: penalties.Token(bias=4.0), 1: penalties.Token(), 2: penalties.Token()}
    right = next_token([0.0, 2.0, 1.0], facts, log_probs=stage, temperature=2.0, top_k=2)
    (log_probs,) = right.log_probs()
    total = math.log(sum(map(math.exp, logits)))
    assert [one.value for one in log_probs.values()] == pytest.approx([x - total for x in logits])
    assert max(one.band for one in log_probs.values()) < 1e-4


@pytest.mark.parametrize(
    ("chance", "draws"), list(itertools.product((0.02, 0.15, 0.5), (20, 64, 300)))
)
def test_the_exact_rate_of_false_alarms_is_within_its_bound(chance, draws):
    evidence = Evidence()
    for _ in range(draws):
        evidence.add(False, chance, chance)
    assert evidence.could_be_wrong == (chance**draws < Evidence.FALSE_ALARM / 6)
    rate = 0.0
    for evidence.hits in range(draws + 1):
        if evidence.is_wrong:
            hits = evidence.hits
            rate += math.comb(draws, hits) * chance**hits * (1 - chance) ** (draws - hits)
    assert rate <= Evidence.FALSE_ALARM
