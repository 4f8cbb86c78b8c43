"""Which back end a call runs on."""

import functools
import importlib
from typing import Any, Literal, TypeAlias

import torch

from maskcheck.fast import _cpu
from maskcheck.fast._operators import is_traced

Backend: TypeAlias = Literal["torch", "numba", "triton"]


def check_backend(backend: str | None) -> None:
    if backend not in (None, "torch", "numba", "triton"):
        raise ValueError(f"backend must be 'torch', 'numba', 'triton' or None, got {backend!r}")


def is_plain_memory(data: torch.Tensor) -> bool:
    """Whether a CPU kernel finds the values at the tensor's address.

    A lazily negated tensor holds them negated, and a subclass that dispatches may hold none.
    """
    return not is_traced(data) and data.is_cpu and not data.is_neg()


def choose_backend(backend: str | None, data: torch.Tensor) -> str:
    """The back end for `data`: Numba's for a CPU tensor where it is installed, or else torch's."""
    if data.is_neg() and backend in (None, "numba"):
        return "torch"  # Its memory holds the values negated, and the kernels read memory.
    if backend is None:
        return "numba" if data.is_cpu and _cpu.available() else "torch"
    if backend == "numba" and not _cpu.available():
        raise ValueError("backend='numba' needs Numba, with its JIT on; install maskcheck[cpu]")
    if backend == "numba" and not data.is_cpu:
        raise ValueError(f"backend='numba' needs CPU tensors, got {data.device}")
    return backend


@functools.cache
def kernels(name: str) -> Any:
    """A module such as `_numba.bitmask`, loaded on first use.

    An import statement in the caller would take longer than the smaller kernels do.
    """
    return importlib.import_module(f"maskcheck.fast.{name}")
