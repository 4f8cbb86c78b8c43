"""xgrammar's matcher for a JSON schema, compiled with its default options."""

import re
from typing import Any

from maskcheck.engines import _schema_symptoms
from maskcheck.engines.xgrammar.matcher import compiler_for
from maskcheck.kit import Adapter, Fault, Symptom, Target
from maskcheck.oracle.json_schema import BOUNDS, KEYWORDS, declared_types, every
from maskcheck.strategies import SchemaCase

# Its converter lists these as unsupported, or logs that it ignores them.
_UNSUPPORTED = (
    *("not", "if", "then", "else", "dependentRequired", "dependentSchemas", "allOf", "oneOf"),
    *("uniqueItems", "contains", "minContains", "maxContains"),
    *("multipleOf", "length-beside-pattern"),
)
_SURROGATE = rb"\xed[\xa0-\xbf][\x80-\xbf]"
_OVERLONG = rb"(\xe0[\x80-\x9f]|\xf0[\x80-\x8f][\x80-\xbf])[\x80-\xbf]"


def _load() -> Target:
    import xgrammar

    from maskcheck.fast.matchers import Matcher, XgrammarMatcher

    def matcher(schema: str, tokens: list[bytes], stop_tokens: list[int], size: int) -> Matcher:
        compiled = compiler_for(tuple(tokens), tuple(stop_tokens), size).compile_json_schema(schema)
        return XgrammarMatcher(xgrammar.GrammarMatcher(compiled))

    return matcher


ADAPTERS = (
    Adapter(
        "xgrammar",
        "json-schema",
        _load,
        domain={"unsupported": ",".join(_UNSUPPORTED)},
        # Earlier releases have further faults, since fixed, that no known finding describes.
        needs={"xgrammar": ">=0.2.9"},
        devices=("cpu",),
        default=True,
    ),
)


def _text(outcome: Any, fault: Fault) -> bytes:
    return bytes(outcome.attempts[fault.row].text)


def _constrains_raw_text(case: SchemaCase, outcome: Any, fault: Fault) -> bool:
    """Under a length or a pattern, an escape is masked, or what needs one goes without."""
    if case.parts_with("pattern") and fault.kind in ("syntax", "escape"):
        return True
    has_control = fault.kind == "syntax" and "control character" in fault.details[0]
    return bool(case.parts_with("minLength") or case.parts_with("maxLength")) and (
        has_control or fault.kind == "escape"
    )


def _is_utf_8_but_for(sequences: bytes, outcome: Any, fault: Fault) -> bool:
    if fault.kind != "utf-8":
        return False
    others = re.sub(sequences, b"", _text(outcome, fault))
    return others.decode(errors="ignore").encode() == others


def _writes_a_surrogate(case: SchemaCase, outcome: Any, fault: Fault) -> bool:
    return _is_utf_8_but_for(_SURROGATE, outcome, fault)


def _writes_an_overlong_form(case: SchemaCase, outcome: Any, fault: Fault) -> bool:
    has_pattern = bool(case.parts_with("pattern") or case.parts_with("patternProperties"))
    return has_pattern and _is_utf_8_but_for(_SURROGATE + b"|" + _OVERLONG, outcome, fault)


def _takes_a_key_for_another(case: SchemaCase, outcome: Any, fault: Fault) -> bool:
    """A declared key that is not written in plain ASCII passes for an additional one."""
    parts = case.parts_with("properties", "additionalProperties")
    names = [name for one in parts if one["additionalProperties"] for name in one["properties"]]
    if fault.kind == "escaped-key":
        return bool(names)
    odd = [name for name in names if re.search(r'[^ -~]|["\\]', name)]
    # The validator's reason starts with the path, in which a backslash is doubled.
    return any(name.replace("\\", "\\\\") in fault.details[0] for name in odd)


def _ignores_what_is_beside_a_reference(case: SchemaCase, outcome: Any, fault: Fault) -> bool:
    return bool(case.parts_with("$ref", fault.kind))


def _stops_at_an_inner_root(case: SchemaCase, outcome: Any, fault: Fault) -> bool:
    references = [node["$ref"] for node in case.parts_with("$ref")]
    return fault.kind == "token" and "#" in references


def _ignores_what_is_beside_a_union(case: SchemaCase, outcome: Any, fault: Fault) -> bool:
    return any(
        fault.kind in node and node.keys() & KEYWORDS != {"anyOf"}
        for node in case.parts_with("anyOf")
    )


