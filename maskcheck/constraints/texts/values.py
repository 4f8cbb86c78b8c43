"""Values for the parts of a schema: valid ones, and others on the far side of each bound."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from maskcheck.constraints.texts import scalars
from maskcheck.constraints.validator import patterns
from maskcheck.oracle import json_schema
from maskcheck.oracle.json_schema import Node, Schema, declared_names, every
from maskcheck.oracle.json_text import Undecided, spell

if TYPE_CHECKING:
    from maskcheck.constraints.validator.exact import Validator

OF_EACH_TYPE: tuple[Any, ...] = (None, True, 1, "a")
ANYTHING: tuple[Any, ...] = (*OF_EACH_TYPE, [], {})
WORK_OF_A_VALUE = 100
_FEW = 6


@dataclass(frozen=True)
class Reach:
    """How large the values may be, and how long it may take to make them."""

    text_bytes: int
    characters: int
    members: int
    listed: int
    """Of an enum's values."""
    branches: int
    work: int
    """Counted in bytes written. Past it, no value is taken for valid."""


class Values:
    """`parts` is always a list of schemas that a value is held to, all at once. A `reading` is
    such a list with one branch chosen of each union."""

    def __init__(self, validator: Validator, reach: Reach) -> None:
        self.validator, self.reach = validator, reach
        self._valid: dict[tuple[Any, ...], list[Any]] = {}
        self.work = 0

    def valid(self, parts: Sequence[Schema], count: int) -> list[Any]:
        """Up to `count` small values that satisfy `parts`."""
        key = (count, *map(id, parts))
        if key not in self._valid:
            self._valid[key] = []  # What a schema gets if it asks for itself meanwhile.
            small = (value for one in self.readings(parts) for value in self.small(one))
            good = (value for value in small if self.satisfies(value, parts))
            found = list(itertools.islice(good, count))
            if count > _FEW and found:
                found = self._with_others(found, parts, count)
            self._valid[key] = found
        return self._valid[key]

    def _with_others(self, found: list[Any], parts: Sequence[Schema], count: int) -> list[Any]:
        """As many different values as a long array of unique items takes."""
        by_text = {spell(value): value for value in found}
        for reading in self.readings(parts):
            for value in self._others_like(found[-1], reading, count):
                if len(by_text) >= count:
                    return list(by_text.values())
                if spell(value) not in by_text and self.satisfies(value, parts):
                    by_text[spell(value)] = value
        return list(by_text.values())

    def _others_like(self, value: Any, reading: Sequence[Node], count: int) -> Iterator[Any]:
        if isinstance(value, dict):
            for name in value:
                for member in self.valid(self.members(reading, name), count):
                    yield {**value, name: member}
        elif isinstance(value, list):
            for item in self.valid(json_schema.for_item(reading, 0), count):
                yield [item, *value[1:]]
        else:
            yield from scalars.others_like(value, reading, count)

    def readings(self, parts: Sequence[Schema]) -> list[list[Node]]:
        return json_schema.readings(self.validator.root, parts, self.reach.branches)

    def satisfies(self, value: Any, parts: Sequence[Schema]) -> bool:
        length = len(spell(value))
        self.work += length + WORK_OF_A_VALUE
        if length <= self.reach.text_bytes and self.work <= self.reach.work:
            with contextlib.suppress(Undecided):
                return self.validator.satisfies(value, parts)
        return False

    def types(self, reading: Sequence[Node]) -> list[str]:
        if json_schema.listed_values(reading):
            return []
        return json_schema.declared_types(reading) or json_schema.implied_types(reading)

    def small(self, reading: Sequence[Node]) -> Iterator[Any]:
        """Values whose members are all valid. The likeliest to be valid come first."""
        listed, types = json_schema.listed_values(reading), self.types(reading)
        yield from listed[: self.reach.listed] + listed[self.reach.listed :][-1:]
        if not listed and not types:
            yield from ANYTHING
        for name in types:
            if name in ("integer", "number"):
                yield from scalars.numbers(reading)
            elif name == "string":
                yield from scalars.strings(reading, self.reach.characters)
            elif name == "array":
                yield from self._arrays(reading)
            elif name == "object":
                yield from self.objects(reading)
            else:
                yield from [None] if name == "null" else [True, False]

    def array(self, reading: Sequence[Node], length: int, *, distinct: bool) -> list[Any]:
        """It ends early at an item that has no valid value."""
        items: list[Any] = []
        length = min(length, self.reach.members)
        must_differ = True in every(reading, "uniqueItems")
        variety = (max(_FEW, length) if must_differ else _FEW) if distinct else 1
        for index in range(length):
            options = self.valid(json_schema.for_item(reading, index), variety)
            if not options:
                break
            items.append(options[index % len(options)])
        return items

    def _arrays(self, reading: Sequence[Node]) -> Iterator[list[Any]]:
        least = int(max(every(reading, "minItems"), default=0))
        head = json_schema.tuple_length(reading)
        limits = [int(limit) for limit in every(reading, "maxItems")]
        distinct = True in every(reading, "uniqueItems")
        lengths = [max(least, head), least, least - 1, head + 1, 2, 3]
        for length in dict.fromkeys([*lengths, *limits, *(limit + 1 for limit in limits)]):
            yield self.array(reading, length, distinct=distinct)
        if distinct:
            yield self.array(reading, max(2, least), distinct=False)
        for wanted in every(reading, "contains"):
            for item in self.valid([wanted, *json_schema.for_item(reading, head)], 1):
                counts = map(int, every(reading, "minContains") + every(reading, "maxContains"))
                near = [n + more for n in counts for more in (-1, 0, 1) if n < self.reach.members]
                for times in dict.fromkeys([1, 2, 3, *near]):
                    yield [
                        *self.array(reading, max(head, least - 1), distinct=True),
                        *[item] * times,
                    ]

    def members(self, reading: Sequence[Node], name: str) -> list[Schema]:
        try:
            return self.validator.for_property(reading, name)
        except Undecided:
            return [False]

    def object(self, reading: Sequence[Node], names: Sequence[str]) -> dict[Any, Any]:
        """In the declared order. A property that has no valid value is left out."""
        order = dict.fromkeys([*declared_names(reading), *names])
        wanted = set(names)
        chosen = [name for name in order if name in wanted]
        return {n: value for n in chosen for value in self.valid(self.members(reading, n), 1)}

    def other_names(self, reading: Sequence[Node]) -> list[str]:
        keyed = itertools.chain(*every(reading, "patternProperties"))
        names = [name for pattern in keyed for name in patterns.samples(pattern)[:2]]
        if held := every(reading, "propertyNames"):
            texts = scalars.strings(self.readings(held)[0], self.reach.characters)
            listed = json_schema.listed_values(self.readings(held)[0])
            names += [*(name for name in listed[:4] if isinstance(name, str)), *texts[:4], "X!"]
        declared = set(declared_names(reading))
        return [name for name in (*names, "x", "y", "z") if name not in declared]

    def needed(self, reading: Sequence[Node], *names: str) -> list[str]:
        """The required properties and `names`, with all that those require in turn."""
        found = dict.fromkeys([*itertools.chain(*every(reading, "required")), *names])
        pairs = json_schema.dependents(reading)
        for _ in pairs:
            for name, held in pairs:
                if name in found and not isinstance(held, bool):
                    more = held if isinstance(held, list) else held.get("required", ())
                    found |= dict.fromkeys(more)
        return list(found)

    def objects(self, reading: Sequence[Node], *names: str) -> Iterator[dict[Any, Any]]:
        """Each has the properties `names`, unless it is too small for them."""
        needed, declared = self.needed(reading, *names), declared_names(reading)
        yield self._towards_else(reading, self.object(reading, needed))
        yield self.object(reading, [*needed, *declared])
        for count in map(int, every(reading, "minProperties") + every(reading, "maxProperties")):
            spare = self._spare_names(reading, min(count, self.reach.members) + 1)
            allowed = list(dict.fromkeys([*needed, *declared, *spare]))
            for size in (count, max(0, count - 1), count + 1):
                yield self.object(reading, allowed[:size])

    def _towards_else(self, reading: Sequence[Node], members: dict[Any, Any]) -> dict[Any, Any]:
        """Where the reading takes the `else` of a condition, a member is changed to fail it."""
        for condition in every(reading, "if"):
            is_taken = any(condition is node for node in reading)
            if (
                isinstance(condition, dict)
                and not is_taken
                and self.satisfies(members, [condition])
            ):
                changed = (
                    self.object(reading, [*members, name]) | {name: value}
                    for name in condition.get("properties", ())
                    for value in self.valid(self.members(reading, name), _FEW)
                )
                failing = (one for one in changed if not self.satisfies(one, [condition]))
                members = next(failing, members)
        return members

    def _spare_names(self, reading: Sequence[Node], count: int) -> list[str]:
        """Names that are not declared. Those that the schema allows come first."""
        others = self.other_names(reading)
        held = every(reading, "propertyNames")

        def is_allowed(name: str) -> bool:
            return self.satisfies(name, held) and bool(self.valid(self.members(reading, name), 1))

        similar = scalars.others_like(others[0], [], count) if others else ()
        allowed = filter(is_allowed, dict.fromkeys([*others, *similar]))
        return [*itertools.islice(allowed, count), *others]
