"""How the ranks behaved in one call, whatever they answered, and the faults in that."""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from maskcheck.model.faults import Fault, Property, Tested
from maskcheck.model.impact import CRASH

COLLECTIVES = Property(
    "collectives",
    "Ranks make the same collectives, in order, and on tp_group.",
    impact=CRASH,
    in_answers=False,
)
NCCL_SAFE = Property(
    "nccl-safe",
    "Collectives get contiguous tensors on the logits' device.",
    impact=CRASH,
    in_answers=False,
)


@dataclass(frozen=True)
class Conduct:
    """One rank's part."""

    raised: str = ""
    on_purpose: bool = False
    """What it raised is of a type that code raises to refuse an argument."""
    value_error: str | None = None
    """The message, if it raised a ValueError."""
    collectives: tuple[str, ...] = ()
    unsafe: tuple[str, ...] = ()
    """What NCCL would refuse."""
    outsiders: str = ""
    """A collective on a group that has ranks outside tp_group."""
    abandoned: bool = False
    """It was made to leave the call, so that no rank would hang."""


Conducts = Mapping[int, Conduct]
"""By global rank, for the ranks of the group."""


def tested_by(ranks: Conducts, world_size: int) -> Tested:
    if not any(conduct.collectives for conduct in ranks.values()):
        return Tested()
    # A lone rank has no other to part ways with.
    return Tested(NCCL_SAFE.name, COLLECTIVES.name) if world_size > 1 else Tested(NCCL_SAFE.name)


def unsafe_collectives(ranks: Conducts) -> Iterator[Fault]:
    for rank, conduct in ranks.items():
        if conduct.unsafe:
            sentence = f"Rank {rank} gave {conduct.unsafe[0]}, which NCCL refuses."
            yield Fault(NCCL_SAFE.name, sentence)


def stopped_as_unsafe(ranks: Conducts) -> bool:
    """Whether an unsafe collective ended the call. All else that went wrong follows from that."""
    return any(conduct.abandoned and conduct.unsafe for conduct in ranks.values())


def out_of_step(ranks: Conducts, when: str = "") -> Iterator[Fault]:
    """The faults of `collectives`, with causes ahead of their effects."""
    for rank, conduct in ranks.items():
        if conduct.outsiders:
            called = f"Rank {rank} called {conduct.outsiders}"
            yield Fault(
                COLLECTIVES.name, f"{called}, but tp_group is ranks {list(ranks)}.", kind="group"
            )
    if stopped_as_unsafe(ranks):
        return
    steps = itertools.zip_longest(*(conduct.collectives for conduct in ranks.values()))
    for step, notes in enumerate(steps, start=1):
        if len(set(notes)) > 1:
            acts = (f"called {note}" if note else "had returned" for note in notes)
            told = "; ".join(f"rank {rank} {act}" for rank, act in zip(ranks, acts, strict=True))
            yield Fault(
                COLLECTIVES.name, f"The ranks part ways at collective {step}{when}: {told}."
            )
