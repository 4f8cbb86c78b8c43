"""One array of a dump as rows of any length, whether it was saved padded, ragged or packed."""

import dataclasses
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from maskcheck.errors import CannotCheck, explain

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

_MAX_NESTING = 3
"""A list of steps, each a list of rows, each a list of numbers."""


@dataclass(frozen=True)
class Rows:
    name: str
    values: NDArray[Any]
    """The rows, one after another."""
    lengths: Ints

    @property
    def is_rectangular(self) -> bool:
        return bool((self.lengths == self.lengths[0]).all())

    def shape(self) -> str:
        if self.is_rectangular:
            return f"[{len(self.lengths)}, {self.lengths[0]}]"
        return f"{len(self.lengths)} rows of {self.lengths.min()} to {self.lengths.max()}"

    def cut_to(self, lengths: Ints, *, keep_end: bool) -> "Rows":
        rows = np.split(self.values, np.cumsum(self.lengths)[:-1])
        kept = [
            row[len(row) - length :] if keep_end else row[:length]
            for row, length in zip(rows, lengths, strict=True)
        ]
        return dataclasses.replace(self, values=np.concatenate(kept), lengths=lengths)


def as_rows(name: str, value: Any) -> Rows:
    """From a tensor on any device, an array, or a list of those or of numbers."""
    try:
        blocks = _blocks(value, 0)
    except (ValueError, TypeError, OverflowError, RuntimeError) as error:
        raise CannotCheck(f"{name} is not an array of numbers ({explain(error)})") from None
    blocks = [_as_matrix(name, block) for block in blocks]
    lengths = np.concatenate([np.full(len(block), block.shape[1]) for block in blocks])
    if not lengths.any():
        raise CannotCheck(f"{name} is empty")
    flat = [block.ravel() for block in blocks]
    return Rows(name, flat[0] if len(flat) == 1 else np.concatenate(flat), lengths)


def _blocks(value: Any, depth: int) -> list[NDArray[Any]]:
    if getattr(value, "is_nested", False):  # torch's own ragged tensor, which verl uses.
        value = list(value.unbind())
    if isinstance(value, list | tuple):
        if not any(map(_is_array, value)):
            return [np.array([_number(item) for item in value], np.float64)]
        if depth == _MAX_NESTING:
            raise ValueError("its lists are nested too deeply")
        return [block for item in value for block in _blocks(item, depth + 1)]
    if hasattr(value, "detach"):
        value = value.detach().cpu()
        is_narrow = value.is_floating_point() and value.element_size() < 4
        value = (value.float() if is_narrow else value).numpy()
    if not _is_array(value):
        raise ValueError(f"one row is {value!r:.40}")
    array = np.asarray(value)
    if array.dtype.hasobject:
        raise ValueError("it holds Python objects; pad the rows, or save them as JSON Lines")
    if array.dtype.kind in "USc":
        raise ValueError(f"its dtype is {array.dtype}")
    return [array if array.dtype.kind in "biuf" else array.astype(np.float32)]


def _is_array(value: Any) -> bool:
    return isinstance(value, list | tuple) or getattr(value, "ndim", 0) > 0


def _number(item: Any) -> float:
    """JSON has no NaN, so writers put null in its place."""
    if item is None:
        return np.nan
    return float(item.detach() if hasattr(item, "detach") else item)


def _as_matrix(name: str, block: NDArray[Any]) -> NDArray[Any]:
    if block.ndim == 3 and block.shape[-1] == 1:  # As `gather` leaves it.
        block = block[..., 0]
    if block.ndim > 2:
        raise CannotCheck(
            f"{name} has the shape {list(block.shape)}; it should be [sequences, positions], with "
            "one value for each sampled token"
        )
    return np.atleast_2d(block)
