"""The case of guided-decoder: a schedule for a small engine, and what its model wants to say.

The schedule never assumes what the decoder does, so any part of one is a schedule too.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from maskcheck.batch.vocabulary import Vocabulary, abridged
from maskcheck.contracts.grammars.case.matcher import WORK_OF_A_SMALL_CASE, check_grammar

MAX_SLOTS = 512
MAX_DRAFT = 64
MAX_EVENTS = 1024
MAX_LOGITS = 2**24
_MAX_BITMASK_BITS = 2**30

BROKEN_GRAMMAR = 'root ::= ("a"'
"""The one grammar that a schedule may hold though it does not compile."""


@dataclass(frozen=True)
class Admit:
    """A new request takes a slot. One that still holds the slot is finished first."""

    slot: int
    grammar: str | None

    def __post_init__(self) -> None:
        if self.grammar is not None and self.grammar != BROKEN_GRAMMAR:
            check_grammar(self.grammar)


@dataclass(frozen=True)
class Finish:
    slot: int


@dataclass(frozen=True)
class Turn:
    """One request's part in a step. It is skipped if the slot is free."""

    slot: int
    token: int
    """What the model wants after the drafts that it agrees with. Where a row masks what the model
    wants, the lowest token left is sampled. An id out of range stands for a broken sampler."""
    drafts: tuple[int, ...] = ()
    """-1 is an empty draft position."""
    agree: int = 0
    """How many of the drafts the model wants."""
    banned: tuple[int, ...] = ()
    """Tokens that the engine has already masked, as it does the stop token under `min_tokens`."""

    def __post_init__(self) -> None:
        if not 0 <= self.agree <= len(self.drafts) <= MAX_DRAFT:
            raise ValueError(f"a turn has at most {MAX_DRAFT} drafts, and agrees with some of them")


@dataclass(frozen=True)
class Step:
    """Masks, samples, verifies and commits one batch. The turns are in row order."""

    turns: tuple[Turn, ...]
    drafting: bool = False
    """The drafts go through the guided drafting loop first."""

    def __post_init__(self) -> None:
        if len({turn.slot for turn in self.turns}) != len(self.turns):
            raise ValueError("a step names a slot twice")


@dataclass(frozen=True)
class Schedule:
    vocabulary: Vocabulary
    events: tuple[Admit | Step | Finish, ...]

    def __post_init__(self) -> None:
        size, turns = self.vocabulary.size, self.turns
        if len(self.events) > MAX_EVENTS:
            raise ValueError(f"at most {MAX_EVENTS} events are allowed")
        if not all(0 <= slot < MAX_SLOTS for slot in self._named_slots()):
            raise ValueError(f"slots run from 0 to {MAX_SLOTS - 1}")
        if size * sum(1 + 2 * len(turn.drafts) for turn in turns) > MAX_LOGITS:
            raise ValueError(f"a schedule may mask at most {MAX_LOGITS} logits in all")
        if size * self.slots * (1 + self.max_draft) > _MAX_BITMASK_BITS:
            raise ValueError(f"a decoder's bitmask may have at most {_MAX_BITMASK_BITS} bits")
        for turn in turns:
            if not all(-1 <= draft < size for draft in turn.drafts):
                raise ValueError("a draft must be a token or -1")
            if not all(0 <= token < size for token in turn.banned) or len(turn.banned) >= size:
                raise ValueError("banned must list tokens, and not all of them")

    @property
    def turns(self) -> list[Turn]:
        return [turn for event in self.events if isinstance(event, Step) for turn in event.turns]

    @property
    def slots(self) -> int:
        return 1 + max(self._named_slots(), default=0)

    @property
    def max_draft(self) -> int:
        return max((len(turn.drafts) for turn in self.turns), default=0)

    @property
    def cost(self) -> int:
        rows = sum(1 + len(turn.drafts) for turn in self.turns)
        for_vocabulary = self.vocabulary.work // WORK_OF_A_SMALL_CASE
        return 1 + len(self.events) // 32 + rows // 64 + for_vocabulary

    def _named_slots(self) -> list[int]:
        others = [event.slot for event in self.events if not isinstance(event, Step)]
        return others + [turn.slot for turn in self.turns]

    def show(self) -> Iterator[str]:
        yield str(self.vocabulary)
        yield from abridged([_show_event(event) for event in self.events])


def _show_turn(turn: Turn) -> str:
    drafts = f" drafts {list(turn.drafts)}" if turn.drafts else ""
    bans = f" bans {list(turn.banned)}" if turn.banned else ""
    return f"slot {turn.slot}{drafts}{bans} wants {[*turn.drafts[: turn.agree], turn.token]}"


def _show_event(event: Admit | Step | Finish) -> str:
    if isinstance(event, Admit):
        grammar = "no grammar" if event.grammar is None else event.grammar.replace("\n", " ; ")
        return f"admit to slot {event.slot}: {grammar}"
    if isinstance(event, Finish):
        return f"finish slot {event.slot}"
    turns = abridged([_show_turn(turn) for turn in event.turns], 6)
    return f"{'draft and step' if event.drafting else 'step'}: {'; '.join(turns)}"
