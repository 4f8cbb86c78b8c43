"""The ways in which a verifier may be called, and what a pass says of them."""

import re
import shlex
from pathlib import Path

import numpy as np
import pytest
import torch

from maskcheck.contracts.draws.case.bins import bins_of
from maskcheck.contracts.draws.case.sampling import can_give, logits_for
from maskcheck.contracts.draws.case.speculative import probabilities
from maskcheck.errors import CannotCheck
from maskcheck.oracle.keep_mask import Params
from maskcheck.runner.check import run_check
from maskcheck.runner.options import Options
from suites.planted import barely_drawing
from suites.speculative import planted, verifiers


def check(target, **domain):
    options = Options(device="cpu", examples=8, shipped=False, domain={"power": "0.16", **domain})
    return run_check("speculative", target, options)


@pytest.mark.parametrize(
    "setting", [Params(0.5, top_k=2), Params(top_p=0.75), Params(2.0, min_p=0.25)]
)
def test_plain_sampling_gives_the_row_back_and_needs_its_filter(setting):
    row = probabilities((3, 0, 2))
    logits = torch.tensor([[logits_for(row, setting)]])
    assert verifiers.plain_sampling(logits, **vars(setting))[0, 0].tolist() == pytest.approx(row)
    assert logits.isfinite().all()


def test_a_filter_that_would_cut_a_possible_token_gives_no_row():
    assert not can_give(probabilities((3, 1, 2)), Params(top_k=2))
    # Only with the temperature last does top_p stop at the first token.
    assert not can_give(probabilities((3, 2)), Params(2.0, top_p=0.625))


@pytest.mark.parametrize("binning", ["ranks", "blocks"])
def test_bins_share_out_the_whole_vocabulary(binning):
    bins = bins_of(binning, 8193, 3)
    assert np.bincount(bins.bin_of, bins.share) == pytest.approx([1, 1, 1])
    drawn = bins.draw(np.array([2, 0, -1, 1]), np.random.default_rng(0))
    assert (bins.bin_of[drawn[[0, 1, 3]]].tolist(), drawn[2]) == ([2, 0, 1], -1)


def with_a_count(p, q, drafts):
    emitted = verifiers.with_its_own_coins(p, q, drafts)
    return (emitted >= 0).sum(1), emitted


def gathers_every_draft(p, q, drafts):
    q.gather(2, drafts[..., None])
    return verifiers.with_its_own_coins(p, q, drafts)


def from_log_probs(logits, draft_logprobs, drafts):
    return verifiers.with_its_own_coins(logits.softmax(2), draft_logprobs.exp(), drafts)


@pytest.mark.parametrize(
    ("target", "form"),
    [
        (verifiers.in_numpy, {"arrays": "numpy", "padding": "any"}),
        (verifiers.from_logits, {"input": "logits", "params": "per-row"}),
        (verifiers.from_both_logits, {"draft-input": "logits", "params": "scalar"}),
        (from_log_probs, {"input": "logits", "draft-input": "log-probs"}),
        (with_a_count, {"part": "1", "input": "probabilities"}),
        (gathers_every_draft, {"padding": "none"}),
    ],
)
def test_a_correct_verifier_passes_in_its_own_form(target, form):
    result = check(target)
    assert [finding.sentence for finding in result.findings] == []
    assert (result.status, {key: result.domain[key] for key in form}) == ("pass", form)


def test_probabilities_with_a_required_parameter_are_no_crash():
    def needs_a_temperature(target_probs, q, drafts, *, temperature):
        return verifiers.with_its_own_coins(target_probs, q, drafts)

    with pytest.raises(CannotCheck, match=r"without temperature.*input=logits"):
        check(needs_a_temperature)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("target", "flag"),
    [
        (planted.takes_padding_for_a_draft, "padding=none"),
        (planted.takes_the_drafts_for_contiguous, "layout=contiguous"),
        (planted.leaves_the_drafts_logits_unscaled, "draft-input=log-probs"),
    ],
)
def test_code_for_a_narrower_call_is_told_its_key(target, flag):
    options = Options(device="cpu", shipped=False, domain={"power": "0.04", "wide-draws": "none"})
    result = run_check(barely_drawing("speculative"), target, options)
    assert f"--domain {flag}" in result.next_command


@pytest.mark.slow
@pytest.mark.ci
def test_a_pass_states_its_power_at_each_size():
    options = Options(device="cpu", shipped=False, domain={"power": "0.04"})
    notes = "\n".join(run_check(barely_drawing("speculative"), verifiers.token_rule, options).notes)
    assert re.search(r"by width: [\d.]+ at 1025; .* 151936$", notes, re.MULTILINE)
    assert re.search(r"by batch size: [\d.]+ at 1, 2, 3, .* 1025$", notes, re.MULTILINE)


def rejection_sample(tokens, counts, k, ends, draft_probs, logits, bonus, metadata):
    """A stand-in that takes vLLM's flattened layout, and verifies one request at a time."""
    emitted = torch.full((len(counts), k + 1), -1)
    for request, (count, end) in enumerate(zip(counts, ends.tolist(), strict=True)):
        emitted[request, count] = bonus[request, 0]
        for slot, at in enumerate(range(end - count, end)):
            p, token = logits[at].softmax(0), int(tokens[at])
            if metadata.temperature[request] == 0:
                p = _one_hot(p.argmax(), p)
            q = _one_hot(token, p) if draft_probs is None else draft_probs[at]
            emitted[request, slot] = token
            if not torch.rand(()) * q[token] < p[token]:
                left = (p - q).clamp(min=0)
                emitted[request, slot] = (left if left.sum() > 0 else p).multinomial(1)
                emitted[request, slot + 1 :] = -1
                break
    return emitted


def _one_hot(token, like):
    return (torch.arange(len(like)) == token).float()


@pytest.mark.slow
@pytest.mark.ci
def test_the_recipe_for_the_flattened_layout_passes_on_a_stand_in(cli, tmp_path):
    page = (Path(__file__).parents[2] / "docs/reference/contracts/speculative.md").read_text()
    code, command = re.findall(r"```\w+\n(.*?)```", page[page.index("## vLLM's") :], re.DOTALL)[:2]
    (tmp_path / "check_flat.py").write_text(
        code.replace("vllm.v1.sample.rejection_sampler", __name__)
    )
    run = cli(*shlex.split(command)[1:], "--examples", 30, "--domain", "power=0.16")
    assert (run.status, run.err) == (0, ""), run.out
