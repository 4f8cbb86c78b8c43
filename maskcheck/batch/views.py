"""Passes arguments as views, as engines and autograd do. It needs torch."""

from collections.abc import Callable
from typing import TypeVar

import torch
from torch import Tensor

from maskcheck.batch.arguments import Arguments

Answer = TypeVar("Answer")


def as_view(tensor: Tensor, row_dims: int) -> Tensor:
    """The same values, in a tensor that is not contiguous. Its first `row_dims` count the rows.

    Rows that are all alike get a stride of 0, as from `expand`. Other rows get gaps.
    """
    if not tensor.numel():
        return tensor
    first_row = (0,) * min(row_dims, tensor.ndim)
    if tensor[first_row].numel() < tensor.numel() and (tensor == tensor[first_row]).all():
        storage = _other_values(tensor)
        storage[first_row] = tensor[first_row]
        return storage[first_row].expand_as(tensor)
    storage = torch.cat([tensor, _other_values(tensor)], dim=-1)
    if tensor.ndim <= row_dims:  # With one value for each row, it is a column of a table.
        storage = torch.stack([storage, _other_values(storage)], dim=-1)[..., 0]
    return storage[..., : tensor.shape[-1]]


def _other_values(tensor: Tensor) -> Tensor:
    """0, or 1 in place of a 0. Code that ignores a stride reads these, and as they are valid token
    ids, it gives a wrong answer instead of ending the process."""
    return (tensor == 0).to(tensor.dtype)


def call_on_views(call: Callable[[Arguments], Answer], arguments: Arguments) -> Answer:
    logits = arguments.positional[0]
    viewed = arguments.with_tensors(
        lambda tensor: tensor if tensor is logits else as_view(tensor, logits.ndim - 1)
    )
    answer = call(viewed)
    # The contract looks for writes in the tensors that it made.
    for own, view in zip(arguments.tensors, viewed.tensors, strict=True):
        if own is not view:
            own.copy_(view)
    return answer
