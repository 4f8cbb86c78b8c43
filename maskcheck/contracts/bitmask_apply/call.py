"""Calls a bitmask-apply target, and records what it changed."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from maskcheck.cases.bitmask import BitmaskApplyCase
from maskcheck.kit import Scope, Strays, Target


@dataclass(frozen=True)
class Answer:
    logits: NDArray[np.float32]
    changed: NDArray[np.bool_]
    """Which logits differ from the input, bit for bit."""
    strays: Strays
    bitmask_changed: bool
    bitmask_strays: Strays


def call(target: Target, case: BitmaskApplyCase, scope: Scope, device: str) -> Answer:
    from maskcheck.kit.tensors import Guarded, to_numpy

    logits = Guarded(case.logits.array, case.logits.dtype, device, case.logits.gap)
    bitmask = Guarded(case.mask, "int32", device, case.bitmask_gap)
    indices = None if case.indices is None else list(case.indices)
    keywords = {"vocab_size": case.vocab_size, "indices": indices}
    target(logits.tensor, bitmask.tensor, **{name: keywords[name] for name in scope.keywords})
    words_changed, word_strays = bitmask.changes()
    return Answer(
        to_numpy(logits.tensor), *logits.changes(), bool(words_changed.any()), word_strays
    )
