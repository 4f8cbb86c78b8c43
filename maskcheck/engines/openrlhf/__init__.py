"""OpenRLHF's log-probs and entropy. Their module needs DeepSpeed to import, so they are lifted."""

import functools
from pathlib import Path
from typing import Any

from maskcheck.engines._softmax_symptoms import nan_on_a_masked_row
from maskcheck.kit import Adapter, Engine, Fault, lift


def _scales_in_place(case: Any, answers: Any, fault: Fault) -> bool:
    return bool(case.temperature != 1 and answers[0].inference.changed == "logits")


# Its actor casts the logits to float32 before it calls either.
_openrlhf = functools.partial(
    Adapter,
    "openrlhf",
    conventions={"greedy": "unscaled"},
    domain={"dtype": "float32", "params": "scalar", "shape": "any"},
)

ENGINE = Engine(
    package="openrlhf",
    versions=">=0.11,<0.12",
    adapters=(
        _openrlhf("log-probs", lambda: lift("openrlhf.models.utils:log_probs_from_logits")),
        _openrlhf(
            "entropy",
            lambda: lift("openrlhf.models.utils:compute_entropy"),
            cpu_env={"TORCHDYNAMO_DISABLE": "1"},
            cpu_substitutions=("torch.compile is off",),
        ),
    ),
    known=sorted(Path(__file__).parent.glob("known-*.json")),
    symptoms={
        "openrlhf-scales-in-place": _scales_in_place,
        "openrlhf-nan-on-a-masked-row": nan_on_a_masked_row,
    },
)
