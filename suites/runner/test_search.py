"""The search: what it reaches, what it keeps, and what it makes of unruly targets."""

import itertools
import json
import random
from pathlib import Path

import pytest
import torch
from hypothesis import given, settings

import maskcheck
from maskcheck.contracts.masks.axes import AXES
from maskcheck.corpus import files
from maskcheck.errors import CutShort
from maskcheck.fast import sampling_keep_mask
from maskcheck.report.files import read_report
from maskcheck.runner import drawing
from maskcheck.runner.check import run_check
from maskcheck.runner.diff import run_diff
from maskcheck.runner.options import Options
from maskcheck.runner.replay import run_replay
from maskcheck.strategies import keep_mask_cases
from suites.bitmask_valid import planted as bitmask_valid
from suites.keep_mask import planted as keep_mask
from suites.keep_mask import samplers


def check(contract, target, **options):
    return run_check(contract, target, Options(**{"shipped": False, "examples": 150, **options}))


def failed(result):
    return {p.id.partition("/")[2] for p in result.properties if p.status == "fail"}


def test_even_a_short_run_reaches_real_sizes_and_every_kind_of_row():
    assert set(check("keep-mask", keep_mask.plain).reached) == {
        *("float32", "float16", "bfloat16", "strided", "empty-batch", "over-128-rows"),
        *("real-vocabulary", "mixed-parameters", "greedy", "masked-tokens", "tie-at-cut"),
        "offset-past-32-bits",
    }


def test_cases_are_drawn_independently():
    drawn = []
    drawing.find(keep_mask_cases("medium"), drawn.append, 200, random.Random(0))
    assert len({case.logits.rows for case in drawn}) > 170


def test_a_seed_gives_the_same_cases_in_another_process_and_under_ci(spawn):
    program = (
        "import random; from maskcheck.runner import drawing; from maskcheck import strategies; "
        "drawing.find(strategies.keep_mask_cases(), print, 150, random.Random(3))"
    )
    there, here = spawn("-c", program, env={"CI": "true"}), []
    drawing.find(keep_mask_cases(), here.append, 150, random.Random(3))
    assert there.communicate()[0].splitlines() == list(map(repr, here))


def test_nightly_takes_a_fresh_seed_and_quick_does_not():
    assert len({Options(profile="nightly").search.pick_seed() for _ in range(3)}) > 1
    assert Options().search.pick_seed() == Options().search.pick_seed()


@pytest.mark.parametrize(
    "domain",
    [
        {"params": "scalar", "temperature": "positive", "dtype": "bfloat16"},
        {"params": "per-row", "top-k": "in-range", "layout": "contiguous"},
        {"values": "extreme"},
    ],
)
def test_the_public_strategy_keeps_to_its_domain(domain):
    @settings(max_examples=100, deadline=None, database=None)
    @given(keep_mask_cases(domain=domain, keywords=["temperature", "top_k"]))
    def holds(case):
        logits, keywords = case.tensors()
        assert AXES.fit(case, AXES.scope(domain, ["temperature", "top_k"])) == case
        assert keywords["top_p"] is keywords["min_p"] is None
        if domain.get("params") == "scalar":
            assert (logits.dtype, type(keywords["top_k"])) == (torch.bfloat16, int)
            assert keywords["temperature"] > 0
        if domain.get("params") == "per-row":
            assert keywords["top_k"].shape == (len(logits),)
            assert all(1 <= k <= logits.shape[1] for k in keywords["top_k"])
            assert case.logits.gap == 0

    holds()


def test_one_failing_property_does_not_hide_the_others():
    def three_faults(row, vocab_size):
        if vocab_size % 7 == 0:
            raise ValueError("seven")
        return bool((row > 0).any())

    assert failed(check("bitmask-valid", three_faults, examples=400)) == {
        "runs",
        "live-row",
        "dead-row",
    }


def test_a_keyword_that_the_target_lacks_is_not_generated():
    result = check("keep-mask", lambda logits, top_p: sampling_keep_mask(logits, top_p=top_p))
    not_run = {p.id.partition("/")[2] for p in result.properties if p.status == "not-run"}
    assert (result.status, not_run) == (
        "pass",
        {"greedy", "top-k", "min-p", "combined", "top-p-one", "invariant"},
    )
    assert result.conventions["top-p-ties"] == ("split",)
    assert len(result.conventions["order"]) == 3


def test_a_named_property_that_no_answer_tested_is_no_pass():
    for answer in (lambda x: "nonsense", lambda x: x > torch.inf):
        with pytest.raises(maskcheck.CannotCheck, match="top-p was asked for, but no case"):
            maskcheck.check(
                "keep-mask", lambda x, top_p, f=answer: f(x), properties="top-p", examples=9
            )


