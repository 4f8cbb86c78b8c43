"""What the adapters for serving engines share."""

from maskcheck.batch.per_row import by_request, per_row, top_k_per_row
from maskcheck.targets.interpreter import (
    INTERPRETER_PATCHED,
    patch_interpreter,
    patch_loop_bounds,
    patch_scalar_comparisons,
)

__all__ = [
    "INTERPRETER_PATCHED",
    "by_request",
    "patch_interpreter",
    "patch_loop_bounds",
    "patch_scalar_comparisons",
    "per_row",
    "top_k_per_row",
]
