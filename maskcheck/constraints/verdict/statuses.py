"""Whether the target enforces each constraint of a schema, from all that a check saw."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum

from maskcheck.constraints.texts.witnesses import plan_for
from maskcheck.constraints.verdict.evidence import Evidence
from maskcheck.oracle.json_schema import Place


class Status(Enum):
    """In the order in which they are shown."""

    IGNORED = "ignored"
    PARTLY_ENFORCED = "partly enforced"
    REFUSED = "refused"
    NOT_TESTED = "not tested"
    ENFORCED = "enforced"


@dataclass(frozen=True)
class Ruling:
    schema: str
    place: Place
    status: Status
    example: bytes | None = None
    """A text that breaks the constraint. It was stopped if that is enforced, and else finished."""


def rulings(schema: str, seen: Sequence[Evidence]) -> list[Ruling]:
    """A constraint that nothing can break has none, unless the target refuses it."""
    passed = _shortest(pair for one in seen for pair in one.passed.items())
    stopped = _shortest(pair for one in seen for pair in one.stopped.items())
    tested = {place for one in seen for place in one.tested}
    refused = [place for one in seen for place in one.refused]
    # A target that stops every text enforces nothing in particular.
    has_valid_text = any(one.has_valid_text for one in seen)
    stopped_formats = [place for place in stopped if place.keyword == "format"]
    found = []
    for place in dict.fromkeys([*plan_for(schema).needed, *refused, *passed, *stopped_formats]):
        if place in refused:
            found.append(Ruling(schema, place, Status.REFUSED))
        elif place in passed:
            is_partly = place in stopped and has_valid_text
            status = Status.PARTLY_ENFORCED if is_partly else Status.IGNORED
            found.append(Ruling(schema, place, status, passed[place]))
        elif has_valid_text and (place in stopped or place in tested):
            found.append(Ruling(schema, place, Status.ENFORCED, stopped.get(place)))
        else:
            found.append(Ruling(schema, place, Status.NOT_TESTED))
    return found


def _shortest(examples: Iterable[tuple[Place, bytes]]) -> dict[Place, bytes]:
    best: dict[Place, bytes] = {}
    for place, text in examples:
        best[place] = min(best.get(place, text), text, key=lambda one: (b"\\" in one, len(one)))
    return best
