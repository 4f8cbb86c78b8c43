"""Runs lifted code on a CPU, though it names CUDA or asks for pinned memory."""

import ast
import contextlib
import functools
import re
from collections.abc import Iterable, Iterator
from typing import Any
from unittest import mock

from maskcheck.targets.lifting.nodes import at_import

_CUDA = re.compile(r"cuda(:\d*)?")
_METHODS = ("cuda", "pin_memory")
_STAND_INS = {"current_device": lambda: "cpu", "synchronize": lambda device=None: None}
"""For the functions of `torch.cuda` that have a plain meaning on a CPU."""


def lines_naming_cuda(nodes: Iterable[ast.AST]) -> set[int]:
    lines = set()
    for node in nodes:
        match node:
            case ast.Constant(str(text)) if _CUDA.fullmatch(text):
                lines.add(node.lineno)
            case ast.Call(ast.Attribute(_, method)) if method in _METHODS:
                lines.add(node.lineno)
            case ast.Attribute(ast.Attribute(_, "cuda"), function) if function in _STAND_INS:
                lines.add(node.lineno)
            case ast.keyword("pin_memory"):
                lines.add(node.lineno)
    return lines


def while_loading(statement: ast.stmt) -> contextlib.AbstractContextManager[None]:
    """For a top-level statement, such as one that makes a table on the GPU."""
    if lines_naming_cuda(at_import(statement, classes=True)):
        import torch

        if not torch.cuda.is_available():
            return redirected()
    return contextlib.nullcontext()


@contextlib.contextmanager
def redirected() -> Iterator[None]:
    """What is sent to CUDA stays on the CPU, and nothing is pinned."""
    import torch

    with _mode()(), mock.patch.multiple(torch.cuda, **_STAND_INS):  # type: ignore[call-overload]
        yield


@functools.cache
def _mode() -> Any:
    import torch

    def on_cpu(argument: Any) -> Any:
        is_cuda = isinstance(argument, str | torch.device) and _CUDA.fullmatch(str(argument))
        return torch.device("cpu") if is_cuda else argument

    class OnCpu(torch.overrides.TorchFunctionMode):
        def __torch_function__(
            self, function: Any, types: Any, args: Any = (), kwargs: Any = None
        ) -> Any:
            if function is torch.device:  # It only names a device.
                return function(*args, **(kwargs or {}))
            if function is torch.Tensor.pin_memory:
                return args[0].clone()
            if function is torch.Tensor.cuda:  # On a GPU, it would not copy a case's tensors.
                return args[0]
            keywords = {k: on_cpu(v) for k, v in (kwargs or {}).items() if k != "pin_memory"}
            return function(*map(on_cpu, args), **keywords)

    return OnCpu
