"""SGLang's Triton kernels that verify a chain or a tree of drafts."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any

from maskcheck.kit import Adapter, Fault, Target
from maskcheck.kit.adapting import INTERPRETER_PATCHED, patch_interpreter
from maskcheck.oracle.speculative import path
from maskcheck.strategies import Listed, SpeculativeCase

if TYPE_CHECKING:
    from torch import Tensor


def _run(
    kernel: Any,
    target_probs: Tensor,
    draft_probs: Tensor,
    draft_tokens: Tensor,
    coins: Tensor,
    last_coin: Tensor,
    links: tuple[Tensor | None, Tensor | None] = (None, None),
) -> Tensor:
    """Both kernels take these arguments. Their node 0 is the root, and node i + 1 is draft i."""
    import torch

    (requests, nodes), device = target_probs.shape[:2], target_probs.device
    predicts = torch.full((requests * nodes,), -1, dtype=torch.int32, device=device)
    visited = torch.full((requests, nodes), -1, dtype=torch.int32, device=device)
    kernel(
        predicts,
        visited,
        visited.new_zeros(requests),
        torch.nn.functional.pad(draft_tokens, (1, 0)),
        torch.arange(requests * nodes, device=device).reshape(requests, nodes),
        *links,
        coins.contiguous(),
        last_coin.contiguous(),
        target_probs,
        draft_probs,
        threshold_single=1.0,
        threshold_acc=1.0,
        deterministic=True,
    )
    # The token after each accepted node is stored at that node.
    return predicts[visited.clamp(min=0).long()].masked_fill(visited < 0, -1)


def _chain(block: bool) -> Target:
    from sglang.kernels.ops.speculative.reject_sampling import chain_speculative_sampling_triton

    patch_interpreter()
    kernel = functools.partial(chain_speculative_sampling_triton, block_verification=block)

    def verify(
        target_probs: Tensor, draft_probs: Tensor, draft_tokens: Tensor, *, uniforms: Tensor
    ) -> Tensor:
        return _run(kernel, target_probs, draft_probs, draft_tokens, uniforms, uniforms[:, -1])

    return verify


def _tree() -> Target:
    import torch
    from sglang.kernels.ops.speculative.target_only_sampling import (
        tree_speculative_sampling_target_only_triton as kernel,
    )

    patch_interpreter()

    def verify(
        target_probs: Tensor,
        draft_probs: Tensor | None,
        draft_tokens: Tensor,
        *,
        uniforms: Tensor,
        parents: Tensor,
    ) -> Tensor:
        requests = torch.arange(len(parents), device=parents.device)
        first_child = parents.new_full(uniforms.shape, -1)
        next_sibling = first_child.clone()
        for slot in reversed(range(parents.shape[1])):
            parent = parents[:, slot] + 1
            next_sibling[:, slot + 1] = first_child[requests, parent]
            first_child[requests, parent] = slot + 1
        # One coin chooses among a node's children. It gets the first child's.
        coins = uniforms.gather(1, (first_child - 1).clamp(min=0))
        scratch, links = torch.zeros_like(target_probs), (first_child, next_sibling)
        return _run(kernel, target_probs, scratch, draft_tokens, coins, uniforms[:, -1], links)

    return verify


def _fell_to_the_last_id(case: SpeculativeCase, outcome: Any, fault: Fault) -> list[int] | None:
    """The accepted drafts, if the final token is the kernels' fallback."""
    if fault.kind != "final" or fault.row is None:
        return None
    *accepted, last = outcome.seen[fault.row].emitted
    return [case.token_ids.index(token) for token in accepted] if last == case.vocab - 1 else None


def _coin_passes_the_sum(case: SpeculativeCase, outcome: Any, fault: Fault) -> bool:
    if _fell_to_the_last_id(case, outcome, fault) is None or not isinstance(case.plan, Listed):
        return False
    return case.plan.requests[fault.row or 0].uniforms[-1] > 1 - 1e-6


def _nothing_to_resample(case: SpeculativeCase, outcome: Any, fault: Fault) -> bool:
    accepted = _fell_to_the_last_id(case, outcome, fault)
    return accepted is not None and len(accepted) < case.k and case.nearly_equal_after(accepted)


def _children_hold_all_the_mass(case: SpeculativeCase, outcome: Any, fault: Fault) -> bool:
    accepted = _fell_to_the_last_id(case, outcome, fault)
    if accepted is None:
        return False
    drafts = outcome.seen[fault.row].drafts
    children = {
        token
        for slot, token in enumerate(drafts)
        if list(path(case.parents, drafts, case.parents[slot])) == accepted
    }
    return sum(case.target_model.after(accepted)[token] for token in children) > 1 - 1e-6


def _accepts_past_a_nan_row(case: SpeculativeCase, outcome: Any, fault: Fault) -> bool:
    if fault.kind != "accepted" or case.dead_rows != "nan":
        return False
    return case.has_draft_in_a_dead_row(fault.row or 0)


SYMPTOMS = {
    "sglang-block-nan-row": _accepts_past_a_nan_row,
    "sglang-chain-empty-residual": _nothing_to_resample,
    "sglang-chain-last-coin": _coin_passes_the_sum,
    "sglang-tree-last-coin": _children_hold_all_the_mass,
}

_CONTIGUOUS = {"layout": "contiguous"}
"""The engine makes each of the kernels' tensors anew."""
_kernel = functools.partial(
    Adapter,
    contract="speculative",
    triton=True,
    domain=_CONTIGUOUS,
    cpu_domain={"power": "none"},
    cpu_substitutions=(INTERPRETER_PATCHED,),
    effort=0.15,
)

ADAPTERS = (
    _kernel("sglang", load=lambda: _chain(block=False), conventions={"rule": "token"}),
    _kernel("sglang-block", load=lambda: _chain(block=True), conventions={"rule": "block"}),
    _kernel(
        "sglang-tree",
        load=_tree,
        conventions={"rule": "target-only"},
        domain=_CONTIGUOUS | {"drafts": "tree"},
    ),
)
