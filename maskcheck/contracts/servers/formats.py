"""The `response_format`s that a case may name. Each is an object with one field, `x`."""

from collections.abc import Mapping
from typing import Any

WALKS = 6
"""How often a case asks for a format. Chance decides whether one walk goes wrong."""
ANY_OBJECT = "json-object"
FIELDS: Mapping[str, Mapping[str, Any]] = {
    "string": {"type": "string"},
    "boolean": {"type": "boolean"},
    "integer": {"type": "integer"},
    "enum": {"enum": ["ab", "abc", 12, None]},
    "const": {"const": 'a"\u00e9\\'},
    "any-of": {"anyOf": [{"type": "integer"}, {"type": "string", "maxLength": 2}]},
    "length": {"type": "string", "minLength": 2, "maxLength": 3},
    "letters": {"type": "string", "pattern": "^[a-c]{2,4}$"},
    "any-characters": {"type": "string", "pattern": "^.{1,8}$"},
    "integer-range": {"type": "integer", "minimum": -3, "maximum": 12},
    "number-range": {"type": "number", "minimum": 0, "maximum": 1},
    "multiple": {"type": "integer", "multipleOf": 12},
    "item-count": {"type": "array", "items": {"type": "integer"}, "minItems": 2, "maxItems": 3},
    "unique-items": {
        "type": "array",
        "items": {"enum": [1, 2, 3]},
        "minItems": 3,
        "uniqueItems": True,
    },
    "nested": {
        "type": "object",
        "properties": {"y": {"type": "integer"}},
        "required": ["y"],
        "additionalProperties": False,
    },
}
NAMES = (ANY_OBJECT, *FIELDS)


def object_of(field: Mapping[str, Any]) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": {"x": field},
        "required": ["x"],
        "additionalProperties": False,
    }
