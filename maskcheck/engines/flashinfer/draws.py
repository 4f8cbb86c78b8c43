"""FlashInfer's fused samplers. Written from the source of 0.7.8, and never run: they need a GPU."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any

from maskcheck.kit import Adapter, Target
from maskcheck.kit.adapting import per_row, top_k_per_row

if TYPE_CHECKING:
    from torch import Tensor


def _top_k_top_p(order: str) -> Target:
    from flashinfer.sampling import top_k_top_p_sampling_from_probs as fused

    def sample(probs: Tensor, *, top_k: Any, top_p: Any, generator: Any) -> Any:
        k, p = top_k_per_row(top_k, probs), per_row(top_p, probs, 1.0)
        return fused(probs, k, p, filter_apply_order=order, generator=generator)

    return sample


# The next three are what vLLM calls on CUDA: for a batch that uses top-k alone, for one that uses
# top-p alone, and for one that uses both. Like vLLM, they pass one value for each row.


def _top_k() -> Target:
    from flashinfer.sampling import top_k_sampling_from_probs as fused

    def sample(probs: Tensor, *, top_k: Any, generator: Any) -> Any:
        return fused(probs, top_k_per_row(top_k, probs), deterministic=True, generator=generator)

    return sample


def _top_p() -> Target:
    from flashinfer.sampling import top_p_sampling_from_probs as fused

    def sample(probs: Tensor, *, top_p: Any, generator: Any) -> Any:
        return fused(probs, per_row(top_p, probs, 1.0), deterministic=True, generator=generator)

    return sample


def _from_logits() -> Target:
    from flashinfer.sampling import top_k_top_p_sampling_from_logits as fused

    def sample(logits: Tensor, *, top_k: Any, top_p: Any, generator: Any) -> Any:
        k, p = top_k_per_row(top_k, logits), per_row(top_p, logits, 1.0)
        return fused(logits, k, p, deterministic=True, generator=generator)

    return sample


def _min_p() -> Target:
    from flashinfer.sampling import min_p_sampling_from_probs as fused

    def sample(probs: Tensor, *, min_p: Any, generator: Any) -> Any:
        return fused(probs, per_row(min_p, probs, 0.0), generator=generator)

    return sample


def _chain() -> Target:
    from flashinfer.sampling import chain_speculative_sampling as fused

    def verify(
        target_probs: Tensor, draft_probs: Tensor, draft_tokens: Tensor, *, generator: Any
    ) -> Any:
        return fused(draft_probs, draft_tokens.int(), target_probs, generator=generator)[0]

    return verify


_TIES = {"top-k-ties": "all", "top-p-ties": "all", "greedy": "unfiltered", "temperature": "first"}
_DOMAIN = {"layout": "contiguous", "rows": "non-empty", "params": "per-row", "top-k": "in-range"}
_fused = functools.partial(Adapter, devices=("cuda",), tools=("nvcc", "ninja"))
_sampler = functools.partial(
    _fused,
    contract="sample",
    conventions=_TIES | {"order": "sequential"},
    domain=_DOMAIN | {"input": "probabilities"},
)

ADAPTERS = (
    _sampler("flashinfer", load=lambda: _top_k_top_p("top_k_first")),
    _sampler(
        "flashinfer-joint",
        load=lambda: _top_k_top_p("joint"),
        conventions=_TIES | {"order": "joint"},
    ),
    _sampler("flashinfer-top-k", load=_top_k, path="vLLM's call for top-k alone"),
    _sampler("flashinfer-top-p", load=_top_p, path="vLLM's call for top-p alone"),
    _sampler(
        "flashinfer-logits",
        load=_from_logits,
        domain=_DOMAIN | {"dtype": "float32"},
        path="vLLM's call for top-k with top-p",
    ),
    _sampler("flashinfer-min-p", load=_min_p),
    _fused(
        "flashinfer",
        "speculative",
        _chain,
        conventions={"rule": "token"},
        domain={"layout": "contiguous"},
    ),
)
