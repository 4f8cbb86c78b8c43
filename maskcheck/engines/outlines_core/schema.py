"""outlines-core's guide for a JSON schema, built as vLLM builds it."""

import functools
import re
from decimal import Decimal
from typing import Any

from maskcheck.engines import _schema_symptoms
from maskcheck.engines.outlines_core.matcher import Matcher, vocabulary
from maskcheck.kit import Adapter, Fault, Symptom, Target, as_target
from maskcheck.oracle.json_schema import BOUNDS, LENGTH_BESIDE_PATTERN, every, uses
from maskcheck.strategies import SchemaCase

# What its list of supported features leaves out. It also documents a limit on recursion,
# which a free-form value meets: it is written out to a fixed depth, and takes seconds to compile.
_UNSUPPORTED = (
    *BOUNDS,
    *("multipleOf", "uniqueItems", "contains", "minContains", "maxContains"),
    *("patternProperties", "propertyNames", "dependentRequired", "dependentSchemas"),
    *("not", "if", "then", "else", "recursion", "free-form"),
    "long-length",  # It would never finish compiling: see findings/outlines-long-length.yaml.
)


def _load() -> Target:
    import outlines_core

    @functools.lru_cache(maxsize=1)
    @as_target
    def index(schema: str, tokens: tuple[bytes, ...], stop_tokens: tuple[int, ...]) -> Any:
        pattern = outlines_core.json_schema.build_regex_from_schema(schema)
        return outlines_core.Index(pattern, vocabulary(tokens, stop_tokens))

    def matcher(schema: str, tokens: list[bytes], stop_tokens: list[int], size: int) -> Matcher:
        built = index(schema, tuple(tokens), tuple(stop_tokens))
        return Matcher(built, stop_tokens)

    return matcher


ADAPTERS = (
    Adapter(
        "outlines-core",
        "json-schema",
        _load,
        domain={"unsupported": ",".join(_UNSUPPORTED)},
        devices=("cpu",),
    ),
)


def _pastes_text_unescaped(case: SchemaCase, outcome: Any, fault: Fault) -> bool:
    """A key that needs an escape, or a pattern that has an alternative or can match such a text."""
    names = [name for node in case.parts_with("properties") for name in node["properties"]]
    patterns = [node["pattern"] for node in case.parts_with("pattern")]
    is_loose = any(re.search(r'["|]|(?<!\\)\.|\[\^|\\[sSWD]', pattern) for pattern in patterns)
    if is_loose and fault.kind in ("syntax", "escape", "string", "pattern"):
        return True
    odd = [name.encode() for name in names if re.search(r'["\\\x00-\x1f]', name)]
    if fault.property == "complete":
        return bool(odd) and fault.kind == "escape"
    return any(name in outcome.attempts[fault.row].text for name in odd)


def _reads_one_keyword_only(case: SchemaCase, outcome: Any, fault: Fault) -> bool:
    if fault.property == "sound":
        counts = ("minItems", "maxItems")
        if any(
            case.parts_with("prefixItems", count)
            for count in counts
            if fault.kind in (count, "anyOf")
        ):
            return True
        if fault.kind == "anyOf" and case.parts_with("properties", "anyOf"):
            return True
        if fault.kind == "type" and any(case.parts_with("type", w) for w in ("anyOf", "allOf")):
            return True
        return fault.kind in ("pattern", "anyOf") and bool(
            uses(case.parsed, [LENGTH_BESIDE_PATTERN])
        )
    pairs = (("properties", "additionalProperties"), ("prefixItems", "items"))
    has_more = any(node[rest] for first, rest in pairs for node in case.parts_with(first, rest))
    # It is blocked at the comma or the key that starts a further member.
    attempt = outcome.attempts[fault.row]
    at = attempt.text[attempt.reached :].lstrip(b' "')[:1]
    return has_more and (at in b",xyz" or attempt.text[: attempt.reached].endswith(b"{"))


def _misreads_a_combinator(case: SchemaCase, outcome: Any, fault: Fault) -> bool:
    joined = case.parts_with("allOf")
    return fault.kind == "oneOf" or any(len(node["allOf"]) > 1 for node in joined)


def _miscounts_properties(case: SchemaCase, outcome: Any, fault: Fault) -> bool:
    return fault.kind in ("minProperties", "maxProperties")


def _stops_at_a_match(case: SchemaCase, outcome: Any, fault: Fault) -> bool:
    """At the top level, a number is lost just after a shorter one that is whole."""
    attempt = outcome.attempts[fault.row]
    is_number = re.fullmatch(rb"[-+.\deE]+", attempt.text) is not None
    finished = [one.text for one in outcome.attempts if one.end == "finished"]
    after_a_match = fault.kind == "number" and attempt.text[: attempt.reached] in finished
    return is_number and (fault.kind == "token" or after_a_match)


def _reads_a_count_as_none(case: SchemaCase, outcome: Any, fault: Fault) -> bool:
    lengths = every(case.parts_with(), "maxLength")
    return fault.kind in ("maxLength", "anyOf") and any(isinstance(n, Decimal) for n in lengths)


def _refuses_a_closed_empty_object(case: SchemaCase, outcome: Any, fault: Fault) -> bool:
    closed = (n for n in case.parts_with("additionalProperties") if not n["additionalProperties"])
    return fault.kind == "refused" and any("properties" not in node for node in closed)


SYMPTOMS: dict[str, Symptom] = {
    "outlines-closed-empty-object": _refuses_a_closed_empty_object,
    "outlines-undeclared-required": _schema_symptoms.requires_only_what_is_declared,
    "outlines-beside-enum": _schema_symptoms.ignores_what_is_beside_a_list,
    "outlines-count-with-a-fraction": _reads_a_count_as_none,
    "outlines-unescaped": _pastes_text_unescaped,
    "outlines-one-keyword": _reads_one_keyword_only,
    "outlines-combinators": _misreads_a_combinator,
    "outlines-property-counts": _miscounts_properties,
    "outlines-token-past-a-match": _stops_at_a_match,
}
WAYS_ROUND = {
    "outlines-closed-empty-object": 'Add "properties": {}.',
    "outlines-undeclared-required": "Declare each required property.",
    "outlines-beside-enum": "List only the values that are allowed.",
    "outlines-count-with-a-fraction": "Write it as an integer.",
    "outlines-unescaped": (
        "Put a pattern's alternatives in brackets, and list the characters that it allows, "
        "without quotes or backslashes."
    ),
    "outlines-one-keyword": "Use one keyword of each pair.",
    "outlines-combinators": "Merge the branches of allOf into one part.",
    "outlines-property-counts": "Declare the properties, and use required.",
    "outlines-token-past-a-match": "Put the value inside an object.",
}
