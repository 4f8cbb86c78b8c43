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

from maskcheck.constraints.limits import MAX_TEXTS
from maskcheck.constraints.texts import scalars
from maskcheck.constraints.texts.values import OF_EACH_TYPE, WORK_OF_A_VALUE, Reach, Values
from maskcheck.constraints.validator.lazy import validator_for
from maskcheck.oracle import json_schema
from maskcheck.oracle.json_schema import Node, Schema, declared_names, every
from maskcheck.oracle.json_text import Raw, Undecided, parse, spaced, spell

if TYPE_CHECKING:
    from maskcheck.constraints.validator.exact import Validator

_REACH = Reach(
    text_bytes=4096, characters=2000, members=300, listed=20, branches=64, work=6_000_000
)
"""It keeps the largest schema to a few seconds. What lies beyond is left to `witnesses`."""
_DEEPEST_RECURSION = 5
_VALUES_IN_RECURSION = 8
_MOST_BYTES = 200_000
"""Of all the texts for one schema."""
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
    return tuple(text for text in dict.fromkeys(texts) if len(text) <= _REACH.text_bytes)


class _Maker(Values):
    def __init__(self, validator: Validator) -> None:
        super().__init__(validator, _REACH)
        self._texts: dict[tuple[Any, ...], list[bytes]] = {}
        self._entered: Counter[tuple[int, ...]] = Counter()

    def texts(self, parts: Sequence[Schema]) -> list[bytes]:
        """Values of `parts`, and values that differ from one of those in one place."""
        ids = tuple(map(id, parts))
        depth = self._entered[ids]
        is_too_deep = depth >= _DEEPEST_RECURSION or self._entered.total() > _MOST_LEVELS
        if is_too_deep or self.work > self.reach.work // 2:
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
        for reading in self.readings(parts):
            for value in itertools.chain(self.small(reading), self._varied(reading)):
                text = spell(value)
                self.work += len(text) + WORK_OF_A_VALUE
                if len(text) <= self.reach.text_bytes:
                    yield text
                # Past the limit, only what has been made already is put together.
                if self.work > self.reach.work:
                    break
        yield from map(spell, OF_EACH_TYPE)

    def _thinned(self, texts: list[bytes], most: int, parts: Sequence[Schema]) -> list[bytes]:
        """Evenly spread, with the valid one that goes deepest."""
        if len(texts) <= most:
            return texts
        spread = _spread(texts, most - 1)
        for text in sorted(_spread(texts, _TRIED_FOR_DEPTH), key=_depth, reverse=True):
            with contextlib.suppress(ValueError, Undecided):
                if self.satisfies(parse(text), parts):
                    return [*spread, text]
        return spread

    def _varied(self, reading: Sequence[Node]) -> Iterator[Any]:
        """Values with one odd member, or with an odd spelling."""
        types = self.types(reading)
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

    def _varied_arrays(self, reading: Sequence[Node]) -> Iterator[Any]:
        head = json_schema.tuple_length(reading)
        least = int(max(every(reading, "minItems"), default=0))
        frame = self.array(reading, max(head, least), distinct=True)
        for index in range(min(head, len(frame)) + 1):
            for text in self.texts(json_schema.for_item(reading, index)):
                yield [*frame[:index], Raw(text), *frame[index + 1 :]]
        frame = frame or self.array(reading, 1, distinct=False)
        # A wrong item that is not the first, and a comma too many.
        yield from ([*frame, odd] for odd in (*OF_EACH_TYPE, Raw(b"")))

    def _varied_objects(self, reading: Sequence[Node]) -> Iterator[Any]:
        frames = list(self.objects(reading))
        frame = next((one for one in frames if self.satisfies(one, reading)), frames[0])
        declared, others = declared_names(reading), self.other_names(reading)
        if len(spell(frame)) > self.reach.text_bytes:
            return
        for name in list(frame)[: self.reach.listed]:
            yield {key: value for key, value in frame.items() if key != name}
        share = max(_VALUES_IN_RECURSION, MAX_TEXTS // (1 + len(declared)))
        for name in (*declared, *others[:-2]):
            order = dict.fromkeys([*declared, *frame, name])
            keys = [key for key in order if key in frame or key == name]
            for text in _spread(self.texts(self.members(reading, name)), share):
                yield {key: Raw(text) if key == name else frame[key] for key in keys}
        for name in declared[:3]:
            # An escaped key is the same key, but a grammar may take it for another.
            rest = {key: value for key, value in frame.items() if key != name}
            for value in self.valid(self.members(reading, others[-1]), 2) if others else ():
                yield {**rest, scalars.escaped(name): value}
                yield {**frame, scalars.escaped(name): value}
                yield {**frame, Raw(spell(name)): value}
        if len(frame) > 1 and every(reading, "minProperties"):
            # A grammar counts members, but a key that is written twice is one property.
            *kept, _ = frame.items()
            yield dict(kept) | {Raw(spell(kept[-1][0])): kept[-1][1]}
        yield dict(reversed(frames[1].items()))
        yield Raw(spell(frames[1])[:-1] + b",}")


def _spread(texts: list[bytes], most: int) -> list[bytes]:
    count = min(most, len(texts))
    return [texts[index * len(texts) // count] for index in range(count)]


def _depth(text: bytes) -> int:
    """Roughly, since it takes the brackets inside strings for structure."""
    steps = (1 if bracket in b"[{" else -1 for bracket in re.findall(rb"[\[\]{}]", text))
    return max(itertools.accumulate(steps), default=0)
