"""Finds the places in a user's schema for which the target refuses it."""

from collections.abc import Callable, Sequence

from maskcheck.constraints.schemas import parse_schema, write_schema
from maskcheck.oracle import json_schema
from maskcheck.oracle.json_schema import KEYWORDS, RECURSION, Place

# An outer keyword takes all that is inside it along, so these are taken out last.
_OUTER = (
    *(RECURSION, "oneOf", "allOf", "anyOf", "items", "additionalProperties"),
    *("$ref", "properties", "type"),
)
_MOST_BUILDS = 60
"""For telling one place of a keyword from another. Those that are left all count as refused."""


def without(schema: str, places: Sequence[Place]) -> str:
    return write_schema(json_schema.without_places(parse_schema(schema), places))


def refused_places(schema: str, compiles: Callable[[str], bool]) -> tuple[Place, ...]:
    """Takes keywords out until the target accepts, and then puts back all that it can."""
    root = parse_schema(schema)
    places = {word: json_schema.places_of(root, word) for word in (*KEYWORDS, RECURSION)}
    inner = [word for word in KEYWORDS if word not in _OUTER]
    # The most basic keywords are the least likely to be the cause.
    order = [places[word] for word in (*reversed(inner), *_OUTER) if places[word]]

    def is_taken(gone: Sequence[Place]) -> bool:
        try:
            reduced = without(schema, gone)
            parse_schema(reduced)
        except ValueError:  # A $ref has lost what it led to.
            return False
        return compiles(reduced)

    gone: list[Place] = []
    for count, group in enumerate(order, 1):
        gone += group
        if is_taken(gone):
            todo = order[:count]
            break
    else:
        return ()
    for _ in range(len(todo) + _MOST_BUILDS):
        if not todo:
            break
        group = todo.pop(0)
        back = set(group)
        fewer = [place for place in gone if place not in back]
        if fewer and is_taken(fewer):
            gone = fewer
        elif len(group) > 1:
            todo += [group[: len(group) // 2], group[len(group) // 2 :]]
    return tuple(gone)
