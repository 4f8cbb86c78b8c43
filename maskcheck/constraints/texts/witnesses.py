"""For each constraint of a user's schema, texts that break it and nothing else.

`instances` samples a schema. This goes to every place in it, as far as a text can reach. The judge
still asks the validator about every text.
"""

import contextlib
import functools
import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from maskcheck.constraints import formats
from maskcheck.constraints.limits import MAX_PARTS, MAX_TEXT_BYTES, MAX_TEXTS
from maskcheck.constraints.texts import redundancy, scalars, sites
from maskcheck.constraints.texts.values import ANYTHING, WORK_OF_A_VALUE, Reach, Values
from maskcheck.constraints.validator.lazy import validator_for
from maskcheck.oracle import json_schema
from maskcheck.oracle.json_schema import Node, Place, every
from maskcheck.oracle.json_text import Raw, Undecided, spell

_REACH = Reach(
    text_bytes=MAX_TEXT_BYTES,
    characters=MAX_TEXT_BYTES,
    members=20_000,
    listed=MAX_PARTS,
    branches=MAX_PARTS,
    work=40_000_000,
)
_MOST_BYTES = 4 << 20
"""Of all the texts for one schema."""
_BATCH_BYTES, _BATCH_TEXTS = 50_000, 1000
"""A batch is one case, and so one timed call. The texts of one site stay together."""
_ENOUGH = 2
# These hold several rules, or can be enforced in part.
_TRIED_IN_FULL = ("required", "dependentRequired", "dependencies", "multipleOf", "oneOf", "not")


@dataclass(frozen=True)
class Plan:
    batches: tuple[tuple[bytes, ...], ...]
    needed: tuple[Place, ...]
    """The constraints that a pass must have tested: all but those that nothing can break."""


@functools.lru_cache(maxsize=64)
def plan_for(schema: str) -> Plan:
    values = Values(validator_for(schema), _REACH)
    groups: list[list[bytes]] = []
    breakable: set[Place] = set()
    harmless: set[Place] = set()
    room = _MOST_BYTES
    for site, readings in sites.visit(values):
        search = _Search(values, site, readings)
        for reading in readings:
            search.run(reading)
        if room < 0 or values.work > _REACH.work:
            break
        breakable |= search.breakable
        harmless |= search.harmless
        groups.append(list(search.texts))
        room -= sum(map(len, search.texts))
    harmless -= breakable
    needed = (place for place in sites.constraints(values.validator) if place not in harmless)
    return Plan(tuple(_batches(groups)), tuple(needed))


def _batches(groups: list[list[bytes]]) -> Iterator[tuple[bytes, ...]]:
    batch: dict[bytes, None] = {}
    for group in groups:
        texts = [*batch, *group]
        if batch and (len(texts) > _BATCH_TEXTS or sum(map(len, texts)) > _BATCH_BYTES):
            yield tuple(batch)
            batch = {}
        batch |= dict.fromkeys(group[:MAX_TEXTS])
    if batch:
        yield tuple(batch)


