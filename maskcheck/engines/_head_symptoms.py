"""Symptoms that several trainers' fused heads share."""

from typing import Any

import numpy as np

from maskcheck.kit import Fault
from maskcheck.strategies import ExpectedOfHead, HeadCase


def half_precision_scaling_explains(case: HeadCase, answers: Any, fault: Fault) -> bool:
    """The logits are scaled, and the results would be right under `precision=input`."""
    if answers is None or case.hidden.dtype == "float32" or set(case.temperatures) == {1}:
        return False
    (answer,) = answers
    training = answer.training
    expected = ExpectedOfHead(case, "input", (training and training.fed) or "both")
    log_probs, entropy = answer.inference.log_probs, answer.inference.entropy
    pairs = [
        (expected.log_probs(log_probs.dtype), log_probs.values),
        (expected.entropy(entropy.dtype), entropy.values),
    ]
    if training:
        pairs += [(expected.gradient(name), got) for name, got in training.gradients.items()]
    return not any(np.any(right.excludes(got)) for right, got in pairs)
