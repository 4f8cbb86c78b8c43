"""What the shared tests of planted faults do not show: gradients that are absent, hints, causes."""

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from maskcheck import registry
from maskcheck.batch.logits import Logits
from maskcheck.batch.numbers import exact
from maskcheck.contracts.log_probs.case import SoftmaxCase
from maskcheck.contracts.log_probs.shrink import simpler
from maskcheck.corpus import codec, files
from maskcheck.report import text
from maskcheck.runner import shrinking, targets
from maskcheck.runner.check import run_check
from maskcheck.runner.examiner import open_examiner
from maskcheck.runner.options import Options
from maskcheck.runner.replay import run_replay
from maskcheck.strategies import sharded_log_probs_cases
from suites.log_probs import planted
from suites.log_probs.parts import masked
from suites.planted import barely_drawing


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
        assert (result.status, result.conventions["greedy"]) == ("pass", (target.__name__,))


def test_a_trainers_helper_is_told_the_domain_that_it_is_written_for():
    def for_sequences(logits, tokens, temperature=1.0):
        scaled = logits / temperature if temperature != 1 else logits
        return scaled.log_softmax(2).gather(2, tokens[..., None])[..., 0]

    words = text.full(check(for_sequences, examples=40))
    assert "(shape=sequence)" in words
    assert "{'params': 'scalar', 'precision': 'input'}" in words


def test_a_target_that_fails_only_on_minus_infinity_is_told_what_leaving_that_out_gives_up():
    def entropy(logits):
        log_probs = logits.float().log_softmax(-1)
        return -(log_probs.exp() * log_probs).sum(-1)

    (hint,) = check(entropy, "entropy").hints
    assert "gives up" in hint
    assert hint.endswith("--domain neg-inf=none")
    assert check(entropy, "entropy", domain={"neg-inf": "none"}).status == "pass"


def test_nan_under_a_keep_mask_too_gets_no_hint():
    def entropy(logits, *, keep_mask):
        log_probs = masked(logits.float(), keep_mask).log_softmax(-1)
        return -(log_probs.exp() * log_probs).sum(-1)

    result = check(entropy, "entropy")
    assert (result.status, result.hints) == ("fail", ())


def test_a_result_that_is_coarser_than_its_logits_has_that_for_its_cause():
    case = SoftmaxCase(Logits(2, ((0.0, 20.06),)), (0,))
    (fault,) = faults_on(planted.result_in_bfloat16, case)
    assert "off by 0.06 nats" in fault.sentence
    assert fault.details[-1].startswith("cause: rounding the result to bfloat16")


WIDEST = {"shape": "any", "rows": "any", "temperature": "any", "values": "extreme"}
WIDEST |= {"tokens": "any", "ignored-labels": "any"}


@settings(max_examples=40, deadline=None, database=None, derandomize=True)
@given(
    st.sampled_from(["small", "medium", "tall"]).flatmap(
        lambda size: sharded_log_probs_cases(
            size, domain=WIDEST, world_size=3, keywords=["real_vocab_size"]
        )
    )
)
def test_every_case_can_be_stored_shown_and_shrunk(case):
    assert repr(codec.decode(codec.encode(case), SoftmaxCase)) == repr(case)
    assert all(smaller.cost <= case.cost for smaller in simpler(case))
    assert next(case.show())


def detached_where(holds):
    def target(logits, tokens, *, temperature, keep_mask):
        result = planted.log_softmax(logits, tokens, temperature=temperature, keep_mask=keep_mask)
        return result.detach() if holds(logits, temperature, keep_mask) else result

    return target


LACKS_A_GRADIENT = {
    "half": lambda logits, temperature, mask: logits.dtype != torch.float32,
    "float32": lambda logits, temperature, mask: logits.dtype == torch.float32,
    "scaled": lambda logits, temperature, mask: bool((torch.as_tensor(temperature) != 1).any()),
    "unmasked": lambda logits, temperature, mask: mask is None,
    "tall": lambda logits, temperature, mask: len(logits) > 4096,
    "all-but-wide": lambda logits, temperature, mask: logits.shape[-1] < 4096,
}


