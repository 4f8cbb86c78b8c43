"""Each form is recognised, said and held. Each contract has its planted faults."""

import numpy as np
import pytest
import torch

from maskcheck.corpus import files
from maskcheck.errors import CannotCheck
from maskcheck.report import text
from maskcheck.runner.check import run_check
from maskcheck.runner.diff import run_diff
from maskcheck.runner.options import Options
from maskcheck.runner.replay import run_replay
from suites.bitmask_apply import forms as apply_forms
from suites.bitmask_apply.planted import widths_must_match
from suites.bitmask_valid.planted import by_words
from suites.keep_mask import forms
from suites.sharded_keep_mask import planted as sharded

USUAL = {"mask", "torch", "sets", "in-place"}
RIGHT = [
    *(("keep-mask", *entry) for entry in forms.RIGHT.items()),
    *(("bitmask-apply", *entry) for entry in apply_forms.RIGHT.items()),
]


def check(contract, target, examples=40, **options):
    return run_check(contract, target, Options(examples=examples, shipped=False, **options))


def assert_passes_in(form, result):
    assert [finding.sentence for finding in result.findings] == []
    assert form.items() <= result.domain.items()
    said = text.full(result)
    assert all(f"({key}={value})" in said for key, value in form.items() if value not in USUAL)
    assert len(said.splitlines()) <= 6


@pytest.mark.parametrize(
    ("contract", "target", "form"), RIGHT, ids=lambda x: getattr(x, "__name__", "")
)
def test_a_right_target_passes_and_its_form_is_said(contract, target, form):
    assert_passes_in(form, check(contract, target, examples=15))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("contract", "target", "form"), RIGHT, ids=lambda x: getattr(x, "__name__", "")
)
def test_a_right_target_passes_a_long_search(contract, target, form):
    assert_passes_in(form, check(contract, target, examples=3000, seed=1))


@pytest.mark.slow
@pytest.mark.ci
@pytest.mark.parametrize(
    ("target", "form"),
    [
        (sharded.FilledInPlace, {"answer": "filled"}),
        (sharded.Uint8Sequences, {"answer": "mask", "shape": "sequence"}),
    ],
)
def test_forms_on_two_ranks(target, form):
    assert_passes_in(form, check("sharded-keep-mask", target, examples=100))


@pytest.mark.parametrize("convert", [int, np.bool_, np.array, lambda x: torch.tensor([x]).byte()])
def test_a_row_check_may_answer_with_any_truth_value(convert):
    assert check("bitmask-valid", lambda row, n: convert(by_words(row, n)), 10).status == "pass"


def test_a_row_check_may_take_numpy_but_not_answer_with_a_count():
    def count(row, vocab_size):
        return int(np.unpackbits(row.view(np.uint8), bitorder="little")[:vocab_size].sum())

    assert_passes_in({"arrays": "numpy"}, check("bitmask-valid", lambda row, n: count(row, n) > 0))
    assert check("bitmask-valid", count).findings[0].property == "bitmask-valid/output"


@pytest.mark.parametrize(
    ("contract", "target", "declared"),
    [
        ("keep-mask", forms.finfo_min, {"answer": "logits"}),
        ("keep-mask", forms.unnormalised, {"answer": "probabilities"}),
        ("keep-mask", forms.one_row, {"shape": "batch"}),
        ("bitmask-apply", apply_forms.returns_new_logits, {"answer": "in-place"}),
    ],
)
def test_a_declared_form_is_not_recognised_away(contract, target, declared):
    assert check(contract, target, domain=declared, stop_at_first=True).findings


@pytest.mark.slow
@pytest.mark.ci
def test_code_that_may_be_for_one_row_fails_and_gets_a_hint():
    result = check("keep-mask", forms.along_dimension_0)
    assert len(result.findings) == 1
    assert result.next_command.endswith("--domain shape=row")
    assert check("keep-mask", forms.along_dimension_0, domain={"shape": "row"}).status == "pass"


@pytest.mark.slow
@pytest.mark.ci
def test_code_that_handles_a_batch_of_one_is_not_taken_for_code_for_a_row():
    result = check("keep-mask", forms.threshold_without_keepdim, domain={"params": "scalar"})
    assert result.findings
    assert result.domain["shape"] == "batch"
    assert "shape=" not in text.full(result)


def test_a_case_replays_on_a_target_of_another_form(tmp_path):
    wrong = forms.probabilities_with_one_more
    check("keep-mask", wrong, 300, report=tmp_path, stop_at_first=True)
    cases, _ = files.read_all([tmp_path / "cases"])
    targets = (wrong, forms.finfo_min_with_one_more, forms.probabilities, forms.one_row)
    results = [next(run_replay(cases, target, Options())) for target in targets]
    assert [result.status for result in results] == ["fail", "fail", "pass", "pass"]


def test_diff_takes_each_target_in_its_own_form():
    options = Options(examples=30)
    diff = run_diff("keep-mask", forms.one_row, forms.finfo_min, options, lambda *progress: None)
    assert all(difference.kind.harmless for difference in diff.differences)
    assert "shape=row" in diff.notes[0]
    assert "answer=filled" in diff.notes[1]


def by_gather(logits, k, p):
    """Takes one k and one p for each row. Given a single k, it is right only by luck."""
    ranked = logits.float().sort(descending=True).values
    inside = logits >= ranked.gather(1, k.long()[:, None] - 1)
    return forms.parts(logits.masked_fill(~inside, -torch.inf), 1.0, None, p)[1]


@pytest.mark.slow
@pytest.mark.ci
def test_a_target_with_its_own_spellings_passes_after_the_pasted_command():
    result = check("keep-mask", by_gather, 120)
    assert result.notes == ("read its k as top_k, p as top_p",)
    assert "--domain top-k=in-range --domain params=per-row" in result.next_command
    domain = {"params": "per-row", "top-k": "in-range"}
    assert check("keep-mask", by_gather, domain=domain).status == "pass"


def test_a_spelling_that_could_mean_two_things_is_not_guessed():
    with pytest.raises(CannotCheck, match="def wrapper"):
        check("sharded-keep-mask", lambda local_logits, top_p, size: None, world_size=1)


@pytest.mark.slow
@pytest.mark.ci
def test_a_kernel_that_needs_a_bit_for_each_logit_is_told_so():
    result = check("bitmask-apply", widths_must_match, 100)
    assert result.hints == (
        "It handled no case with a bitmask narrower than the logits: --domain words=enough",
    )
    assert check("bitmask-apply", widths_must_match, domain={"words": "enough"}).status == "pass"
