"""Liger's cross-entropy kernel, whose loss for each token is a log-prob with its sign turned."""

from typing import Any

from maskcheck.engines._softmax_symptoms import nan_on_a_masked_row
from maskcheck.kit import Adapter, Target
from maskcheck.kit.adapting import INTERPRETER_PATCHED, patch_interpreter


def _log_probs() -> Target:
    from liger_kernel.ops.cross_entropy import LigerCrossEntropyFunction

    patch_interpreter()
    no_weight, ignored_label, no_z_loss, no_smoothing = None, -100, 0.0, 0.0
    settings = (no_weight, ignored_label, no_z_loss, no_smoothing, "none")

    def log_probs(logits: Any, tokens: Any) -> Any:
        return -LigerCrossEntropyFunction.apply(logits, tokens, *settings)[0]

    return log_probs


ADAPTERS = (
    Adapter(
        "liger",
        "log-probs",
        _log_probs,
        path="LigerCrossEntropyFunction with no reduction, and its Triton kernel",
        conventions={"greedy": "unscaled"},
        # To save memory it stores the gradient in the logits.
        domain={"ignored-labels": "any", "logits": "overwritten"},
        triton=True,
        cpu_substitutions=(INTERPRETER_PATCHED,),
        effort=0.15,
    ),
)
SYMPTOMS = {"liger-nan-on-a-masked-row": nan_on_a_masked_row}
