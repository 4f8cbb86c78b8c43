"""Nothing is shown as passed that was not judged, in the code as it is now."""

import dataclasses
import json
import os
import py_compile

import pytest
import torch

import maskcheck
from maskcheck import registry
from maskcheck.contracts.grammars.call.matcher import Outcome
from maskcheck.fast import sampling_keep_mask
from maskcheck.kit import Fault
from maskcheck.report.diffs import diff_text
from maskcheck.runner.check import run_check
from maskcheck.runner.diff import run_diff
from maskcheck.runner.options import Options
from suites import planted
from suites.bitmask_valid.planted import by_words

RIGHT = """
import torch

def valid(row, vocab_size):
    bits = row[:, None] >> torch.arange(32) & 1
    return bits.flatten()[:vocab_size].any()
"""
WRONG = RIGHT.replace("& 1", "& 0")  # Of the same size, which Python's bytecode cache goes by.


def check_file(spec):
    maskcheck.check("bitmask-valid", spec, examples=8)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("spec", ["f.py:valid", "f:valid"])
def test_a_file_that_was_broken_since_the_last_check_fails(folder, spec):
    source = folder / "f.py"
    source.write_text(RIGHT)
    check_file(spec)
    # The edit comes in the same second in which the bytecode was written.
    second = int(source.stat().st_mtime)
    os.utime(source, (second, second))
    os.utime(py_compile.compile(source), (second + 0.25, second + 0.25))
    source.write_text(WRONG)
    os.utime(source, (second + 0.5, second + 0.5))
    with pytest.raises(maskcheck.Violation, match="live-row"):
        check_file(spec)


def test_two_targets_with_siblings_of_one_name_each_get_their_own(folder):
    for name, code in {"a": RIGHT, "b": WRONG}.items():
        (folder / name).mkdir()
        (folder / name / "helper.py").write_text(code)
        (folder / name / "sampler.py").write_text("from helper import valid")
    check_file("a/sampler.py:valid")
    with pytest.raises(maskcheck.Violation):
        check_file("b/sampler.py:valid")


def leaves_settings_behind(row, vocab_size):
    os.environ["LEFT_BEHIND"] = "1"
    torch.set_default_dtype(torch.float64)
    torch.set_grad_enabled(False)
    return by_words(row, vocab_size)


def needs_clean_settings(row, vocab_size):
    assert "LEFT_BEHIND" not in os.environ
    assert torch.get_default_dtype() == torch.float32
    assert torch.is_grad_enabled()
    return by_words(row, vocab_size)


@pytest.mark.parametrize("isolate", [False, True])
def test_a_target_meets_nothing_that_the_last_one_left(isolate):
    options = Options(examples=3, shipped=False, isolate=isolate)
    for target in (leaves_settings_behind, needs_clean_settings):
        assert run_check("bitmask-valid", target, options).status == "pass"


def statuses(result):
    return {claim.id.partition("/")[2]: claim.status for claim in result.properties}


def test_without_drafts_the_properties_of_drafts_do_not_run():
    pytest.importorskip("xgrammar")
    target = registry.bundled("guided-decoder")["fast"].adapter.load()
    options = Options(examples=40, domain={"drafts": "none"})
    result = statuses(run_check("guided-decoder", target, options))
    assert {result[name] for name in ("draft-rows", "rollback", "draft-dead-end")} == {"not-run"}
    assert result["rows"] == "pass"


@pytest.mark.parametrize("contract", registry.contracts(), ids=lambda contract: contract.name)
def test_a_property_that_no_case_exercised_is_never_shown_as_passed(contract):
    """Each property has a planted fault. On a single case, that fault's property may pass only
    where the judge said that it tested it; and a judge that says nothing passes nothing."""
    pytest.importorskip("xgrammar")
    control = next(entry for entry in planted.of(contract.name) if not entry.fails)
    said_tested = {"runs"}

    def listening(*arguments):
        for said in contract.judge(*arguments):
            said_tested.update([said.property] if isinstance(said, Fault) else said.properties)
            yield said

    def check(judge):
        first_stage = dataclasses.replace(
            contract.cases,
            stages=lambda scope: contract.cases.stages(scope)[:1],
            aimed=lambda scope: (),
        )
        no_probes = dataclasses.replace(contract.conventions, probes=())
        smallest = dataclasses.replace(
            contract, judge=judge, cases=first_stage, conventions=no_probes
        )
        options = Options(**{**control.options, "examples": 1, "shipped": False})
        return run_check(smallest, control.target, options)

    try:
        result = statuses(check(listening))
    except maskcheck.CannotCheck:  # The smallest case of all may exercise nothing.
        result = {}
    passed = {name for name, status in result.items() if status == "pass"}
    assert passed <= said_tested
    # No contract's smallest case can exercise all that it claims, unless it holds many texts.
    if contract.name not in ("json-schema", "structural-tag"):
        assert passed < {claim.name for claim in contract.properties if not claim.strict}
    with pytest.raises(maskcheck.CannotCheck, match="nothing was judged"):
        check(lambda *arguments: ())


