"""Which code a row takes through vLLM's Triton top-k/top-p, whatever the device.

On CUDA, a batch comes here only if FlashInfer does not sample it: when it holds a greedy or a
seeded request, needs processed log-probs or verifies drafts, or when FlashInfer is turned off.

From 0.30 to 0.35 there are two ways. One kernel takes a whole row in each program. On CUDA, the
rows that use top-p alone go to a split pipeline instead, if the batch is small. The two have
different faults, so each target keeps to one route, and its known findings hold on a CPU and a GPU
alike. 0.36 replaces both with a cooperative kernel, whose programs wait for each other.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any
from unittest import mock

from maskcheck.strategies import KeepMaskCase

if TYPE_CHECKING:
    from torch import Tensor

Truncate = Callable[["Tensor", "Tensor | None", "Tensor | None"], "Tensor"]
"""Takes the logits, k and p."""

_MOST_SPLIT_ROWS = 64


def is_split_on_cuda(case: KeepMaskCase, row: int) -> bool:
    params = case.params(row)
    uses_top_k = 0 < (params.top_k or 0) < case.logits.width
    return case.rows <= _MOST_SPLIT_ROWS and (params.top_p or 1) < 1 and not uses_top_k


def one_kernel(module: Any) -> Truncate:
    """The route of every batch on a CPU, and of large batches on CUDA."""

    def truncate(logits: Tensor, k: Tensor | None, p: Tensor | None) -> Tensor:
        with mock.patch.object(module, "_SPLIT_MAX_BATCH", 0, create=True):
            masked: Tensor = module.apply_top_k_top_p_triton(logits, k, p)
        return masked

    return truncate


def is_cooperative(module: Any) -> bool:
    return hasattr(module, "_grid_sync")


def _range_as_compiled(*bounds: Any) -> Iterable[Any]:
    """Between bounds that a kernel has worked out, the compiler's `range` yields tensors."""
    from triton import language

    if any(isinstance(bound, language.tensor) for bound in bounds):
        tensors: Iterable[Any] = language.range(*bounds)
        return tensors
    return range(*bounds)


def cooperative(module: Any) -> Truncate:
    """The route of every batch from 0.36, if the kernel supports its vocabulary size."""
    import torch
    import triton
    from vllm.v1.sample.ops.topk_topp_sampler import apply_top_k_top_p

    class PassesForCuda(torch.Tensor):
        __torch_function__ = torch._C._disabled_torch_function_impl  # type: ignore[assignment]
        is_cuda = True

    if triton.knobs.runtime.interpret:
        module.range = _range_as_compiled
        module._supported_device = lambda: True
        module.num_sms = lambda device: 2
        # The interpreter runs one program after another, so the first would wait for ever.
        module.capacity = lambda key, arguments: 1

    def truncate(logits: Tensor, k: Tensor | None, p: Tensor | None) -> Tensor:
        given = logits if logits.is_cuda else logits.as_subclass(PassesForCuda)
        # A vocabulary of one token is sorted instead. On a CPU it would go to a compiled extension.
        with mock.patch.object(module.current_platform, "is_cpu", return_value=False):
            masked: Tensor = apply_top_k_top_p(given, k, p)
        return masked.as_subclass(torch.Tensor)

    return truncate


def as_on_cuda(module: Any) -> Truncate:
    """vLLM chooses the route itself. It asks both the logits and the platform where it is."""
    import torch

    class SeemsOnCuda(torch.Tensor):
        __torch_function__ = torch._C._disabled_torch_function_impl  # type: ignore[assignment]
        device = torch.device("cuda", 0)

    def truncate(logits: Tensor, k: Tensor | None, p: Tensor | None) -> Tensor:
        given = logits if logits.is_cuda else logits.as_subclass(SeemsOnCuda)
        with mock.patch.object(module.current_platform, "is_cuda_alike", return_value=True):
            masked: Tensor = module.apply_top_k_top_p_triton(given, k, p)
        return masked.as_subclass(torch.Tensor)

    return truncate
