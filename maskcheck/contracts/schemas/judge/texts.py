"""Holds what the masks let through, and what they held back, against the schema."""

import contextlib
import functools
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from maskcheck.contracts.schemas.axes import OWED
from maskcheck.contracts.schemas.call.driving import Attempt
from maskcheck.contracts.schemas.call.matcher import Outcome
from maskcheck.contracts.schemas.call.vocabulary import DEFAULT
from maskcheck.contracts.schemas.case import SchemaCase
from maskcheck.contracts.schemas.judge import usual
from maskcheck.contracts.schemas.validator.lazy import check_schema, validator_for
from maskcheck.kit import RUNS, CannotCheck, Fault, Judgement, Scope, Tested
from maskcheck.oracle import json_schema, json_text
from maskcheck.oracle.json_schema import Breach, Place

_SHOWN = 160
_CLOSED_STRING = re.compile(rb'"(?:\\.|[^"\\])*"', re.DOTALL)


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

    def is_under_an_escaped_key(self, breach: Breach) -> bool:
        """Of a declared property. An additional one is held to one schema however it is spelled."""
        escaped = json_text.oddly_spelled_keys(self.attempt.text)
        if breach.keyword in ("anyOf", "oneOf"):  # The key may be one that picks the branch.
            return bool(escaped)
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
    if len(words) > _SHOWN:
        return f"{words[: _SHOWN // 2]} ... {words[-_SHOWN // 2 :]}"
    return words or "the empty text"


def judge(
    case: SchemaCase, outcome: Outcome, scope: Scope, conventions: Mapping[str, str]
) -> Judgement:
    if outcome.refusal and json_schema.is_plain_core(case.parsed):
        sentence = "The target refuses a schema from the plain core of JSON Schema."
        yield Fault(RUNS.name, sentence, (f"it raised {outcome.refusal}",), kind="refused")
    if not outcome.attempts:
        return
    yield Tested("live")
    owed = OWED.liberties(scope)
    for reading in readings(outcome):
        if reading.attempt.end == "finished":
            yield from _judge_finished(reading)
        if reading.is_valid:
            yield Tested("complete")
            if reading.attempt.end == "blocked" and liberties(outcome, reading) <= owed:
                yield _lost(reading)
    for row, attempt in sorted(enumerate(outcome.attempts), key=lambda one: len(one[1].text)):
        yield from _judge_masks(case, row, attempt)


def _judge_finished(reading: Reading) -> Judgement:
    yield Tested("json")
    if reading.malformed is None:
        yield Tested("sound")
    if reading.is_valid:
        return
    text = shown(reading.attempt.text)
    if isinstance(reading.malformed, UnicodeDecodeError):
        sentence = f"The masks let {text} finish, which is not UTF-8."
        yield Fault("json", sentence, kind="utf-8", row=reading.row)
    elif reading.malformed:
        sentence = f"The masks let {text} finish, which is not JSON."
        yield Fault("json", sentence, (f"parser: {reading.malformed}",), "syntax", reading.row)
    for breach in reading.breaches:
        kind, cause = breach.keyword, ""
        if reading.is_under_an_escaped_key(breach):
            # One cause, whichever keyword it lets the text break.
            kind, cause = "escaped-key", " under a key that is written with an escape"
        sentence = f"The masks let {text} finish, which breaks {breach.keyword}{cause}."
        details = (f"validator: {breach.reason:.{_SHOWN}}",)
        yield Fault("sound", sentence, details, kind, reading.row)


def _lost(reading: Reading) -> Fault:
    text, reached = reading.attempt.text, reading.attempt.reached
    head, rest = text[:reached], text[reached:]
    if b'"' in _CLOSED_STRING.sub(b"", head):
        kind = "escape" if rest.startswith(b"\\") or head.endswith(b"\\") else "string"
    elif re.search(rb"[-\d.]", text[max(0, reached - 1) : reached + 1]):
        kind = "number"
    else:
        kind = "structure"
    following = shown(rest.decode("utf-8", "ignore")[:1].encode() or rest[:1])
    what = f"no token that starts with {following}" if rest else "no stop token"
    where = f"after {shown(head)}" if head else "at the start"
    sentence = f"{shown(text)} is valid, but cannot be generated."
    return Fault("complete", sentence, (f"{where}, {what} is allowed",), kind, reading.row)


def _judge_masks(case: SchemaCase, row: int, attempt: Attempt) -> Iterator[Fault]:
    if attempt.end in ("finished", "blocked"):
        return
    head = attempt.text[: attempt.reached]
    where = f"After {shown(head)}" if head else "At the start"
    if attempt.token is None:
        # An empty first row is right for a schema that nothing satisfies. `complete` has the rest.
        if head:
            yield Fault("live", f"{where}, no token is allowed.", kind="dead-end", row=row)
        return
    token = f"{where}, token {(case.vocabulary or DEFAULT).name(attempt.token)}"
    if attempt.end == "special":
        yield Fault("json", f"{token} is allowed, which is no text.", kind="special", row=row)
    elif attempt.end == "rejected":
        yield Fault("live", f"{token} is allowed, but then rejected.", kind="rejected", row=row)
    else:
        sentence = f"{token} is masked, though other tokens finish {shown(attempt.text)}."
        yield Fault("complete", sentence, kind="token", row=row)
