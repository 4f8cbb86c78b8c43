"""What the shared tests of planted faults do not show: gradients that are absent, hints, causes."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from maskcheck.cases import codec
from maskcheck.cases.log_probs import SoftmaxCase
from maskcheck.cases.log_probs_simpler import simpler
from maskcheck.report import text
from maskcheck.runner.check import run_check
from maskcheck.runner.options import Options
from maskcheck.strategies.log_probs import softmax_cases
from suites.entropy import planted as entropies
from suites.log_probs import planted


def check(target, contract="log-probs", **options):
    return run_check(contract, target, Options(**{"examples": 20, "shipped": False, **options}))


def detached(logits, tokens):
    return planted.log_softmax(logits.detach(), tokens)


@pytest.mark.parametrize("target", [detached, planted.through_numpy])
def test_a_result_without_a_gradient_is_not_run_unless_that_is_asked_for(target):
    result = check(target)
    (gradient,) = (p for p in result.properties if p.id == "log-probs/gradient")
    assert (result.status, gradient.status) == ("pass", "not-run")
    assert "carried a gradient" in gradient.reason
    (finding,) = check(target, properties=["gradient"], stop_at_first=True).findings
    assert finding.sentence == "The result carries no gradient to the logits."


def test_refusing_a_gradient_in_only_some_batches_is_a_fault():
    def numpy_for_several_rows(logits, tokens):
        return (planted.through_numpy if len(logits) > 1 else planted.log_softmax)(logits, tokens)

    (finding,) = check(numpy_for_several_rows, stop_at_first=True).findings
    assert finding.property == "log-probs/gradient"


def test_the_conventions_at_temperature_0_are_told_apart():
    def unscaled(logits, tokens, *, temperature):
        return planted.log_softmax(logits, tokens, temperature=temperature or 1.0)

    def argmax(logits, tokens, *, temperature):
        return planted.log_softmax(logits, tokens, temperature=temperature or 1e-8)

    for target in (unscaled, argmax):
        result = check(target, examples=60, domain={"temperature": "any", "params": "scalar"})
        assert (result.status, result.conventions) == ("pass", {"greedy": (target.__name__,)})


def test_a_trainers_helper_is_told_the_domain_that_it_is_written_for():
    def for_sequences(logits, tokens, temperature=1.0):
        scaled = logits / temperature if temperature != 1 else logits
        return scaled.log_softmax(2).gather(2, tokens[..., None])[..., 0]

    words = text.full(check(for_sequences, examples=40))
    assert "{'shape': 'sequences', 'params': 'scalar', 'precision': 'input'}" in words


def test_nan_on_a_masked_row_gets_no_hint():
    assert "--domain" not in text.full(check(entropies.zero_times_minus_infinity, "entropy"))


WIDEST = {"shape": "any", "rows": "any", "temperature": "any", "values": "extreme"}
WIDEST |= {"tokens": "any", "ignored-labels": "any"}


@settings(max_examples=40, deadline=None, database=None, derandomize=True)
@given(st.sampled_from(["small", "medium", "tall"]).flatmap(
    lambda size: softmax_cases(size, domain=WIDEST, world_size=3, keywords=["real_vocab_size"])
))  # fmt: skip
def test_every_case_can_be_stored_shown_and_shrunk(case):
    assert repr(codec.decode(codec.encode(case), SoftmaxCase)) == repr(case)
    assert all(smaller.cost <= case.cost for smaller in simpler(case))
    assert next(case.show())
