"""Other ways to write a part of a schema, in the keywords that engines are likeliest to enforce.

Each is only a proposal. It is shown to the user after it has been tried on the target.
"""

import contextlib
import itertools
import math
import re
from collections.abc import Callable, Iterator
from typing import Any

from maskcheck.constraints.schemas import parse_schema, write_schema
from maskcheck.constraints.validator.lazy import validator_for
from maskcheck.oracle import json_references, json_schema
from maskcheck.oracle.json_schema import BOUNDS, KEYWORDS, Node, Place, Schema
from maskcheck.oracle.json_text import Undecided, is_number

_MOST_LISTED = 70
"""Enough for every order of every choice from four items."""
_MOST_TRIED = 2000
_IN_A_BRANCH = re.compile(r"(.*)/(allOf|anyOf|oneOf)/\d+")
_ONE_REPEATED_CLASS = re.compile(r"\^(\[(?:\\.|[^\]\\])+\]|\\[dw])([+*])\$")
_TIGHTER: dict[str, Callable[[Any, Any], Any]] = {
    **dict.fromkeys(("minimum", "exclusiveMinimum", "minLength", "minItems"), max),
    **dict.fromkeys(("maximum", "exclusiveMaximum", "maxLength", "maxItems"), min),
    "required": lambda one, other: list(dict.fromkeys([*one, *other])),
    "enum": lambda one, other: [value for value in one if value in other],
}


def around(schema: str, place: Place) -> Iterator[tuple[str, str, Node]]:
    """A pointer, what to do there in words, and the part that then stands there."""
    root, pointers = parse_schema(schema), [place.pointer]
    if branch := _IN_A_BRANCH.fullmatch(place.pointer):
        pointers.append(branch[1])
    if place.pointer != "#":
        referring = ((at, node.get("$ref")) for at, node in json_schema.nodes(root))
        named = (at for at, ref in referring if json_references.pointer_of(ref) == place.pointer)
        pointers += itertools.islice(named, 1)
    for pointer in pointers:
        node = json_references.follow(root, pointer)
        if not isinstance(node, dict):
            continue
        for words, rewrite in _REWRITES.items():
            if (part := rewrite(root, node)) and write_schema(part) != write_schema(node):
                yield pointer, words, part
        with contextlib.suppress(Undecided):
            if listed := _as_a_list(schema, pointer):
                yield pointer, "list the values that are allowed", listed


def _less(node: Node, *keywords: str) -> Node:
    return {key: held for key, held in node.items() if key not in keywords}


def _merged(root: Schema, one: Schema, other: Schema) -> Node | None:
    """One part that says what both do. None if they have a keyword that cannot be joined."""
    if not isinstance(one, dict) or not isinstance(other, dict):
        return None
    if "$ref" in other:
        named = json_schema.resolve(root, other["$ref"])
        if not isinstance(named, dict) or "$ref" in named:
            return None
        other = _merged(root, _less(other, "$ref"), named)
    if other is None:
        return None
    joined = dict(one)
    for keyword in (word for word in other if word in KEYWORDS):
        held = other[keyword]
        if keyword not in joined or joined[keyword] == held:
            joined[keyword] = held
        elif keyword in _TIGHTER:
            joined[keyword] = _TIGHTER[keyword](joined[keyword], held)
        elif keyword == "properties":
            own = joined[keyword]
            shared = {name: _merged(root, own[name], held[name]) for name in own.keys() & held}
            if None in shared.values():
                return None
            joined[keyword] = own | held | shared
        else:
            return None
    return joined


def _any_of(root: Schema, node: Node) -> Node | None:
    if "oneOf" not in node or "anyOf" in node:
        return None
    return _less(node, "oneOf") | {"anyOf": node["oneOf"]}


def _flattened(root: Schema, node: Node) -> Node | None:
    joined: Node | None = _less(node, "allOf")
    for branch in node.get("allOf", ()):
        joined = _merged(root, joined, branch)
    return joined


def _inlined(root: Schema, node: Node) -> Node | None:
    return _merged(root, _less(node, "$ref"), {"$ref": node["$ref"]}) if "$ref" in node else None


def _by_pointer(root: Schema, node: Node) -> Node | None:
    return node | {"$ref": json_references.pointer_of(node["$ref"])} if "$ref" in node else None


def _distributed(root: Schema, node: Node) -> Node | None:
    unions = [word for word in ("anyOf", "oneOf") if word in node]
    shared = {key: node[key] for key in node if key in KEYWORDS and key not in unions}
    if len(unions) != 1 or not shared:
        return None
    branches = [_merged(root, shared, branch) for branch in node[unions[0]]]
    return None if None in branches else _less(node, *KEYWORDS) | {"anyOf": branches}


def _typed(root: Schema, node: Node) -> Node | None:
    implied = json_schema.implied_types([node])
    return {"type": implied[0], **node} if len(implied) == 1 else None


