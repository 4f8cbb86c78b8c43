"""Recognises the form of a target of log-probs or entropy from its answers to two plain cases."""

from collections.abc import Sequence

import numpy as np

from maskcheck.batch.listing import Axes
from maskcheck.batch.recognition import Recogniser, Trial, plain_batches
from maskcheck.contracts.log_probs.aimed import around
from maskcheck.contracts.log_probs.call.outcome import Answer, results, runs_of
from maskcheck.contracts.log_probs.case import SoftmaxCase
from maskcheck.contracts.log_probs.judge.expected import Expected
from maskcheck.kit import Scope

_NEAR = 0.125
"""In nats. It takes in the rounding of bfloat16, which is no matter of form."""


def recogniser(axes: Axes[SoftmaxCase]) -> Recogniser[SoftmaxCase]:
    return Recogniser(
        axes, lambda scope: [around(one, scope) for one in plain_batches(scope)], _read
    )


def _read(case: SoftmaxCase, answers: Sequence[Answer], scope: Scope) -> Trial:
    values = results(answers)
    if values is None:
        runs = runs_of(answers, "inference").values()
        return Trial(refused=all(run.conduct.on_purpose for run in runs))
    right, _ = Expected(case).values("float32")
    return Trial(answered=True, right=np.allclose(values, right, rtol=0, atol=_NEAR))
