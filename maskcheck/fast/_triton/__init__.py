"""The Triton back end: 64-bit offsets, and nothing that waits for the device.

Loops are `while`: under NumPy 2.4, Triton 3.6's interpreter cannot `range` over an argument.
"""

import contextlib
from typing import Any

import numpy as np
import torch

try:
    import triton
except ImportError as error:
    raise ValueError("backend='triton' needs the triton package, which does not import") from error

INTERPRETED = triton.knobs.runtime.interpret

# A fused multiply-add would round a token's weight differently from the other back ends.
OPTIONS = {"num_warps": 8, "enable_fp_fusion": False}
# On a GPU, the rows and columns that a program holds at a time. No result depends on them.
GPU_TILE, GPU_LIST_TILE = (1, 4096), (1, 512)
_ALIGN = 16


def tile(rows: int, width: int, on_gpu: tuple[int, int]) -> tuple[int, int]:
    return interpreter_tile(rows, width, on_gpu) if INTERPRETED else on_gpu


def interpreter_tile(rows: int, width: int, on_gpu: tuple[int, int]) -> tuple[int, int]:
    """The interpreter pays for each operation, far more than for each element."""
    columns = min(max(triton.next_power_of_2(width), 128), 8 * on_gpu[1])
    return min(triton.next_power_of_2(max(rows, 1)), (1 << 16) // columns), columns


def tiles_across(x: torch.Tensor) -> int:
    return -(-x.shape[1] // tile(len(x), x.shape[1], GPU_TILE)[1])


def check_device(like: torch.Tensor) -> None:
    if not (like.is_cuda or INTERPRETED):
        raise ValueError(
            f"backend='triton' needs CUDA tensors, got {like.device}; to run on a CPU, set "
            "TRITON_INTERPRET=1 before Triton is imported"
        )


def launch(kernel: Any, like: torch.Tensor, programs: int, *arguments: Any, **sizes: int) -> None:
    check_device(like)
    # The interpreter computes with NumPy, which warns of infinities that the kernels expect.
    quiet = np.errstate(all="ignore") if INTERPRETED else contextlib.nullcontext()
    if programs:
        with quiet, torch.cuda.device_of(like):  # type: ignore[no-untyped-call]
            kernel[(programs,)](*arguments, **sizes, **OPTIONS)


def launch_tiles(kernel: Any, x: torch.Tensor, *arguments: Any) -> None:
    """Gives each tile of the logits to a program of a `tiles.tile_kernel`."""
    (rows, width), (row_stride, column_stride) = x.shape, x.stride()
    height, columns = tile(rows, width, GPU_TILE)
    aligned = column_stride == 1 and row_stride % _ALIGN == 0 and width % _ALIGN == 0
    programs = -(-rows // height) * -(-width // columns)
    sizes = {"ROWS": height, "COLUMNS": columns, "ALIGN": _ALIGN if aligned else 1}
    launch(kernel, x, programs, x, row_stride, column_stride, rows, width, *arguments, **sizes)


def launch_rows(kernel: Any, x: torch.Tensor, longest: int, *arguments: Any) -> None:
    """Gives each row of the logits to a program that reads at most `longest` numbers about it."""
    rows = len(x)
    height, columns = tile(rows, longest, GPU_LIST_TILE)
    launch(kernel, x, -(-rows // height), rows, *arguments, ROWS=height, COLUMNS=columns)
