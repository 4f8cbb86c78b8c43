"""verl's log-probs and entropy. Its modules need Ray to import, so the functions are lifted."""

import functools
from types import SimpleNamespace
from typing import Any

from maskcheck.engines import _flash_attn
from maskcheck.engines._host_code import AS_IF_ON_CUDA
from maskcheck.engines._softmax_symptoms import (
    half_precision_explains,
    nan_on_a_masked_row,
    tokens_are_a_view,
)
from maskcheck.kit import Adapter, Ending, Fault, Target, lift

_HELPERS = "verl.utils.torch_functional"


def _scaling() -> Target:
    """How the FSDP engine applies the temperature before it calls a helper."""
    import torch

    scale = lift("verl.workers.engine.fsdp.transformer_impl:_scale_logits_by_temperature")

    def scaled(logits: Any, temperature: Any) -> Any:
        each_row = torch.as_tensor(temperature, device=logits.device).expand(logits.shape[:-1])
        return scale(logits, each_row[..., None], is_unit_temperature=False)

    return scaled


def _log_probs(*, flash_attn: bool) -> Target:
    settings = {
        "FLAH_ATTN_CROSS_ENTROPY_LOSS_AVAILABLE": flash_attn,  # verl spells it so.
        "cross_entropy_loss": _flash_attn.cross_entropy_loss() if flash_attn else None,
    }
    scaled, helper = _scaling(), lift(f"{_HELPERS}:logprobs_from_logits", settings)

    def log_probs(logits: Any, tokens: Any, *, temperature: Any) -> Any:
        return helper(scaled(logits, temperature), tokens)

    return log_probs


def _entropy(name: str) -> Target:
    scaled, helper = _scaling(), lift(f"{_HELPERS}:{name}")

    def entropy(logits: Any, *, temperature: Any) -> Any:
        return helper(scaled(logits, temperature))

    return entropy


def _sharded_entropy(name: str) -> Target:
    helper = lift(f"verl.utils.megatron.tensor_parallel:{name}")

    def entropy(local_logits: Any, *, tp_group: Any) -> Any:
        state = SimpleNamespace(get_tensor_model_parallel_group=lambda: tp_group)
        helper.__globals__["mpu"] = state
        return helper(local_logits)

    return entropy


def _backward_raises_past_one_chunk(case: Any, answers: Any, fault: Fault) -> bool:
    return fault.kind == Ending.RAISED and case.shape[-1] > 2048


SYMPTOMS = {
    "verl-strided-tokens": tokens_are_a_view,
    "verl-half-precision": half_precision_explains,
    "verl-nan-on-a-masked-row": nan_on_a_masked_row,
    "verl-backward-past-one-chunk": _backward_raises_past_one_chunk,
}

_verl = functools.partial(Adapter, conventions={"greedy": "argmax"}, needs={"verl": ">=0.9,<0.10"})
_PER_ROW = {"params": "per-row", "shape": "any"}
_sharded = functools.partial(
    _verl,
    contract="sharded-entropy",
    # The backward pass works in the logits, and verl copies them first for that reason.
    domain={"shape": "sequences", "logits": "overwritten"},
    cpu_env={"TORCHDYNAMO_DISABLE": "1"},
    cpu_substitutions=("tp_group stands for Megatron's global group", "torch.compile is off"),
)

ADAPTERS = (
    _verl(
        "verl",
        "log-probs",
        functools.partial(_log_probs, flash_attn=False),
        path="logprobs_from_logits in torch, as without flash-attn; verl-flash-attn is the usual",
        domain=_PER_ROW,
    ),
    _verl(
        "verl-flash-attn",
        "log-probs",
        functools.partial(_log_probs, flash_attn=True),
        path="logprobs_from_logits with flash-attn's cross-entropy, as wherever that is installed",
        domain=_PER_ROW,
        needs={"verl": ">=0.9,<0.10", **_flash_attn.NEEDS},
        triton=True,
        cpu_domain={"dtype": "float32,float16"},  # The interpreter has no bfloat16 arithmetic.
        cpu_substitutions=(AS_IF_ON_CUDA,),
        effort=0.15,
    ),
    _verl(
        "verl",
        "entropy",
        functools.partial(_entropy, "entropy_from_logits"),
        path="entropy_from_logits",
        domain=_PER_ROW,
    ),
    _verl(
        "verl-chunked",
        "entropy",
        functools.partial(_entropy, "entropy_from_logits_with_chunking"),
        path="entropy_from_logits_with_chunking",
        domain={"params": "per-row"},
    ),
    *(
        _sharded(name, load=functools.partial(_sharded_entropy, helper), path=helper)
        for name, helper in (
            ("verl", "vocab_parallel_entropy"),
            ("verl-chunked", "vocab_parallel_entropy_with_chunking"),
        )
    ),
)
