"""What a keep-mask target answered: whole, or with one shard from each rank."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from maskcheck.contracts.masks.call.reading import Values
from maskcheck.contracts.masks.case import Mask, ShardedCase
from maskcheck.kit import Strays
from maskcheck.ranks.conduct import Conduct


@dataclass(frozen=True)
class Answer:
    kept: Mask | None
    """None if there is no mask to read."""
    returned: str = ""
    """What it gave, if no mask can be read from that."""
    values: Values | None = None
    """What it gave, where that says more than the mask does."""
    dtype: str = "float32"
    changed: str = ""
    """An argument that it should have left alone, and did not."""
    strays: Strays = ()
    input_named: str = ""
    """The value of `input` that the name of the target's first parameter calls for, if any."""
    asked_again: bool = False
    """It was also asked for the same rows put another way."""
    unstable: str = ""
    """How the mask changed then, if it did."""


@dataclass(frozen=True)
class Shard(Answer):
    """One rank's part of an outcome."""

    member: bool = True
    conduct: Conduct = field(default_factory=Conduct)
    plain: Shard | None = None
    """Its part when the same rows are run on one rank, in one chunk, all active."""


def by_rank(outcome: Sequence[Shard | None]) -> dict[int, Shard]:
    """The shards of the ranks that are in the target's group."""
    return {rank: shard for rank, shard in enumerate(outcome) if shard and shard.member}


def joined(shards: Mapping[int, Shard]) -> Mask | None:
    """The shards' masks side by side. None unless each rank gave one."""
    return _side_by_side([shard.kept for shard in shards.values()])


def joined_values(shards: Mapping[int, Shard]) -> Values | None:
    return _side_by_side([shard.values for shard in shards.values()])


def _side_by_side(parts: Sequence[Values | None]) -> Values | None:
    given = [part for part in parts if part is not None]
    return np.hstack(given) if given and len(given) == len(parts) else None


def without_padding(case: ShardedCase, outcome: Sequence[Shard]) -> Mask | None:
    kept = joined(by_rank(outcome))
    return None if kept is None else kept[:, : case.whole.logits.width]
