"""Brings the keep mask's parameters to the device, without waiting for it."""

from dataclasses import dataclass

import numpy as np
import torch

from maskcheck.fast import _arguments, _mass
from maskcheck.fast._tensors import to_device

_TOP_K, _TOP_P = 1, 2


@dataclass(frozen=True)
class Parameters:
    """Temperature, top_k, top_p and min_p, in that order."""

    shared: list[float]
    """Those that are one number go to the kernel as arguments, which a CUDA graph can capture."""
    table: torch.Tensor
    """`[rows, 4]` float32, in which only the other parameters' columns are filled in."""
    per_row: int
    """A bit for each of those columns."""

    @classmethod
    def all_in(cls, table: torch.Tensor) -> "Parameters":
        return cls([0.0] * 4, table, per_row=0b1111)

    def __getitem__(self, rows: slice) -> "Parameters":
        return Parameters(self.shared, self.table[rows], self.per_row)

    def may_have_top_p(self) -> bool:
        return bool(self.per_row >> _TOP_P & 1) or self.shared[_TOP_P] < 1

    def may_need_histogram(self, blocks: int) -> bool:
        """Block maxima lead to a top-k cut, unless there are fewer than k of them."""
        top_k = self.shared[_TOP_K]
        if self.per_row >> _TOP_K & 1 or top_k > blocks:
            return True
        # In a row of one token, a top_k of 1 is off.
        return (top_k < 1 or blocks == 1) and self.may_have_top_p()


def read_parameters(
    given: dict[str, _arguments.Parameter | None], logits: torch.Tensor
) -> Parameters:
    rows = len(logits)
    table = logits.new_empty((rows, 4), dtype=torch.float32)
    shared, per_row = [0.0] * 4, 0
    for place, (name, value) in enumerate(given.items()):
        if isinstance(value, torch.Tensor) and not value.is_cpu:
            # Checking its values would wait for the device. The kernels are safe for any.
            _arguments.check_length(name, value.shape, rows)
            on_device = value.detach().reshape(-1)
        else:
            values = _arguments.on_host(name, value, rows)
            _arguments.check_range(name, values)
            values = values.clip(_mass.LOWEST, -_mass.LOWEST).astype(np.float32)
            if rows and (values == values[0]).all():
                shared[place] = float(values[0])
                continue
            on_device = to_device(torch.from_numpy(values), logits)
        table[:, place].copy_(on_device)
        per_row |= 1 << place
    return Parameters(shared, table, per_row)
