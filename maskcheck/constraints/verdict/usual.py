"""Which valid texts a target owes. Engines rightly leave out many ways to write a value."""

from __future__ import annotations

import functools
import itertools
import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from maskcheck.constraints.formats import FORMATS
from maskcheck.oracle import json_schema
from maskcheck.oracle.json_schema import Node, Schema, every
from maskcheck.oracle.json_text import is_number, plain_number, spaced, spell

if TYPE_CHECKING:
    from maskcheck.constraints.validator.exact import Validator

SPELLING, FORMAT = "spelling", "format"
"""These two are never owed: a needless escape or zero, and a string that may not fit its format."""
OTHER_DRAFT = "other-draft"
"""Nor is a value that may break a keyword which only the schema's draft passes over. Engines
enforce what is written, whichever draft is named."""

_STRING = rb'("(?:\\.|[^"\\])*")'
_WHITESPACE = re.compile(_STRING + rb"|\s")
_EXPONENT = re.compile(_STRING + rb"|(-?[\d.]+[eE][-+]?\d+)")
_LONE_SURROGATE = re.compile(r"[\ud800-\udfff]")
_SHAPES = ("properties", "patternProperties", "prefixItems", "items")
_JSON_TYPES = {dict: "object", list: "array", str: "string", bool: "boolean", type(None): "null"}


def is_plainly_spelled(text: bytes, value: Any) -> bool:
    compact = spell(value)
    return text in (compact, spaced(compact))


def liberties(validator: Validator, text: bytes, value: Any) -> set[str]:
    """All that sets a valid text apart from the usual one for its schema."""
    taken = _of_value(validator, [validator.root], value)
    if any(match[2] for match in _EXPONENT.finditer(text)):
        return taken - {SPELLING} | {"exponents"}
    if is_plainly_spelled(text, value):
        return taken
    only_whitespace = _WHITESPACE.sub(rb"\1", text) == spell(value)
    return taken | {"whitespace" if only_whitespace else SPELLING}


def _of_value(validator: Validator, parts: Sequence[Schema], value: Any) -> set[str]:
    """Under the branch of the schema in which the value is most at home."""
    readings = json_schema.readings(validator.root, parts)
    fitting = (one for one in readings if not validator.broken_in(value, one))
    options = (set(_under(validator, reading, value)) for reading in fitting)
    return min(options, key=len, default={SPELLING})


def _under(validator: Validator, reading: Sequence[Node], value: Any) -> Iterator[str]:
    if any(_may_break_unread(validator, node, value) for node in reading):
        yield OTHER_DRAFT
    if is_number(value) and spell(value) != spell(plain_number(value)):
        yield SPELLING
    if listed := json_schema.listed_values(reading):
        if spell(value) not in map(spell, listed):
            yield SPELLING
        return
    implied = json_schema.implied_types(reading)
    is_implied = _JSON_TYPES.get(type(value), "number") in implied
    if implied and not is_implied and not json_schema.declared_types(reading):
        yield "untyped"
    if isinstance(value, str):
        if _LONE_SURROGATE.search(value):
            yield SPELLING
        if any(FORMATS.get(name) != value for name in every(reading, "format")):
            yield FORMAT
        matches = functools.partial(validator.patterns.match, text=value, whole=True)
        if not all(map(matches, every(reading, "pattern"))):
            yield "substrings"
    elif isinstance(value, list):
        if len(value) < json_schema.tuple_length(reading):
            yield "short-tuples"
        for index, item in enumerate(value):
            parts = json_schema.for_item(reading, index) or _if_shapeless(reading, "array")
            yield from _of_value(validator, parts, item) if parts else ["unlisted"]
    elif isinstance(value, dict):
        if not _in_declared_order(reading, list(value)):
            yield "key-order"
        for name, item in value.items():
            parts = validator.for_property(reading, name) or _if_shapeless(reading, "object")
            yield from _of_value(validator, parts, item) if parts else ["unlisted"]


def _may_break_unread(validator: Validator, node: Node, value: Any) -> bool:
    kind = _JSON_TYPES.get(type(value), "number")
    for keyword in validator.of_other_drafts(node):
        # The metaschema has not checked what it holds, so it cannot be run.
        if json_schema.implied_types([{keyword: None}]) in ([], [kind]):
            return True
    if validator.in_force(node) != ["$ref"] or node.keys() & json_schema.KEYWORDS == {"$ref"}:
        return False
    return not validator.satisfies(value, [{key: node[key] for key in node if key != "$ref"}])


def _if_shapeless(reading: Sequence[Node], kind: str) -> list[Schema]:
    """An object or an array of which no member is described is there to hold any member."""
    is_described = any(every(reading, keyword) for keyword in _SHAPES)
    return [True] if kind in json_schema.declared_types(reading) and not is_described else []


def _in_declared_order(reading: Sequence[Node], names: list[str]) -> bool:
    """Declared properties come first. Where several parts declare some, no order is the usual."""
    lists = every(reading, "properties")
    if len(lists) > 1:
        return len(names) < 2
    declared = [name for name in itertools.chain(*lists) if name in names]
    return names[: len(declared)] == declared