def test_a_matcher_that_refuses_what_it_may_passes_nothing_by_it():
    contract = registry.contract("grammar-matcher")
    case = contract.conventions.probes[0]
    assert list(contract.judge(case, Outcome(looks=()), None, {"dead-end": "empty"})) == []


def top_k_only(logits, top_k=None):
    return sampling_keep_mask(logits, top_k=top_k)


def test_a_diff_says_what_it_never_compared():
    options = Options(examples=20)
    diff = run_diff("keep-mask", sampling_keep_mask, top_k_only, options, lambda *progress: None)
    words = diff_text(diff)
    assert "not compared: top-p (" in words
    assert "top_p, min_p (not taken)" in words
    assert "No difference found in what was compared" in words


@pytest.mark.parametrize("command", ["check bitmask-valid fast", "run --target fast"])
def test_an_empty_corpus_is_refused(cli, tmp_path, command):
    (tmp_path / "empty").mkdir()
    (tmp_path / "empty" / "case.json.txt").touch()
    run = cli(*command.split(), "--corpus", "empty")
    assert (run.status, run.out) == (2, "")
    assert "the corpus empty holds no case file" in run.err


def test_a_pass_says_that_its_corpus_did_not_run():
    def check(corpus, **options):
        options = Options(examples=1, corpus=[registry.contract(corpus).cases.shipped], **options)
        return run_check("keep-mask", top_k_only, options)

    assert check("bitmask-valid").notes == ("the corpus holds no keep-mask case",)
    assert "cases are outside the target's domain" in check("keep-mask").notes[0]


def test_a_check_that_missed_a_part_of_what_was_asked_does_not_say_pass(cli, tmp_path):
    (tmp_path / "cut.json").write_text("{")
    run = cli("check", "bitmask-valid", "fast", "--examples", 3, "--corpus", "cut.json")
    assert (run.status, run.out.split()[0]) == (2, "INCOMPLETE")


def test_a_package_that_is_missing_at_the_first_call_is_no_finding():
    def imports_late(row, vocab_size):
        import a_package_that_is_not_installed  # noqa: F401

    with pytest.raises(maskcheck.CannotCheck, match="needs a package that is missing"):
        maskcheck.check("bitmask-valid", imports_late)


def test_stored_cases_that_cannot_run_give_no_pass(cli, tmp_path):
    (tmp_path / "corpus").mkdir()
    for name in ("min_p", "top_k"):
        case = {"logits": {"width": 2, "rows": [[0.0, 1.0]]}, name: 1}
        content = {"format": "maskcheck-case", "version": 1, "id": name, "contract": "keep-mask"}
        (tmp_path / "corpus" / f"{name}.json").write_text(json.dumps({**content, "case": case}))
    with pytest.raises(maskcheck.CannotCheck, match="no keep-mask case of the corpus can run"):
        maskcheck.check("keep-mask", top_k_only, corpus="corpus/min_p.json")
    run = cli(
        "replay", "corpus/min_p.json", "corpus/top_k.json", "--target", f"{__name__}:top_k_only"
    )
    assert (run.status, run.out.split()[0]) == (2, "INCOMPLETE")
    assert "min_p did not run" in run.err


@pytest.mark.parametrize(
    ("judge", "message"),
    [
        (
            lambda *arguments: [Fault("live_row", "")],
            "unknown property in a fault of bitmask-valid",
        ),
        (lambda *arguments: [1 / 0], "the judge of bitmask-valid raised ZeroDivisionError"),
    ],
)
def test_a_mistake_in_a_judge_is_no_pass(judge, message):
    contract = dataclasses.replace(registry.contract("bitmask-valid"), judge=judge)
    with pytest.raises(maskcheck.CannotCheck, match=message):
        run_check(contract, by_words, Options(examples=3))


def test_a_property_whose_finding_is_folded_into_another_has_not_passed():
    def for_one_row(logits, top_k=None):
        if top_k is None or not 1 <= top_k <= logits.shape[-1]:
            return logits
        best = logits.flatten().topk(top_k).values
        return logits.masked_fill(logits < best[-1 if logits.dim() == 1 else 0], -torch.inf)

    result = run_check("keep-mask", for_one_row, Options(examples=10, stop_at_first=True))
    assert result.findings
    assert statuses(result)["top-k"] != "pass"
