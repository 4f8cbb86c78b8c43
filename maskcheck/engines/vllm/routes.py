"""Which code a row takes through vLLM's Triton top-k/top-p, whatever the device.

From 0.30 there are two ways. One kernel takes a whole row in each program. On CUDA, the rows that
use top-p alone go to a split pipeline instead, if the batch is small. The two have different
faults, so each target keeps to one route, and its known findings hold on a CPU and a GPU alike.
"""

from __future__ import annotations

from collections.abc import Callable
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
