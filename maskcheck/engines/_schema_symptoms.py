"""Faults with JSON schemas that several engines have."""

from typing import Any

from maskcheck.kit import Fault
from maskcheck.oracle.json_schema import KEYWORDS
from maskcheck.oracle.json_text import repeats_a_key, spell
from maskcheck.strategies import SchemaCase


def ignores_what_is_beside_a_list(case: SchemaCase, outcome: Any, fault: Fault) -> bool:
    """The text holds a listed value, of a part that has the broken keyword too."""
    text = outcome.attempts[fault.row].text
    for node in case.parts_with("enum"):
        beside = (node.keys() & KEYWORDS) - {"enum"}
        # In a union, the fault may be laid at the door of the union.
        is_broken = fault.kind in beside or (fault.kind == "anyOf" and beside)
        if is_broken and any(spell(value) in text for value in node["enum"]):
            return True
    return False


def requires_only_what_is_declared(case: SchemaCase, outcome: Any, fault: Fault) -> bool:
    undeclared = {
        name
        for node in case.parts_with("required")
        for name in node["required"]
        if name not in node.get("properties", ())
    }
    if fault.kind == "anyOf":
        return bool(undeclared)
    # The validator's reason is all that names the property.
    return any(f"{name!r} is a required" in fault.details[0] for name in undeclared)


def counts_a_key_twice(case: SchemaCase, outcome: Any, fault: Fault) -> bool:
    """The text has enough members for `minProperties` only because one key is repeated."""
    if fault.kind not in ("minProperties", "anyOf") or not case.parts_with("minProperties"):
        return False
    return repeats_a_key(outcome.attempts[fault.row].text)
