"""The program of a report shows its fault in a process that cannot import maskcheck."""

import signal
from dataclasses import replace

import pytest

from maskcheck import registry
from maskcheck.batch.manner import KEPT_ARGUMENTS, LATER_CALL
from maskcheck.corpus import files, known
from maskcheck.runner import shrinking
from maskcheck.runner.check import run_check
from maskcheck.runner.options import Options
from suites.issue import wrong
from suites.issue.reports import WRONG, assert_it_prints_what_it_says, blocks, run_program, shipped

pytestmark = pytest.mark.slow

TWO_TOKENS = shipped("vllm-top-p-drops-lowest")
"""Logits of 0 and -1, which a top_p of 0.9 must both keep."""


def in_ci(*values):
    return pytest.param(*values, marks=pytest.mark.ci)


def report_on(cli, case, *words):
    run = cli("replay", case, "--issue", *words)
    assert run.status == 1, run.err
    assert "No program is given" not in run.out
    assert "the case file" not in run.out
    return run.out


@pytest.mark.parametrize(
    ("name", "words"),
    [
        in_ci("OnlyTheBest", ()),
        ("only_the_best", ("--lift",)),
        ("OnlyTheBest.mask", ()),
        ("only_the_best_in_numpy", ("--domain", "arrays=numpy")),
    ],
)
def test_each_form_of_a_users_target(cli, tmp_path, name, words):
    report = report_on(cli, TWO_TOKENS, "--target", f"{WRONG}:{name}", *words)
    assert "[[True, False]]" in assert_it_prints_what_it_says(report, tmp_path)
    assert str(WRONG.parent) not in report


@pytest.mark.parametrize(
    ("contract", "name", "broken", "in_the_program"),
    [
        ("penalties", "no_penalty", "presence", "presence_penalty="),
        ("determinism-config", "no_merge", "defaults", "target(compilation_config)"),
        ("sample", "draws_evenly", "distribution", "seed_everything("),
        ("speculative", "accepts_every_draft", "lossless", "seed_everything("),
        ("speculative", "accepts_every_draft_by_coins", "lossless", "of 1000 in any order"),
        ("log-probs", "half_a_gradient", "gradient", "show(leaf_of_logits.grad)"),
        ("linear-log-probs", "head_with_no_weight_gradient", "weight-gradient", "# -> None"),
        ("sharded-entropy", "sums_the_shards_entropies", "value", "if dist.get_rank() == 1:"),
        ("batch-sampler", "IgnoresAllowedIds", "allowed-ids", "allowed_token_ids=["),
        ("guided-decoder", "MasksNothing", "rows", "built.admit("),
    ],
)
def test_a_fault_that_a_check_found(
    cli, tmp_path, monkeypatch, contract, name, broken, in_the_program
):
    monkeypatch.setattr(shrinking, "_SECONDS", 2)
    ranks = 2 if registry.contract(contract).ranked else None
    options = Options(properties=[broken], stop_at_first=True, report=tmp_path, world_size=ranks)
    found = run_check(contract, getattr(wrong, name), options).findings
    (case,) = [one.path for one in found if one.property == f"{contract}/{broken}"]
    report = report_on(cli, case, "--target", f"{WRONG}:{name}")
    assert in_the_program in report
    assert_it_prints_what_it_says(report, tmp_path)


@pytest.mark.parametrize(
    ("name", "manner", "in_the_program"),
    [
        ("reuses_its_answer", LATER_CALL, "show(earlier_answer)"),
        ("remembers_its_top_k", KEPT_ARGUMENTS, "overwrite(top_k, "),
    ],
)
def test_a_fault_that_takes_two_calls(cli, tmp_path, name, manner, in_the_program):
    stored = files.read(TWO_TOKENS)
    case = stored.case.with_rows([0, 0]).but(top_p=None, top_k=(1, 2), manner=manner)
    path = files.write(replace(stored, case=case, domain={}), tmp_path)
    report = report_on(cli, path, "--target", f"{WRONG}:{name}")
    assert in_the_program in report
    assert_it_prints_what_it_says(report, tmp_path)


@pytest.mark.parametrize(
    ("name", "ending"), [("crashes", signal.SIGABRT), ("hangs", signal.SIGALRM)]
)
def test_a_call_that_does_not_return(cli, tmp_path, name, ending):
    report = report_on(cli, TWO_TOKENS, "--target", f"{WRONG}:{name}", "--timeout", 3)
    done = run_program(report, tmp_path)
    assert (done.returncode, done.stdout) == (-ending, "'The next call does not return.'\n")


@pytest.mark.ci
def test_a_targets_words_stay_text_and_hold_no_secret(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("ISSUE_TOKEN", "sk-0123456789")
    report = report_on(cli, TWO_TOKENS, "--target", f"{WRONG}:raises")
    assert "sk-0123456789" not in report
    assert str(tmp_path) not in report
    (program,) = blocks(report, "python")
    assert "# @someone <img src=x> [hidden]" in program
    outside = report
    for block in (program, *blocks(report, "text")):
        outside = outside.replace(block, "")
    assert "@someone" not in outside
    assert "ValueError" in run_program(report, tmp_path).stdout


@pytest.mark.parametrize(
    ("case", "target", "reason"),
    [
        (TWO_TOKENS, f"{WRONG}:wrong_only_under_maskcheck", "get other answers"),
        (TWO_TOKENS, "suites.issue.test_programs:needs_maskcheck", "maskcheck cannot be imported"),
    ],
)
def test_no_program_is_better_than_one_that_does_not_show_the_fault(cli, case, target, reason):
    run = cli("replay", case, "--issue", "--target", target)
    assert run.status == 1
    assert reason in run.out
    assert reason in run.err
    assert blocks(run.out, "python") == []


def needs_maskcheck(logits, *, top_p):
    return wrong.only_the_best(logits, top_p=top_p)


def test_a_fault_that_no_answer_shows_gets_no_program(cli, tmp_path):
    options = Options(properties=["no-sharing"], stop_at_first=True, report=tmp_path)
    (found,) = run_check("determinism-config", wrong.shares_its_defaults, options).findings
    run = cli("replay", found.path, "--issue", "--target", f"{WRONG}:shares_its_defaults")
    assert "does not show in what the target answers" in run.out


IN_CI = ("json-schema", "llguidance")
# One known finding for each bundled target that has any.
_BY_TARGET = {
    (one.case.contract, target): one
    for one in known.read_all(registry.known_files())
    for target in one.targets[:1]
    if not registry.contract(one.case.contract).connect
}
KNOWN = [
    pytest.param(one, key[1], id="-".join(key), marks=[pytest.mark.ci] * (key == IN_CI))
    for key, one in _BY_TARGET.items()
]


@pytest.mark.parametrize(("finding", "target"), KNOWN)
def test_snippet_for_a_bundled_target_calls_the_engine_itself(cli, tmp_path, finding, target):
    bundled = registry.bundled(finding.case.contract)[target]
    if reason := bundled.why_unavailable():
        pytest.skip(reason)
    if not finding.applies(finding.case.contract, target) or "cpu" not in bundled.adapter.devices:
        pytest.skip("it is not in this release, or needs a GPU")
    case = files.write(finding.case, tmp_path)
    report = report_on(cli, case, "--target", target, "--device", "cpu")
    assert "It has the symptom of a known fault" in report
    assert bundled.version in report
    if "does not return" in report:
        assert run_program(report, tmp_path).returncode < 0
    else:
        assert_it_prints_what_it_says(report, tmp_path)
