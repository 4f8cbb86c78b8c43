"""Tensors for targets. Each is a view into a larger buffer, so that a stray write shows."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

_MARGIN = 4096
# A stray read changes the answer too: the filler outranks any ordinary logit, and has mixed bits.
_FLOAT_FILLER, _INT_FILLER = 30720.0, 0x5A5A5A5A


class Guarded:
    """`tensor` holds `values`, `[rows, width]`, with `gap` spare elements after each row."""

    def __init__(self, values: NDArray[Any], dtype: str, device: str, gap: int = 0) -> None:
        rows, self._width = values.shape
        self._stride = self._width + gap
        # The margin takes a whole stray row, and keeps the view aligned as a fresh tensor is.
        self._start = (self._stride // _MARGIN + 1) * _MARGIN
        filler = _INT_FILLER if values.dtype.kind == "i" else _FLOAT_FILLER
        host = np.full(2 * self._start + rows * self._stride, filler, values.dtype)
        self._inside(host)[:] = values
        self._buffer = torch.from_numpy(host).to(device, getattr(torch, dtype))
        self._before = self._bits()
        self.tensor = self._buffer.as_strided((rows, self._width), (self._stride, 1), self._start)

    def _inside(self, flat: NDArray[Any]) -> NDArray[Any]:
        return flat[self._start : -self._start].reshape(-1, self._stride)[:, : self._width]

    def _bits(self) -> NDArray[Any]:
        bits = torch.int32 if self._buffer.element_size() == 4 else torch.int16
        return self._buffer.detach().view(bits).cpu().numpy().copy()

    def changes(self) -> tuple[NDArray[np.bool_], tuple[tuple[int, int], ...]]:
        """Which values differ from the start, bit for bit; and the first writes outside the view.

        A write outside is given as (row, column), counted from the nearest row of the view.
        """
        changed = self._bits() != self._before
        inside = self._inside(changed).copy()
        self._inside(changed)[:] = False
        offsets = (np.flatnonzero(changed)[:4096] - self._start).tolist()
        rows = [max(0, min(offset // self._stride, len(inside) - 1)) for offset in offsets]
        return inside, tuple(
            (r, at - r * self._stride) for r, at in zip(rows, offsets, strict=True)
        )


def to_numpy(tensor: torch.Tensor) -> NDArray[Any]:
    tensor = tensor.detach().cpu()
    return (tensor.float() if tensor.is_floating_point() else tensor).numpy().copy()


def describe(value: object) -> str:
    if isinstance(value, torch.Tensor):
        return f"a tensor of {str(value.dtype).removeprefix('torch.')}, shape {list(value.shape)}"
    return "None" if value is None else f"a value of type {type(value).__name__}"
