"""TRL's log-probs and entropy: the torch helpers, and the kernel that they call on a GPU."""

import functools
from typing import Any

from maskcheck.engines._softmax_symptoms import half_precision_explains, nan_on_a_masked_row
from maskcheck.kit import Adapter, Target, lift

_BOTH = "selective_log_softmax_and_entropy"


def _helper() -> Target:
    """Its module needs datasets and pandas to import."""
    both: Target = lift(f"trl.trainer.utils:{_BOTH}")
    return both


def _kernel() -> Target:
    from trl.kernels import logprob_entropy

    both: Target = getattr(logprob_entropy, _BOTH)
    return both


def _log_probs(load: Target) -> Target:
    both = load()

    def log_probs(logits: Any, tokens: Any, *, temperature: float) -> Any:
        return both(logits, tokens, temperature=temperature)[0]

    return log_probs


def _entropy(load: Target) -> Target:
    both = load()

    def entropy(logits: Any, *, temperature: float) -> Any:
        any_tokens = logits.new_zeros(logits.shape[:-1]).long()
        return both(logits, any_tokens, temperature=temperature)[1]

    return entropy


_trl = functools.partial(
    Adapter, conventions={"greedy": "unscaled"}, domain={"params": "scalar", "shape": "any"}
)
_WRAPPERS = {"log-probs": _log_probs, "entropy": _entropy}

_NOT_THE_TRAINERS = "GRPO, RLOO and DPO use the fused head instead, which linear-log-probs checks"
_fallback = functools.partial(
    _trl, "trl", path=f"{_BOTH} in torch; {_NOT_THE_TRAINERS}", devices=("cpu",)
)
_triton = functools.partial(
    _trl, "trl-triton", path=f"{_BOTH} in Triton; {_NOT_THE_TRAINERS}", triton=True, effort=0.15
)

ADAPTERS = tuple(
    adapter(contract, functools.partial(wrap, load))
    for adapter, load in ((_fallback, _helper), (_triton, _kernel))
    for contract, wrap in _WRAPPERS.items()
)
SYMPTOMS = {
    "trl-half-precision": half_precision_explains,
    "trl-nan-on-a-masked-row": nan_on_a_masked_row,
}
