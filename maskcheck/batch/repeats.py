"""Puts another call before or after the one that is judged. It needs torch.

In the other call, every row is a copy of the case's last row. So it is valid under any contract,
has the same shapes, and differs also in what code works out for a whole batch, such as the largest
top_k.
"""

import copy
import dataclasses
from collections.abc import Callable
from typing import Any, TypeVar

import torch
from torch import Tensor

from maskcheck.batch.arguments import Arguments
from maskcheck.model.scope import Target

Answer = TypeVar("Answer")

_LEAST_MARGIN = 4096


def all_like_the_last_row(arguments: Arguments) -> Arguments:
    """New tensors and lists. The logits require a gradient if the case's do."""
    row_dims = arguments.positional[0].ndim - 1

    def repeated(tensor: Tensor) -> Tensor:
        last_row = tensor.detach()[(-1,) * min(row_dims, tensor.ndim)]
        # Copied last, since a target may write to a model's output, but not to a leaf.
        leaf = last_row.clone().requires_grad_(tensor.requires_grad)
        return _with_margins(tensor).copy_(leaf.expand_as(tensor))

    lists = {k: [copy.copy(items[-1]) for _ in items] for k, items in arguments.lists.items()}
    return dataclasses.replace(arguments.with_tensors(repeated), lists=lists)


def _with_margins(like: Tensor) -> Tensor:
    """Room for a contiguous tensor. A write a little outside it must not end the process."""
    row = like.shape[-1] if like.ndim else 1
    margin = (row // _LEAST_MARGIN + 1) * _LEAST_MARGIN
    buffer = torch.zeros(like.numel() + 2 * margin, dtype=like.dtype, device=like.device)
    return buffer[margin:-margin].view(like.shape).detach()


def call_after_an_earlier_step(call: Callable[[Arguments], Answer], arguments: Arguments) -> Answer:
    """An engine keeps its tensors and lists, and writes each step's values into them."""
    own_lists = {k: [copy.copy(item) for item in items] for k, items in arguments.lists.items()}
    own = dataclasses.replace(arguments.with_tensors(Tensor.clone), lists=own_lists)
    _overwrite(arguments, all_like_the_last_row(arguments))
    try:
        # What the earlier step does to the logits must not become a part of this step's graph.
        call(arguments.with_tensors(lambda kept: kept.detach() if kept.requires_grad else kept))
    finally:  # If the target raises, our own writes must not be taken for the target's.
        _overwrite(arguments, own)
    return call(arguments)


def _overwrite(kept: Arguments, new: Arguments) -> None:
    # Not through `data`: a cache that watches a tensor's version is right, and must see the write.
    with torch.no_grad():
        for tensor, values in zip(kept.tensors, new.tensors, strict=True):
            tensor.copy_(values)
    for name, items in kept.lists.items():
        for item, contents in zip(items, new.lists[name], strict=False):
            if isinstance(item, list):
                item[:] = contents
            elif isinstance(item, dict):
                item.clear()
                item.update(contents)


def followed_once_by(later_call: Callable[[], object], target: Target) -> Target:
    """The target, with another call made before anything reads or copies its first answer."""
    waiting = [later_call]

    def followed(*positional: Any, **keywords: Any) -> Any:
        returned = target(*positional, **keywords)
        if waiting:
            waiting.pop()()
        return returned

    return followed
