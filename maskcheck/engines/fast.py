"""Our own masks, as bundled targets."""

import functools
import importlib

from maskcheck.contracts.base import Target
from maskcheck.engines.base import Bundled

_KEEP = {"order": "sequential", "top-k-ties": "all", "top-p-ties": "split", "greedy": "unfiltered"}


def _load(name: str) -> Target:
    target: Target = getattr(importlib.import_module("maskcheck.fast"), name)
    return target


TARGETS = (
    Bundled(
        "fast",
        "keep-mask",
        functools.partial(_load, "sampling_keep_mask"),
        conventions=_KEEP,
        domain={"values": "extreme"},
    ),
    Bundled(
        "fast",
        "sharded-keep-mask",
        functools.partial(_load, "vocab_parallel_sampling_keep_mask"),
        conventions=_KEEP,
    ),
    Bundled("fast", "bitmask-valid", functools.partial(_load, "row_has_valid_token")),
    Bundled(
        "fast",
        "bitmask-apply",
        functools.partial(_load, "apply_token_bitmask_inplace"),
        conventions={"uncovered": "kept"},
    ),
)
