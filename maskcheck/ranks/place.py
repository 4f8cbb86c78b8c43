"""This process's place among the ranks of one call. It needs torch."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import torch
import torch.distributed as dist
from numpy.typing import NDArray

from maskcheck.batch.call import REFUSALS
from maskcheck.batch.logits import Logits
from maskcheck.batch.tensors import GuardedLogits
from maskcheck.errors import NoRoom, explain, origin
from maskcheck.model.scope import Scope
from maskcheck.ranks import collectives, gloo
from maskcheck.ranks.conduct import Conduct
from maskcheck.ranks.shards import Group, members
from maskcheck.targets.toolchain import raise_if_unavailable

T = TypeVar("T")


@dataclass(frozen=True)
class Place:
    ranks: tuple[int, ...] = (0,)
    """The global ranks of the group."""
    rank: int = 0
    tp_group: Any = None
    """What the target is given. It is None only where there is no group, since some trainers take
    None for the default group, and others for "not sharded"."""
    is_sharded: bool = False

    @classmethod
    def of(cls, group: Group | None, scope: Scope) -> "Place":
        """Every rank of the world must ask. None is for a call that is not sharded."""
        in_a_world = dist.is_initialized() and dist.get_world_size() == scope.world_size
        if group is None or not in_a_world:
            return cls(is_sharded=group is not None)
        ranks = members(group, scope.world_size)
        return cls(ranks, dist.get_rank(), collectives.groups_of(ranks)[0], is_sharded=True)

    @property
    def sits_out(self) -> bool:
        return self.rank not in self.ranks

    @property
    def index(self) -> int:
        """The rank within the group."""
        return self.ranks.index(self.rank)

    def guard(self, whole: Logits, own: NDArray[Any], scope: Scope, device: str) -> GuardedLogits:
        """This rank's logits. If one rank has no room for its own, no rank may call the target."""
        if not whole.is_far or len(self.ranks) == 1:
            return GuardedLogits(whole, scope, device, own)
        own_error = None
        try:
            logits = GuardedLogits(whole, scope, device, own)
        except NoRoom as error:
            own_error = error
        errors: list[NoRoom | None] = [None] * len(self.ranks)
        dist.all_gather_object(errors, own_error, group=collectives.groups_of(self.ranks)[1])
        for some_error in filter(None, errors):
            raise some_error
        return logits

    def attempt(self, act: Callable[[], T], device: torch.device) -> tuple[T | None, Conduct]:
        """Runs `act` in step with the other ranks. Gives None for one that did not return."""
        watching: Any = contextlib.nullcontext(collectives.Log())
        if self.is_sharded:
            watching = collectives.in_step(self.ranks, device)
        result, caught = None, None
        with watching as log:
            try:
                result = act()
            except (Exception, SystemExit) as error:
                caught = error
        if caught is not None:  # Only now, so that the other ranks are not left waiting.
            raise_if_unavailable(caught, str(device))
        return result, Conduct(
            raised="" if caught is None else explain(caught) + origin(caught),
            on_purpose=isinstance(caught, REFUSALS),
            value_error=str(caught) if isinstance(caught, ValueError) else None,
            collectives=tuple(log.collectives),
            unsafe=tuple(log.unsafe),
            outsiders=log.outsiders,
            abandoned=log.abandoned,
        )


def on_any_rank(holds: object, world_size: int) -> bool:
    """Ranks must take the same branch, also those that sit a case out."""
    if world_size == 1:
        return bool(holds)
    notes = collectives.groups_of(tuple(range(world_size)))[1]
    return any(gloo.each_ranks(int(bool(holds)), notes))