def test_a_module_is_bound_by_its_forward():
    class Sampler(torch.nn.Module):
        def forward(self, logits, top_p):
            return sampling_keep_mask(logits, top_p=top_p)

    maskcheck.check("keep-mask", Sampler(), examples=9, domain={"dtype": torch.float32})


def test_a_changed_parameter_tensor_is_a_finding():
    def resets_greedy_rows(logits, temperature, top_k):
        keep = sampling_keep_mask(logits, temperature=temperature, top_k=top_k)
        temperature[temperature == 0] = 1
        return keep

    (finding,) = check("keep-mask", resets_greedy_rows, domain={"params": "per-row"}).findings
    assert finding.sentence == "It changed the temperature that it was passed."


@pytest.mark.slow
@pytest.mark.ci
def test_a_sampler_on_probabilities_is_told_of_every_key_that_it_needs():
    def on_probabilities(logits, temperature, top_k):
        probs = (logits.float() / temperature).softmax(-1)
        best = probs.topk(min(top_k, logits.shape[1])).indices
        return torch.zeros_like(probs, dtype=torch.bool).scatter(1, best, True) & (probs > 0)

    domain = {
        "params": "scalar",
        "temperature": "positive",
        "top-k": "in-range",
        "spread": "no-underflow",
    }
    command = check("keep-mask", on_probabilities, examples=400).next_command
    assert all(f"{key!r}: {value!r}" in command for key, value in domain.items())
    assert check("keep-mask", on_probabilities, domain=domain, shipped=True).status == "pass"


def test_a_convention_that_a_fault_faked_does_not_bind_the_fixed_target(tmp_path):
    def fixed(logits, top_k):
        return sampling_keep_mask(logits, top_k=top_k)

    def splits_ties_in_a_lone_row(logits, top_k):
        sampler = samplers.numpy_float64 if len(logits) == 1 else keep_mask.plain
        return sampler(logits, temperature=1.0, top_k=top_k, top_p=None, min_p=None)

    check("keep-mask", splits_ties_in_a_lone_row, report=tmp_path)
    cases, _ = files.read_all([tmp_path])
    assert next(run_replay(cases, splits_ties_in_a_lone_row, Options())).findings
    (result,) = run_replay(cases, fixed, Options())
    assert result.status == "pass"
    assert "top-k-ties was split and is now all" in result.notes[0]
    assert next(run_replay(cases, fixed, Options(conventions={"top-k-ties": "split"}))).findings


def test_a_spent_budget_still_gives_each_stage_a_case():
    result = check("keep-mask", keep_mask.plain, budget=1e-6, examples=20)
    assert "real-vocabulary" in result.reached


@pytest.mark.parametrize("profile", ["quick", "nightly"])
def test_a_search_that_its_budget_cuts_short_is_no_pass(profile):
    with pytest.raises(CutShort, match=r"after 5 drawn cases, and a pass takes at least 1\d\d;"):
        check("keep-mask", keep_mask.plain, budget=1e-6, examples=None, profile=profile)


def test_a_diff_that_is_cut_short_is_no_agreement():
    with pytest.raises(CutShort):
        run_diff(
            "keep-mask", keep_mask.plain, keep_mask.plain, Options(budget=1e-6), lambda *_: None
        )


def test_an_engines_search_that_is_cut_short_fails_the_matrix(cli):
    words = ("--contract", "determinism-config", "--contract", "bitmask-apply", "--jobs", 1)
    targets = ("--target", "xgrammar-torch", "--target", "fast")
    assert cli("run", *words, *targets, "--budget", 1e-6, "--report", "out").status == 2
    results = read_report(Path("out")).results
    assert [(result.status, len(result.problems)) for result in results] == [("not-run", 1)] * 3


def test_few_vocabulary_sizes_leave_the_number_of_rows_free():
    def shapes(sizes):
        drawn = []
        cases = keep_mask_cases("medium", domain={"vocab-sizes": sizes})
        drawing.find(cases, drawn.append, 40, random.Random(0))
        return {case.rows for case in drawn}, {case.logits.width for case in drawn}

    (rows, widths), (_, usual_widths) = shapes("few"), shapes("any")
    assert len(widths) == 1
    assert len(rows) > 4 < len(usual_widths)


def test_a_pinned_convention_is_held_against_the_target():
    pinned = check("keep-mask", samplers.ascending_sort, conventions={"greedy": "argmax"})
    assert failed(pinned) == {"greedy"}
    assert pinned.findings[0].case["conventions"]["greedy"] == ["argmax"]


