"""Tensors that show a stray write. It needs torch."""

from maskcheck.batch.tensors import Guarded, GuardedLogits, describe, holds_ids, to_numpy

__all__ = ["Guarded", "GuardedLogits", "describe", "holds_ids", "to_numpy"]
