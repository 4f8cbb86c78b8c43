"""Our own masks, as bundled targets."""

import functools
import importlib
from typing import Any

from maskcheck.kit import Adapter, Target

_KEEP = {"order": "sequential", "top-k-ties": "all", "top-p-ties": "split", "greedy": "unfiltered"}


def _torch(function: str) -> Target:
    target: Target = getattr(importlib.import_module("maskcheck.fast"), function)
    return target


def _triton(function: str) -> Target:
    importlib.import_module("triton")  # A result says where it ran by what has been imported.
    return functools.partial(_torch(function), backend="triton")


def _both(contract: str, function: str, triton_effort: float, **pins: Any) -> tuple[Adapter, ...]:
    return (
        Adapter("fast", contract, functools.partial(_torch, function), **pins),
        Adapter(
            "fast-triton",
            contract,
            functools.partial(_triton, function),
            needs={"triton": ""},
            triton=True,
            effort=triton_effort,
            **pins,
        ),
    )


ADAPTERS = (
    *_both(
        "keep-mask", "sampling_keep_mask", 0.05, conventions=_KEEP, domain={"values": "extreme"}
    ),
    *_both("bitmask-valid", "row_has_valid_token", 0.3),
    *_both("bitmask-apply", "apply_token_bitmask_inplace", 0.3, conventions={"uncovered": "kept"}),
    Adapter(
        "fast",
        "sharded-keep-mask",
        functools.partial(_torch, "vocab_parallel_sampling_keep_mask"),
        conventions=_KEEP,
    ),
)
