"""Implementations for production use. They import without Hypothesis, and load on first use."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from maskcheck.fast.bitmask import (
        apply_token_bitmask_inplace,
        row_has_valid_token,
        rows_have_valid_token,
    )
    from maskcheck.fast.determinism import apply_deterministic_inductor_defaults
    from maskcheck.fast.guided import GuidedDecoder
    from maskcheck.fast.keep_mask import sampling_keep_mask
    from maskcheck.fast.log_probs import (
        entropy,
        token_log_probs,
        vocab_parallel_entropy,
        vocab_parallel_token_log_probs,
    )
    from maskcheck.fast.penalties import apply_penalties_inplace
    from maskcheck.fast.sample import sample_tokens
    from maskcheck.fast.sampler import Sampler
    from maskcheck.fast.sharded import vocab_parallel_sampling_keep_mask
    from maskcheck.fast.speculative import verify_drafts

__all__ = [
    "GuidedDecoder",
    "Sampler",
    "apply_deterministic_inductor_defaults",
    "apply_penalties_inplace",
    "apply_token_bitmask_inplace",
    "entropy",
    "row_has_valid_token",
    "rows_have_valid_token",
    "sample_tokens",
    "sampling_keep_mask",
    "token_log_probs",
    "verify_drafts",
    "vocab_parallel_entropy",
    "vocab_parallel_sampling_keep_mask",
    "vocab_parallel_token_log_probs",
]

# The config merge runs before an engine starts, and should not pay for importing torch.
_HOMES = {
    "GuidedDecoder": "guided",
    "Sampler": "sampler",
    "apply_deterministic_inductor_defaults": "determinism",
    "apply_penalties_inplace": "penalties",
    "apply_token_bitmask_inplace": "bitmask",
    "entropy": "log_probs",
    "row_has_valid_token": "bitmask",
    "rows_have_valid_token": "bitmask",
    "sample_tokens": "sample",
    "sampling_keep_mask": "keep_mask",
    "token_log_probs": "log_probs",
    "verify_drafts": "speculative",
    "vocab_parallel_entropy": "log_probs",
    "vocab_parallel_sampling_keep_mask": "sharded",
    "vocab_parallel_token_log_probs": "log_probs",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
    return globals()[name]
