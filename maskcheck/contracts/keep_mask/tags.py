"""What a keep-mask case reached. Reports count these tags."""

import math
from collections.abc import Iterator

import numpy as np

from maskcheck.cases.keep_mask import FILTERS, KeepMaskCase
from maskcheck.cases.logits import Logits
from maskcheck.contracts.keep_mask.rows import Mask


def batch_tags(logits: Logits) -> Iterator[str]:
    rows = len(logits.rows)
    yield logits.dtype
    for tag, reached in (
        ("strided", logits.gap and rows > 1),
        ("empty-batch", rows == 0),
        ("over-128-rows", rows > 128),
        ("real-vocabulary", logits.width >= 32_000),
        ("tall-and-wide", rows > 32 and logits.width > 2048),
        ("offset-past-32-bits", logits.is_far),
    ):
        if reached:
            yield tag


def mask_tags(case: KeepMaskCase, kept: Mask | None) -> Iterator[str]:
    yield from batch_tags(case.logits)
    values = case.logits.array
    if any(len(set(case.values(name))) > 1 for name in ("temperature", *FILTERS)):
        yield "mixed-parameters"
    if 0 in case.values("temperature"):
        yield "greedy"
    if np.isinf(values).any():
        yield "masked-tokens"
    if kept is not None and not kept.all():
        lowest = np.where(kept, values, math.inf).min(axis=1, keepdims=True)
        cutting = (~kept & np.isfinite(values)).any(axis=1)
        if (cutting & ((values == lowest).sum(axis=1) > 1)).any():
            yield "tie-at-cut"
