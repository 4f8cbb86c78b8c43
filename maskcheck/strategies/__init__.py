"""Hypothesis strategies for cases, for use in your own tests."""

from maskcheck.strategies.bitmask import bitmask_apply_cases, bitmask_valid_cases
from maskcheck.strategies.keep_mask import keep_mask_cases
from maskcheck.strategies.sharded_keep_mask import sharded_keep_mask_cases

__all__ = [
    "bitmask_apply_cases",
    "bitmask_valid_cases",
    "keep_mask_cases",
    "sharded_keep_mask_cases",
]
