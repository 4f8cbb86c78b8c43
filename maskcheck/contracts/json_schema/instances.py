"""The texts that are offered for a schema: valid ones at each bound, and others one edit away.

Nothing here says which is which. The judge asks the validator about every text.
"""

from __future__ import annotations

import contextlib
import functools
import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from maskcheck.cases.json_schema import MAX_TEXT_BYTES, MAX_TEXTS
from maskcheck.contracts.json_schema import patterns, scalars
from maskcheck.contracts.json_schema.validator import validator_for
from maskcheck.oracle import json_schema
from maskcheck.oracle.json_schema import Node, Schema, every
from maskcheck.oracle.json_text import Raw, Undecided, parse, spaced, spell

if TYPE_CHECKING:
    from maskcheck.contracts.json_schema.exact import Validator

_OF_EACH_TYPE: tuple[Any, ...] = (None, True, 1, "a")
_ANYTHING: tuple[Any, ...] = (*_OF_EACH_TYPE, [], {})
_MOST_MEMBERS = 300
_MOST_LISTED = 20
_DEEPEST_RECURSION = 5
_VALUES_IN_RECURSION = 8
_MOST_BYTES = 200_000
"""Of all the texts for one schema."""
_MOST_WORK, _WORK_OF_A_VALUE = 3_000_000, 100
"""Counted in bytes written. It keeps the largest schema to a few seconds."""
_MOST_LEVELS = 60
_TRIED_FOR_DEPTH = 100
_WHOLE_TEXT_EDITS = 4


@functools.lru_cache(maxsize=64)
def texts_for(schema: str) -> tuple[bytes, ...]:
    maker = _Maker(validator_for(schema))
    root = [maker.validator.root]
    texts = maker.texts(root)
    for value in maker.valid(root, 1):
        text = spell(value)
        texts += [text + b"x", text + b"," + text, spaced(text, b"\n\t"), spaced(text, b"\x0c")]
    return tuple(text for text in dict.fromkeys(texts) if len(text) <= MAX_TEXT_BYTES)


