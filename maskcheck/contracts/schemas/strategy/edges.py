"""The empty, zero, large and overlapping forms of each keyword, in the specification's order.

Converters are written for the usual form of a keyword. They take 0 or `{}` for "not given", or
expect a second keyword beside the first, or join two that overlap in the wrong way.
"""

from maskcheck.batch.choices import Chooser
from maskcheck.oracle.json_schema import Node
from maskcheck.oracle.json_text import number

_NULL, _BOOLEAN = {"type": "null"}, {"type": "boolean"}
_INTEGER, _NUMBER, _STRING = {"type": "integer"}, {"type": "number"}, {"type": "string"}
_ARRAY, _OBJECT = {"type": "array"}, {"type": "object"}
_NULLS = {**_ARRAY, "items": _NULL}
_MAP = {**_OBJECT, "additionalProperties": _NULL}
_PAST_A_DOUBLE = 2**53 + 1


def closed(properties: Node, *required: str) -> Node:
    listed = {"required": list(required)} if required else {}
    return {**_OBJECT, "properties": properties, **listed, "additionalProperties": False}


_ANY_TYPE: tuple[Node, ...] = (
    {},
    {"description": "anything"},
    {"type": ["null"]},
    {"type": ["integer", "number"]},
    {"type": ["string", "null"], "maxLength": 0},
    {"enum": [""]},
    {"enum": [0, False, "0", None]},
    {"enum": [[], {}]},
    {"enum": [1, 12, 123]},
    {"enum": [f"v{index}" for index in range(300)]},
    {"type": "string", "enum": ["a", 1, None]},
    {"type": ["string", "null"], "enum": ["a"]},
    {"enum": ["a", "abc"], "maxLength": 2},
    {"enum": [1, 2], "const": 2},
    *({"const": value} for value in (None, False, 0, "")),
)
_NUMBERS: tuple[Node, ...] = (
    {**_INTEGER, "minimum": 0, "maximum": 0},
    {**_NUMBER, "minimum": 1, "maximum": 1},
    {**_INTEGER, "exclusiveMinimum": -1, "exclusiveMaximum": 1},
    {**_INTEGER, "minimum": 5, "exclusiveMinimum": 1},
    {**_INTEGER, "maximum": 5, "exclusiveMaximum": 9},
    {**_INTEGER, "minimum": number("0.5"), "maximum": number("2.5")},
    {**_INTEGER, "minimum": -(2**31) - 1, "maximum": 2**32},
    {**_INTEGER, "minimum": 0, "maximum": _PAST_A_DOUBLE},
    {**_NUMBER, "minimum": number("0.0000001"), "maximum": 1},
    {**_NUMBER, "multipleOf": 1},
    {**_INTEGER, "minLength": 5, "maxItems": 0},  # These are about other types.
)
_STRINGS: tuple[Node, ...] = (
    {**_STRING, "maxLength": 0},
    {**_STRING, "minLength": 0},
    {**_STRING, "maxLength": number("2.0")},
    {**_STRING, "minLength": 130, "maxLength": 260},
    {**_STRING, "pattern": "^$"},
    {**_STRING, "pattern": ""},
    {**_STRING, "pattern": "^(a|)$"},
    {**_STRING, "pattern": "^a{0}b$"},
)
_ARRAYS: tuple[Node, ...] = (
    _ARRAY,
    {**_ARRAY, "items": {}},
    {**_ARRAY, "items": True},
    {**_ARRAY, "items": False},
    {**_ARRAY, "minItems": 1},
    {**_ARRAY, "maxItems": 2},
    {**_NULLS, "maxItems": 0},
    {**_NULLS, "minItems": 0, "maxItems": 1},
    {**_NULLS, "minItems": 130, "maxItems": 260},
    {**_NULLS, "uniqueItems": False},
    {**_ARRAY, "prefixItems": [{}], "items": False},
    {**_ARRAY, "prefixItems": [_NULL, _BOOLEAN], "maxItems": 1},
    {**_ARRAY, "prefixItems": [_NULL], "items": _BOOLEAN, "minItems": 3},
    {**_NULLS, "contains": {"const": 1}, "minContains": 0},
)
_OBJECTS: tuple[Node, ...] = (
    _OBJECT,
    {**_OBJECT, "properties": {}},
    {**_OBJECT, "additionalProperties": False},
    {**_OBJECT, "additionalProperties": True},
    {**_OBJECT, "additionalProperties": {}},
    closed({}),
    closed({"a": {}}, "a"),
    closed({"a": True}, "a"),
    closed({"a": False, "b": _NULL}),
    closed({"": _NULL}, ""),
    closed({"a": _NULL, "ab": _BOOLEAN, "abc": _NULL}),
    closed({"type": _NULL, "properties": _BOOLEAN, "$ref": _NULL}, "type"),
    closed({"title": _NULL, "description": _BOOLEAN}, "title", "description"),
    closed({f"p{index}": _NULL for index in range(33)}, "p32"),
    {**closed({"a": _NULL}), "required": []},
    {**_MAP, "required": ["a"]},
    {**_MAP, "maxProperties": 0},
    {**_MAP, "minProperties": 0},
    {**_MAP, "propertyNames": {}},
    {**_MAP, "patternProperties": {}},
    {**closed({"a": _INTEGER}), "patternProperties": {"^a$": {**_INTEGER, "minimum": 0}}},
    {**closed({"a": _NULL}), "dependentRequired": {"a": []}},
)
_COMBINATIONS: tuple[Node, ...] = (
    {"anyOf": [_NULL]},
    {"anyOf": [_NULL, _NULL]},
    {"anyOf": [_NULL, {}]},
    {"anyOf": [_NULL, False]},
    {**_INTEGER, "anyOf": [{"minimum": 5}, {"maximum": -5}]},
    {**closed({"a": _NULL, "b": _NULL}), "anyOf": [{"required": ["a"]}, {"required": ["b"]}]},
    {"oneOf": [_NULL]},
    {**_BOOLEAN, "allOf": [{}]},
    {**_BOOLEAN, "not": False},
    {**_BOOLEAN, "if": {"const": True}},
)
EDGES = (*_ANY_TYPE, *_NUMBERS, *_STRINGS, *_ARRAYS, *_OBJECTS, *_COMBINATIONS)
"""Each can stand anywhere in a schema."""
AT_THE_ROOT: tuple[Node, ...] = (
    {**_NULL, "$defs": {}},
    {"$ref": "#/$defs/x", "$defs": {"x": {}}},
    {"$ref": "#/$defs/x", "$defs": {"x": {"$ref": "#/$defs/y"}, "y": _NULL}},
    {"$ref": "#/$defs/a~1b", "$defs": {"a/b": _NULL}},
    {"$ref": "#x", "$defs": {"y": {"$anchor": "x", **_NULL}}},
    closed({"a": _NULL, "b": {"$ref": "#/properties/a"}}),
    {"maximum": -5},
    {**_MAP, "minProperties": 2},
)


def edge(choose: Chooser) -> Node:
    """Each is also an aimed case by itself, so here it is put inside something."""
    part = choose(EDGES)
    options: tuple[Node, ...] = (
        closed({"a": part}, "a"),
        closed({"a": _NULL, "b": part}),
        {**_ARRAY, "items": part},
        {**_OBJECT, "additionalProperties": part},
        {"anyOf": [part, _NULL]},
        {"$ref": "#/$defs/x", "$defs": {"x": part}},
    )
    return choose(options)
