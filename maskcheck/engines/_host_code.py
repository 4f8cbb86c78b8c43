"""Lets the host code around a Triton kernel run on a CPU, where the kernel is interpreted."""

import contextlib
from collections.abc import Iterator
from typing import Any
from unittest import mock

AS_IF_ON_CUDA = "the host code takes CPU tensors for CUDA's, and selects no device"


@contextlib.contextmanager
def _as_if_on_cuda() -> Iterator[None]:
    import torch

    with (
        mock.patch.object(torch.Tensor, "is_cuda", True),
        mock.patch.object(torch.cuda, "device", contextlib.nullcontext),
        mock.patch.object(torch.cuda.nvtx, "range", contextlib.nullcontext),
    ):
        yield


def for_the_interpreter(function: Any) -> Any:
    """Changes both passes of a lifted `torch.autograd.Function`. On a GPU it changes nothing."""
    import triton

    if triton.knobs.runtime.interpret:
        function.forward = staticmethod(_as_if_on_cuda()(function.forward))
        function.backward = staticmethod(_as_if_on_cuda()(function.backward))
    return function
