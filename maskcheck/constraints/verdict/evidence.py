"""What one outcome shows about each constraint of a schema."""

import contextlib
import functools
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from maskcheck.constraints import formats
from maskcheck.constraints.validator.lazy import validator_for
from maskcheck.constraints.verdict import usual
from maskcheck.constraints.verdict.outcome import Outcome
from maskcheck.constraints.verdict.readings import Reading, liberties, readings
from maskcheck.oracle.json_schema import Place
from maskcheck.oracle.json_text import Undecided

# An escape, an exponent or a needless zero: a target may stop a text for that alone.
_ODD_SPELLING = re.compile(rb"\\|\d[eE][-+]|\.\d*0(?!\d)")


@dataclass(frozen=True, kw_only=True)
class Evidence:
    schema: str
    """As the user gave it."""
    passed: Mapping[Place, bytes]
    """For each constraint, the best example of a text that broke it and finished."""
    stopped: Mapping[Place, bytes]
    """And of one that broke it alone, and was stopped for no other reason."""
    tested: frozenset[Place]
    """These also count the texts that may have been stopped for their spelling."""
    finished: tuple[bytes, ...]
    has_valid_text: bool
    rejects_a_token: bool
    refusal: str
    refused: tuple[Place, ...]
    slow_patterns: tuple[str, ...]
    ran_out_of_time: bool


@functools.lru_cache(maxsize=2)
def evidence_of(schema: str, outcome: Outcome) -> Evidence:
    every = readings(outcome)
    finished = [one for one in every if one.attempt.end == "finished"]
    blocked = [one for one in every if one.attempt.end == "blocked" and one.is_plainly_spelled]
    passed, tested = _let_through(finished)
    # Where a valid text is stopped too, the constraint cannot take the credit.
    stuck = {_stuck_at(one) for one in blocked if one.is_valid}
    stopped: dict[Place, bytes] = {}
    with_valid_ones: dict[Place, bytes] = {}
    for one in blocked:
        if _stuck_at(one) in stuck:
            with_valid_ones = dict.fromkeys(one.decisive, one.attempt.text) | with_valid_ones
            continue
        tested |= one.decisive
        for place in () if _ODD_SPELLING.search(one.attempt.text) else _causes(one, passed):
            stopped.setdefault(place, one.attempt.text)
    # A target may be stricter than the schema, as with a format or a key that is not declared.
    # That counts where it is known to get as far as this part of the schema.
    reached = {place.pointer for place in tested}
    for place, text in with_valid_ones.items():
        if place.pointer in reached and place not in tested:
            tested.add(place)
            stopped[place] = text
    for place, one in _against_formats(outcome, every):
        (passed if one.attempt.end == "finished" else stopped).setdefault(place, one.attempt.text)
    return Evidence(
        schema=schema,
        passed=passed,
        stopped=stopped,
        tested=frozenset(tested),
        finished=tuple(one.attempt.text for one in finished if one.is_plainly_spelled),
        has_valid_text=any(one.is_valid for one in finished),
        rejects_a_token=any(one.end == "rejected" for one in outcome.attempts),
        refusal=outcome.refusal,
        refused=outcome.refused,
        slow_patterns=tuple(validator_for(outcome.schema).patterns.too_slow),
        ran_out_of_time=outcome.ran_out_of_time,
    )


def _let_through(finished: Sequence[Reading]) -> tuple[dict[Place, bytes], set[Place]]:
    passed: dict[Place, bytes] = {}
    tested: set[Place] = set()
    # The clearest example breaks nothing else, and is written as a model would write it.
    for one in sorted(finished, key=lambda one: (not one.is_plainly_spelled, len(one.breaches))):
        own = [
            breach
            for breach in one.breaches
            if not (one.is_under_an_escaped_key(breach) or one.is_from_a_repeated_key(breach))
        ]
        for breach in own:
            passed.setdefault(Place(breach.keyword, breach.pointer), one.attempt.text)
        if len(own) == len(one.breaches):
            tested |= one.decisive
    return passed, tested | passed.keys()


def _causes(stopped: Reading, passed: Mapping[Place, bytes]) -> set[Place]:
    """A constraint that lets other texts through is not what stopped one that breaks two."""
    broken = {Place(breach.keyword, breach.pointer) for breach in stopped.breaches}
    causes = broken - passed.keys() or broken
    return (causes if len(causes) == 1 else set()) | (stopped.decisive - passed.keys())


def _stuck_at(reading: Reading) -> bytes:
    return reading.attempt.text[: reading.attempt.reached + 1]


def _against_formats(outcome: Outcome, every: Sequence[Reading]) -> Iterator[tuple[Place, Reading]]:
    """The texts that are valid but for one string, which is known not to be in its format."""
    validator = validator_for(outcome.schema)
    valid = [one for one in every if one.is_valid]
    misfits = [one for one in valid if formats.may_hold_a_misfit(one.attempt.text)]
    if not misfits:
        return
    lost = (one for one in valid if one.attempt.end == "blocked")
    stuck = {_stuck_at(one) for one in lost if usual.FORMAT not in liberties(outcome, one)}
    for one in misfits:
        with contextlib.suppress(Undecided):
            places = validator.broken_formats(one.value)
            is_stopped_for_it = len(places) == 1 and _stuck_at(one) not in stuck
            if one.attempt.end == "finished" or is_stopped_for_it:
                yield from ((place, one) for place in places)
