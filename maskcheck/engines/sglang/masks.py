"""SGLang's torch sampling filter and Triton bitmask kernel."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

from maskcheck.kit import Adapter, Fault, Target, lift
from maskcheck.kit.adapting import per_row, top_k_per_row

if TYPE_CHECKING:
    from torch import Tensor

    from maskcheck.strategies import BitmaskApplyCase


def _filter() -> Target:
    path = "sglang.srt.layers.sampler:top_k_top_p_min_p_filter_sorted_probs_torch"
    return keep_mask_of(lift(path))


def keep_mask_of(zero_dropped: Target) -> Target:
    """`zero_dropped` writes a zero over each of the sorted probabilities that it drops."""
    import torch

    def keep_mask(
        logits: Tensor,
        *,
        temperature: Any = None,
        top_k: Any = None,
        top_p: Any = None,
        min_p: Any = None,
    ) -> Tensor:
        # SGLang's SamplingParams turns a greedy request into top_k 1 at temperature 1.
        scale = per_row(temperature, logits, 1.0)
        k = top_k_per_row(top_k, logits).masked_fill(scale == 0, 1)
        probs = (logits.float() / scale.masked_fill(scale == 0, 1)[:, None]).softmax(-1)
        # Probabilities may underflow. Sorting by logit keeps those in order, and -0.0 in their
        # place shows whether the filter wrote its own zero there.
        ranked, order = logits.sort(descending=True)
        probs = probs.gather(1, order)
        probs[probs == 0] = -0.0
        floor = per_row(min_p, logits, 0.0)
        zero_dropped(probs, k, per_row(top_p, logits, 1.0), floor, bool(floor.any()))
        kept = ((probs > 0) | probs.signbit()) & (ranked > -math.inf)
        return torch.empty_like(kept).scatter_(1, order, kept)

    return keep_mask


def _bitmask() -> Target:
    from sglang.kernels.ops.grammar.bitmask_ops import apply_token_bitmask_inplace_triton

    return with_narrow_masks(apply_token_bitmask_inplace_triton)


def with_narrow_masks(kernel: Target) -> Target:
    def apply(logits: Tensor, bitmask: Tensor, *, indices: list[int] | None = None) -> None:
        words = -(-logits.shape[1] // 32)
        if bitmask.shape[1] > words:  # It refuses those, with a clear message.
            bitmask = bitmask[:, :words].contiguous()
        kernel(logits, bitmask, indices)

    return apply


def _takes_width_for_stride(case: BitmaskApplyCase, outcome: Any, fault: Fault) -> bool:
    """The logits are just what addressing each row at `row * width` leaves."""
    import numpy as np

    width, gap, rows = case.logits.width, case.logits.gap, len(case.bitmask)
    trimmed = 32 * (case.words - 1) >= width
    mask_gap = 0 if trimmed else case.bitmask_gap
    if outcome is None or rows < 2 or not (gap or mask_gap):
        return False
    if mask_gap:  # It then reads the guard's words, so only the first row can be foretold.
        return fault.row != 0 or fault.property == "memory"
    # Nothing past `rows * width` is addressed, so a larger gap changes nothing.
    buffer = np.pad(case.logits.array, ((0, 0), (0, min(gap, rows * width))))
    bits = np.unpackbits(case.mask.astype("<i4").view(np.uint8), axis=1, bitorder="little")
    for row in range(rows) if case.indices is None else case.indices:
        buffer.flat[row * width + np.flatnonzero(bits[row, : case.covered] == 0)] = -math.inf
    return np.array_equal(buffer[:, :width], outcome.logits)


ADAPTERS = (
    Adapter(
        "sglang",
        "keep-mask",
        _filter,
        conventions={
            "order": "joint",
            "top-k-ties": "split",
            "top-p-ties": "split",
            "greedy": "argmax",
            "temperature": "first",
        },
        domain={"params": "per-row"},
        cpu_substitutions=(
            "the filter is compiled from the installed sampler.py without that file's imports",
            "torch's softmax and sort stand in for the steps before the filter",
        ),
    ),
    Adapter(
        "sglang",
        "bitmask-apply",
        _bitmask,
        conventions={"uncovered": "kept"},
        triton=True,
        effort=0.3,
    ),
)
SYMPTOMS = {"sglang-width-for-stride": _takes_width_for_stride}
