"""maskcheck.fast's penalties."""

import math

import pytest
import torch

from maskcheck.fast import apply_penalties_inplace
from maskcheck.runner.check import run_check
from maskcheck.runner.options import Options


@pytest.mark.parametrize(
    ("device", "examples"),
    [
        ("cpu", 150),
        pytest.param("cpu", 10_000, marks=pytest.mark.slow),
        pytest.param("cuda", 600, marks=pytest.mark.gpu),
    ],
)
def test_it_passes_its_contract_with_the_strict_property(device, examples):
    options = Options(device=device, examples=examples, isolate=False)
    result = run_check("penalties", "fast", options)
    assert [finding.sentence for finding in result.findings] == []
    assert {claim.status for claim in result.properties} == {"pass"}


def test_histories_may_be_tensors_and_a_bias_may_ban():
    logits = torch.full((3, 2), 4.0).T  # Its columns are strided.
    apply_penalties_inplace(
        logits,
        prompt_tokens=torch.tensor([[0], [1]], dtype=torch.int32),
        output_tokens=[torch.tensor([2, 2]), ()],
        repetition_penalty=[2, 4],
        frequency_penalty=0.5,
        logit_bias=[None, {0: -math.inf}],
    )
    assert logits.tolist() == [[2, 4, 1], [-math.inf, 1, 4]]


def test_a_tiny_repetition_penalty_leaves_a_row_that_can_be_sampled():
    logits = torch.tensor([[-math.inf, 0.0, 1.0, -1.0]], dtype=torch.float16)
    apply_penalties_inplace(logits, output_tokens=[[0, 1, 2, 3]], repetition_penalty=1e-46)
    assert logits.softmax(-1).tolist() == [[0, 0, 1, 0]]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("repetition_penalty", 0),
        ("repetition_penalty", math.inf),
        ("frequency_penalty", math.nan),
        ("presence_penalty", 2.5),
        ("presence_penalty", [1, 1, 1]),
        ("output_tokens", [[0]]),
        ("output_tokens", [0, 1]),
        ("output_tokens", [[0], [3]]),
        ("output_tokens", [[0], [[1], [1, 2]]]),
        ("prompt_tokens", [[-1], []]),
        ("prompt_tokens", [[0.5], []]),
        ("logit_bias", {0: 1.0, 1: 1.0}),
        ("logit_bias", [[1.0], None]),
        ("logit_bias", [{"1": 1.0}, None]),
        ("logit_bias", [{1: "1"}, None]),
        ("logit_bias", [{1: math.nan}, None]),
    ],
)
def test_a_bad_argument_is_named_and_nothing_is_written(name, value):
    logits = torch.ones(2, 3)
    good = {"output_tokens": [[0], [1]], "presence_penalty": 1.0}
    with pytest.raises(ValueError, match=name):
        apply_penalties_inplace(logits, **good | {name: value})
    assert (logits == 1).all()
