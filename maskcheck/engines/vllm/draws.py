"""vLLM's Gumbel draw, and its token and block verification."""

from __future__ import annotations

import functools
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from maskcheck.engines.vllm.on_cpu import CPU_ENV
from maskcheck.kit import Adapter, Fault, Target
from maskcheck.kit.adapting import INTERPRETER_PATCHED, patch_interpreter, per_row
from maskcheck.strategies import SpeculativeCase

if TYPE_CHECKING:
    from torch import Tensor


def _gumbel() -> Target:
    import torch
    from vllm.v1.worker.gpu.sample.gumbel import gumbel_sample

    patch_interpreter()

    def sample(logits: Tensor, *, temperature: Any, seeds: Tensor, positions: Tensor) -> Any:
        requests = torch.arange(len(logits), dtype=torch.int32, device=logits.device)
        scale = per_row(temperature, logits, 1.0)
        seeds, positions = seeds.contiguous(), positions.contiguous()  # As the engine holds them.
        return gumbel_sample(
            logits, requests, scale, seeds, positions, apply_temperature=True, is_drafting=False
        )

    return sample


@functools.cache
def _rejection_module() -> Any:
    import triton
    from vllm.v1.worker.gpu.spec_decode import rejection_sampler_utils as module

    patch_interpreter()
    if triton.knobs.runtime.interpret:
        import numpy as np
        from triton.runtime.interpreter import TensorHandle

        def log1p(x: Any) -> Any:
            handle = TensorHandle(np.log1p(x.handle.data), x.handle.dtype)
            return triton.language.tensor(handle, x.type)

        module.tldevice = SimpleNamespace(log1p=log1p)
    return module


def _verifier(block: bool) -> Target:
    import torch

    rejection_sample = _rejection_module().rejection_sample

    def verify(
        target_probs: Tensor,
        draft_probs: Tensor | None,
        draft_tokens: Tensor,
        *,
        num_drafts: Tensor,
        seeds: Tensor,
        positions: Tensor,
        greedy: Tensor,
    ) -> Tensor:
        (count, k), pad = draft_tokens.shape, torch.nn.functional.pad
        slots = torch.arange(k + 1, device=draft_tokens.device)
        # vLLM packs the rows that are in use, and each row's input is the draft before it.
        used = slots <= num_drafts[:, None]
        request, slot = used.nonzero(as_tuple=True)
        # A row that allows nothing is all -inf to vLLM, which never sees probabilities.
        logits = target_probs[used].nan_to_num(0).log()
        cache = None
        if draft_probs is not None:
            cache = SimpleNamespace(values=draft_probs.log().contiguous(), row_mapping=None)
        sampled, num_sampled = rejection_sample(
            target_logits=logits,
            draft_logits_cache=cache,
            draft_sampled=pad(draft_tokens, (1, 0))[used].int(),
            cu_num_logits=pad((num_drafts + 1).cumsum(0), (1, 0)).int(),
            pos=positions[request] + slot,
            idx_mapping=torch.arange(count, dtype=torch.int32, device=slots.device),
            expanded_idx_mapping=request.int(),
            expanded_local_pos=slot.int(),
            temperature=(~greedy).float(),
            seed=seeds.contiguous(),
            num_speculative_steps=k,
            use_block_verification=block,
        )
        emitted: Tensor = sampled.masked_fill(slots >= num_sampled[:, None], -1)
        return emitted

    return verify


def _falls_to_token_0(case: SpeculativeCase, outcome: Any, fault: Fault) -> bool:
    """A rejection left no residual, and the argmax of a row of -inf is 0."""
    if fault.kind != "final" or fault.row is None:
        return False
    seen = outcome.seen[fault.row]
    accepted = len(seen.emitted) - 1
    was_rejected = accepted < len(seen.drafts)
    return bool(
        was_rejected and seen.emitted[-1] == 0 and case.nearly_equal_after(seen.drafts[:accepted])
    )


def _accepts_past_a_dead_row(case: SpeculativeCase, outcome: Any, fault: Fault) -> bool:
    return fault.kind == "accepted" and case.has_draft_in_a_dead_row(fault.row or 0)


SYMPTOMS = {
    "vllm-empty-residual": _falls_to_token_0,
    "vllm-block-dead-row": _accepts_past_a_dead_row,
}

_kernel = functools.partial(
    Adapter,
    needs={"vllm": ">=0.35"},
    triton=True,
    cpu_env=CPU_ENV,
    cpu_domain={"power": "none"},
)
_verification = functools.partial(
    _kernel,
    contract="speculative",
    domain={"draft-probs": "any", "greedy": "mixed"},
    cpu_substitutions=(INTERPRETER_PATCHED, "NumPy's log1p stands in for libdevice's"),
    effort=0.15,
)

ADAPTERS = (
    _kernel(
        "vllm",
        "sample",
        _gumbel,
        # The draw has no filters, so none of these is ever used.
        conventions={
            "order": "min-p-first",
            "top-k-ties": "split",
            "top-p-ties": "split",
            "greedy": "filtered",
            "temperature": "first",
        },
        domain={"params": "per-row"},
        cpu_substitutions=(INTERPRETER_PATCHED,),
        effort=0.15,
    ),
    _verification("vllm", load=lambda: _verifier(block=False), conventions={"rule": "token"}),
    _verification("vllm-block", load=lambda: _verifier(block=True), conventions={"rule": "block"}),
)
