"""Notices a write to an argument that belongs to the caller. It needs torch."""

from collections.abc import Mapping
from typing import Any

import torch

from maskcheck.batch.numbers import number


class Watch:
    """Made before a call, from its arguments by name."""

    def __init__(self, arguments: Mapping[str, Any]) -> None:
        tensors = {k: v for k, v in arguments.items() if isinstance(v, torch.Tensor)}
        self._watched = [(name, tensor, tensor.clone()) for name, tensor in tensors.items()]

    def first_write(self) -> str:
        """A sentence, or an empty one if every tensor is as it was."""
        for name, now, before in self._watched:
            if now.shape != before.shape:
                shapes = f"from {list(before.shape)} to {list(now.shape)}"
                return f"It changed the shape of the caller's {name} {shapes}."
            if torch.equal(now, before):
                continue
            differs = (now != before) & ~(now.isnan() & before.isnan())
            if differs.any():
                place = differs.nonzero()[0].tolist()
                was, value = (number(tensor[tuple(place)].item()) for tensor in (before, now))
                return f"It changed the caller's {name}{place} from {was} to {value}."
        return ""
