"""transformers' draw after its warpers, and its verification of an assistant's drafts."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from maskcheck.engines.transformers import masks
from maskcheck.kit import Adapter, Ending, Fault, Target, as_target
from maskcheck.strategies import Listed, SpeculativeCase

if TYPE_CHECKING:
    from torch import Tensor

(_MASK,) = masks.ADAPTERS


def _sample() -> Target:
    warp = _MASK.load()

    def sample(
        logits: Tensor, *, temperature: float, top_k: int, top_p: float, min_p: float
    ) -> Any:
        scores = warp(logits, temperature=temperature, top_k=top_k, top_p=top_p, min_p=min_p)
        # The last two lines of `generate`'s step.
        return as_target(scores.softmax(-1)).multinomial(1)

    return sample


def _verify() -> Target:
    from transformers.generation.utils import _speculative_sampling

    def verify(target_probs: Tensor, draft_probs: Tensor, draft_tokens: Tensor) -> Tensor:
        requests, k = draft_tokens.shape
        emitted = draft_tokens.new_full((requests, k + 1), -1)
        # It takes logits, and one request at a time.
        draft_logits, logits = draft_probs.log(), target_probs.log()
        for request in range(requests):
            one = slice(request, request + 1)
            tokens, _ = _speculative_sampling(draft_tokens[one], draft_logits[one], k, logits[one])
            emitted[request, : tokens.shape[1]] = tokens[0]
        return emitted

    return verify


def _nothing_to_resample(case: SpeculativeCase, outcome: Any, fault: Fault) -> bool:
    if fault.kind != Ending.RAISED or not isinstance(case.plan, Listed):
        return False
    return any(
        case.nearly_equal_after(request.drafts[:accepted])
        for request in case.plan.requests
        for accepted in range(len(request.drafts))
    )


SYMPTOMS = {"transformers-empty-residual": _nothing_to_resample}

ADAPTERS = (
    Adapter(
        "transformers",
        "sample",
        _sample,
        _MASK.conventions,
        {**_MASK.domain, "power": "0.01"},
        effort=0.5,
    ),
    Adapter(
        "transformers",
        "speculative",
        _verify,
        conventions={"rule": "token"},
        domain={"power": "0.16"},
        # Earlier releases take other arguments.
        needs={"transformers": ">=5.27"},
        # An empty residual is a device assert on a GPU, which would end the search.
        devices=("cpu",),
        effort=0.5,
    ),
)
