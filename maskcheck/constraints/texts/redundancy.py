"""The constraints that no value can break alone, since the rest of the schema implies them.

This is a closed list of rules. A constraint that none of them covers has to be tested.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from maskcheck.constraints import formats
from maskcheck.constraints.validator import patterns
from maskcheck.oracle import json_schema
from maskcheck.oracle.json_schema import Node, Place, every
from maskcheck.oracle.json_text import is_number

if TYPE_CHECKING:
    from maskcheck.constraints.texts.values import Values

_ALL_TYPES = frozenset(json_schema.TYPES)
_TYPE_OF = {word: name for name, words in json_schema.OF_TYPE.items() for word in words}
_MOST_INTEGERS = 300


def is_redundant(values: Values, reading: Sequence[Node], node: Node, keyword: str) -> bool:
    """Whether a value that satisfies the rest of `reading` satisfies this keyword of `node`."""
    validator = values.validator
    rest = [validator.own(part) for part in reading if part is not node]
    rest.append({word: held for word, held in validator.own(node).items() if word != keyword})
    if not applies(keyword, rest):
        return True
    if (possible := _all_values(rest)) is not None:
        place = Place(keyword, validator.pointer(node))
        return all(validator.broken_in(value, reading) != {place} for value in possible)
    return _is_implied(values, node, keyword, rest)


def applies(keyword: str, parts: Sequence[Node]) -> bool:
    """Whether `parts` allow a value of the type that the keyword is about."""
    if keyword not in _TYPE_OF:
        return True
    return not _types(parts).isdisjoint(_named(_TYPE_OF[keyword]))


def _named(held: str | list[str]) -> set[str]:
    names = {held} if isinstance(held, str) else set(held)
    return names | {"integer"} if "number" in names else names


def _types(parts: Sequence[Node]) -> frozenset[str]:
    return _ALL_TYPES.intersection(*map(_named, every(parts, "type")))


def _all_values(parts: Sequence[Node]) -> list[Any] | None:
    """A list that holds every value that `parts` allow, if there are few."""
    if every(parts, "enum") or every(parts, "const"):
        return json_schema.listed_values(parts)
    if every(parts, json_schema.FALSE):
        return []
    types = _types(parts)
    if types <= {"null", "boolean"}:
        return [None, True, False]
    least, most = _range(parts)
    if types == {"integer"} and -math.inf < least and most < least + _MOST_INTEGERS:
        return list(range(math.floor(least), math.floor(most) + 1))
    return None


def _is_implied(values: Values, node: Node, keyword: str, rest: Sequence[Node]) -> bool:
    held, required = node[keyword], set(itertools.chain(*every(rest, "required")))
    match keyword:
        case "type":
            return _types(rest) <= _named(held)
        case "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum":
            return _is_within(node, keyword, rest)
        case "multipleOf":
            steps = every(rest, "multipleOf") + ([] if "number" in _types(rest) else [1])
            return any(Fraction(step) % Fraction(held) == 0 for step in steps)
        case "minLength":
            return bool(held <= _lengths(rest)[0])
        case "maxLength":
            return bool(held >= _lengths(rest)[1])
        case "pattern":
            return patterns.matches_everything(held)
        case "minItems":
            return bool(held <= max(every(rest, keyword), default=0))
        case "maxItems" | "maxContains":
            return bool(held >= _most_items(values, rest))
        case "minContains":  # Below 1, it is `contains` that fails.
            return bool(held <= 1)
        case "contains":
            return node.get("minContains") == 0
        case "uniqueItems":
            return not held or _most_items(values, rest) <= 1
        case "items" | "additionalItems" | "unevaluatedItems":
            return bool(_most_items(values, rest) <= json_schema.tuple_length([node]))
        case "required":
            return set(held) <= required
        case "dependentRequired" | "dependencies":
            lists = (names for names in held.values() if isinstance(names, list))
            return set(itertools.chain(*lists)) <= required
        case "minProperties":
            return bool(held <= max([len(required), *every(rest, keyword)]))
        case "maxProperties":
            return bool(held >= _most_properties(rest))
        case "additionalProperties" | "unevaluatedProperties":
            if any(map(patterns.matches_everything, node.get("patternProperties", ()))):
                return True
            always_there = required & node.get("properties", {}).keys()
            return bool(_most_properties(rest) <= len(always_there))
    return False


def _range(parts: Sequence[Node]) -> tuple[Any, Any]:
    def bounds(*keywords: str) -> list[Any]:
        return [bound for word in keywords for bound in every(parts, word) if is_number(bound)]

    least = max(bounds("minimum", "exclusiveMinimum"), default=-math.inf)
    return least, min(bounds("maximum", "exclusiveMaximum"), default=math.inf)


def _is_within(node: Node, keyword: str, rest: Sequence[Node]) -> bool:
    is_lower = keyword in ("minimum", "exclusiveMinimum")
    exclusive = "exclusiveMinimum" if is_lower else "exclusiveMaximum"
    bound, other = node[keyword], _range(rest)[0 if is_lower else 1]
    if bound != other:
        return bool(other > bound if is_lower else other < bound)
    is_exclusive = keyword == exclusive or node.get(exclusive) is True  # As draft 4 has it.
    return not is_exclusive or bound in every(rest, exclusive)


def _lengths(parts: Sequence[Node]) -> tuple[Any, Any]:
    """A format counts: where a target does not enforce it, the length is tested after all."""
    spans = [
        *map(patterns.lengths, every(parts, "pattern")),
        *map(formats.lengths, every(parts, "format")),
    ]
    least = max([0, *every(parts, "minLength"), *(span[0] for span in spans)])
    return least, min([math.inf, *every(parts, "maxLength"), *(span[1] for span in spans)])


def _most_items(values: Values, parts: Sequence[Node]) -> Any:
    head = json_schema.tuple_length(parts)
    limits, tail = [math.inf, *every(parts, "maxItems")], json_schema.for_item(parts, head)
    if False in tail:
        limits.append(head)
    elif True in every(parts, "uniqueItems"):
        choices = [_all_values(reading) for reading in values.readings(tail)]
        if None not in choices:
            allowed = [
                one for listed in choices for one in listed or () if values.satisfies(one, tail)
            ]
            limits.append(head + len(allowed))
    return min(limits)


def _most_properties(parts: Sequence[Node]) -> Any:
    closed = [
        len(part.get("properties", ()))
        for part in parts
        if part.get("additionalProperties") is False and "patternProperties" not in part
    ]
    return min([math.inf, *every(parts, "maxProperties"), *closed])