class _Search:
    """Looks for the texts of one site."""

    def __init__(self, values: Values, site: sites.Site, readings: list[list[Node]]) -> None:
        self._values, self._site, self._readings = values, site, readings
        self._found: Counter[Place] = Counter()
        self.texts: dict[bytes, None] = {}
        self.breakable: set[Place] = set()
        self.harmless: set[Place] = set()
        """Nothing breaks them alone, under some reading."""

    def run(self, reading: Sequence[Node]) -> None:
        validator = self._values.validator
        places = {
            place: node
            for node in reading
            if validator.holds(node)
            for place in sites.constraints_of(validator, node)
        }
        valid: list[Any] = []
        covered: set[Place] = set()  # Another branch allows the values that break these.
        with_others: dict[Place, Any] = {}
        for value, broken in self._tried(reading):
            if not broken:
                valid.append(value)
            elif broken <= places.keys():
                if len(broken) > 1:
                    with_others = dict.fromkeys(broken, value) | with_others
                if len({place.keyword for place in broken}) == 1 and self._is_covered(
                    value, broken
                ):
                    covered |= broken
        if self._site.is_conditional or every(reading, "if"):
            covered.clear()  # The values may just have missed the condition.
        self._add_valid(valid, reading)
        for place, node in places.items():
            if self._found[place]:
                self.breakable.add(place)
                continue
            # Two constraints may each imply the other. One text then stands for both.
            if place in with_others:
                self._add(with_others[place])
            if place in covered or self._is_redundant(reading, node, place):
                self.harmless.add(place)
            else:
                self.breakable.add(place)

    def _is_redundant(self, reading: Sequence[Node], node: Node, place: Place) -> bool:
        if place.keyword == "oneOf":  # Its branches have their own constraints.
            return len(node["oneOf"]) == 1
        with contextlib.suppress(Undecided):
            return redundancy.is_redundant(self._values, reading, node, place.keyword)
        return False

    def _tried(self, reading: Sequence[Node]) -> Iterator[tuple[Any, set[Place]]]:
        seen: set[bytes] = set()
        for value in _candidates(self._values, reading):
            text = spell(value)
            self._values.work += len(text) + WORK_OF_A_VALUE
            if self._values.work > _REACH.work:
                return
            if len(text) <= MAX_TEXT_BYTES and text not in seen:
                seen.add(text)
                with contextlib.suppress(Undecided):
                    yield value, self._values.validator.broken_in(value, reading)

    def _is_covered(self, value: Any, broken: set[Place]) -> bool:
        """Keeps the value if it is a witness. True if the whole schema allows it after all."""
        if all(self._found[p] >= _ENOUGH and p.keyword not in _TRIED_IN_FULL for p in broken):
            return False
        if self._site.is_in_a_branch or len(self._readings) > 1:
            breaches, broken = self._examined(value)
            if breaches == []:
                return True
        if broken and self._add(value):
            self._found.update(broken)
        return False

    def _examined(self, value: Any) -> tuple[list[Any] | None, set[Place]]:
        whole = self._site.wrap(value)
        self._values.work += len(spell(whole)) + WORK_OF_A_VALUE * len(self._readings)
        with contextlib.suppress(Undecided):
            return self._values.validator.examine(whole)
        return None, set()

    def _add_valid(self, valid: list[Any], reading: Sequence[Node]) -> None:
        """A target that stops these too has not stopped the others for the constraint's sake."""
        long = [
            value for value in valid if isinstance(value, list | str) and spell(value).isascii()
        ]
        for value in [*valid[:1], *sorted(long, key=len)[-1:]]:
            self._add(value)
        misfits = [text for name in every(reading, "format") for text in formats.misfits(name)]
        for value in valid:
            if value in misfits:
                self._add(value)
        # A value that two branches allow is what breaks `oneOf`.
        for value in valid if any("oneOf" in node for node in reading) else ():
            if not self._values.satisfies(value, self._site.parts) and self._add(value):
                break

    def _add(self, value: Any) -> bool:
        text = spell(self._site.wrap(value))
        if len(text) <= MAX_TEXT_BYTES:
            self.texts[text] = None
        return len(text) <= MAX_TEXT_BYTES


def _candidates(values: Values, reading: Sequence[Node]) -> Iterator[Any]:
    """Values on both sides of each constraint. The most usual ones come first."""
    yield from values.small(reading)
    for forbidden in every(reading, "not"):
        for one in values.readings([forbidden]):
            yield from values.small([*reading, *one])
    if listed := json_schema.listed_values(reading):
        misses = (miss for value in listed[:3] for miss in scalars.near_misses(value))
        yield from (miss for miss in misses if not isinstance(miss, Raw))
        yield from scalars.numbers(reading)
        yield from scalars.strings(reading, _REACH.characters)
    types = values.types(reading)
    if "object" in types:
        yield from _edited_objects(values, reading)
    if "array" in types:
        head = values.array(reading, json_schema.tuple_length(reading), distinct=True)
        yield [*head, None]
        if every(reading, "contains"):
            for one in values.readings(json_schema.for_item(reading, len(head))):
                yield from ([*head, item] for item in values.small(one))
    yield from (scalars.HALF, *ANYTHING)


def _edited_objects(values: Values, reading: Sequence[Node]) -> Iterator[Any]:
    frames = list(values.objects(reading))
    valid = (one for one in frames if values.satisfies(one, reading))
    frame = min(valid, key=len, default=frames[0])
    # With its optional properties, an object may have enough without a required one.
    for whole in (frame, frames[1]) if every(reading, "minProperties") else (frame,):
        for name in itertools.chain(*every(reading, "required")):
            yield {key: value for key, value in whole.items() if key != name}
    for name, held in json_schema.dependents(reading):
        whole = values.object(reading, values.needed(reading, name, *frame))
        for dropped in held if isinstance(held, list) else ():
            yield {key: value for key, value in whole.items() if key != dropped}
    # No key with a newline matches `^.*$`, and the empty key does not match `.+`.
    for name in (*values.other_names(reading), "X!", "x\ny", ""):
        yield {**frame, name: None}
