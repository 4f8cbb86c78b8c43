"""The outcome of a sharded call: one shard from each rank."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from maskcheck.cases.sharded_keep_mask import ShardedCase
from maskcheck.contracts.keep_mask.answers import Values
from maskcheck.contracts.keep_mask.rows import Mask
from maskcheck.kit import Strays


@dataclass(frozen=True)
class Shard:
    """One rank's part of an outcome."""

    member: bool = True
    kept: Mask | None = None
    returned: str = ""
    """What it gave, if no mask can be read from that."""
    values: Values | None = None
    """What it gave, if that is more than a mask."""
    dtype: str = "float32"
    raised: str = ""
    refusal: str | None = None
    """The message of a ValueError."""
    changed: str = ""
    strays: Strays = ()
    collectives: tuple[str, ...] = ()
    unsafe: tuple[str, ...] = ()
    outsiders: str = ""
    abandoned: bool = False
    plain: Shard | None = None
    """Its part when the same rows are run on one rank, in one chunk, all active."""


def by_rank(outcome: Sequence[Shard | None]) -> dict[int, Shard]:
    """The shards of the ranks that are in the target's group."""
    return {rank: shard for rank, shard in enumerate(outcome) if shard and shard.member}


def joined(shards: Mapping[int, Shard]) -> Mask | None:
    """The shards' masks side by side. None unless each rank gave one."""
    masks = [shard.kept for shard in shards.values() if shard.kept is not None]
    return np.hstack(masks) if masks and len(masks) == len(shards) else None


def joined_values(shards: Mapping[int, Shard]) -> Values | None:
    parts = [shard.values for shard in shards.values() if shard.values is not None]
    return np.hstack(parts) if parts and len(parts) == len(shards) else None


def without_padding(case: ShardedCase, outcome: Sequence[Shard]) -> Mask | None:
    kept = joined(by_rank(outcome))
    return None if kept is None else kept[:, : case.whole.logits.width]
