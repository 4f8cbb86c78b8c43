"""The code that builds an argument again, and the memory that lies around a tensor."""

import copy
import sys
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
import torch.distributed as dist
from torch import Tensor

from maskcheck.batch.libraries import Library, library_of
from maskcheck.reproduction.literals import is_plain
from maskcheck.reproduction.steps import Code, Literal, NoReproduction, group_name

_MOST_ELEMENTS = 1 << 25
_FAR = 1 << 24
"""Rows with this stride or more lie in memory that is mostly not there."""


def expression(value: Any, name: str) -> Code:
    """A tensor comes out contiguous, and needs no gradient."""
    if is_plain(value):
        return (Literal(copy.deepcopy(value), name),)
    if isinstance(value, Tensor):
        return _tensor(value, name)
    if isinstance(value, np.ndarray | np.generic):
        return ("numpy.array(", Literal(value.copy(), name), f", dtype={value.dtype.name!r})")
    if library := library_of(value):
        return _foreign(library, value, name)
    if type(value) is list:
        return ("[", *joined([expression(item, name) for item in value]), "]")
    if isinstance(value, torch.Generator):
        return (_generator(value),)
    if isinstance(value, np.random.Generator):
        return ("numpy.random.Generator(numpy.random.get_bit_generator())",)
    if isinstance(value, dist.ProcessGroup):
        ranks = subgroup(value)
        return (group_name(ranks) if ranks else "dist.group.WORLD",)
    raise NoReproduction(f"its argument {name}, a {type(value).__name__}, cannot be written out")


def _foreign(library: Library, array: Any, name: str) -> Code:
    if library.tensor(array) is None:  # The only such arrays that contracts pass are JAX's keys.
        words = sys.modules["jax"].random.key_data(array).tolist()
        return ("jax_key(", Literal(words, name), ")")
    dtype = str(array.dtype).rpartition(".")[2].replace("bool", "bool_")
    return (f"{library.name}_array(", Literal(array.tolist(), name), f", {dtype!r})")


def joined(parts: list[Code]) -> Code:
    return tuple(piece for part in parts for piece in (", ", *part))[1:]


def subgroup(value: Any) -> tuple[int, ...]:
    """The ranks of a group that is not the whole world. Empty for any other value."""
    if isinstance(value, dist.ProcessGroup) and value is not dist.group.WORLD:
        return tuple(dist.get_process_group_ranks(value))
    return ()


def _generator(generator: torch.Generator) -> str:
    """Contracts pass torch's own generator of the device."""
    if generator.device.type == "cpu":
        return "torch.default_generator"
    return f"torch.{generator.device.type}.default_generators[{generator.device.index}]"


def _tensor(tensor: Tensor, name: str) -> Code:
    if tensor.numel() > _MOST_ELEMENTS:
        raise NoReproduction(f"its argument {name} has {tensor.numel():,} elements")
    settings = "" if tensor.dtype == torch.float32 else f", dtype={tensor.dtype}"
    settings += "" if tensor.is_cpu else f", device={str(tensor.device)!r}"
    if not tensor.numel():
        return (f"torch.empty({tuple(tensor.shape)}{settings})",)
    values = tensor.detach().cpu()
    values = values.float() if values.dtype == torch.bfloat16 else values  # NumPy has none.
    return ("torch.tensor(", Literal(values.numpy().copy(), name), f"{settings})")


@dataclass(frozen=True)
class Memory:
    """The part of a tensor's storage that is really there."""

    tensor: Tensor
    watched: Tensor
    """The whole storage, or for rows that lie far apart, the stretch around each."""

    @classmethod
    def of(cls, tensor: Tensor) -> "Memory":
        tensor = tensor.detach()
        size = tensor.untyped_storage().nbytes() // tensor.element_size()
        stride = min((one for one in tensor.stride() if one >= _FAR), default=0)
        if size <= _MOST_ELEMENTS or not stride:
            return cls(tensor, tensor.as_strided((size,), (1,), 0))
        gaps, width = divmod(size - 1, stride)
        return cls(tensor, tensor.as_strided((gaps + 1, width + 1), (stride, 1), 0))

    @property
    def is_far(self) -> bool:
        return self.watched.ndim == 2

    @property
    def is_all_used(self) -> bool:
        return self.tensor.is_contiguous() and self.watched.numel() == self.tensor.numel()

    def bits(self) -> tuple[Tensor, Tensor]:
        """Copies of the tensor and of its memory, which compare bit for bit."""
        return _bits(self.tensor), _bits(self.watched)

    def changes(self, before: tuple[Tensor, Tensor]) -> tuple[bool, bool]:
        """Whether the tensor has changed since `bits`, and whether the memory around it has."""
        inside, in_all = (
            int((now != old).sum()) for now, old in zip(self.bits(), before, strict=True)
        )
        return inside > 0, in_all > inside

    def whole(self, name: str) -> Code:
        values = _tensor(self.watched, name)
        return ("far_apart(", *values, f", {self.watched.stride(0)})") if self.is_far else values

    def view_of(self, variable: str) -> str:
        tensor = self.tensor
        geometry = f"{tuple(tensor.shape)}, {tensor.stride()}, {tensor.storage_offset()}"
        return f"{variable}.as_strided({geometry})"

    def with_its_strides(self, name: str) -> Code:
        """The tensor, with what lies between its elements, but nothing around them."""
        tensor = self.tensor
        if tensor.is_contiguous():
            return _tensor(tensor, name)
        pairs = zip(tensor.shape, tensor.stride(), strict=True)
        span = 1 + sum((size - 1) * stride for size, stride in pairs)
        between = _tensor(tensor.as_strided((span,), (1,)), name)
        return (*between, f".as_strided({tuple(tensor.shape)}, {tensor.stride()})")


def _bits(tensor: Tensor) -> Tensor:
    integers = {1: torch.uint8, 2: torch.int16, 4: torch.int32, 8: torch.int64}
    return tensor.view(integers[tensor.element_size()]).clone()
