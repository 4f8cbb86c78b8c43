"""A plain schema for each keyword. Every check runs them, and the published table is of them."""

from collections.abc import Iterator

from maskcheck.batch.vocabulary import Vocabulary
from maskcheck.constraints.schemas import write_schema
from maskcheck.contracts.schemas.case import SchemaCase
from maskcheck.contracts.schemas.strategy import edges
from maskcheck.contracts.schemas.strategy.cases import case_for
from maskcheck.kit import Scope

_INTEGER, _STRING, _ARRAY = '"type":"integer"', '"type":"string"', '"type":"array"'
_INTEGERS = f'{_ARRAY},"items":{{{_INTEGER}}}'
_OBJECT = '"type":"object"'
_A_AND_B = f'{_OBJECT},"properties":{{"a":{{"type":"null"}},"b":{{"type":"boolean"}}}}'
_MAP = f'{_OBJECT},"additionalProperties":{{"type":"boolean"}}'
_X = '"$ref":"#/$defs/x"'

_BODIES = {
    "type": '"type":["integer","null"]',
    "type (string)": _STRING,
    "type (number)": '"type":"number"',
    "enum": '"enum":["a","a.b","é",1,null]',
    "const": r'"const":"a\"b"',
    "minimum": f'{_INTEGER},"minimum":-12',
    "maximum": f'{_INTEGER},"maximum":255',
    "exclusiveMinimum": f'{_INTEGER},"exclusiveMinimum":0',
    "exclusiveMaximum": f'{_INTEGER},"exclusiveMaximum":100',
    "minimum, maximum (decimals)": '"type":"number","minimum":0,"maximum":0.75',
    "exclusiveMaximum (decimals)": '"type":"number","minimum":-0.25,"exclusiveMaximum":0',
    "multipleOf": f'{_INTEGER},"multipleOf":5',
    "multipleOf (decimals)": '"type":"number","multipleOf":0.5',
    "minLength": f'{_STRING},"minLength":2',
    "maxLength": f'{_STRING},"maxLength":2',
    "pattern": f'{_STRING},"pattern":"^[A-Z]{{2}}-[0-9]+$"',
    "pattern (any character)": f'{_STRING},"pattern":"^.{{1,2}}$"',
    "maxLength (beside pattern)": f'{_STRING},"pattern":"^[a-z]+$","maxLength":3',
    "format": f'{_STRING},"format":"date"',
    "items": _INTEGERS,
    "prefixItems": f'{_ARRAY},"prefixItems":[{{"type":"null"}},{{{_INTEGER}}}],"items":false',
    "minItems": f'{_INTEGERS},"minItems":2',
    "maxItems": f'{_INTEGERS},"maxItems":2',
    "uniqueItems": f'{_INTEGERS},"uniqueItems":true',
    "contains": f'{_INTEGERS},"contains":{{"const":1}}',
    "properties": f'{_A_AND_B},"additionalProperties":false',
    "properties (a quote in the key)": (
        rf'{_OBJECT},"properties":{{"a\"b":{{"type":"null"}}}},"additionalProperties":false'
    ),
    "required": f'{_A_AND_B},"required":["a","b"],"additionalProperties":false',
    "additionalProperties": _MAP,
    "additionalProperties (beside properties)": f'{_MAP},"properties":{{"a":{{"type":"null"}}}}',
    "patternProperties": (
        f'{_OBJECT},"patternProperties":{{"^x[0-9]$":{{"type":"null"}}}},'
        '"additionalProperties":false'
    ),
    "propertyNames": f'{_MAP},"propertyNames":{{"pattern":"^[a-z]+$"}}',
    "minProperties": f'{_MAP},"minProperties":1',
    "maxProperties": f'{_MAP},"maxProperties":1',
    "dependentRequired": (
        f'{_A_AND_B},"dependentRequired":{{"a":["b"]}},"additionalProperties":false'
    ),
    "anyOf": f'"anyOf":[{{{_INTEGER}}},{{"type":"null"}}]',
    "oneOf": f'"oneOf":[{{{_INTEGER}}},{{"type":"null"}}]',
    "oneOf (branches overlap)": '"oneOf":[{"enum":[1,2]},{"enum":[2,3]}]',
    "allOf": '"allOf":[{"enum":[1,2]},{"enum":[2,3]}]',
    "not": f'{_INTEGER},"not":{{"const":1}}',
    "if, then": f'{_INTEGER},"if":{{"minimum":1}},"then":{{"const":12}}',
    "$ref": f'{_X},"$defs":{{"x":{{{_INTEGER}}}}}',
    "$ref (beside other keywords)": f'{_X},"enum":[1,2],"$defs":{{"x":{{{_INTEGER}}}}}',
    "$ref (to the root)": (
        f'{_OBJECT},"properties":{{"a":{{"$ref":"#"}}}},"additionalProperties":false'
    ),
    "$ref (recursive)": (
        f'{_X},"$defs":{{"x":{{"anyOf":[{{"type":"null"}},{{{_ARRAY},"items":{{{_X}}}}}]}}}}'
    ),
}
SAMPLES = {name: f"{{{body}}}" for name, body in _BODIES.items()}
"""By the keyword, and what sets the sample apart from another of that keyword."""

_RECORD = f'{_OBJECT},"properties":{{"a":{{{_STRING},"enum":["x","y"]}},"b":{{{_INTEGERS}}}}}'
_CLOSED = f'{_RECORD},"required":["a","b"],"additionalProperties":false'
_CORE_BODIES = (
    *('"type":"null"', '"type":"boolean"', _INTEGER),
    *(_A_AND_B, _CLOSED, f'{_ARRAY},"items":{{{_CLOSED}}}'),
)
CORE = tuple(f"{{{body}}}" for body in _CORE_BODIES)
"""With the samples, these hold all of the plain core, which no target may refuse."""
EDGES = tuple(map(write_schema, (*edges.EDGES, *edges.AT_THE_ROOT)))


def aimed_cases(scope: Scope, words: Vocabulary | None = None) -> Iterator[SchemaCase]:
    schemas = dict.fromkeys([*SAMPLES.values(), *CORE, *EDGES])
    return (case_for(schema, words) for schema in schemas)
