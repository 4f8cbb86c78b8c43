"""A failure leads with the finding that explains the others, and keeps to its time budget."""

import itertools

import torch

from maskcheck.fast import sampling_keep_mask
from maskcheck.report import text
from maskcheck.runner.check import run_check
from maskcheck.runner.options import Options
from suites.sample.samplers import multinomial

SCALARS = {"params": "scalar"}


def keeps_k_plus_one(logits, top_k, top_p):
    kept = logits > -torch.inf
    if top_k and 0 < top_k < logits.shape[-1]:
        best = logits.topk(top_k + 1).indices
        kept &= torch.zeros_like(kept).scatter(-1, best, True)
    return sampling_keep_mask(logits.masked_fill(~kept, -torch.inf), top_p=top_p, backend="torch")


def test_one_token_too_many_is_not_first_told_as_a_dropped_tie():
    options = Options(examples=30, shipped=False, domain=SCALARS)
    first, *others = run_check("keep-mask", keeps_k_plus_one, options).findings
    assert (first.property, first.kind, first.notes) == ("keep-mask/top-k", "too-many", ())
    assert "keep-mask/combined" in [finding.property for finding in others]
    (dropped,) = (finding for finding in others if finding.kind == "too-few")
    assert "top-k-ties=split" in dropped.notes[-1]


def test_a_failure_names_the_conventions_left_open_only_if_asked():
    options = Options(examples=1, shipped=False, stop_at_first=True)
    result = run_check("log-probs", lambda logits, tokens: tokens.float() + 1, options)
    assert "greedy" not in text.full(result)
    assert "any value is accepted for: greedy" in text.full(result, verbose=True)


def test_the_budget_holds_for_stored_cases_shrinking_and_hints(monkeypatch):
    """The clock moves only when the target is called, by a second each time."""
    calls, now = itertools.count(1), [0]
    monkeypatch.setattr("time.monotonic", lambda: now[0])

    def slow(logits, top_k, top_p):
        now[0] = next(calls)
        return keeps_k_plus_one(logits, top_k, top_p)

    result = run_check("keep-mask", slow, Options(budget=10))
    assert result.findings
    assert "the time budget ended the search" in result.notes
    assert now[0] < 20  # The budget, and the calls that confirm its findings.


def test_the_budget_holds_while_a_sampler_is_timed_and_its_conventions_inferred(monkeypatch):
    """As under JAX, each new shape takes a second, and nothing else takes any time."""
    shapes = set()
    monkeypatch.setattr("time.monotonic", lambda: len(shapes))

    def compiling(logits, temperature, top_k, top_p, min_p):
        shapes.add(logits.shape)
        return multinomial(logits, temperature=temperature, top_k=top_k, top_p=top_p, min_p=min_p)

    result = run_check("sample", compiling, Options(budget=6, examples=50))
    assert not result.findings
    assert (8192, 4) not in shapes  # The largest batch that is timed.
    assert len(shapes) < 20  # The budget, and then one case of each stage.