def test_a_target_that_never_answers_passes_nothing():
    result = check("bitmask-valid", lambda row, vocab_size: 1 / 0)
    assert {p.status for p in result.properties} == {"fail", "not-run"}
    assert "ZeroDivisionError" in result.findings[0].sentence


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        (lambda x: str(x > 0), "type str"),
        (lambda x: x.cfloat(), "complex64"),
        (lambda x: (x > 0)[None], "shape [1, "),
    ],
)
def test_a_wrong_type_or_shape_is_a_finding(answer, said):
    (finding,) = check("keep-mask", lambda logits, top_k: answer(logits), examples=5).findings
    assert finding.property == "keep-mask/output"
    assert said in finding.sentence


def test_a_target_that_answers_differently_on_a_second_try_is_a_finding():
    calls = itertools.count()

    def wrong_once(row, vocab_size):
        return bitmask_valid.by_words(row, vocab_size) != (next(calls) == 40)

    (finding,) = check("bitmask-valid", wrong_once).findings
    assert "second try" in finding.notes[0]


def remembers_its_first_size(row, vocab_size, sizes=[]):  # noqa: B006
    sizes.append(vocab_size)
    return bitmask_valid.by_words(row, min(vocab_size, sizes[0]))


def test_a_fault_that_needs_earlier_calls_replays_in_a_fresh_process(tmp_path):
    result = check("bitmask-valid", remembers_its_first_size, isolate=True, report=tmp_path)
    (finding,) = result.findings
    assert "earlier calls" in finding.notes[0]
    cases, _ = files.read_all([tmp_path])
    options = Options(isolate=True, device="cpu")  # Other options, so another worker.
    assert next(run_replay(cases, remembers_its_first_size, options)).findings


def known_file(folder, finding, **fields):
    entry = {"id": "old", "reason": "why", "properties": [finding.property], "case": finding.case}
    data = {"format": "maskcheck-known", "version": 1, "findings": [{**entry, **fields}]}
    (folder / "known.json").write_text(json.dumps(data))
    return [folder / "known.json"]


def test_known_findings_are_excused_counted_and_reported_when_stale(tmp_path):
    faulty = bitmask_valid.tail_bits_counted
    (finding,) = check("bitmask-valid", faulty).findings
    known = known_file(tmp_path, finding, symptom="reaches:tail-bits-only")
    excused = check("bitmask-valid", faulty, known=known)
    assert (excused.status, excused.known[0].excused) == (
        "known",
        excused.reached["tail-bits-only"],
    )
    fixed = check("bitmask-valid", bitmask_valid.by_words, known=known)
    assert (fixed.status, fixed.known[0].reproduces) == ("pass", False)

    older = known_file(tmp_path, finding, symptom="says:True", package="torch", versions="<1")
    assert check("bitmask-valid", faulty, known=older).status == "fail"


def test_stored_cases_run_before_the_search(tmp_path):
    check("bitmask-valid", bitmask_valid.sign_bit_missed, report=tmp_path)
    (finding,) = check("bitmask-valid", bitmask_valid.sign_bit_missed, corpus=[tmp_path]).findings
    assert (finding.after_cases, finding.origin[:14]) == (1, "bitmask-valid-")


def test_the_api_raises_an_assertion_error_that_ends_in_a_replay_command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(AssertionError, match=r"maskcheck replay \S+ --target \S+:sign_bit_missed$"):
        maskcheck.check("bitmask-valid", bitmask_valid.sign_bit_missed, examples=50)
    with pytest.raises(maskcheck.CannotCheck, match="unknown dtype value 'float8'"):
        maskcheck.check("keep-mask", sampling_keep_mask, domain={"dtype": ["float32", "float8"]})


def test_a_pass_prints_the_options_that_pin_its_conventions(capsys):
    maskcheck.check("keep-mask", samplers.numpy_float64, examples=5, domain={"dtype": "float32"})
    assert "--convention top-k-ties=split --convention top-p-ties=all" in capsys.readouterr().out
    # With no min_p two orders remain, and either one rules out the third.
    maskcheck.check(
        "keep-mask",
        lambda x, top_k, top_p: sampling_keep_mask(x, top_k=top_k, top_p=top_p),
        examples=5,
    )
    assert "--convention order=sequential" in capsys.readouterr().out


@maskcheck.parametrize("bitmask-valid", bitmask_valid.by_unpacking, examples=20)
def test_the_decorator_on_a_correct_target(check, capsys):
    check()
    assert capsys.readouterr().out.startswith("PASS bitmask-valid")
