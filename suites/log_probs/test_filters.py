"""Log-prob targets that take top_k and top_p."""

import pytest

from maskcheck import registry
from maskcheck.batch.logits import Logits
from maskcheck.contracts.log_probs.axes import axes_of
from maskcheck.contracts.log_probs.case import Kind
from maskcheck.kit import Fault
from maskcheck.runner import shrinking
from maskcheck.runner.check import run_check
from maskcheck.runner.options import Options
from maskcheck.strategies import SoftmaxCase
from suites.linear_log_probs.fixed import scope_of
from suites.log_probs import filters
from suites.log_probs.planted import log_softmax

CONTRACT = registry.contract("log-probs")


def broken(target, sampled_token):
    """The properties that the aimed cases with a filter show to be broken, in turn."""
    scope = scope_of(CONTRACT, target)
    conventions = {"greedy": "unscaled", "sampled-token": sampled_token}
    for aimed in CONTRACT.cases.aimed(scope):
        if aimed.is_filtered and (case := CONTRACT.domain.fit(aimed, scope)):
            outcome = CONTRACT.call(target, case, scope, "cpu")
            judgement = CONTRACT.judge(case, outcome, scope, conventions)
            yield from (said.property for said in judgement if isinstance(said, Fault))


@pytest.mark.parametrize(("target", "fails"), filters.FAULTS.items())
def test_each_fault_is_caught_on_every_seed(target, fails):
    assert fails in broken(target, "filtered")
    assert next(broken(target, "kept"), None)


@pytest.mark.parametrize(("target", "convention"), filters.CONTROLS.items())
def test_a_control_passes_under_its_own_convention_alone(target, convention):
    (other,) = {"filtered", "kept"} - {convention}
    assert list(broken(target, convention)) == []
    assert next(broken(target, other), None)


@pytest.mark.parametrize(
    ("row", "cut", "is_used"),
    [
        ((2.0, 1.0, 0.0), {"top_k": 2}, True),
        ((2.0, 1.0, 1.0), {"top_k": 2}, False),  # Samplers differ on ties.
        ((0.0, 0.0, -30.0), {"top_p": 0.5}, False),  # Rounding decides.
        ((0.0, -0.25, -0.75, -1.5), {"top_k": 2, "top_p": 0.46875}, False),  # The order decides.
        ((2.0, 1.0, 0.0), {"top_k": 4}, False),
    ],
)
def test_only_a_cut_that_is_beyond_doubt_is_used(row, cut, is_used):
    axes = axes_of(Kind(with_tokens=True, sharded=False))
    case = SoftmaxCase(Logits.of([row]), (0,), **cut)
    assert (axes.fit(case, axes.scope({}, ("top_k", "top_p"))) is not None) == is_used


def test_a_wrapper_with_kwargs_gets_no_filter():
    def wrapper(logits, tokens, **keywords):
        return log_softmax(logits, tokens, **keywords)

    assert run_check("log-probs", wrapper, Options(examples=4, shipped=False)).status == "pass"


@pytest.mark.slow
@pytest.mark.ci
def test_a_target_that_takes_no_none_gets_its_hint_and_then_passes(monkeypatch):
    def numbers(logits, tokens, *, top_k, top_p):
        top_p = top_p if top_p < 1 else None
        keywords = {"temperature": 1.0, "keep_mask": None, "top_k": top_k, "top_p": top_p}
        return filters.keeps_the_token(logits, tokens, **keywords)

    monkeypatch.setattr(shrinking, "_SECONDS", 0)
    failed = run_check("log-probs", numbers, Options(examples=20, shipped=False))
    assert "--domain filters=numbers" in "\n".join(failed.hints)
    passed = run_check("log-probs", numbers, Options(examples=20, domain={"filters": "numbers"}))
    assert (passed.status, passed.conventions["sampled-token"]) == ("pass", ("kept",))
