"""The constraints of a schema, and a way into a whole value for each part that has some."""

from __future__ import annotations

import functools
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from maskcheck.constraints.texts import redundancy
from maskcheck.oracle import json_schema
from maskcheck.oracle.json_schema import Node, Place, Schema, every

if TYPE_CHECKING:
    from maskcheck.constraints.texts.values import Values
    from maskcheck.constraints.validator.exact import Validator

# What is inside these is a condition, so the keyword as a whole is the constraint.
_CONDITIONS = ("not", "if", "contains")
# These are broken only through the parts inside them.
_HOLDERS = (
    *("properties", "patternProperties", "propertyNames", "prefixItems", "dependentSchemas"),
    *("allOf", "anyOf", "if", "then", "else", "$ref"),
)
_HOLDERS_UNLESS_FALSE = (
    *("additionalProperties", "unevaluatedProperties"),
    *("items", "additionalItems", "unevaluatedItems"),
)
_A_KEY: Node = {"type": "string"}
_MOST_VISITS = 2
"""Of one part, which a `$ref` may put in many surroundings."""

Wrap = Callable[[Any], Any]


@dataclass(frozen=True)
class Site:
    """A spot inside a whole value."""

    parts: Sequence[Schema]
    """What the value there is held to."""
    wrap: Wrap
    """Makes the whole value, valid elsewhere, from the value there."""
    is_in_a_branch: bool = False
    is_conditional: bool = False
    """An `if` above it decides what it is held to."""


def constraints_of(validator: Validator, node: Node) -> Iterator[Place]:
    for keyword in validator.in_force(node):
        held = node[keyword]
        is_holder = keyword in _HOLDERS or (keyword in _HOLDERS_UNLESS_FALSE and held is not False)
        if not is_holder and keyword != "format" and _has_effect(node, keyword):
            yield Place(keyword, validator.pointer(node))


def _has_effect(node: Node, keyword: str) -> bool:
    return keyword != "additionalItems" or isinstance(node.get("items"), list)


def constraints(validator: Validator) -> list[Place]:
    """Every constraint in a part that some value is held to. `format` only annotates."""
    found: list[Place] = []
    seen: set[int] = set()
    todo = deque([validator.root])
    while todo:
        node = todo.popleft()
        if isinstance(node, dict) and id(node) not in seen:
            seen.add(id(node))
            found += constraints_of(validator, node)
            todo += _live_children(validator, node)
    return found


def _live_children(validator: Validator, node: Node) -> Iterator[Schema]:
    keywords, own = validator.in_force(node), [validator.own(node)]
    if "$ref" in keywords:
        yield json_schema.resolve(validator.root, node["$ref"])
    for keys, child in json_schema.children(node):
        keyword = str(keys[0])
        is_live = keyword in keywords and _has_effect(node, keyword)
        head = len(node.get("prefixItems", ()))
        is_cut_off = keys == ("items",) and node.get("maxItems", head + 1) <= head
        is_used = keyword not in _CONDITIONS and redundancy.applies(keyword, own)
        is_listed = keyword == "properties" and json_schema.listed_values(own)
        if is_live and is_used and not is_cut_off and not is_listed:
            yield child


def visit(values: Values) -> Iterator[tuple[Site, list[list[Node]]]]:
    """Each site with its readings, the shallowest first."""
    visits: Counter[tuple[int, ...]] = Counter()
    todo = deque([Site([values.validator.root], lambda value: value)])
    while todo:
        site = todo.popleft()
        readings = _readings(values, site.parts)
        yield site, readings
        is_in_a_branch = site.is_in_a_branch or len(readings) > 1
        for reading in readings:
            is_conditional = site.is_conditional or bool(every(reading, "if"))
            for parts, wrap in _inside(values, reading):
                key = tuple(map(id, parts))
                visits[key] += 1
                if visits[key] <= _MOST_VISITS and any(isinstance(p, dict) for p in parts):
                    whole = functools.partial(_compose, site.wrap, wrap)
                    todo.append(Site(parts, whole, is_in_a_branch, is_conditional))


def _compose(outer: Wrap, inner: Wrap, value: Any) -> Any:
    return outer(inner(value))


def _readings(values: Values, parts: Sequence[Schema]) -> list[list[Node]]:
    """With a further reading for each schema that a property brings with it."""
    readings = values.readings(parts)
    for reading in list(readings):
        for name, held in json_schema.dependents(reading):
            if isinstance(held, dict):
                present = _presence_of(name)
                readings += ([*reading, present, *more] for more in values.readings([held]))
    return readings


@functools.cache  # Parts are told apart by their ids, so this one must stay alive.
def _presence_of(name: str) -> Node:
    return {"required": [name]}


def _inside(values: Values, reading: Sequence[Node]) -> Iterator[tuple[list[Schema], Wrap]]:
    if redundancy.applies("properties", reading):
        yield from _in_an_object(values, reading)
    if redundancy.applies("items", reading):
        yield from _in_an_array(values, reading)


def _in_an_object(values: Values, reading: Sequence[Node]) -> Iterator[tuple[list[Schema], Wrap]]:
    def frame_with(*names: str) -> dict[Any, Any]:
        frames = values.objects(reading, *names)
        first = next(frames)
        if not every(reading, "minProperties"):
            return first
        return next((one for one in frames if values.satisfies(one, reading)), first)

    declared = json_schema.declared_names(reading)

    def put(name: str) -> Wrap:
        @functools.cache
        def frame() -> dict[Any, Any]:
            members = frame_with(name) | {name: None}
            return {key: members[key] for key in (*declared, *members) if key in members}

        return lambda value: frame() | {name: value}

    others = values.other_names(reading)
    for name in dict.fromkeys([*declared, *others]):
        held = values.members(reading, name) or every(reading, "unevaluatedProperties")
        yield held, put(name)

    def under(name: Any) -> Any:
        """A key is a string, so any other value is left as it is."""
        if not isinstance(name, str):
            return name
        return frame_with() | values.object(reading, [name])

    if held := every(reading, "propertyNames"):
        yield [*held, _A_KEY], under


def _in_an_array(values: Values, reading: Sequence[Node]) -> Iterator[tuple[list[Schema], Wrap]]:
    head = json_schema.tuple_length(reading)
    least = int(max(every(reading, "minItems"), default=0))
    frame = values.array(reading, max(head, least), distinct=True)
    wanted = [item for part in every(reading, "contains") for item in values.valid([part], 1)]

    def put(index: int) -> Wrap:
        return lambda value: [*frame[:index], value, *frame[index + 1 :], *wanted]

    for index in range(min(head, len(frame)) + 1):
        yield json_schema.for_item(reading, index) or every(reading, "unevaluatedItems"), put(index)
