"""Tokens with a last dimension of 1 are a way to be called, and no crash."""

import pytest

from maskcheck.runner.check import run_check
from maskcheck.runner.options import Options


def gathers(logits, index):
    return logits.float().log_softmax(-1).gather(-1, index)


def gathers_from_sequences(logits, index):
    return logits.float().log_softmax(2).gather(2, index).squeeze(2)


def gathers_logits(logits, index):
    return logits.float().gather(-1, index)


def takes_flat_tokens(logits, index):
    return gathers(logits, index[..., None])


@pytest.mark.parametrize(
    ("target", "shape", "failed"),
    [
        (gathers, "column", None),
        (gathers_from_sequences, "column", None),
        (gathers_logits, "column", "log-probs/value"),
        (takes_flat_tokens, "flat", None),
    ],
)
def test_the_shape_of_the_tokens_is_recognised(target, shape, failed):
    result = run_check("log-probs", target, Options(examples=10, shipped=False, stop_at_first=True))
    assert result.domain["token-shape"] == shape
    assert [finding.property for finding in result.findings][:1] == ([failed] if failed else [])
