"""Says of each keyword of a user's schema whether the target enforces it."""

import itertools
import re
from collections.abc import Iterator, Mapping, Sequence

from maskcheck.cases.json_schema import SchemaCase, parse_schema
from maskcheck.contracts.json_schema import usual
from maskcheck.contracts.json_schema.call import Outcome
from maskcheck.contracts.json_schema.judge import Reading, liberties, readings
from maskcheck.contracts.json_schema.scalars import OF_NO_FORMAT
from maskcheck.contracts.json_schema.validator import validator_for
from maskcheck.kit import Conclusion
from maskcheck.oracle import json_schema

# These are broken only through the keywords inside them, which get the verdict.
_HOLDERS = ("properties", "patternProperties", "items", "prefixItems", "allOf", "$ref")
_CONDITIONS = ("if", "then", "else")
_PLACES_SHOWN = 3
# An escape, an exponent or a needless zero: a target may stop a text for that alone.
_ODD_SPELLING = re.compile(rb"\\|\d[eE][-+]|\.\d*0(?!\d)")


def tags_of(case: SchemaCase, outcome: Outcome) -> set[str]:
    """`blocked K` and `passed K` say that a text which breaks the keyword K was, or did."""
    tags = {"refused"} if outcome.refusal else set()
    for verdict, keyword, pointer in _evidence(outcome):
        has_place = case.given and verdict == "passed" and pointer
        tags.add(f"{verdict} {keyword} {pointer}" if has_place else f"{verdict} {keyword}")
    if case.given:
        tags |= {f"refused {keyword}" for keyword in outcome.refused}
        tags |= {f"refusal {outcome.refusal}"} if outcome.refusal else set()
        slow = validator_for(outcome.schema).patterns.too_slow
        tags |= {f"slow {pattern}" for pattern in slow}
    return tags


def _evidence(outcome: Outcome) -> Iterator[tuple[str, str, str]]:
    every = readings(outcome)
    if any(one.is_valid and one.attempt.end == "finished" for one in every):
        yield "finished", "valid", ""
    # Where a valid text is blocked too, the keyword cannot take the credit.
    lost = (one for one in every if one.is_valid and one.attempt.end == "blocked")
    stuck = {_stuck_at(one) for one in lost if _is_plain(one)}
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


def conclude(schemas: Sequence[str], reached: Mapping[str, int]) -> Conclusion:
    def after(prefix: str) -> list[str]:
        return [tag.removeprefix(prefix) for tag in reached if tag.startswith(prefix)]

    def with_places(keyword: str) -> str:
        places = after(f"passed {keyword} ")
        more = [f"{len(places) - _PLACES_SHOWN} more"] if len(places) > _PLACES_SHOWN else []
        return f"{keyword} ({', '.join(places[:_PLACES_SHOWN] + more)})" if places else keyword

    found = statuses(schemas, reached)
    lines = [
        f"{status}: {', '.join(with_places(k) for k in found if found[k] == status)}"
        for status in ("enforced", "partly enforced", "ignored", "refused", "not tested")
        if status in found.values()
    ]
    problems = [f"the target refuses the schema: {reason}" for reason in after("refusal ")]
    problems += [
        f"the pattern {slow!r:.80} is too slow to judge in full" for slow in after("slow ")
    ]
    if not problems and "finished valid" not in reached:
        problems.append("no valid text was generated; the schema may have none, or only long ones")
    return Conclusion(tuple(lines), tuple(problems))
