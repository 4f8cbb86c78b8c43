"""Samplers as people write them: for one row, for sequences, and for NumPy."""

import numpy as np
import pytest
import torch

from maskcheck.runner.check import run_check
from maskcheck.runner.options import Options
from suites.sample import planted, samplers
from suites.sample.samplers import scaled


def check(target, domain=(), **options):
    options = {"examples": 12, "shipped": False, "isolate": False, **options}
    return run_check("sample", target, Options(domain={"power": "0.32", **dict(domain)}, **options))


def last_position(logits, *, temperature):
    return scaled(logits[:, -1, :], temperature).softmax(1).multinomial(1)


def every_position(logits):
    batch, length, vocab = logits.shape
    return (
        scaled(logits.reshape(batch * length, vocab)).softmax(1).multinomial(1).view(batch, length)
    )


def one_row(logits, *, top_k):
    return int(scaled(logits[None, :], top_k=top_k).softmax(1).multinomial(1))


def insists_on_one_row(logits, *, top_k):
    assert logits.dim() == 1
    return one_row(logits, top_k=top_k)


def one_sequence(logits, *, top_k):
    return torch.tensor([one_row(logits[0, -1, :], top_k=top_k)])


def for_numpy(logits, *, generator):
    scores = logits.astype(np.float64)
    return (scores - scores.max(1, keepdims=True) + generator.gumbel(size=scores.shape)).argmax(1)


@pytest.mark.parametrize(
    ("target", "key", "value"),
    [
        (last_position, "shape", "last-position"),
        (every_position, "shape", "sequence"),
        (insists_on_one_row, "shape", "row"),
        (for_numpy, "arrays", "numpy"),
    ],
)
def test_a_form_is_recognised_and_its_draws_are_judged(target, key, value):
    result = check(target)
    assert (result.status, result.domain[key]) == ("pass", value)
    assert any("would have caught a distortion" in note for note in result.notes)


@pytest.mark.parametrize(("target", "shape"), [(one_row, "row"), (one_sequence, "one-sequence")])
@pytest.mark.slow
@pytest.mark.ci
def test_code_for_one_request_fails_once_and_is_told_its_shape(target, shape):
    result = check(target)
    assert len(result.findings) == 1
    assert f"--domain shape={shape}" in " ".join(result.hints)
    assert check(target, {"shape": shape}).status == "pass"


@pytest.mark.parametrize(
    ("target", "shape"),
    [
        (lambda logits: last_position(logits[:, :1], temperature=1.0), "last-position"),
        (lambda logits: one_sequence(logits[:, :1], top_k=None), "one-sequence"),
    ],
)
def test_drawing_from_an_earlier_position_is_a_finding(target, shape):
    result = check(target, {"shape": shape}, stop_at_first=True)
    assert result.findings[0].property in ("sample/support", "sample/distribution")


def test_batch_code_that_answers_for_one_row_is_given_no_shape_to_hide_behind():
    result = check(planted.returns_the_first_rows_token)
    assert (result.status, result.domain["shape"]) == ("fail", "batch")
    assert "shape=" not in " ".join(result.hints)


def test_scalar_parameters_leave_no_mixed_batch_out_for_a_sampler_of_one_row():
    seen = []

    def draw(logits, *, top_k):
        seen.append(top_k)
        return one_row(logits, top_k=top_k)

    domain = {"shape": "row", "params": "scalar"}
    assert check(draw, domain, examples=1, properties=["support"]).status == "pass"
    assert {type(top_k) for top_k in seen} == {int}
    assert "4, 2, 3, 4, 2, 3" in str(seen)  # The aimed case with three neighbours.


def test_a_seeded_sampler_for_one_row_gets_numbers():
    def draw(logits, *, seeds, positions):
        assert (logits.dim(), type(seeds), type(positions)) == (1, int, int)
        hashes = samplers.token_hashes(
            logits[None], torch.tensor([seeds]), torch.tensor([positions])
        )
        return (scaled(logits[None]) + samplers.gumbel(hashes)).argmax()

    result = check(draw, examples=4, properties=["seeded"])
    assert result.status == "pass"


@pytest.mark.parametrize(
    ("target", "status"),
    [
        (samplers.multinomial, "pass"),
        (lambda logits: scaled(logits).softmax(1).multinomial(1), "pass"),
        (planted.divides_by_the_temperature_twice, "fail"),
    ],
)
def test_recorded_logits_are_drawn_from(target, status, tmp_path):
    np.save(tmp_path / "rows.npy", np.float32([[0, -1, -np.inf, -2], [3, 1, 2, 0]]))
    options = {"logits": tmp_path / "rows.npy", "stop_at_first": True}
    result = check(target, {"power": "0.02"}, **options)
    assert result.status == status
