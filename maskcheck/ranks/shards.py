"""How a vocabulary is split across ranks. A case fixes no world size, so it replays at any."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from maskcheck.batch.choices import Chooser
from maskcheck.batch.logits import Logits
from maskcheck.batch.numbers import LARGEST, number
from maskcheck.model.scope import Scope

Group = Literal["default", "world", "all-but-first", "odd", "first"]
"""The tensor-parallel group. Stored cases have both "default" and "world" for all the ranks."""
SUBGROUPS: tuple[Group, ...] = ("all-but-first", "odd")
_DRAWN_GROUPS: tuple[Group, ...] = (*("default",) * 7, "all-but-first", *SUBGROUPS)


def members(group: Group, world_size: int) -> tuple[int, ...]:
    """The global ranks of the group. The others sit the case out."""
    world = range(world_size)
    subgroups = {"all-but-first": world[1:], "odd": world[1::2], "first": world[:1]}
    return tuple(subgroups.get(group) or world)


def group_without_padding(group: Group, columns: int, scope: Scope) -> Group | None:
    """A group that shares the columns evenly: this one, or else that of one rank fewer.

    So a case that was stored at two ranks still runs, on two of three.
    """
    candidates: list[Group] = [group]
    if "tp_group" in scope.keywords and scope.world_size > 2:
        candidates.append("all-but-first")
    return next((g for g in candidates if columns % len(members(g, scope.world_size)) == 0), None)


def shard_width(columns: int, ranks: int) -> int:
    """Padding is added to give every rank the same width."""
    return -(-columns // ranks)


@dataclass(frozen=True)
class Sharding:
    """It does not depend on the world size, so a case replays at any."""

    spare_columns: int = 0
    """The least padding. More is added to give every rank the same width."""
    padding_holds: float = 0.0
    group: Group = "default"


def plainer_shardings(sharding: Sharding) -> Iterator[Sharding]:
    """The steps by which a case's sharding shrinks, the largest first."""
    yield Sharding()
    yield replace(sharding, group="default")
    yield replace(sharding, padding_holds=0.0)
    yield replace(sharding, spare_columns=sharding.spare_columns // 2)


def columns_of(rank: int, width: int, whole: NDArray[Any], padding: Any) -> NDArray[Any]:
    """One rank's columns of an array, filled up to `width` with the padding."""
    real = whole[:, rank * width : (rank + 1) * width]
    shard = np.full((len(whole), width), padding, whole.dtype)
    shard[:, : real.shape[1]] = real
    return shard


def with_stride_on_shards(logits: Logits, world_size: int) -> Logits:
    """A shard is narrower than the whole, so rows that lie far apart need a wider gap on it."""
    if not logits.is_far:
        return logits
    return logits.but(gap=logits.gap + logits.width - shard_width(logits.width, world_size))


def draw_group(choose: Chooser, scope: Scope) -> Group:
    return choose(_DRAWN_GROUPS) if "tp_group" in scope.keywords else "default"


def draw_padding(choose: Chooser, logits: Logits) -> tuple[int, float]:
    """The least number of padding columns, and what they hold."""
    width = logits.width
    to_a_round_size = -width % 128 if width > 16 else 2
    # The last choice leaves at least one rank nothing but padding.
    columns = choose((0, 0, 1, 3, to_a_round_size, width))
    return columns, choose((100.0, math.nan, LARGEST[logits.dtype], 0.0, math.inf, -math.inf))


def show_sharding(spare_columns: int, padding_holds: float, group: Group) -> Iterator[str]:
    if spare_columns:
        yield f"{spare_columns} or more padding columns"
    if spare_columns or padding_holds:
        yield f"padding holds {number(padding_holds)}"
    if group != "default":
        yield f"tp_group: {group}"
