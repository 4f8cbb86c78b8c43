"""Gives a batch to a target in its own form, and takes its answer back as a batch."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import torch

from maskcheck.contracts._forms import ROW_BY_ROW, form_of
from maskcheck.kit import Scope, Target
from maskcheck.kit.tensors import describe

REFUSALS = (AssertionError, ValueError, NotImplementedError)
"""What code raises on purpose. torch raises RuntimeError or IndexError for a wrong dimension."""

Returned = torch.Tensor | str | None
"""An answer for each row; or a description of something else; or None, for an answer in place."""
Reader = Callable[[Any, torch.Tensor], Returned]
"""Takes what a call returned, and the logits that it should be the answer for."""


def _read(returned: Any, like: torch.Tensor) -> Returned:
    if returned is None:
        return None
    if isinstance(returned, np.ndarray) and returned.dtype.kind in "biuf":
        returned = torch.from_numpy(returned.copy()).to(like.device)
    is_tensor = isinstance(returned, torch.Tensor) and not returned.is_complex()
    if not is_tensor or returned.shape != like.shape:
        return f"{describe(returned)}, not a tensor of shape {list(like.shape)}"
    if returned.device != like.device:
        return f"a tensor on {returned.device}, not on {like.device}"
    tensor: torch.Tensor = returned
    return tensor


def call_with_batches(
    target: Target,
    batches: Sequence[torch.Tensor],
    keywords: Mapping[str, Any],
    scope: Scope,
    read: Reader = _read,
) -> Returned:
    """`batches` are the positional arguments, logits first. A tensor among the keywords has one
    value, or one for each row. By default, an answer should have the shape of the logits."""
    logits, shape = batches[0], form_of(scope, "shape")

    def call(view: Callable[[torch.Tensor], torch.Tensor], given: Mapping[str, Any]) -> Any:
        arguments = [as_given(view(batch), scope) for batch in batches]
        return target(*arguments, **{name: as_given(one, scope) for name, one in given.items()})

    def call_on_row(row: int) -> Returned:
        own = _of_row(keywords, row, scope)
        if shape == "row":
            return read(call(lambda batch: batch[row], own), logits[row])
        return read(call(lambda batch: batch[None, 2 * row : 2 * row + 2], own), logits[2 * row])

    if shape in ROW_BY_ROW:
        rows = len(logits) if shape == "row" else len(logits) // 2
        return _stacked([call_on_row(row) for row in range(rows)], logits) if rows else logits
    if shape == "sequence":
        folded = _folded(len(logits), keywords)
        marks = {name: one.reshape(folded) for name, one in keywords.items() if _marks_rows(one)}
        returned = call(lambda batch: torch.unflatten(batch, 0, folded), {**keywords, **marks})
        answer = read(returned, torch.unflatten(logits, 0, folded))
        return answer.flatten(0, 1) if isinstance(answer, torch.Tensor) else answer
    if shape == "last-position":
        returned = call(lambda batch: torch.unflatten(batch, 0, (len(batch) // 2, 2)), keywords)
        return read(returned, logits[1::2])
    return read(call(lambda batch: batch, keywords), logits)


def as_given(value: Any, scope: Scope) -> Any:
    """A NumPy array shares the tensor's memory, so a write in place still shows."""
    takes_numpy = form_of(scope, "arrays") == "numpy"
    return value.numpy() if takes_numpy and isinstance(value, torch.Tensor) else value


def _of_row(keywords: Mapping[str, Any], row: int, scope: Scope) -> dict[str, Any]:
    def one(value: Any) -> Any:
        if not isinstance(value, torch.Tensor):
            return value
        own = value[row % len(value), None]
        return own if scope.domain.get("params") == "per-row" else own.item()

    return {name: one(value) for name, value in keywords.items()}


def _marks_rows(value: Any) -> bool:
    return isinstance(value, torch.Tensor) and value.dtype == torch.bool


def _folded(rows: int, keywords: Mapping[str, Any]) -> tuple[int, int]:
    """The batch size and the sequence length. A parameter holds for a whole sequence."""
    tensors = [value for value in keywords.values() if isinstance(value, torch.Tensor)]
    if any(len(tensor) != 1 and not _marks_rows(tensor) for tensor in tensors):
        return rows, 1
    sequences = next((count for count in (2, 3, 5) if rows > count and rows % count == 0), 1)
    return sequences, rows // sequences


def _stacked(answers: Sequence[Returned], logits: torch.Tensor) -> Returned:
    if problem := next((one for one in answers if isinstance(one, str)), None):
        return problem
    if all(one is None for one in answers):
        return None
    rows = [one if isinstance(one, torch.Tensor) else logits[n] for n, one in enumerate(answers)]
    return torch.stack(rows)
