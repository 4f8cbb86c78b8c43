"""Parameters as serving engines hold them, for their adapters."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from torch import Tensor


def per_row(value: Any, logits: Tensor, off: float) -> Tensor:
    """A parameter as engines hold it: one value a row, in int32 or float32 as `off` is."""
    import torch

    dtype = torch.int32 if isinstance(off, int) else torch.float32
    given = torch.as_tensor(off if value is None else value, device=logits.device)
    return given.to(dtype).expand(len(logits)).contiguous()


def by_request(rows: int, *parameters: Any) -> list[tuple[Any, ...]]:
    """Each row's parameters as a request gives them: Python numbers, not rounded to float32."""
    columns = [
        [value] * rows if isinstance(value, int | float) else value.expand(rows).tolist()
        for value in parameters
    ]
    return list(zip(*columns, strict=True))


def top_k_per_row(top_k: Any, logits: Tensor) -> Tensor:
    """With every spelling of "off" as the vocabulary size, which is what the kernels are given."""
    vocab = logits.shape[1]
    k = per_row(top_k, logits, vocab)
    return k.masked_fill((k <= 0) | (k > vocab), vocab)