@pytest.mark.parametrize("where", LACKS_A_GRADIENT)
def test_a_gradient_in_only_some_cases_fails_and_replays(where, tmp_path, monkeypatch):
    monkeypatch.setattr(shrinking, "_SECONDS", 0)
    target = detached_where(LACKS_A_GRADIENT[where])
    options = {"examples": None, "stop_at_first": True, "report": tmp_path}
    (finding,) = check(target, barely_drawing("log-probs"), **options).findings
    assert (finding.property, finding.kind) == ("log-probs/gradient", "missing")
    stored, _ = files.read_all([tmp_path / "cases"])
    (replayed,) = run_replay(stored, target, Options())
    assert [again.sentence for again in replayed.findings] == [finding.sentence]


def test_refusing_a_gradient_in_only_some_dtypes_fails():
    def half_through_numpy(logits, tokens):
        chosen = planted.log_softmax if logits.dtype == torch.float32 else planted.through_numpy
        return chosen(logits, tokens)

    (finding,) = check(half_through_numpy, stop_at_first=True).findings
    assert finding.property == "log-probs/gradient"


def test_a_constant_needs_no_gradient():
    def skips_a_certain_token(logits, tokens):
        if logits.shape[-1] == 1:
            return torch.zeros(tokens.shape)
        return planted.log_softmax(logits, tokens)

    assert not faults_on(skips_a_certain_token, SoftmaxCase(Logits(1, ((2.0,),)), (0,)))


def faults_on(target, case, **options):
    contract = registry.contract("log-probs")
    resolved = targets.resolve(contract.name, target, False)
    with open_examiner(contract, resolved, Options(**options)) as examiner:
        return list(examiner.examine(case).faults.values())


def test_no_result_for_a_row_alone_is_not_invariant():
    def squeezed(logits, tokens):
        return planted.log_softmax(logits, tokens).squeeze()

    case = SoftmaxCase(Logits(2, ((0.0, 1.0), (1.0, 0.0))), (0, 0))
    (fault,) = faults_on(squeezed, case, properties=["invariant"])
    assert "gives no result" in fault.sentence


def softmax_in_half_precision_too(logits, tokens, *, temperature):
    return (logits / temperature).log_softmax(-1).gather(-1, tokens[:, None])[:, 0]


def at_temperature(change):
    def target(logits, tokens, *, temperature):
        return planted.log_softmax(logits, tokens, temperature=change(temperature))

    return target


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        # In bfloat16, 33 / 0.7 and 33.5 / 0.7 are still 0.5 apart.
        (planted.divides_in_half_precision, "dividing by the temperature in bfloat16"),
        (softmax_in_half_precision_too, "dividing by the temperature in bfloat16"),
        (at_temperature(lambda t: 1.0), "ignoring the temperature"),
        (at_temperature(lambda t: 1 / t), "multiplying by the temperature"),
        (at_temperature(lambda t: t * t), "dividing by the temperature twice"),
        (planted.temperature_rounded_to_the_logits_dtype, "rounding the temperature to bfloat16"),
        (planted.all_in_the_logits_dtype, "arithmetic in bfloat16"),
        (at_temperature(lambda t: max(t, 1.0)), None),
        (at_temperature(lambda t: t + 0.02), None),
    ],
)
def test_a_cause_is_named_only_if_it_holds_on_other_rows(target, cause):
    case = SoftmaxCase(Logits(2, ((33.0, 33.5),), "bfloat16"), (0,), exact(0.7))
    (fault,) = faults_on(target, case)
    named = [line for line in fault.details if line.startswith("cause: ")]
    assert [line.startswith(f"cause: {cause}") for line in named] == ([True] if cause else [])
