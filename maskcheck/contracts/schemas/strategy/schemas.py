"""JSON schemas, small enough to read, with the values at which engines go wrong."""

from collections.abc import Callable
from typing import Any

from maskcheck.batch.choices import Chooser, one_in, several
from maskcheck.oracle.json_schema import Node
from maskcheck.oracle.json_text import number

_INTEGERS = (0, 1, 5, 10, -1, -10, 12, 99, 100, 255, -128, 1000, 65535)
_DECIMALS = (0, 1, -1, 10, *map(number, ("0.5", "0.75", "-0.25", "1.05", "2.5", "99.99", "0.125")))
_STRINGS = ("a", "ab", "b", "", "a b", "a.b", "é", "😀", 'a"b', "a\\b", "a\nb", "a|b")
_CONSTANTS = (*_STRINGS, 1, 10, -1, number("1.5"), True, False, None, [1, 2], {"a": 1})
_NAMES = ("a", "b", "c", "ab", "a", "b", "a b", "é", "a.b", 'a"b', "a\\b")
_PATTERNS = (
    *("^[a-z]+$", r"^\d{3}$", "^(a|bc)$", r"^[A-Z]{2}-\d+$", r"^a\.b$", "^[é-ü]$", "^a*b?$"),
    *("^.{1,2}$", "^[^a]$", '^a"b$', r"^\w+\s\w+$", "ab", "^a|b$"),
)
_FORMATS = ("date", "uuid", "date-time", "ipv4")


def _plain(choose: Chooser) -> Node:
    return {"type": choose(("null", "boolean", "integer", "string", "number"))}


def _listed(choose: Chooser) -> Node:
    if one_in(choose, 3):
        return {"const": choose(_CONSTANTS)}
    if one_in(choose, 2):
        return {"enum": several(choose, _CONSTANTS, choose((2, 3)))}
    return {"type": "string", "enum": several(choose, _STRINGS, choose((2, 3)))}


def _number(choose: Chooser) -> Node:
    kind = choose(("integer", "number"))
    values: tuple[Any, ...] = _INTEGERS if kind == "integer" else _DECIMALS
    low, high = sorted(several(choose, values, 2))
    node: Node = {"type": kind}
    sides = choose(("both", "high", "low", "both"))
    if sides != "high":
        node[choose(("minimum", "minimum", "exclusiveMinimum"))] = low
    if sides != "low":
        node[choose(("maximum", "maximum", "exclusiveMaximum"))] = high
    if one_in(choose, 6):
        node["multipleOf"] = choose((2, 3, 5) if kind == "integer" else (number("0.5"), 2))
    return node


def _counts(choose: Chooser, least: str, most: str) -> Node:
    options: tuple[Node, ...] = (
        *({most: 2}, {least: 1}, {least: 1, most: 3}),
        *({least: 2, most: 2}, {least: 2}, {most: 1}),
    )
    return choose(options)


def _string(choose: Chooser) -> Node:
    kind = choose(("length", "pattern", "length", "pattern", "format", "both"))
    if kind == "length":
        return {"type": "string", **_counts(choose, "minLength", "maxLength")}
    if kind == "format":
        return {"type": "string", "format": choose(_FORMATS)}
    if kind == "both":
        return {"type": "string", "pattern": "^[a-z]+$", "maxLength": choose((2, 3))}
    return {"type": "string", "pattern": choose(_PATTERNS)}


def scalar(choose: Chooser) -> Node:
    return choose((_plain, _number, _string, _listed, _number, _string))(choose)


def _member(choose: Chooser) -> Node:
    """Mostly plain, so that what holds it stays the point of the schema."""
    return scalar(choose) if one_in(choose, 3) else _plain(choose)


