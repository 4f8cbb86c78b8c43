"""Says of each keyword of a user's schema whether the target enforces it."""

import functools
import itertools
import re
import zlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from maskcheck.constraints.limits import MAX_TEXT_BYTES
from maskcheck.constraints.schemas import parse_schema
from maskcheck.constraints.texts.formats import OF_NO_FORMAT
from maskcheck.constraints.texts.witnesses import plan_for
from maskcheck.constraints.validator.lazy import validator_for
from maskcheck.constraints.verdict import usual
from maskcheck.constraints.verdict.outcome import Outcome
from maskcheck.constraints.verdict.readings import Reading, liberties, readings
from maskcheck.model.contract import Conclusion
from maskcheck.oracle import json_schema
from maskcheck.oracle.json_schema import Place

# These are broken only through the keywords inside them, which get the verdict.
_HOLDERS = ("properties", "patternProperties", "items", "prefixItems", "allOf", "$ref")
_CONDITIONS = ("if", "then", "else")
_STATUSES = ("enforced", "partly enforced", "ignored", "refused", "not tested")
_TOO_SLOW = "the target was too slow for all the texts; raise --timeout"
_PLACES_SHOWN = 3
_UNTESTED_SHOWN = 20
# An escape, an exponent or a needless zero: a target may stop a text for that alone.
_ODD_SPELLING = re.compile(rb"\\|\d[eE][-+]|\.\d*0(?!\d)")


def tags_of(case: Any, outcome: Outcome) -> set[str]:
    """`blocked K` and `passed K` say that a text which breaks the keyword K was, or did."""
    tags = {"refused"} if outcome.refusal else {"compiled"}
    tags |= {"out-of-time"} if outcome.ran_out_of_time else set()
    for verdict, keyword, pointer in _evidence(outcome):
        has_place = case.given and verdict == "passed" and pointer
        tags.add(f"{verdict} {keyword} {pointer}" if has_place else f"{verdict} {keyword}")
    if case.given:
        tags |= {f"refused {keyword}" for keyword in outcome.refused}
        tags |= {f"refusal {outcome.refusal}"} if outcome.refusal else set()
        rejects = any(one.end == "rejected" for one in outcome.attempts)
        tags |= {"rejected-token"} if rejects else set()
        tags |= {_tested_tag(case.schema, place) for place in _tested(outcome)}
        slow = validator_for(outcome.schema).patterns.too_slow
        tags |= {f"slow {pattern}" for pattern in slow}
    return tags


def _tested_tag(schema: str, place: Place) -> str:
    # Each tool has a schema of its own, with the same pointers as the others.
    return f"tested {place} in {_digest(schema)}"


@functools.lru_cache(maxsize=64)
def _digest(schema: str) -> str:
    return f"{zlib.crc32(schema.encode()):08x}"


def _tested(outcome: Outcome) -> set[Place]:
    """The constraints that a text broke and finished, or broke alone and was stopped."""
    every = readings(outcome)
    stuck = _where_valid_texts_stop(every)
    tested: set[Place] = set()
    with_valid_ones: set[Place] = set()
    for one in every:
        if one.attempt.end == "finished":
            if not any(map(one.is_under_an_escaped_key, one.breaches)):
                tested |= one.decisive
                tested |= {Place(breach.keyword, breach.pointer) for breach in one.breaches}
        elif one.decisive and usual.is_plainly_spelled(one.attempt.text, one.value):
            (with_valid_ones if _stuck_at(one) in stuck else tested).update(one.decisive)
    # A target may be stricter than the schema, as with a format or a key that is not declared.
    # That counts where it is known to get as far as this part of the schema.
    reached = {place.pointer for place in tested}
    return tested | {place for place in with_valid_ones if place.pointer in reached}


def _where_valid_texts_stop(every: Sequence[Reading]) -> set[bytes]:
    lost = (one for one in every if one.is_valid and one.attempt.end == "blocked")
    return {_stuck_at(one) for one in lost if usual.is_plainly_spelled(one.attempt.text, one.value)}


def _evidence(outcome: Outcome) -> Iterator[tuple[str, str, str]]:
    every = readings(outcome)
    if any(one.is_valid and one.attempt.end == "finished" for one in every):
        yield "finished", "valid", ""
    # Where a valid text is blocked too, the keyword cannot take the credit.
    stuck = _where_valid_texts_stop(every)
    passed = {
        (breach.keyword, breach.pointer)
        for one in every
        if one.attempt.end == "finished"
        for breach in one.breaches
        if not one.is_under_an_escaped_key(breach)
    }
    yield from (("passed", keyword, pointer) for keyword, pointer in passed)
    for one in every:
        is_blocked = one.attempt.end == "blocked"
        if one.is_valid and OF_NO_FORMAT.encode() in one.attempt.text:
            if liberties(outcome, one) == {usual.FORMAT}:
                yield "blocked" if is_blocked else "passed", "format", ""
        elif one.breaches and is_blocked and _stuck_at(one) not in stuck and _is_plain(one):
            broken = {(breach.keyword, breach.pointer) for breach in one.breaches}
            # A keyword that lets other texts through is not what stopped this one.
            if len(causes := broken - passed or broken) == 1:
                yield "blocked", *causes.pop()


