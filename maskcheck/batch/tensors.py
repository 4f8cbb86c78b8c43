"""Tensors for targets. Each is a view into a larger buffer, so that a stray write shows."""

import tempfile
from typing import Any, TypeGuard

import numpy as np
import torch
from numpy.typing import NDArray

from maskcheck.batch.axes import SHAPE
from maskcheck.batch.logits import FAR, Logits
from maskcheck.errors import NoRoom
from maskcheck.model.scope import Scope

_MARGIN = 4096
# A stray read changes the answer too: the filler outranks any ordinary logit, and has mixed bits.
_FLOAT_FILLER, _INT_FILLER = 30720.0, 0x5A5A5A5A
_MOST_STRAYS = 4096
_LOWEST_WRAPPED_OFFSET = 2**31
"""How far before a tensor an offset can point once it has wrapped in an int32."""


class Guarded:
    """`tensor` holds `values`, `[rows, width]`, with `gap` spare elements after each row.

    A gap of `FAR` or more takes address space alone on a CPU. On a GPU it takes memory, and
    `NoRoom` is raised if there is too little.
    """

    def __init__(self, values: NDArray[Any], dtype: str, device: str, gap: int = 0) -> None:
        self._rows, self._width = values.shape
        self._stride = self._width + gap
        self._is_far = gap >= FAR
        # The memory that is filled and watched is a list of stretches, a stride apart.
        if self._is_far:
            # One for each row. More lie where a wrapped offset would point, so that it gives a
            # wrong answer instead of ending the process or spoiling another tensor.
            self._rows_before = -(-_LOWEST_WRAPPED_OFFSET // self._stride)
            self._margin = _MARGIN
            shape = (self._rows_before + self._rows, self._width + 2 * _MARGIN)
        else:
            # One for all. The margin takes a whole stray row, and keeps the view aligned.
            self._rows_before = 0
            self._margin = (self._stride // _MARGIN + 1) * _MARGIN
            shape = (1, self._rows * self._stride + 2 * self._margin)
        filler = _INT_FILLER if values.dtype.kind == "i" else _FLOAT_FILLER
        host = np.full(shape, filler, values.dtype)
        self._inside(host)[:] = values
        self._watched = torch.from_numpy(host).to(device, getattr(torch, dtype))
        if self._is_far:
            self._watched = _spread_out(self._watched, self._stride, device)
        self._before = self._bits().copy()
        start = self._rows_before * self._stride + self._margin
        self.tensor = self._watched.as_strided(values.shape, (self._stride, 1), start)

    def _inside(self, stretches: NDArray[Any]) -> NDArray[Any]:
        inner = stretches[self._rows_before :, self._margin : -self._margin]
        return inner if self._is_far else inner.reshape(-1, self._stride)[:, : self._width]

    def _bits(self) -> NDArray[Any]:
        bits = torch.int32 if self._watched.element_size() == 4 else torch.int16
        return self._watched.detach().view(bits).cpu().numpy()

    def changes(self) -> tuple[NDArray[np.bool_], tuple[tuple[int, int], ...]]:
        """Which values differ from the start, bit for bit; and the first writes outside the view.

        A write outside is given as (row, column), counted from the nearest row of the view.
        """
        changed = self._bits() != self._before
        inside = self._inside(changed).copy()
        self._inside(changed)[:] = False
        strays = []
        for place in np.flatnonzero(changed)[:_MOST_STRAYS].tolist():
            stretch, within = divmod(place, changed.shape[1])
            offset = (stretch - self._rows_before) * self._stride + within - self._margin
            row = stretch - self._rows_before if self._is_far else offset // self._stride
            row = max(0, min(row, self._rows - 1))
            strays.append((row, offset - row * self._stride))
        return inside, tuple(strays)


class GuardedLogits(Guarded):
    """A case's logits, with the rows that the target's shape calls for.

    `values` stand in for the logits' own, as their probabilities or one rank's columns do.
    """

    def __init__(
        self, logits: Logits, scope: Scope, device: str, values: NDArray[Any] | None = None
    ) -> None:
        values = logits.array if values is None else values
        interleaved = SHAPE.given(scope).has_an_earlier_position
        if interleaved:  # The earlier position holds the same tokens in reverse.
            values = np.stack([values[:, ::-1], values], axis=1).reshape(-1, values.shape[1])
        super().__init__(values, logits.dtype, device, logits.gap)
        self.rows = self.tensor[1::2] if interleaved else self.tensor
        """The case's own rows, which is where an answer in place is found."""


def _spread_out(rows: torch.Tensor, stride: int, device: str) -> torch.Tensor:
    """A copy of `rows` with this row stride. Nothing between the rows is touched."""
    size = ((len(rows) - 1) * stride + rows.shape[1]) * rows.element_size()
    try:
        if device == "cpu":
            # The system may refuse to promise this much memory, but a sparse file needs none.
            with tempfile.TemporaryFile() as file:
                buffer = torch.from_numpy(np.memmap(file, np.uint8, "w+", shape=size))
        else:
            buffer = torch.empty(size, dtype=torch.uint8, device=device)
    except (OSError, RuntimeError):
        raise NoRoom(f"rows that lie far apart need {size >> 30} GiB on {device}") from None
    return buffer.view(rows.dtype).as_strided(rows.shape, (stride, 1)).copy_(rows)


def to_numpy(tensor: torch.Tensor) -> NDArray[Any]:
    tensor = tensor.detach().cpu()
    return (tensor.float() if tensor.is_floating_point() else tensor).numpy().copy()


def holds_ids(value: object) -> TypeGuard[torch.Tensor]:
    """Whether it is a tensor of integers."""
    if not isinstance(value, torch.Tensor):
        return False
    return not (value.is_floating_point() or value.is_complex() or value.dtype == torch.bool)


def describe(value: object) -> str:
    if isinstance(value, torch.Tensor):
        return f"a tensor of {str(value.dtype).removeprefix('torch.')}, shape {list(value.shape)}"
    return "None" if value is None else f"a value of type {type(value).__name__}"
