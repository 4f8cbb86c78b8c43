"""Counts the bytes that the Triton keep mask loads, in the interpreter and with a GPU's tiles.

TRITON_INTERPRET=1 python -m benchmarks.speed.passes
"""

import itertools
import sys
from dataclasses import dataclass
from typing import Any
from unittest import mock

import numpy as np
import torch

from benchmarks.speed import logits as inputs
from benchmarks.speed.keep_mask import BOTH, TOP_P, WORK
from benchmarks.speed.timing import dtype_name
from maskcheck.fast import _triton, sampling_keep_mask

MOST_PASSES = {BOTH: 3, TOP_P: 5}
_ROWS = 2


@dataclass
class Loaded:
    """In passes: bytes over the size of the logits."""

    logits: float = 0
    everything: float = 0
    """With the plans, block maxima, histograms and lists."""


def gpu_tiles() -> Any:
    """Makes the interpreter split the work between programs as a GPU does."""
    return mock.patch.object(_triton, "interpreter_tile", lambda rows, width, on_gpu: on_gpu)


def count_loads(x: torch.Tensor, **filters: Any) -> tuple[torch.Tensor, Loaded]:
    """The mask of contiguous logits, and what was loaded to make it."""
    from triton.runtime.interpreter import InterpreterBuilder

    load, loaded = InterpreterBuilder.create_masked_load, Loaded()

    def counting_load(builder: Any, pointers: Any, mask: Any, *rest: Any) -> Any:
        values = load(builder, pointers, mask, *rest)
        addresses = pointers.data[np.broadcast_to(mask.data, pointers.data.shape)]
        in_logits = (addresses >= x.data_ptr()) & (addresses < x.data_ptr() + x.nbytes)
        loaded.logits += int(in_logits.sum()) * values.data.itemsize / x.nbytes
        loaded.everything += addresses.size * values.data.itemsize / x.nbytes
        return values

    with gpu_tiles(), mock.patch.object(InterpreterBuilder, "create_masked_load", counting_load):
        return sampling_keep_mask(x, **filters, backend="triton"), loaded


def main() -> int:
    if not _triton.INTERPRETED:
        sys.exit("Only the interpreter can count loads: set TRITON_INTERPRET=1.")
    failed, not_run = False, {}
    print("| work | input | passes over the logits | with all other loads | at most |")
    print("| --- | --- | --- | --- | --- |")
    for kind, logits in inputs.every_kind(_ROWS, not_run):
        for dtype, (work, filters) in itertools.product(inputs.DTYPES, WORK.items()):
            x = logits.to(dtype)
            mask, loaded = count_loads(x, **filters)
            right = torch.equal(mask, sampling_keep_mask(x, **filters))
            failed |= not right or loaded.logits > MOST_PASSES[work]
            print(
                f"| {work} | {kind}, {dtype_name(x)}, {_ROWS} x {x.shape[1]:,} "
                f"| {loaded.logits:.2f}{'' if right else ' **wrong**'} "
                f"| {loaded.everything:.2f} | {MOST_PASSES[work]} |"
            )
    for what, why in not_run.items():
        print(f"Not run: {what}: {why}")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
