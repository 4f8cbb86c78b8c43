"""`maskcheck diff` measures the gap between a trainer and a rollout."""

import json
import math

import pytest
import torch
from safetensors.torch import save_file

from maskcheck.errors import CannotCheck
from maskcheck.fast import sampling_keep_mask
from maskcheck.kit import Measure
from maskcheck.report.diffs import as_result, diff_text
from maskcheck.runner import shrinking
from maskcheck.runner.diff import run_diff
from maskcheck.runner.options import Options
from maskcheck.runner.surveys import summarise
from suites.entropy import planted as entropies
from suites.log_probs import planted

# Four equally likely tokens, so that the four that are sampled from a row are known.
LOGITS = torch.tensor([[23.125] * 4 + [-40.0] * 4, [3.0] * 4 + [-math.inf] * 4]).bfloat16()


@pytest.fixture(autouse=True)
def no_shrinking(monkeypatch):
    monkeypatch.setattr(shrinking, "_SECONDS", 0)


@pytest.fixture
def recorded(tmp_path):
    def save(logits):
        save_file({"logits": logits}, tmp_path / "logits.safetensors")
        return tmp_path / "logits.safetensors"

    return save


def diff(contract, first, second, limits=None, **options):
    return run_diff(contract, first, second, Options(**options), lambda *_: None, limits)


def measured(result):
    return {one.name: one for one in result.surveys[0].measurements}


def off_by_token(logits, tokens):
    """Tokens 0 to 2 are off by 0, -0.1 and -0.2 nats, and token 3 gets -inf."""
    wrong = planted.log_softmax(logits, tokens) - 0.1 * tokens
    return wrong.masked_fill(tokens == 3, -math.inf)


def test_nats_ratio_and_lost_tokens_are_those_of_the_sampled_tokens(recorded):
    result = diff("log-probs", off_by_token, planted.log_softmax, logits=recorded(LOGITS))
    nats, ratio, lost = measured(result).values()
    assert (nats.count, nats.mean, nats.worst) == pytest.approx((6, 0.1, 0.2), abs=1e-6)
    assert ratio.span == pytest.approx((math.exp(-0.2), 1))
    assert ratio.worst == pytest.approx(1 - math.exp(-0.2))
    assert lost.mean == 0.25
    assert "0.8187 to 1" in diff_text(result)


@pytest.mark.slow
@pytest.mark.ci
def test_the_cause_is_named_whether_or_not_half_precision_is_declared(recorded):
    logits = recorded(torch.tensor([[23.125, 22.875, 21.375]]).bfloat16())
    pair = (planted.divides_in_half_precision, planted.log_softmax)
    for domain, kind in (({}, "fault"), ({"precision": "input"}, "precision")):
        result = diff("log-probs", *pair, logits=logits, at={"temperature": 0.7}, domain=domain)
        assert result.differences[0].kind.name == kind
        assert "dividing by the temperature in bfloat16" in diff_text(result)
        assert bool(as_result(result, exact=False).findings) == (kind == "fault")


@pytest.mark.slow
@pytest.mark.ci
def test_a_filter_gives_both_targets_its_mask_and_samples_under_it(recorded):
    logits = recorded(torch.tensor([[0.5, 0.3, 0.2]]).log())
    pair = (planted.masks_after_the_softmax, planted.log_softmax)
    for at in ({"top_p": 0.7}, {"top_k": 2}, {"min_p": 0.5}):
        nats = measured(diff("log-probs", *pair, logits=logits, at=at))["nats"]
        assert (nats.mean, nats.worst) == pytest.approx([-math.log(0.8)] * 2)
    with pytest.raises(CannotCheck, match=r"top_p, which the target does not take \(as keep_mask"):
        diff("log-probs", off_by_token, pair[1], logits=logits, at={"top_p": 0.7})


def test_without_a_file_it_measures_on_generated_rows():
    pair = (planted.divides_in_half_precision, planted.log_softmax)
    result = diff("log-probs", *pair, examples=32, at={"temperature": 0.7})
    assert "On 4 generated bfloat16 rows" in diff_text(result)
    assert 1e-3 < measured(result)["nats"].mean < 0.2


def test_a_nan_breaks_every_limit(recorded):
    pair = (entropies.zero_times_minus_infinity, entropies.log_softmax)
    result = diff("entropy", *pair, {"nats.worst": 100}, logits=recorded(LOGITS))
    assert "nats.worst is inf" in as_result(result, exact=False).findings[-1].sentence


def lowest_ids_win_ties(logits, *, top_p):
    return sampling_keep_mask(logits.flip(1), top_p=top_p).flip(1)


def test_a_tie_that_two_masks_split_differently_loses_tokens(recorded):
    options = {"logits": recorded(torch.tensor([[0.4, 0.2, 0.2, 0.2]]).log()), "at": {"top_p": 0.5}}
    pair = (lowest_ids_win_ties, sampling_keep_mask)
    result = diff("keep-mask", *pair, {"lost": 0.34}, **options)
    assert measured(result)["lost"].mean == pytest.approx(1 / 3)
    assert not as_result(result, exact=False).findings
    assert "within the limits" in diff_text(result)
    (over,) = as_result(diff("keep-mask", *pair, {"lost": 0.001}, **options), exact=False).findings
    assert over.sentence == "lost is 33.3% at top_p=0.5, above the limit of 0.1%."


def test_a_limit_on_what_could_not_be_measured_does_not_pass(recorded):
    def everything_lost(logits, tokens):
        return torch.full(tokens.shape, -math.inf)

    pair = (everything_lost, planted.log_softmax)
    result = diff("log-probs", *pair, {"nats.mean": 1}, logits=recorded(LOGITS))
    assert as_result(result, exact=False).problems == ("--limit nats.mean: nothing was measured",)


@pytest.mark.parametrize(
    ("contract", "limit", "message"),
    [
        ("log-probs", "nats=1", "nats.mean"),
        ("log-probs", "lost=-1", "must be 0 or more"),
        ("log-probs", "lost=few", "not a number"),
        ("bitmask-valid", "lost=0", "has no measure to limit"),
    ],
)
def test_a_bad_limit_is_refused(cli, contract, limit, message):
    run = cli("diff", contract, "fast", "fast", "--limit", limit)
    assert run.status == 2
    assert message in run.err


def test_the_percentile_and_the_histogram():
    amounts = [0.0] * 100 + [-0.02] * 98 + [0.2, 5.0]
    summary = summarise(Measure("nats", ""), {}, amounts)
    assert (summary.p99, summary.worst, summary.span) == (0.02, 5.0, (-0.02, 5.0))
    assert [count for _, _, count in summary.histogram] == [100, 98, 0, 1, 0, 0, 1]
    assert summary.histogram[1][:2] == (0.01, 0.03)


@pytest.mark.ci
@pytest.mark.slow
def test_the_command_writes_a_page_and_fails_above_a_limit(cli, recorded, tmp_path):
    targets = [f"suites.log_probs.planted:{x}" for x in ("result_in_the_logits_dtype", "online")]
    words = ("--logits", recorded(LOGITS), "--report", "out", "--limit", "ratio.worst=0.01%")
    run = cli("diff", "log-probs", *targets, *words)
    assert run.status == 1
    assert "OVER THE LIMIT  ratio.worst is 0.349%" in run.out
    page = (tmp_path / "out/report.html").read_text()
    assert "Histogram of nats at temperature=0.7" in page
    assert "the result is rounded to bfloat16" in page
    (result,) = json.loads((tmp_path / "out/report.json").read_text())["results"]
    assert result["distance"]["measurements"][0]["count"] == 8