def array(choose: Chooser, member: Callable[[Chooser], Node] = _member) -> Node:
    if one_in(choose, 4):
        head = [member(choose) for _ in range(choose((1, 2)))]
        tails: tuple[Node, ...] = (
            {"minItems": len(head), "maxItems": len(head)},
            {"items": False},
            {"items": _plain(choose)},
        )
        return {"type": "array", "prefixItems": head, **choose(tails)}
    node: Node = {"type": "array", "items": member(choose)}
    extra = choose(("none", "count", "count", "count", "unique", "contains"))
    if extra == "count":
        node |= _counts(choose, "minItems", "maxItems")
    elif extra == "unique":
        node["uniqueItems"] = True
    elif extra == "contains":
        node |= {"items": {"type": "integer"}, "contains": {"const": 1}}
    return node


def record(choose: Chooser, member: Callable[[Chooser], Node] = _member) -> Node:
    names = list(dict.fromkeys(choose(_NAMES) for _ in range(choose((1, 2, 2, 3)))))
    node: Node = {"type": "object", "properties": {name: member(choose) for name in names}}
    if required := [name for name in names if one_in(choose, 2)]:
        node["required"] = required
    others = choose(("none", "none", "typed", "typed", "unsaid"))
    if others != "unsaid":
        node["additionalProperties"] = False if others == "none" else _plain(choose)
    if len(names) > 1 and one_in(choose, 8):
        node["dependentRequired"] = {names[0]: [names[1]]}
    return node


def mapping(choose: Chooser) -> Node:
    """An object whose keys are not declared."""
    node: Node = {"type": "object", "additionalProperties": _member(choose)}
    options: tuple[Node, ...] = (
        {},
        _counts(choose, "minProperties", "maxProperties"),
        {"propertyNames": {"pattern": "^[a-z]+$"}},
        {"patternProperties": {"^x[0-9]$": _plain(choose)}, "additionalProperties": False},
    )
    return node | choose(options)


def combination(choose: Chooser) -> Node:
    one, other = scalar(choose), _member(choose)
    integer = {"type": "integer"}
    options: tuple[Node, ...] = (
        {"anyOf": [one, {"type": "null"}]},
        {"anyOf": [one, other]},
        {"type": several(choose, ("null", "boolean", "integer", "string"), 2)},
        {"oneOf": [one, other]},
        {"oneOf": [{**integer, "minimum": 0}, {**integer, "maximum": 5}]},
        {"allOf": [one]},
        {"allOf": [{**integer, "minimum": 0}, {**integer, "maximum": choose(_INTEGERS[1:4])}]},
        {**integer, "not": {"const": choose((0, 1))}},
        {**integer, "if": {"minimum": 1}, "then": {"minimum": 5}},
    )
    return choose(options)


def reference(choose: Chooser) -> Node:
    """A definition that is used once, beside other keywords, or inside itself."""
    named, null = {"$ref": "#/$defs/x"}, {"type": "null"}
    leaf = _member(choose)

    def closed(**properties: Node) -> Node:
        return {
            "type": "object",
            "properties": properties,
            "required": list(properties)[:1],
            "additionalProperties": False,
        }

    neighbours: tuple[Node, ...] = ({"maximum": 5}, {"minimum": 1}, {"enum": [1, 2]})
    options: tuple[Node, ...] = (
        {**closed(a=named, b=named), "$defs": {"x": scalar(choose)}},
        {**named, **choose(neighbours), "$defs": {"x": {"type": "integer"}}},
        closed(a=leaf, b={"$ref": "#"}),
        {**named, "$defs": {"x": closed(a={"anyOf": [named, null]}, b=leaf)}},
        {**named, "$defs": {"x": {"anyOf": [leaf, {"type": "array", "items": named}]}}},
    )
    return choose(options)


def container(choose: Chooser) -> Node:
    return choose((record, array, record, array, mapping))(choose)


def nested(choose: Chooser) -> Node:
    def member(choose: Chooser) -> Node:
        return choose((scalar, container, combination))(choose)

    return choose((record, array))(choose, member)
