"""Our own masks, as bundled targets."""

import functools
import importlib
from typing import Any

from maskcheck.contracts.base import Target
from maskcheck.engines.base import Bundled

_KEEP = {"order": "sequential", "top-k-ties": "all", "top-p-ties": "split", "greedy": "unfiltered"}


def _torch(function: str) -> Target:
    target: Target = getattr(importlib.import_module("maskcheck.fast"), function)
    return target


def _triton(function: str) -> Target:
    importlib.import_module("triton")  # Without it the target is not run, rather than failing.
    return functools.partial(_torch(function), backend="triton")


def _both(contract: str, function: str, triton_effort: float, **pins: Any) -> tuple[Bundled, ...]:
    return (
        Bundled("fast", contract, functools.partial(_torch, function), **pins),
        Bundled(
            "fast-triton",
            contract,
            functools.partial(_triton, function),
            triton=True,
            effort=triton_effort,
            **pins,
        ),
    )


TARGETS = (
    *_both(
        "keep-mask", "sampling_keep_mask", 0.05, conventions=_KEEP, domain={"values": "extreme"}
    ),
    *_both("bitmask-valid", "row_has_valid_token", 0.3),
    *_both("bitmask-apply", "apply_token_bitmask_inplace", 0.3, conventions={"uncovered": "kept"}),
    Bundled(
        "fast",
        "sharded-keep-mask",
        functools.partial(_torch, "vocab_parallel_sampling_keep_mask"),
        conventions=_KEEP,
    ),
)
