"""The ranks that share a vocabulary. An unsharded call is a group of one."""

from __future__ import annotations

from dataclasses import dataclass

import torch
import torch.distributed as dist

from maskcheck.fast._arguments import Array


@dataclass(frozen=True)
class Ranks:
    """Every choice between collectives must rest on data that all the ranks hold."""

    width: int
    """The columns of each shard, padding included."""
    rank: int = 0
    size: int = 1
    group: dist.ProcessGroup | None = None

    def gather(self, summary: torch.Tensor) -> torch.Tensor:
        """Each rank's `[rows, n]`, side by side in rank order."""
        if self.size == 1:
            return summary
        parts = [summary.new_empty(summary.shape) for _ in range(self.size)]
        dist.all_gather(parts, summary.contiguous(), group=self.group)
        return torch.cat(parts, 1)

    def add(self, histogram: torch.Tensor) -> torch.Tensor:
        if self.size > 1:
            dist.all_reduce(histogram, group=self.group)
        return histogram

    def own(self, gathered: Array) -> Array:
        """This rank's columns of something laid out as `gather` does."""
        return gathered.reshape(len(gathered), self.size, -1)[:, self.rank]


def join(group: dist.ProcessGroup | None, width: int) -> Ranks:
    if not (dist.is_available() and dist.is_initialized()):
        if group is not None:
            raise ValueError("tp_group was given, but torch.distributed is not initialised")
        return Ranks(width)
    # new_group gives the ranks that it leaves out a marker in place of a group.
    if group is not None and not isinstance(group, dist.ProcessGroup):
        raise ValueError(f"tp_group must be a process group that holds this rank, got {group!r}")
    return Ranks(width, dist.get_rank(group), dist.get_world_size(group), group)