def _stuck_at(reading: Reading) -> bytes:
    return reading.attempt.text[: reading.attempt.reached + 1]


def _is_plain(reading: Reading) -> bool:
    text = reading.attempt.text
    return not _ODD_SPELLING.search(text) and usual.is_plainly_spelled(text, reading.value)


def statuses(schemas: Sequence[str], reached: Mapping[str, int]) -> dict[str, str]:
    """For each keyword of the schema: enforced, partly enforced, ignored, refused or not tested."""
    passed = {tag.split()[1] for tag in reached if tag.startswith("passed ")}
    found = {}
    used = [json_schema.uses(parse_schema(schema), json_schema.KEYWORDS) for schema in schemas]
    for keyword in itertools.chain(*used):
        is_blocked = f"blocked {keyword}" in reached and "finished valid" in reached
        if f"refused {keyword}" in reached:
            found[keyword] = "refused"
        elif keyword in passed:
            found[keyword] = "partly enforced" if is_blocked else "ignored"
        elif is_blocked:
            found[keyword] = "enforced"
        elif keyword not in (*_HOLDERS, *_CONDITIONS):
            found[keyword] = "not tested"
    if f"refused {json_schema.RECURSION}" in reached:
        found[json_schema.RECURSION] = "refused"
    return found


def count_refusals(reached: Mapping[str, int]) -> Conclusion:
    """For generated schemas."""
    refused = reached.get("refused", 0)
    count = f"refused: {refused} of {refused + reached.get('compiled', 0)} schemas"
    return Conclusion((count,), (_TOO_SLOW,) if "out-of-time" in reached else ())


def _untested(schemas: Sequence[str], reached: Mapping[str, int]) -> dict[tuple[int, Place], str]:
    """The constraints that no text put to the test, each with its name."""
    return {
        (index, place): f"{place} of schema {index + 1}" if len(schemas) > 1 else str(place)
        for index, schema in enumerate(schemas)
        for place in plan_for(schema).needed
        if _tested_tag(schema, place) not in reached
    }


def conclude(schemas: Sequence[str], reached: Mapping[str, int]) -> Conclusion:
    def after(prefix: str) -> list[str]:
        return [tag.removeprefix(prefix) for tag in reached if tag.startswith(prefix)]

    def with_places(keyword: str) -> str:
        places = after(f"passed {keyword} ")
        return f"{keyword} ({_first(places, _PLACES_SHOWN)})" if places else keyword

    found, untested = statuses(schemas, reached), _untested(schemas, reached)
    needed = {place.keyword for schema in schemas for place in plan_for(schema).needed}
    missed = {place.keyword for _, place in untested}
    for keyword, status in found.items():
        if keyword in missed and status == "enforced":
            found[keyword] = "not tested"
        elif keyword not in missed and status == "not tested" and keyword != "format":
            # The others only hold further keywords, or add nothing to the rest of the schema.
            found[keyword] = "enforced" if keyword in needed else ""
    lines = [
        f"{status}: {', '.join(with_places(k) for k in found if found[k] == status)}"
        for status in _STATUSES
        if status in found.values()
    ]
    if unread := [str(place) for one in schemas for place in validator_for(one).unread()]:
        lines.append(f"without effect in the schema's draft: {_first(unread, _PLACES_SHOWN)}")
    problems = [f"the target refuses the schema: {reason}" for reason in after("refusal ")]
    problems += [
        f"the pattern {slow!r:.80} is too slow to judge in full" for slow in after("slow ")
    ]
    if "out-of-time" in reached:
        problems.append(_TOO_SLOW)
    if not problems and "finished valid" not in reached:
        cause = "the schema may have none, or only long ones"
        if "rejected-token" in reached:
            cause = "the target rejects a token that it allows"
        problems.append(f"no valid text was generated; {cause}")
    if untested and not problems:
        problems.append(
            f"not tested: {_first(list(untested.values()), _UNTESTED_SHOWN)}; no text of up to "
            f"{MAX_TEXT_BYTES >> 10} KiB was found that tests just that"
        )
    return Conclusion(tuple(lines), tuple(problems))


def _first(names: list[str], most: int) -> str:
    more = [f"{len(names) - most} more"] if len(names) > most else []
    return ", ".join(names[:most] + more)
