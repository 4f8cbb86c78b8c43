"""What the symptoms of several servers share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from maskcheck.kit import Fault, Symptom
from maskcheck.strategies import ServerCase


@dataclass(frozen=True)
class Sight:
    """A fault, with the one request of its case that it is about."""

    request: Any
    fault: Fault
    finish_reasons: frozenset[str | None]
    """Of every choice that the request got, however it was sent."""


def on_request(shows: Callable[[Sight], bool]) -> Symptom:
    def symptom(case: ServerCase, outcome: Any, fault: Fault) -> bool:
        if outcome is None or fault.row is None or case.recital:
            return False
        reasons = frozenset(choice.finish_reason for choice in outcome[fault.row].choices)
        return shows(Sight(case.requests[fault.row], fault, reasons))

    return symptom


def is_ignored(sight: Sight) -> bool:
    return sight.fault.kind == "ignored"


def breaks_a_keyword_that_gbnf_lacks(sight: Sight) -> bool:
    """llama.cpp's converter from JSON Schema, which ollama uses too, passes over these."""
    bounds_a_fraction = sight.request.format == "number-range"
    lacking = ("multipleOf", "uniqueItems", *(("minimum", "maximum") if bounds_a_fraction else ()))
    return sight.fault.kind in lacking


def has_a_dot_in_its_pattern(sight: Sight) -> bool:
    return bool(sight.request.format == "any-characters")
