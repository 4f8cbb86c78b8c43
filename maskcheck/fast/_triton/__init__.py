"""The Triton back end: 64-bit offsets, no atomics, and nothing that waits for the device.

Loops are `while`: under NumPy 2.4, Triton 3.6's interpreter cannot `range` over an argument.
"""

from typing import Any

import torch

try:
    import triton
except ImportError as error:
    raise ValueError("backend='triton' needs the triton package, which does not import") from error


WARPS = 8


def tile(rows: int, width: int, *, interpreted: bool) -> tuple[int, int]:
    """The rows and columns that a program holds at a time. No result depends on them."""
    if not interpreted:
        # Each tile is compiled apart, so there are only two.
        return (16, 128) if width <= 128 else (1, 2048)
    # The interpreter pays for each operation, far more than for each element.
    columns = min(triton.next_power_of_2(width), 1 << 15)
    return min(triton.next_power_of_2(rows), (1 << 16) // columns), columns


def launch(
    kernel: Any, data: torch.Tensor, rows: int, width: int, *args: Any, split_rows: bool = False
) -> None:
    """Runs a kernel that takes (data, its strides, rows, width, *args, ROWS, COLUMNS).

    A program has whole rows to itself, unless `split_rows` gives it one tile of them.
    """
    interpreted = not isinstance(kernel, triton.JITFunction)
    if not (data.is_cuda or interpreted):
        raise ValueError(
            f"backend='triton' needs CUDA tensors, got {data.device}; to run on a CPU, set "
            "TRITON_INTERPRET=1 before Triton is imported"
        )
    if not rows or not width:
        return
    height, columns = tile(rows, width, interpreted=interpreted)
    programs = triton.cdiv(rows, height) * (triton.cdiv(width, columns) if split_rows else 1)
    with torch.cuda.device_of(data):  # type: ignore[no-untyped-call]
        kernel[(programs,)](
            data, *data.stride(), rows, width, *args, ROWS=height, COLUMNS=columns, num_warps=WARPS
        )
