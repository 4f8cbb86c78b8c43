"""A small engine that serves a schedule through a decoder, and records what can be observed."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from maskcheck.contracts.grammars.call.rows import tokens_of
from maskcheck.contracts.grammars.case.guided import (
    BROKEN_GRAMMAR,
    Admit,
    Finish,
    Schedule,
    Step,
    Turn,
)
from maskcheck.kit import Scope, Target, as_target, is_refusal


@dataclass(frozen=True)
class Row:
    """One row of logits after masking and softmax."""

    kept: frozenset[int]
    altered: bool
    """A logit became something other than -inf."""
    sample: int | None
    """The likeliest token. None if softmax gave NaN."""


@dataclass
class Served:
    """One request's part in one step."""

    request: int
    """The index of the event that admitted it."""
    grammar: str | None
    committed: tuple[int, ...]
    """Its tokens before this step."""
    turn: Turn
    draft_rows: list[Row] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    tokens: list[int] = field(default_factory=list)
    """What verification handed to `commit`."""
    failed_in_mask: bool = False
    failure: str | None = None
    """The reason, if it had failed by the end of the step."""
    strayed: bool = False
    """The memory around the logits changed."""


Outcome = list[list[Served]]


@dataclass
class _Request:
    index: int
    grammar: str | None
    committed: tuple[int, ...] = ()
    failure: str | None = None


def serve(target: Target, case: Schedule, scope: Scope, device: str) -> Outcome:
    words, placed = case.vocabulary, {"device": device} if "device" in scope.keywords else {}
    decoder = target(
        list(words.tokens),
        list(words.stop_tokens),
        words.size,
        case.slots,
        case.max_draft,
        **placed,
    )
    return _Engine(decoder, case, device).run()


class _Engine:
    def __init__(self, decoder: Any, case: Schedule, device: str) -> None:
        self.decoder, self.case, self.device = decoder, case, device
        self.size = case.vocabulary.size
        self.live: dict[int, _Request] = {}

    def run(self) -> Outcome:
        outcome = []
        for index, event in enumerate(self.case.events):
            if isinstance(event, Admit | Finish):
                self.finish(event.slot)
            if isinstance(event, Admit):
                self.admit(index, event)
            elif isinstance(event, Step) and (served := self.step(event)):
                outcome.append(served)
        return outcome

    def admit(self, index: int, event: Admit) -> None:
        try:
            self.decoder.admit(event.slot, event.grammar)
        except Exception as error:
            # Refusing it at the door fails that one request, too.
            if event.grammar != BROKEN_GRAMMAR or not is_refusal(error):
                raise
        else:
            self.live[event.slot] = _Request(index, event.grammar)

    def finish(self, slot: int) -> None:
        if self.live.pop(slot, None):
            self.decoder.release(slot)

    def step(self, step: Step) -> list[Served]:
        batch = {
            turn.slot: Served(request.index, request.grammar, request.committed, turn)
            for turn in step.turns
            if (request := self.live.get(turn.slot))
        }
        if not batch:
            return []
        if step.drafting:
            self.draft(batch)
        places = [(one, i) for one in batch.values() for i in range(1 + len(one.turn.drafts))]
        drafts = {slot: list(one.turn.drafts) for slot, one in batch.items()}
        rows, failures = self.masked(self.decoder.mask, places, drafts)
        self.note(failures)
        for (one, _), row in zip(places, rows, strict=True):
            one.rows.append(row)
        for slot, one in batch.items():
            one.failed_in_mask = self.live[slot].failure is not None
            one.tokens = self.verify(one)
        # As in a real engine, a request that has just failed is in the batch until the step ends.
        self.note(self.decoder.commit({slot: list(one.tokens) for slot, one in batch.items()}))
        for slot, one in batch.items():
            one.failure = self.live[slot].failure
            self.live[slot].committed += tuple(one.tokens)
            if one.failure is not None or one.tokens[-1] in self.case.vocabulary.stop_tokens:
                self.finish(slot)
        return list(batch.values())

    def draft(self, batch: dict[int, Served]) -> None:
        """A request stays in the loop for all its drafts, whatever the rows say."""
        longest = max(len(one.turn.drafts) for one in batch.values())
        for position in range(longest):
            drafting = [one for one in batch.values() if position < len(one.turn.drafts)]
            so_far = {one.turn.slot: list(one.turn.drafts[:position]) for one in drafting}
            rows, _ = self.masked(
                self.decoder.mask_draft, [(one, position) for one in drafting], so_far
            )
            for one, row in zip(drafting, rows, strict=True):
                one.draft_rows.append(row)
        if longest:
            self.decoder.rollback_drafts()

    def masked(
        self,
        method: Callable[..., Any],
        places: Sequence[tuple[Served, int]],
        drafts: dict[int, list[int]],
    ) -> tuple[list[Row], Any]:
        """Calls `method` on a row for each (request, position), between two guard rows."""
        import numpy as np
        import torch

        before = np.full((len(places) + 2, self.size), -1.0, dtype=np.float32)
        for row, (one, position) in enumerate(places, start=1):
            if 0 <= (want := _wanted(one.turn, position)) < self.size:
                before[row, want] = 1.0
            before[row, list(one.turn.banned)] = -np.inf
        buffer = torch.tensor(before, device=self.device)
        banned = {one.turn.slot: list(one.turn.banned) for one, _ in places if one.turn.banned}
        returned = method(buffer[1:-1], drafts, **({"banned": banned} if banned else {}))
        after, mass = buffer.cpu().numpy(), buffer.softmax(-1).cpu().numpy()
        kept, changed = after != -np.inf, after != before
        places[0][0].strayed |= bool(changed[0].any() or changed[-1].any())
        altered, broken = (kept & changed).any(1).tolist(), np.isnan(mass).any(1).tolist()
        samples = mass.argmax(1).tolist()
        return [
            Row(tokens_of(kept[row]), altered[row], None if broken[row] else samples[row])
            for row in range(1, 1 + len(places))
        ], returned

    def verify(self, one: Served) -> list[int]:
        """Greedy verification: the samples up to the first that is not its draft, or is a stop."""
        tokens: list[int] = []
        for position, row in enumerate(one.rows):
            token = row.sample or 0
            broken = position >= one.turn.agree and not 0 <= one.turn.token < self.size
            if broken and one.grammar is not None:
                return [*tokens, one.turn.token]
            tokens.append(token)
            if (token,) != one.turn.drafts[position : position + 1]:
                break
            if token in self.case.vocabulary.stop_tokens:
                break
        return tokens

    def note(self, failures: Mapping[int, object] | None) -> None:
        for slot, reason in _reasons(failures).items():
            if slot in self.live and self.live[slot].failure is None:
                self.live[slot].failure = str(reason or "")


@as_target
def _reasons(failures: Mapping[int, object] | None) -> Mapping[int, object]:
    if not isinstance(failures, Mapping | None):
        raise TypeError(f"mask and commit must return {{slot: reason}}, not {failures!r:.60}")
    return failures or {}


def _wanted(turn: Turn, position: int) -> int:
    return turn.drafts[position] if position < turn.agree else turn.token
