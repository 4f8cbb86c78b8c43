"""maskcheck.fast's sampler and verifier. Each source of coins has a target of its own."""

import functools
import importlib
from typing import Any

from maskcheck.kit import Adapter, Target


def _on_torch(function: str) -> Target:
    from maskcheck import fast

    return functools.partial(getattr(fast, function), backend="torch")


def _sample(seeded: bool) -> Target:
    import torch

    from maskcheck.fast import sample_tokens

    # Loading has minutes, and a call may have only seconds. So Numba compiles while loading.
    sample_tokens(torch.zeros(1, 1), seeds=0, positions=0)

    def unseeded(
        logits: Any, *, temperature: Any, top_k: Any, top_p: Any, min_p: Any, generator: Any
    ) -> Any:
        filters = {"temperature": temperature, "top_k": top_k, "top_p": top_p, "min_p": min_p}
        return sample_tokens(logits, **filters, generator=generator)

    return sample_tokens if seeded else unseeded


def _verify(with_uniforms: bool) -> Target:
    import torch

    from maskcheck.fast import verify_drafts

    verify_drafts(torch.ones(1, 1, 1), None, torch.zeros(1, 0).long(), seeds=0, positions=0)

    def seeded(*tensors: Any, num_drafts: Any, seeds: Any, positions: Any, greedy: Any) -> Any:
        return verify_drafts(
            *tensors, num_drafts=num_drafts, seeds=seeds, positions=positions, greedy=greedy
        )

    return verify_drafts if with_uniforms else seeded


def on_triton(function: str) -> Target:
    from maskcheck import fast

    importlib.import_module("triton")  # A result says where it ran by what has been imported.
    return functools.partial(getattr(fast, function), backend="triton")


_MASK = {
    "order": "sequential",
    "top-k-ties": "all",
    "top-p-ties": "split",
    "greedy": "unfiltered",
    "temperature": "first",
}
_ROWS = {"values": "extreme", "power": "0.01"}
_RULE = {"rule": "token"}
_DRAFTS = {"draft-probs": "any", "greedy": "mixed", "power": "0.01"}
_SAME_CODE = "it differs from the target `fast` only in where its coins come from"
_TORCH: dict[str, Any] = {"nightly_only": "it gives the same tokens as the target `fast`"}
TRITON: dict[str, Any] = {
    "needs": {"triton": ""},
    "triton": True,
    "effort": 0.05,
    "nightly_only": "each call runs several kernels in Triton's interpreter, which is slow",
}
# The interpreter has time only for the fewest draws. More would outlast the time-out.
_FEW_DRAWS: dict[str, Any] = TRITON | {"cpu_domain": {"power": "0.32"}}

ADAPTERS = (
    Adapter("fast", "sample", lambda: _sample(seeded=True), _MASK, _ROWS),
    Adapter(
        "fast-unseeded",
        "sample",
        lambda: _sample(seeded=False),
        _MASK,
        _ROWS,
        nightly_only=_SAME_CODE,
    ),
    Adapter("fast-torch", "sample", lambda: _on_torch("sample_tokens"), _MASK, _ROWS, **_TORCH),
    Adapter(
        "fast-triton", "sample", lambda: on_triton("sample_tokens"), _MASK, _ROWS, **_FEW_DRAWS
    ),
    Adapter("fast", "speculative", lambda: _verify(with_uniforms=True), _RULE, _DRAFTS),
    Adapter(
        "fast-seeded",
        "speculative",
        lambda: _verify(with_uniforms=False),
        _RULE,
        _DRAFTS,
        nightly_only=_SAME_CODE,
    ),
    Adapter(
        "fast-torch", "speculative", lambda: _on_torch("verify_drafts"), _RULE, _DRAFTS, **_TORCH
    ),
    Adapter(
        "fast-triton",
        "speculative",
        lambda: on_triton("verify_drafts"),
        _RULE,
        _DRAFTS,
        **_FEW_DRAWS,
    ),
)
