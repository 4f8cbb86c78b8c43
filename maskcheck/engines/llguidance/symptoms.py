"""How the known faults of llguidance show. Each is tied to its cause, to excuse no other."""

from typing import Any

from maskcheck.kit import Ending, Fault, Symptom
from maskcheck.oracle import ebnf
from maskcheck.oracle.ebnf import Repeat
from maskcheck.strategies import MatcherCase


def _drops_brackets(case: MatcherCase, outcome: Any, fault: Fault) -> bool:
    """A repetition of a repetition, which the converter writes as two suffixes in a row."""
    parts = [part for body in case.reading.wide.values() for part in ebnf.walk(body)]
    nested = any(isinstance(part, Repeat) and isinstance(part.item, Repeat) for part in parts)
    raised = fault.kind == Ending.RAISED
    return nested and raised and "Expected" in fault.sentence


def _drops_zeros(case: MatcherCase, outcome: Any, fault: Fault) -> bool:
    """An escape with a leading zero, which the converter writes with too few digits."""
    refused = "lexer error" in fault.sentence or "invalid regex" in fault.sentence
    return "\\u0" in case.grammar and fault.kind == Ending.RAISED and refused


def _reuses_mask(case: MatcherCase, outcome: Any, fault: Fault) -> bool:
    """The wrong row is the one last cached, and only a rollback with no fill came in between."""
    if outcome is None or fault.row is None:
        return False
    *earlier, wrong = outcome.looks[: fault.row + 1]
    stop_tokens = set(case.vocabulary.stop_tokens)
    rolled_back = False
    for look in reversed(earlier):
        if look.row is None:
            rolled_back |= look.after == "rollback"
        # The bits of stop tokens are set afresh.
        elif rolled_back and (look.row ^ wrong.row) <= stop_tokens:
            return True
        # A matcher that has finished fills its row without touching the cache.
        elif not look.row <= stop_tokens:
            return False
    return False


SYMPTOMS: dict[str, Symptom] = {
    "llguidance-stale-mask": _reuses_mask,
    "llguidance-nested-repetition": _drops_brackets,
    "llguidance-short-escape": _drops_zeros,
}