class _Maker:
    """`parts` is always a list of schemas that a value is held to, all at once."""

    def __init__(self, validator: Validator) -> None:
        self.validator = validator
        self._valid: dict[tuple[Any, ...], list[Any]] = {}
        self._texts: dict[tuple[Any, ...], list[bytes]] = {}
        self._entered: Counter[tuple[int, ...]] = Counter()
        self._work = 0

    def valid(self, parts: Sequence[Schema], count: int) -> list[Any]:
        """Up to `count` small values that satisfy `parts`."""
        key = (count, *map(id, parts))
        if key not in self._valid:
            self._valid[key] = []  # What a schema gets if it asks for itself meanwhile.
            small = (value for one in self._readings(parts) for value in self._small(one))
            good = (value for value in small if self._satisfies(value, parts))
            self._valid[key] = list(itertools.islice(good, count))
        return self._valid[key]

    def texts(self, parts: Sequence[Schema]) -> list[bytes]:
        """Values of `parts`, and values that differ from one of those in one place."""
        ids = tuple(map(id, parts))
        depth = self._entered[ids]
        is_too_deep = depth >= _DEEPEST_RECURSION or self._entered.total() > _MOST_LEVELS
        if is_too_deep or self._work > _MOST_WORK:
            return list(map(spell, self.valid(parts, 1)))
        if (depth, ids) not in self._texts:
            self._entered[ids] += 1
            texts = list(dict.fromkeys(self._spelled(parts)))
            self._entered[ids] -= 1
            room = _MOST_BYTES * len(texts) // sum(map(len, texts))
            most = _VALUES_IN_RECURSION if depth else min(room, MAX_TEXTS - _WHOLE_TEXT_EDITS)
            self._texts[depth, ids] = self._thinned(texts, most, parts)
        return self._texts[depth, ids]

    def _spelled(self, parts: Sequence[Schema]) -> Iterator[bytes]:
        yield from map(spell, self.valid(parts, 1))
        for reading in self._readings(parts):
            for value in itertools.chain(self._small(reading), self._varied(reading)):
                text = spell(value)
                self._work += len(text) + _WORK_OF_A_VALUE
                if len(text) <= MAX_TEXT_BYTES:
                    yield text
                # Past the limit, only what has been made already is put together.
                if self._work > 2 * _MOST_WORK:
                    break
        yield from map(spell, _OF_EACH_TYPE)

    def _thinned(self, texts: list[bytes], most: int, parts: Sequence[Schema]) -> list[bytes]:
        """Evenly spread, with the valid one that goes deepest."""
        if len(texts) <= most:
            return texts
        spread = _spread(texts, most - 1)
        for text in sorted(_spread(texts, _TRIED_FOR_DEPTH), key=_depth, reverse=True):
            with contextlib.suppress(ValueError, Undecided):
                if self._satisfies(parse(text), parts):
                    return [*spread, text]
        return spread

    def _readings(self, parts: Sequence[Schema]) -> list[list[Node]]:
        return json_schema.readings(self.validator.root, parts)

    def _satisfies(self, value: Any, parts: Sequence[Schema]) -> bool:
        length = len(spell(value))
        self._work += length + _WORK_OF_A_VALUE
        if length <= MAX_TEXT_BYTES and self._work <= 2 * _MOST_WORK:
            with contextlib.suppress(Undecided):
                return self.validator.satisfies(value, parts)
        return False

    def _types(self, reading: Sequence[Node]) -> list[str]:
        if json_schema.listed_values(reading):
            return []
        return json_schema.declared_types(reading) or json_schema.implied_types(reading)

    def _small(self, reading: Sequence[Node]) -> Iterator[Any]:
        """Values whose members are all valid. The likeliest to be valid come first."""
        listed, types = json_schema.listed_values(reading), self._types(reading)
        yield from listed[:_MOST_LISTED] + listed[_MOST_LISTED:][-1:]
        if not listed and not types:
            yield from _ANYTHING
        for name in types:
            if name in ("integer", "number"):
                yield from scalars.numbers(reading)
            elif name == "string":
                yield from scalars.strings(reading)
            elif name == "array":
                yield from self._arrays(reading)
            elif name == "object":
                yield from self._objects(reading)
            else:
                yield from [None] if name == "null" else [True, False]

    def _varied(self, reading: Sequence[Node]) -> Iterator[Any]:
        """Values with one odd member, or with an odd spelling."""
        types = self._types(reading)
        for value in json_schema.listed_values(reading)[:3]:
            yield from scalars.near_misses(value)
        for forbidden in every(reading, "not"):
            yield from self.valid([forbidden], 3)
        if "integer" in types or "number" in types:
            yield from scalars.ODD_NUMBERS
        if "string" in types:
            strings = (value for value in self.valid(reading, 3) if isinstance(value, str))
            yield from scalars.odd_strings(next(filter(None, strings), "a"))
        if "array" in types:
            yield from self._varied_arrays(reading)
        if "object" in types:
            yield from self._varied_objects(reading)

    def _array(self, reading: Sequence[Node], length: int, *, distinct: bool) -> list[Any]:
        """It ends early at an item that has no valid value."""
        items: list[Any] = []
        for index in range(min(length, _MOST_MEMBERS)):
            options = self.valid(json_schema.for_item(reading, index), 6 if distinct else 1)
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
            yield self._array(reading, length, distinct=distinct)
        if distinct:
            yield self._array(reading, max(2, least), distinct=False)
        for wanted in every(reading, "contains"):
            for item in self.valid([wanted, *json_schema.for_item(reading, head)], 1):
                for times in (1, 2, 3):
                    yield [
                        *self._array(reading, max(head, least - 1), distinct=True),
                        *[item] * times,
                    ]

    def _varied_arrays(self, reading: Sequence[Node]) -> Iterator[Any]:
        head = json_schema.tuple_length(reading)
        least = int(max(every(reading, "minItems"), default=0))
        frame = self._array(reading, max(head, least), distinct=True)
        for index in range(min(head, len(frame)) + 1):
            for text in self.texts(json_schema.for_item(reading, index)):
                yield [*frame[:index], Raw(text), *frame[index + 1 :]]
        frame = frame or self._array(reading, 1, distinct=False)
        # A wrong item that is not the first, and a comma too many.
        yield from ([*frame, odd] for odd in (*_OF_EACH_TYPE, Raw(b"")))

    def _members(self, reading: Sequence[Node], name: str) -> list[Schema]:
        try:
            return self.validator.for_property(reading, name)
        except Undecided:
            return [False]

    def _object(self, reading: Sequence[Node], names: Sequence[str]) -> dict[Any, Any]:
        """In the declared order. A property that has no valid value is left out."""
        order = dict.fromkeys([*_declared(reading), *names])
        wanted = set(names)
        chosen = [name for name in order if name in wanted]
        return {n: value for n in chosen for value in self.valid(self._members(reading, n), 1)}

    def _other_names(self, reading: Sequence[Node]) -> list[str]:
        keyed = itertools.chain(*every(reading, "patternProperties"))
        names = [name for pattern in keyed for name in patterns.samples(pattern)[:2]]
        if held := every(reading, "propertyNames"):
            names += [*scalars.strings(self._readings(held)[0])[:4], "X!"]
        return [name for name in (*names, "x", "y", "z") if name not in _declared(reading)]

    def _objects(self, reading: Sequence[Node]) -> Iterator[dict[Any, Any]]:
        required = list(itertools.chain(*every(reading, "required")))
        declared = _declared(reading)
        yield self._object(reading, required)
        yield self._object(reading, [*required, *declared])
        names = list(dict.fromkeys([*required, *declared, *self._other_names(reading)]))
        for count in map(int, every(reading, "minProperties") + every(reading, "maxProperties")):
            for size in (count, max(0, count - 1), count + 1):
                yield self._object(reading, names[:size])

    def _varied_objects(self, reading: Sequence[Node]) -> Iterator[Any]:
        frames = list(self._objects(reading))
        frame = next((one for one in frames if self._satisfies(one, reading)), frames[0])
        declared, others = _declared(reading), self._other_names(reading)
        if len(spell(frame)) > MAX_TEXT_BYTES:
            return
        for name in list(frame)[:_MOST_LISTED]:
            yield {key: value for key, value in frame.items() if key != name}
        share = max(_VALUES_IN_RECURSION, MAX_TEXTS // (1 + len(declared)))
        for name in (*declared, *others[:-2]):
            order = dict.fromkeys([*declared, *frame, name])
            keys = [key for key in order if key in frame or key == name]
            for text in _spread(self.texts(self._members(reading, name)), share):
                yield {key: Raw(text) if key == name else frame[key] for key in keys}
        for name in declared[:3]:
            # An escaped key is the same key, but a grammar may take it for another.
            rest = {key: value for key, value in frame.items() if key != name}
            for value in self.valid(self._members(reading, others[-1]), 2) if others else ():
                yield {**rest, scalars.escaped(name): value}
                yield {**frame, scalars.escaped(name): value}
                yield {**frame, Raw(spell(name)): value}
        yield dict(reversed(frames[1].items()))
        yield Raw(spell(frames[1])[:-1] + b",}")


def _spread(texts: list[bytes], most: int) -> list[bytes]:
    count = min(most, len(texts))
    return [texts[index * len(texts) // count] for index in range(count)]


def _depth(text: bytes) -> int:
    """Roughly, since it takes the brackets inside strings for structure."""
    steps = (1 if bracket in b"[{" else -1 for bracket in re.findall(rb"[\[\]{}]", text))
    return max(itertools.accumulate(steps), default=0)


def _declared(reading: Sequence[Node]) -> list[str]:
    return list(dict.fromkeys(itertools.chain(*every(reading, "properties"))))
