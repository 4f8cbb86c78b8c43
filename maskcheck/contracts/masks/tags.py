"""What a keep-mask case reached. Reports count these tags."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from maskcheck.contracts.masks.call.outcome import Shard, by_rank, without_padding
from maskcheck.contracts.masks.case import PARAMETERS, KeepMaskCase, Mask, ShardedCase


def mask_tags(case: KeepMaskCase, kept: Mask | None) -> Iterator[str]:
    yield from case.logits.tags()
    values = case.logits.array
    if any(len(set(case.values(name))) > 1 for name in PARAMETERS):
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


def sharded_tags(case: ShardedCase, outcome: Sequence[Shard]) -> Iterator[str]:
    kept, ranks, logits = without_padding(case, outcome), len(by_rank(outcome)), case.whole.logits
    yield from mask_tags(case.whole, kept)
    width, active = case.shard_width(ranks), len(case.active)
    reached = {
        "partial-chunk": active > case.chunk_size and active % case.chunk_size,
        "several-chunks": active > case.chunk_size,
        "some-rows-active": 0 < active < case.whole.rows,
        "no-row-active": active == 0,
        "padding": width * ranks > logits.width,
        "padding-only-rank": width * (ranks - 1) >= logits.width,
        "subgroup": ranks < len(outcome),
        "invalid-argument": case.spoiled,
    }
    if kept is not None and width < logits.width:
        at_the_cut = logits.array == np.where(kept, logits.array, np.inf).min(axis=1, keepdims=True)
        on_both_sides = at_the_cut[:, :width].any(axis=1) & at_the_cut[:, width:].any(axis=1)
        reached["tie-across-shards"] = (on_both_sides & ~kept.all(axis=1)).any()
    yield from (tag for tag, was_reached in reached.items() if was_reached)
