"""The exact method, and the speculative contract as its user meets it."""

import inspect
import time

import pytest
import torch

from maskcheck import registry
from maskcheck.contracts.draws.case.speculative import (
    Sampled,
    SpeculativeCase,
    Swept,
    probabilities,
)
from maskcheck.corpus import codec
from maskcheck.errors import CannotCheck
from maskcheck.kit import Fault, Scope
from maskcheck.oracle.speculative import chain
from maskcheck.runner.check import run_check
from maskcheck.runner.options import Options
from suites.speculative import planted, verifiers

CONTRACT = registry.contract("speculative")
DEFAULTS = {key: option.values[0] for key, option in CONTRACT.domain.options.items()}
TARGET = (probabilities((2, 3, 4)), probabilities((998, 1, 1)))
DRAFT = (probabilities((5, 2, 1)), probabilities((1, 1, 2)))
SWEPT = SpeculativeCase(TARGET, DRAFT, chain(2), Swept((2,), bits=20, bits_per_call=4))


def examine(target, case, rule="token"):
    keywords = frozenset(inspect.signature(target).parameters) & {*CONTRACT.signature.keywords}
    scope = Scope(DEFAULTS, keywords, frozenset(p.name for p in CONTRACT.properties))
    verified = CONTRACT.call(target, case, scope, "cpu")
    said = CONTRACT.judge(case, verified, scope, {"rule": rule})
    return verified, [one for one in said if isinstance(one, Fault)]


def right(p, q, drafts, uniforms):
    return verifiers.token_rule(p, q, drafts, num_drafts=None, uniforms=uniforms)


def test_a_sweep_gives_the_exact_chances_in_tens_of_calls():
    calls = []

    def counted(p, q, drafts, *, uniforms):
        calls.append(len(p))
        return right(p, q, drafts, uniforms)

    verified, faults = examine(counted, SWEPT)
    rejected = sum(s.chance for s in verified.seen if s.drafts == (0, 0) and len(s.emitted) == 1)
    assert (verified.exact, faults) == (True, [])
    assert rejected == pytest.approx(1 - (2 / 9) / (5 / 8), abs=2e-6)
    assert len(calls) < 100


def test_a_sweep_does_not_assume_which_coin_does_what():
    def mirrored(p, q, drafts, *, uniforms):
        return right(p, q, drafts, (1 - 2**-24 - uniforms)[:, [*range(p.shape[1] - 1)[::-1], -1]])

    verified, faults = examine(mirrored, SWEPT)
    assert (verified.exact, faults) == (True, [])


def hashes_the_last_coin(p, q, drafts, *, uniforms):
    last = (uniforms[:, -1:].double() * 2**24 * 0.6180339887498949 % 1).float() * (1 - 2**-24)
    return right(p, q, drafts, torch.cat([uniforms[:, :-1], last], 1))


def adds_two_coins(p, q, drafts, *, uniforms):
    last = (uniforms[:, :1] + uniforms[:, -1:]) % 1
    return right(p, q, drafts, torch.cat([uniforms[:, :-1], last], 1))


@pytest.mark.parametrize(
    "target", [verifiers.resamples_with_its_own_coins, hashes_the_last_coin, adds_two_coins]
)
def test_a_correct_verifier_that_cannot_be_swept_raises_no_alarm(target):
    verified, faults = examine(target, SWEPT)
    assert (verified.exact, faults) == (False, [])


def test_a_fault_that_no_single_place_shows_is_caught_jointly():
    case = SpeculativeCase(((0.5, 0.5),), ((0.75, 0.25),), chain(1), Sampled((1,), 8000, 4))
    _, (fault,) = examine(planted.second_token_leans_on_the_first, case)
    # Each place on its own is tested first, and would have been named instead.
    assert (fault.property, "place" in fault.sentence) == ("lossless", False)


def check(target, **options):
    return run_check("speculative", target, Options(examples=8, isolate=False, **options))


def test_a_slow_target_without_uniforms_does_not_pass():
    def slow(p, q, drafts):
        time.sleep(0.03 * len(p))
        return right(p, q, drafts, torch.rand(p.shape[:2]))

    with pytest.raises(CannotCheck, match=r"(?s)too few to test.*--domain power=none"):
        check(slow)


def test_with_uniforms_lossless_is_tested_even_without_statistics():
    result = check(verifiers.token_rule, domain={"power": "none"})
    assert {claim.status for claim in result.properties} == {"pass"}
    assert "worked out exactly" in result.notes[0]


def test_trees_need_the_keyword_for_them():
    with pytest.raises(CannotCheck, match="takes parents="):
        check(verifiers.token_rule, domain={"drafts": "tree"})


@pytest.mark.parametrize(
    "changes",
    [
        {"target": [[0.5, 0.6, 0.0]]},
        {"target": []},
        {"parents": [0, 0]},
        {"parents": list(range(-1, 20))},
        {"ids": [0, 0, 1]},
        {"plan": {"type": "Sampled", "num_drafts": [2], "batch": 10**9, "calls": 2}},
        {"plan": {"type": "Listed", "requests": [{"drafts": [7], "uniforms": [0, 0, 0]}]}},
        {"plan": {"type": "Listed", "requests": [{"drafts": [0], "uniforms": [1, 0, 0]}]}},
    ],
)
def test_a_case_file_that_makes_no_sense_is_refused(changes):
    with pytest.raises(codec.DecodeError):
        codec.decode({**codec.encode(SWEPT), **changes}, SpeculativeCase)


def quick_check(target, **domain):
    return run_check("speculative", target, Options(device="cpu", examples=5, domain=domain))


def test_a_keyword_that_no_case_puts_to_use_is_pointed_out():
    def ignores_greedy(p, q, drafts, *, uniforms, greedy):
        return right(p, q, drafts, uniforms)

    assert "only with --domain greedy=mixed" in " ".join(
        quick_check(ignores_greedy, power="none").notes
    )


def test_a_greedy_verifier_is_not_said_to_be_lossless():
    result = quick_check(verifiers.greedy_only, greedy="always")
    statuses = {claim.id: claim.status for claim in result.properties}
    assert result.status == statuses["speculative/acceptance"] == "pass"
    assert statuses["speculative/lossless"] == "not-run"


def test_arguments_in_another_order_get_a_wrapper_that_swaps_them():
    def swapped(draft_probs, target_probs, draft_tokens):
        raise AssertionError("It should not be called.")

    with pytest.raises(CannotCheck, match=r"swapped\(draft_probs, target_probs, draft_tokens\)"):
        quick_check(swapped)
