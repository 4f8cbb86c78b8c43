"""Hints are tried before they are printed, and the command that ends a failure works."""

import itertools
import shlex

import pytest
import torch

from maskcheck.fast import sampling_keep_mask
from maskcheck.runner.check import run_check
from maskcheck.runner.options import Options
from suites.keep_mask import planted


def check(target, **options):
    return run_check("keep-mask", target, Options(**{"examples": 120, "shipped": False, **options}))


def hinted(result):
    words = shlex.split(result.next_command)
    pairs = [after for flag, after in itertools.pairwise(words) if flag == "--domain"]
    return dict(pair.split("=") for pair in pairs)


def from_a_tutorial(logits, temperature=1.0, top_k=1):
    """Right, but only for Python numbers, a positive temperature and a top_k that fits."""
    scaled = logits.float() / float(temperature)
    floor = torch.topk(logits, int(top_k)).values[:, -1:]
    return scaled.masked_fill(logits < floor, -torch.inf)


def in_the_inputs_precision(logits, top_p):
    ranked, order = logits.sort(descending=True)
    probs = ranked.softmax(-1)
    before = torch.cat([torch.zeros_like(probs[:, :1]), probs.cumsum(-1)[:, :-1]], dim=1)
    kept = ((before < top_p) | (top_p == 1)) & (ranked > -torch.inf)
    kept[:, 0] = True
    return torch.empty_like(kept).scatter(1, order, kept)


def second_chunk_gets_the_first_chunks_top_p(logits, top_p):
    if isinstance(top_p, torch.Tensor) and len(top_p) > 2:
        top_p = top_p[:2]
    return sampling_keep_mask(logits, top_p=top_p)


def the_same_and_refuses_none(logits, top_p):
    return second_chunk_gets_the_first_chunks_top_p(logits, top_p * 1)


def crashes_on_five_columns(logits, top_k, top_p):
    assert logits.shape[1] != 5
    return sampling_keep_mask(logits, top_k=top_k, top_p=top_p)


def one_top_k_and_a_fault_in_per_row_top_p(logits, top_k, top_p):
    top_k = None if top_k is None else int(top_k)
    if isinstance(top_p, torch.Tensor) and len(top_p) > 2:
        top_p = top_p.flip(0)
    return sampling_keep_mask(logits, top_k=top_k, top_p=top_p)


@pytest.mark.slow
@pytest.mark.ci
def test_the_last_line_has_every_hint_and_passes_when_pasted(cli):
    failure = cli("check", "keep-mask", f"{__name__}:from_a_tutorial", "--examples", 120)
    program, *words = shlex.split(failure.out.splitlines()[-1])
    assert (failure.status, program) == (1, "maskcheck")
    assert {"params=scalar", "temperature=positive", "top-k=in-range", "120"} <= set(words)
    assert words.count("--domain") == 3
    pasted = cli(*words)
    assert pasted.status == 0
    assert len(pasted.out.splitlines()) <= 6


@pytest.mark.slow
@pytest.mark.ci
def test_a_half_precision_sampler_is_told_of_precision_input():
    result = check(in_the_inputs_precision, examples=300)
    assert hinted(result) == {"params": "scalar", "precision": "input"}
    assert check(in_the_inputs_precision, examples=300, domain=hinted(result)).status == "pass"


@pytest.mark.parametrize(
    "target",
    [second_chunk_gets_the_first_chunks_top_p, crashes_on_five_columns, planted.top_k_off_by_one],
)
def test_a_bug_gets_no_hint(target):
    result = check(target)
    assert (result.status, result.hints, result.next_command) == ("fail", (), "")


def test_a_hint_for_one_form_keeps_the_form_that_has_the_bug():
    result = check(the_same_and_refuses_none)
    assert hinted(result) == {"params": "per-row"}
    assert check(the_same_and_refuses_none, domain=hinted(result)).status == "fail"


@pytest.mark.slow
@pytest.mark.ci
def test_a_key_that_would_hide_another_fault_is_not_offered():
    result = check(one_top_k_and_a_fault_in_per_row_top_p, examples=300)
    assert result.next_command == ""
    assert "a top_k for each row" in result.hints[0]
    assert "wrapper" in result.hints[0]


def test_a_target_that_never_answers_gets_no_hint():
    assert check(lambda logits, top_p: 1 / 0).hints == ()


def test_a_closure_gets_a_call_to_paste():
    result = check(lambda logits, top_p: sampling_keep_mask(logits, top_p=top_p * 1), seed=3)
    assert result.next_command == (
        "maskcheck.check('keep-mask', target, examples=120, seed=3, domain={'params': 'per-row'})"
    )


def test_findings_say_how_much_they_matter_and_the_worst_comes_first():
    def three_faults(logits, top_k):
        assert logits.shape[1] != 7
        kept = sampling_keep_mask(logits, top_k=None if top_k is None else top_k + (top_k > 0))
        return kept | (logits == -torch.inf)

    impacts = [finding.impact.words for finding in check(three_faults).findings]
    assert impacts[:2] == ["a crash or a hang", "a forbidden token can be sampled"]
    assert impacts[2].endswith("of the row's probability is on wrong tokens")


def divides_in_float16(logits, top_k, temperature):
    scale = torch.as_tensor(temperature).reshape(-1, 1)
    dtype = torch.float16 if logits.dtype == torch.float16 else torch.float64
    scaled = logits.to(dtype) / scale.to(dtype)
    floor = scaled.topk(int(top_k)).values[:, -1:]
    return (scaled >= floor) & (scaled > -torch.inf)


def test_no_allowance_is_offered_beside_a_bug_that_it_would_hide():
    domain = {"params": "scalar", "temperature": "positive", "top-k": "in-range"}
    result = check(divides_in_float16, examples=400, domain=domain)
    assert "keep-mask/non-empty" in [finding.property for finding in result.findings]
    assert result.hints == ()


def test_a_failure_says_which_keywords_went_to_kwargs():
    def ignores_the_rest(logits, top_k, **others):
        return sampling_keep_mask(logits, top_k=top_k)

    (note,) = check(ignores_the_rest, stop_at_first=True).notes
    assert note.startswith("temperature, top_p, min_p went to its **kwargs")


def test_a_form_in_which_the_target_only_crashes_is_no_cure():
    def negated(logits, tokens):
        return torch.nn.functional.cross_entropy(logits.float(), tokens, reduction="none")

    result = run_check("log-probs", negated, Options(examples=20, shipped=False))
    assert (result.status, result.hints) == ("fail", ())
