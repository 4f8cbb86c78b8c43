"""llguidance's matcher for a JSON schema, compiled with its default options."""

import functools
import re
from typing import Any

from maskcheck.engines import _schema_symptoms
from maskcheck.kit import Adapter, Fault, Symptom, Target, as_target
from maskcheck.oracle.json_schema import BOUNDS, every
from maskcheck.strategies import SchemaCase


def _load() -> Target:
    import llguidance

    from maskcheck.fast import matchers

    tokenizer_of = functools.lru_cache(maxsize=2)(matchers.llguidance_tokenizer)

    def matcher(
        schema: str, tokens: list[bytes], stop_tokens: list[int], size: int
    ) -> matchers.Matcher:
        tokenizer = tokenizer_of(tuple(tokens), tuple(stop_tokens), size)
        lark = matchers.unforced_lark(schema, "json-schema")
        built = llguidance.LLMatcher(tokenizer, lark, log_level=0)
        if built.is_error():
            raise ValueError(built.get_error())
        return matchers.LlguidanceMatcher(built, stop_tokens)

    return as_target(matcher)


# It refuses what it does not support, so its domain is whole.
ADAPTERS = (
    # Before 1.7, there can be only one stop token.
    Adapter("llguidance", "json-schema", _load, needs={"llguidance": ">=1.7"}, devices=("cpu",)),
)


def _loses_the_start_of_a_bound(case: SchemaCase, outcome: Any, fault: Fault) -> bool:
    """The number at which the text is blocked is a bound with its last digits cut off."""
    attempt = outcome.attempts[fault.row]
    last = re.search(rb"-?\d+\.\d+$", attempt.text[: attempt.reached])
    parts = case.parts_with()
    bounds = [str(bound).encode() for keyword in BOUNDS for bound in every(parts, keyword)]
    return last is not None and any(one != last[0] and one.startswith(last[0]) for one in bounds)


def _takes_a_key_for_another(case: SchemaCase, outcome: Any, fault: Fault) -> bool:
    parts = case.parts_with("properties")
    is_open = any(node.get("additionalProperties") is not False for node in parts)
    return is_open and fault.kind == "escaped-key"


def _takes_minus_zero_for_negative(case: SchemaCase, outcome: Any, fault: Fault) -> bool:
    has_minus_zero = re.search(rb"-0(\.0+)?(?![.\d])", outcome.attempts[fault.row].text)
    limits = every(case.parts_with(), "exclusiveMaximum")
    return fault.kind == "exclusiveMaximum" and bool(has_minus_zero) and 0 in limits


def _has_no_negative_multiple(case: SchemaCase, outcome: Any, fault: Fault) -> bool:
    attempt = outcome.attempts[fault.row]
    is_at_a_minus = attempt.text[attempt.reached :].startswith(b"-")
    return is_at_a_minus and fault.kind == "number" and bool(case.parts_with("multipleOf"))


def _rounds_a_bound(case: SchemaCase, outcome: Any, fault: Fault) -> bool:
    """The text has a number that starts as such a bound does."""
    bounds = (bound for keyword in BOUNDS for bound in every(case.parts_with(), keyword))
    inexact = [str(bound) for bound in bounds if isinstance(bound, int) and abs(bound) > 2**53]
    text = outcome.attempts[fault.row].text
    is_about_it = fault.kind in ("number", *BOUNDS)
    return is_about_it and any(bound[:15].encode() in text for bound in inexact)


SYMPTOMS: dict[str, Symptom] = {
    "llguidance-schema-negative-multiple": _has_no_negative_multiple,
    "llguidance-schema-rounded-bound": _rounds_a_bound,
    "llguidance-schema-minus-zero": _takes_minus_zero_for_negative,
    "llguidance-schema-short-decimal": _loses_the_start_of_a_bound,
    "llguidance-schema-escaped-key": _takes_a_key_for_another,
    "llguidance-schema-repeated-key": _schema_symptoms.counts_a_key_twice,
}
WAYS_ROUND = {
    "llguidance-schema-negative-multiple": "Use llguidance 1.8 or later, or an enum.",
    "llguidance-schema-rounded-bound": "Keep the bounds within 2^53.",
    "llguidance-schema-minus-zero": "Use an inclusive maximum just below 0.",
    "llguidance-schema-short-decimal": "Use bounds with at most one decimal.",
    "llguidance-schema-escaped-key": 'Set "additionalProperties": false beside "properties".',
    "llguidance-schema-repeated-key": "Count the keys after the output is generated.",
}