def _ignores_a_part_without_a_type(case: SchemaCase, outcome: Any, fault: Fault) -> bool:
    """It infers a type only from the keywords that describe members."""
    shapes = ("items", "prefixItems", "properties", "patternProperties", "additionalProperties")
    telling = ("type", "enum", "const", "$ref", "anyOf", *shapes)
    untyped = (node for node in case.parts_with() if node.keys().isdisjoint(telling))
    ignored = {keyword for node in untyped for keyword in node.keys() & KEYWORDS}
    # In a union, the fault may be laid at the door of the union.
    return fault.kind in ignored or (fault.kind == "anyOf" and bool(ignored))


def _leaves_a_bare_container_empty(case: SchemaCase, outcome: Any, fault: Fault) -> bool:
    attempt = outcome.attempts[fault.row]
    kind = {b"[": "array", b"{": "object"}.get(attempt.text[: attempt.reached][-1:])
    shapes = ("items", "prefixItems", "properties", "patternProperties", "additionalProperties")
    bare = [node for node in case.parts_with("type") if node.keys().isdisjoint(shapes)]
    has_reference = bool(case.parts_with("$ref"))
    return any(kind in declared_types([node]) and (len(node) > 1 or has_reference) for node in bare)


def _skips_patterns_for_a_declared_name(case: SchemaCase, outcome: Any, fault: Fault) -> bool:
    parts = case.parts_with("properties", "patternProperties")
    held = [one for node in parts for one in node["patternProperties"].values()]
    return any(isinstance(one, dict) and fault.kind in (*one, "anyOf") for one in held)


def _drops_a_reference_by_name(case: SchemaCase, outcome: Any, fault: Fault) -> bool:
    references = every(case.parts_with("$ref"), "$ref")
    return any(one != "#" and not one.startswith("#/") for one in references)


def _stops_at_six_decimals(case: SchemaCase, outcome: Any, fault: Fault) -> bool:
    attempt = outcome.attempts[fault.row]
    numbers = re.finditer(rb"\d+\.\d{7,}", attempt.text)
    is_in_one = any(one.start() <= attempt.reached < one.end() for one in numbers)
    return is_in_one and any(map(case.parts_with, BOUNDS))


SYMPTOMS: dict[str, Symptom] = {
    "xgrammar-schema-overlong": _writes_an_overlong_form,
    "xgrammar-schema-six-decimals": _stops_at_six_decimals,
    "xgrammar-schema-beside-enum": _schema_symptoms.ignores_what_is_beside_a_list,
    "xgrammar-schema-beside-any-of": _ignores_what_is_beside_a_union,
    "xgrammar-schema-undeclared-required": _schema_symptoms.requires_only_what_is_declared,
    "xgrammar-schema-shapeless": _leaves_a_bare_container_empty,
    "xgrammar-schema-pattern-over-property": _skips_patterns_for_a_declared_name,
    "xgrammar-schema-anchor": _drops_a_reference_by_name,
    "xgrammar-schema-raw-strings": _constrains_raw_text,
    "xgrammar-schema-surrogate": _writes_a_surrogate,
    "xgrammar-schema-escaped-key": _takes_a_key_for_another,
    "xgrammar-schema-beside-ref": _ignores_what_is_beside_a_reference,
    "xgrammar-schema-recursive-root": _stops_at_an_inner_root,
    "xgrammar-schema-repeated-key": _schema_symptoms.counts_a_key_twice,
    "xgrammar-schema-untyped": _ignores_a_part_without_a_type,
}
WAYS_ROUND = {
    "xgrammar-schema-overlong": 'Decode the output with errors="replace".',
    "xgrammar-schema-six-decimals": "Use a smaller unit, or leave the bounds out.",
    "xgrammar-schema-beside-enum": "List only the values that are allowed.",
    "xgrammar-schema-beside-any-of": "Move those keywords into each branch.",
    "xgrammar-schema-undeclared-required": "Declare each required property.",
    "xgrammar-schema-shapeless": 'Add "items": {} or "additionalProperties": true.',
    "xgrammar-schema-pattern-over-property": "State all of it under properties.",
    "xgrammar-schema-anchor": "Refer by a pointer, such as #/$defs/Name.",
    "xgrammar-schema-raw-strings": (
        "Use a pattern that lists the allowed characters, without quotes, backslashes or line "
        "breaks, or check the string after it is generated."
    ),
    "xgrammar-schema-surrogate": 'Decode the output with errors="replace".',
    "xgrammar-schema-escaped-key": 'Set "additionalProperties": false beside "properties".',
    "xgrammar-schema-beside-ref": "Move those keywords into the definition.",
    "xgrammar-schema-recursive-root": "Move the root into $defs, and refer to it there.",
    "xgrammar-schema-repeated-key": "Count the keys after the output is generated.",
    "xgrammar-schema-untyped": "Name the type beside each bound.",
}
