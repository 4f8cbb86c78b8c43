"""The sharded-keep-mask case. It does not depend on the world size, so it replays at any."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from maskcheck.cases import keep_mask
from maskcheck.cases.keep_mask import KeepMaskCase
from maskcheck.cases.logits import MAX_CELLS, MAX_WIDTH, rounded, without_runs

Group = Literal["default", "world", "all-but-first", "odd", "first"]
Spoiled = Literal["temperature", "top_k", "top_p", "min_p", "chunk_size", "real_vocab_size"]


def members(group: Group, world_size: int) -> tuple[int, ...]:
    """The global ranks of the tensor-parallel group. The others sit the case out."""
    world = range(world_size)
    subgroups = {"all-but-first": world[1:], "odd": world[1::2], "first": world[:1]}
    return tuple(subgroups.get(group) or world)


@dataclass(frozen=True)
class ShardedCase:
    whole: KeepMaskCase
    """The real columns of every row, and the parameters."""
    chunk_size: int = 32
    active_rows: tuple[bool, ...] | None = None
    spare_columns: int = 0
    """The least padding. More is added to give every rank the same width."""
    padding_holds: float = 0.0
    inactive_rows_hold: float | None = None
    """None leaves them their own logits."""
    group: Group = "default"
    """"default" is passed as None, and the others as process groups."""
    params_on_host: bool = False
    spoiled: Spoiled | None = None
    """An argument that is made invalid, and must be refused."""
    spoiled_by: Literal[1, -1] = 1

    def __post_init__(self) -> None:
        spare, rows = self.spare_columns, self.whole.rows
        if not 0 <= spare <= MAX_WIDTH or rows * spare > MAX_CELLS:
            raise ValueError(f"the padding would expand past {MAX_CELLS} logits")
        if self.chunk_size < 1:
            raise ValueError("chunk_size should be at least 1")
        if self.active_rows is not None and len(self.active_rows) != rows:
            raise ValueError(f"active_rows should have {rows} values")

    @property
    def active(self) -> list[int]:
        return [i for i in range(self.whole.rows) if not self.active_rows or self.active_rows[i]]

    def shard_width(self, ranks: int) -> int:
        return -(-(self.whole.logits.width + self.spare_columns) // ranks)

    def shard(self, rank: int, ranks: int) -> NDArray[np.float32]:
        """The logits that one rank of the group holds."""
        logits, width = self.whole.logits, self.shard_width(ranks)
        shard = np.full((self.whole.rows, width), self.padding_holds, np.float64)
        real = logits.array[:, rank * width : (rank + 1) * width]
        shard[:, : real.shape[1]] = real
        if self.active_rows and self.inactive_rows_hold is not None:
            shard[~np.array(self.active_rows)] = self.inactive_rows_hold
        return rounded(shard, logits.dtype)

    def simpler(self) -> Iterator[ShardedCase]:
        but = functools.partial(dataclasses.replace, self)
        for rows in without_runs(self.whole.rows):
            active = self.active_rows and tuple(self.active_rows[row] for row in rows)
            fewer = but(whole=self.whole.with_rows(rows), active_rows=active)
            yield fewer
            if self.chunk_size > 1:
                yield dataclasses.replace(fewer, chunk_size=1)
        yield from (but(group="default"), but(active_rows=None), but(inactive_rows_hold=None))
        yield from (but(spare_columns=0), but(padding_holds=0.0), but(params_on_host=False))
        yield from (
            but(spoiled=None),
            but(chunk_size=1),
            but(spare_columns=self.spare_columns // 2),
        )
        yield from (but(whole=whole) for whole in keep_mask.simpler(self.whole))
