"""Finds a way to write a constraint that the target does enforce, by trying it on the target."""

import contextlib
import copy
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from maskcheck.constraints import rewrites
from maskcheck.constraints.schemas import parse_schema, write_schema
from maskcheck.constraints.verdict.evidence import Evidence
from maskcheck.constraints.verdict.outcome import Attempt, Outcome
from maskcheck.constraints.verdict.readings import Reading, liberties, readings
from maskcheck.constraints.verdict.statuses import Ruling, Status
from maskcheck.oracle import json_references, json_text
from maskcheck.oracle.json_schema import Node, Place

Offer = Callable[[str, Sequence[bytes]], Outcome | None]
"""Gives the target a schema, and offers it texts. None if the target did not answer."""

_MOST_TRIALS = 24
"""In one check. Each compiles a schema."""
_MOST_TEXTS = 40
"""Of those that break the constraint, and as many of those that are valid."""
_LONGEST_SHOWN = 300


@dataclass(frozen=True)
class Remedy:
    words: str
    pointer: str
    part: Node
    """What stands at `pointer` afterwards."""

    @property
    def shown(self) -> str:
        text = write_schema(self.part)
        return f": {text}" if len(text) <= _LONGEST_SHOWN else ""


class Remedies:
    def __init__(self, seen: Mapping[str, Sequence[Evidence]], offer: Offer) -> None:
        self._seen, self._offer = seen, offer
        self._trials_left = _MOST_TRIALS
        self._finished: dict[str, list[Reading]] = {}

    def for_ruling(self, ruling: Ruling) -> Remedy | None:
        root = parse_schema(ruling.schema)
        for pointer, words, part in rewrites.around(ruling.schema, ruling.place):
            if not self._trials_left:
                break
            old = json_references.follow(root, pointer)
            # The memo makes the copy hold the new part wherever the original holds the old one.
            rewritten = write_schema(copy.deepcopy(root, {id(old): part}))
            with contextlib.suppress(ValueError):  # A $ref may have lost what it led to.
                parse_schema(rewritten)
                self._trials_left -= 1
                if self._works(ruling, rewritten):
                    return Remedy(words, pointer, part)
        return None

    def _works(self, ruling: Ruling, rewritten: str) -> bool:
        """Every text is judged by the user's own schema, so a looser one does not pass."""
        before = self._finished_before(ruling.schema)
        breaking = [one.attempt.text for one in before if _breaks(one, ruling.place)]
        if not breaking and ruling.status is not Status.REFUSED:
            return False
        valid = list(_spread([one for one in before if one.is_valid]))
        texts = [*breaking[:_MOST_TEXTS], *(one.attempt.text for one in valid)]
        outcome = self._offer(rewritten, texts)
        if outcome is None or outcome.ran_out_of_time:
            return False
        refused_before = {place for one in self._seen[ruling.schema] for place in one.refused}
        if set(outcome.refused) - (refused_before - {ruling.place}):
            return False
        after = readings(Outcome(ruling.schema, outcome.attempts))
        finished = [one for one in after if one.attempt.end == "finished"]
        if any(one.is_plainly_spelled and _breaks(one, ruling.place) for one in finished):
            return False
        kept = {json_text.spell(one.value) for one in finished if one.is_valid}
        lost = (one for one in valid if json_text.spell(one.value) not in kept)
        return bool(kept) and not any(_is_owed(ruling.schema, one) for one in lost)

    def _finished_before(self, schema: str) -> list[Reading]:
        """Read again, since a target that refuses a keyword was given the schema without it."""
        if schema not in self._finished:
            texts = dict.fromkeys(text for one in self._seen[schema] for text in one.finished)
            attempts = tuple(Attempt(text, "finished", len(text)) for text in texts)
            self._finished[schema] = readings(Outcome(schema, attempts))
        return self._finished[schema]


def _breaks(reading: Reading, place: Place) -> bool:
    broken = (Place(breach.keyword, breach.pointer) for breach in reading.breaches)
    return place in reading.decisive or place in broken


def _is_owed(schema: str, valid: Reading) -> bool:
    # An engine may have faults of its own in strings, whichever way the part is written.
    is_ordinary = valid.attempt.text.isascii() and b"\\" not in valid.attempt.text
    return is_ordinary and not liberties(Outcome(schema), valid)


def _spread(every: list[Reading]) -> Iterator[Reading]:
    count = min(_MOST_TEXTS, len(every))
    return (every[index * len(every) // count] for index in range(count))