def _declared(root: Schema, node: Node) -> Node | None:
    declared = node.get("properties", {})
    missing = [name for name in node.get("required", ()) if name not in declared]
    added = dict.fromkeys(missing, node.get("additionalProperties", {}))
    return node | {"properties": declared | added} if missing else None


def _length_in_the_pattern(root: Schema, node: Node) -> Node | None:
    found = _ONE_REPEATED_CLASS.fullmatch(node.get("pattern", ""))
    if not found or node.keys().isdisjoint(("minLength", "maxLength")):
        return None
    least = max(int(node.get("minLength", 0)), 1 if found[2] == "+" else 0)
    most = int(node["maxLength"]) if "maxLength" in node else ""
    return _less(node, "minLength", "maxLength") | {"pattern": f"^{found[1]}{{{least},{most}}}$"}


def _names_as_a_pattern(root: Schema, node: Node) -> Node | None:
    names = node.get("propertyNames")
    if not isinstance(names, dict) or "pattern" not in names or "properties" in node:
        return None
    by_pattern = {names["pattern"]: node.get("additionalProperties", {})}
    closed = {"patternProperties": by_pattern, "additionalProperties": False}
    return _less(node, "propertyNames") | closed


def _dependency_as_branches(root: Schema, node: Node) -> Node | None:
    """One object without the property, and one with it and all that it needs."""
    match json_schema.dependents([node]):
        case [(name, list(needed))] if name in node.get("properties", ()):
            rest = _less(node, "dependentRequired", "dependencies")
            shared = {key: held for key, held in rest.items() if key in KEYWORDS}
            others = _less(node["properties"], name)
            without = shared | {"properties": others, "additionalProperties": False}
            with_it = _merged(root, shared, {"required": [name, *needed]})
            return _less(node, *KEYWORDS) | {"anyOf": [without, with_it]}
    return None


def _bounds_as_numbers(root: Schema, node: Node) -> Node | None:
    """In draft 4, an exclusive bound is a flag beside the other."""
    part = dict(node)
    for plain, flag in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
        if isinstance(part.get(flag), bool) and part.pop(flag) and plain in part:
            part[flag] = part.pop(plain)
    return part


def _counts_as_integers(root: Schema, node: Node) -> Node | None:
    counts = (
        f"{end}{what}" for end in ("min", "max") for what in ("Items", "Length", "Properties")
    )
    return node | {keyword: int(node[keyword]) for keyword in counts if keyword in node}


def _as_a_list(schema: str, pointer: str) -> Node | None:
    validator = validator_for(schema)
    node = json_references.follow(validator.root, pointer)
    candidates = list(itertools.islice(_candidates(validator.root, node), _MOST_TRIED + 1))
    if len(candidates) > _MOST_TRIED:
        return None
    allowed = [value for value in candidates if validator.satisfies(value, [node])]
    kept = _less(json_references.follow(parse_schema(schema), pointer), *KEYWORDS)
    return kept | {"enum": allowed} if 0 < len(allowed) <= _MOST_LISTED else None


def _candidates(root: Schema, node: Schema) -> Iterator[Any]:
    """Every value that the part may allow, or none if there is no end to them."""
    readings = json_schema.readings(root, [node])
    if len(readings) != 1:
        return
    (reading,) = readings
    types = json_schema.declared_types(reading)
    bounds = {word: list(filter(is_number, json_schema.every(reading, word))) for word in BOUNDS}
    lower = bounds["minimum"] + bounds["exclusiveMinimum"]
    upper = bounds["maximum"] + bounds["exclusiveMaximum"]
    if listed := json_schema.listed_values(reading):
        yield from listed
    elif types == ["integer"] and lower and upper:
        yield from range(math.ceil(max(lower)), math.floor(min(upper)) + 1)
    elif types == ["array"] and True in json_schema.every(reading, "uniqueItems"):
        of_items = json_schema.readings(root, json_schema.for_item(reading, 0))
        items = json_schema.listed_values(of_items[0]) if len(of_items) == 1 else []
        most = int(min([len(items), *json_schema.every(reading, "maxItems")]))
        for length in range(most + 1 if items else 0):
            yield from map(list, itertools.permutations(items, length))


_REWRITES: dict[str, Callable[[Schema, Node], Node | None]] = {
    "write the counts without a fraction": _counts_as_integers,
    "write the exclusive bounds as numbers": _bounds_as_numbers,
    "refer by a pointer": _by_pointer,
    "name the type": _typed,
    "declare each required property": _declared,
    "write anyOf for oneOf": _any_of,
    "move the length into the pattern": _length_in_the_pattern,
    "write patternProperties for propertyNames": _names_as_a_pattern,
    "merge the branches of allOf into one part": _flattened,
    "write out what $ref names": _inlined,
    "write anyOf, with the keywords beside it moved into each branch": _distributed,
    "write one branch with the property, and one without it": _dependency_as_branches,
}
"""The smallest change comes first."""
