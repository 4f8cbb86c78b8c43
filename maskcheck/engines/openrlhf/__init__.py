"""OpenRLHF's log-probs and entropy. Their module needs DeepSpeed to import, so they are lifted."""

import functools
from pathlib import Path
from typing import Any

from maskcheck.engines import _flash_attn
from maskcheck.engines._host_code import AS_IF_ON_CUDA
from maskcheck.engines._softmax_symptoms import nan_on_a_masked_row, tokens_are_a_view
from maskcheck.kit import Adapter, Engine, Fault, Target, lift


def _log_probs(*, flash_attn: bool) -> Target:
    helper = lift("openrlhf.models.utils:log_probs_from_logits")
    kernel = _flash_attn.cross_entropy_loss() if flash_attn else None

    def log_probs(logits: Any, tokens: Any, *, temperature: float) -> Any:
        with _flash_attn.imported_as(kernel):
            return helper(logits, tokens, temperature)

    return log_probs


def _scales_in_place(case: Any, answers: Any, fault: Fault) -> bool:
    return bool(case.temperature != 1 and answers[0].inference.changed == "logits")


# Its actor casts the logits to float32 before it calls either.
_openrlhf = functools.partial(
    Adapter,
    conventions={"greedy": "unscaled"},
    domain={"dtype": "float32", "params": "scalar", "shape": "any"},
)

ENGINE = Engine(
    package="openrlhf",
    versions=">=0.11,<0.12",
    adapters=(
        _openrlhf(
            "openrlhf",
            "log-probs",
            functools.partial(_log_probs, flash_attn=False),
            path="log_probs_from_logits in torch, as without flash-attn; "
            "openrlhf-flash-attn is the usual",
        ),
        _openrlhf(
            "openrlhf-flash-attn",
            "log-probs",
            functools.partial(_log_probs, flash_attn=True),
            path="log_probs_from_logits with flash-attn's cross-entropy, "
            "as wherever that is installed",
            needs=_flash_attn.NEEDS,
            triton=True,
            cpu_substitutions=(AS_IF_ON_CUDA,),
            effort=0.15,
        ),
        _openrlhf(
            "openrlhf",
            "entropy",
            lambda: lift("openrlhf.models.utils:compute_entropy"),
            path="compute_entropy",
            cpu_env={"TORCHDYNAMO_DISABLE": "1"},
            cpu_substitutions=("torch.compile is off",),
        ),
    ),
    known=sorted(Path(__file__).parent.glob("known-*.json")),
    symptoms={
        "openrlhf-strided-tokens": tokens_are_a_view,
        "openrlhf-scales-in-place": _scales_in_place,
        "openrlhf-nan-on-a-masked-row": nan_on_a_masked_row,
    },
)
