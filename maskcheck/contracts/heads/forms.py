"""Recognises whether a fused head takes rows or sequences, from its answer to a plain case."""

from collections.abc import Sequence

import numpy as np

from maskcheck.batch.listing import Axes
from maskcheck.batch.recognition import Recogniser, Trial, plain_batches
from maskcheck.contracts.heads.aimed import around
from maskcheck.contracts.heads.call.outcome import Answer, first_inference
from maskcheck.contracts.heads.case import HeadCase
from maskcheck.contracts.heads.judge.expected import ExpectedOfHead
from maskcheck.kit import Scope

_NEAR = 0.125
"""In nats. It takes in the rounding of bfloat16, which is no matter of form."""


def recogniser(axes: Axes[HeadCase]) -> Recogniser[HeadCase]:
    return Recogniser(axes, lambda scope: [around(plain_batches(scope)[0], scope)], _read)


def _read(case: HeadCase, answers: Sequence[Answer], scope: Scope) -> Trial:
    log_probs = first_inference(answers).log_probs
    if log_probs is None:
        return Trial()
    exact = ExpectedOfHead(case).log_probs("float32").exact
    return Trial(answered=True, right=np.allclose(log_probs.values, exact, rtol=0, atol=_NEAR))
