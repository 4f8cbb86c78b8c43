"""Views, repeated calls and large batches: what a finding shows, and what leaves each out."""

import numpy as np
import pytest
import torch

from maskcheck import registry
from maskcheck.batch.logits import Logits
from maskcheck.batch.manner import KEPT_ARGUMENTS
from maskcheck.batch.views import as_view
from maskcheck.contracts.masks.axes import SHARDED_AXES
from maskcheck.contracts.masks.case import KeepMaskCase, ShardedCase
from maskcheck.corpus import files
from maskcheck.runner import search
from maskcheck.runner.check import run_check
from maskcheck.runner.options import Options
from maskcheck.runner.replay import run_replay
from suites.batch.faults import as_if_contiguous
from suites.bitmask_apply.planted import by_shifting
from suites.keep_mask import planted as masks
from suites.log_probs import planted
from suites.planted import barely_drawing
from suites.sharded_keep_mask.planted import AllGather


def check(target, contract="log-probs", **options):
    return run_check(contract, target, Options(**{"examples": 10, "shipped": False, **options}))


@pytest.mark.parametrize(
    ("values", "row_dims"),
    [
        ([0, 5, 2], 1),
        ([0.5, 0.5], 1),
        ([[1, 2], [0, 4]], 2),
        ([[True, False], [False, False]], 1),
        ([[True, False], [True, False]], 1),
    ],
)
def test_a_view_has_the_same_values_but_not_for_code_that_ignores_its_strides(values, row_dims):
    view = as_view(torch.tensor(values), row_dims)
    assert view.tolist() == values
    assert as_if_contiguous(view).tolist() != values


@pytest.mark.parametrize(
    ("target", "shown", "left_out_by"),
    [
        (planted.caches_by_address, "changed in place", {"calls": "single"}),
        (planted.second_forward_overwrites_the_first, "a second call", {"calls": "single"}),
        (planted.takes_views_for_contiguous, "are views", {"layout": "strided-logits"}),
        (planted.upstream_of_a_sum_taken_for_contiguous, "stride 0", {"layout": "contiguous"}),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_a_finding_says_how_the_call_was_made_and_replays(target, shown, left_out_by, tmp_path):
    result = check(target, report=tmp_path)
    assert result.findings
    for finding in result.findings:
        assert shown in "\n".join(finding.details)
    hinted = [hint.rpartition("--domain ")[2] for hint in result.hints]
    assert hinted == [f"layout={value}" for key, value in left_out_by.items() if key == "layout"]
    assert check(target, domain=left_out_by).status == "pass"
    stored, _ = files.read_all([tmp_path / "cases"])
    (replayed,) = run_replay(stored, target, Options())
    assert len(replayed.findings) == len(result.findings)


def test_a_target_that_ignores_every_stride_is_told_of_one_key():
    def all_contiguous(logits, tokens):
        return planted.log_softmax(as_if_contiguous(logits.detach()), as_if_contiguous(tokens))

    (hint,) = check(all_contiguous, examples=40).hints
    assert hint.endswith("--domain layout=contiguous")


def test_a_target_that_works_in_the_logits_keeps_its_gradient_over_several_calls():
    result = check(planted.scales_the_callers_logits, domain={"logits": "overwritten"})
    assert [finding.sentence for finding in result.findings] == []


def test_a_reused_numpy_answer_is_not_saved_by_its_conversion():
    buffers = {}

    def log_probs(logits, tokens):
        right = planted.log_softmax(torch.tensor(logits), torch.tensor(tokens)).numpy()
        answer = buffers.setdefault(len(logits), np.empty_like(right))
        answer[:] = right
        return answer

    (finding,) = check(log_probs, domain={"arrays": "numpy"}, stop_at_first=True).findings
    assert "a second call" in "\n".join(finding.details)


def test_a_cached_fact_about_the_whole_batch_is_caught():
    largest = {}

    def caches_the_largest_top_k(logits, *, top_k):
        most = largest.setdefault(top_k, int(top_k.max()))
        return masks.plain(logits, temperature=1, top_k=top_k.clamp(max=most), top_p=1, min_p=0)

    domain = {"params": "per-row", "top-k": "in-range", "rows": "non-empty"}
    findings = check(caches_the_largest_top_k, "keep-mask", domain=domain, examples=1).findings
    assert "changed in place" in "\n".join(findings[0].details)


def test_a_write_to_a_view_shows_even_if_it_keeps_the_meaning():
    def respells_off(logits, *, top_k):
        if not top_k.is_contiguous():
            top_k[top_k == logits.shape[1]] = 0
        return masks.plain(logits, temperature=1, top_k=top_k, top_p=1, min_p=0)

    (finding,) = check(respells_off, "keep-mask", domain={"params": "per-row"}, examples=1).findings
    assert finding.sentence == "It changed the top_k that it was passed."


def test_a_write_to_the_indices_shows():
    def sorts_them(logits, bitmask, *, indices):
        if indices:
            indices.sort()
        by_shifting(logits, bitmask, vocab_size=None, indices=indices)

    (finding,) = check(sorts_them, "bitmask-apply", examples=100, stop_at_first=True).findings
    assert finding.sentence == "It changed the indices."


def test_a_slow_target_is_spared_a_case_that_would_seem_to_hang(monkeypatch):
    clock, rows_seen = [0.0], []

    def a_hundredth_of_a_second_a_row(logits):
        clock[0] += len(logits) / 100
        rows_seen.append(len(logits))
        return torch.special.entr(logits.detach().double().softmax(-1)).sum(-1)

    monkeypatch.setattr(search.time, "monotonic", lambda: clock[0])
    result = check(a_hundredth_of_a_second_a_row, barely_drawing("entropy"), examples=None)
    assert (result.status, max(rows_seen)) == ("pass", 4098)
    assert "raise --timeout" in result.notes[0]


def test_a_refusal_in_the_earlier_call_is_not_taken_for_a_write():
    contract = registry.contract("sharded-keep-mask")
    scope = SHARDED_AXES.scope({}, contract.signature.keywords)
    whole = KeepMaskCase(Logits.of([[0.0, 1.0], [1.0, 0.0]]), manner=KEPT_ARGUMENTS)
    shard = contract.call(AllGather, ShardedCase(whole, spoiled="top_p"), scope, "cpu")
    assert (shard.conduct.on_purpose, shard.changed) == (True, "")
