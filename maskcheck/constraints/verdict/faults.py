"""Holds what the masks let through, and what they held back, against the schema."""

import re
from collections.abc import Set

from maskcheck.constraints.verdict.outcome import Outcome
from maskcheck.constraints.verdict.readings import SHOWN, Reading, liberties, readings, shown
from maskcheck.model.faults import Fault, Judgement, Tested

_CLOSED_STRING = re.compile(rb'"(?:\\.|[^"\\])*"', re.DOTALL)


def judge_texts(outcome: Outcome, owed: Set[str] = frozenset()) -> Judgement:
    """The properties json, sound and complete. `owed` are the liberties that must be allowed."""
    for reading in readings(outcome):
        if reading.attempt.end == "finished":
            yield from _judge_finished(reading)
        if reading.is_valid:
            yield Tested("complete")
            if reading.attempt.end == "blocked" and liberties(outcome, reading) <= owed:
                yield _lost(reading)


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
        details = (f"validator: {breach.reason:.{SHOWN}}",)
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
