"""What the parser and the validator make of each text."""

import contextlib
import functools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from maskcheck.constraints.validator.lazy import check_schema, validator_for
from maskcheck.constraints.verdict import usual
from maskcheck.constraints.verdict.outcome import Attempt, Outcome
from maskcheck.errors import CannotCheck
from maskcheck.oracle import json_text
from maskcheck.oracle.json_schema import Breach, Place

SHOWN = 160


@dataclass(frozen=True)
class Reading:
    """What the parser and the validator make of an attempt that finished or was blocked."""

    row: int
    """Its place in the outcome."""
    attempt: Attempt
    value: Any = None
    malformed: ValueError | None = None
    breaches: tuple[Breach, ...] = ()
    decisive: frozenset[Place] = frozenset()
    """Each of these alone keeps it from being valid."""

    @property
    def is_valid(self) -> bool:
        return self.malformed is None and not self.breaches

    @functools.cached_property
    def is_plainly_spelled(self) -> bool:
        return self.malformed is None and usual.is_plainly_spelled(self.attempt.text, self.value)

    def is_from_a_repeated_key(self, breach: Breach) -> bool:
        return breach.keyword == "minProperties" and json_text.repeats_a_key(self.attempt.text)

    def is_under_an_escaped_key(self, breach: Breach) -> bool:
        """Of a declared property. An additional one is held to one schema however it is spelled."""
        escaped = json_text.oddly_spelled_keys(self.attempt.text)
        if breach.keyword in ("anyOf", "oneOf"):  # The key may be one that picks the branch.
            return bool(escaped)
        if breach.is_in_a_union and escaped & json_text.repeated_keys(self.attempt.text):
            return True  # Written again, it has changed which branch is the nearest.
        is_additional = breach.pointer.endswith("/additionalProperties")
        return not is_additional and not escaped.isdisjoint(breach.path)


@functools.lru_cache(maxsize=2)
def readings(outcome: Outcome) -> list[Reading]:
    """The shortest first. A text on which no verdict can be given is left out."""
    try:
        found = list(_read(outcome))
    except Exception:
        # The metaschema is too slow to consult for each case, but a stored one may be broken.
        try:
            check_schema(outcome.schema)
        except ValueError as error:
            raise CannotCheck(f"the case's schema cannot be used: {error}") from None
        raise
    return sorted(found, key=lambda one: (len(one.attempt.text), not one.attempt.text.isascii()))


def _read(outcome: Outcome) -> Iterator[Reading]:
    validator = validator_for(outcome.schema)
    for row, attempt in enumerate(outcome.attempts):
        if attempt.end in ("finished", "blocked"):
            with contextlib.suppress(json_text.Undecided):
                try:
                    value = json_text.parse(attempt.text)
                except ValueError as error:
                    yield Reading(row, attempt, malformed=error)
                else:
                    breaches, decisive = validator.examine(value)
                    yield Reading(row, attempt, value, None, tuple(breaches), frozenset(decisive))


def liberties(outcome: Outcome, reading: Reading) -> set[str]:
    try:
        return usual.liberties(validator_for(outcome.schema), reading.attempt.text, reading.value)
    except json_text.Undecided:
        return {usual.SPELLING}


def shown(text: bytes) -> str:
    """Control characters and broken bytes are written as <09>, which no JSON escape looks like."""
    letters = text.decode("utf-8", "surrogateescape")
    words = "".join(
        char if char.isprintable() else f"<{char.encode('utf-8', 'surrogateescape').hex()}>"
        for char in letters
    )
    if len(words) > SHOWN:
        return f"{words[: SHOWN // 2]} ... {words[-SHOWN // 2 :]}"
    return words or "the empty text"
