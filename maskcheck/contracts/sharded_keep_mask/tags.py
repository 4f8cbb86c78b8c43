"""What a sharded case reached. Reports count these tags."""

from collections.abc import Iterator, Sequence

import numpy as np

from maskcheck.cases.sharded_keep_mask import ShardedCase
from maskcheck.contracts.keep_mask.tags import mask_tags
from maskcheck.contracts.sharded_keep_mask.shards import Shard, by_rank, without_padding


def sharded_tags(case: ShardedCase, outcome: Sequence[Shard]) -> Iterator[str]:
    real, shards, logits = without_padding(case, outcome), by_rank(outcome), case.whole.logits
    yield from mask_tags(case.whole, real)
    width, active = case.shard_width(len(shards)), len(case.active)
    tags = {
        "partial-chunk": active > case.chunk_size and active % case.chunk_size,
        "several-chunks": active > case.chunk_size,
        "some-rows-active": 0 < active < case.whole.rows,
        "no-row-active": active == 0,
        "padding": width * len(shards) > logits.width,
        "padding-only-rank": width * (len(shards) - 1) >= logits.width,
        "subgroup": len(shards) < len(outcome),
        "invalid-argument": case.spoiled,
    }
    if real is not None and width < logits.width:
        tied = logits.array == np.where(real, logits.array, np.inf).min(axis=1, keepdims=True)
        straddles = tied[:, :width].any(axis=1) & tied[:, width:].any(axis=1)
        tags["tie-across-shards"] = (straddles & ~real.all(axis=1)).any()
    yield from (tag for tag, holds in tags.items() if holds)
