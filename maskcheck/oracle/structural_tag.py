"""What a structural tag asks for, read from either of its two JSON forms into a few kinds of part.

See docs/reference/contracts/structural-tag.md. Only what is listed here is understood.
"""

from __future__ import annotations

import itertools
import typing
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

from maskcheck.oracle import json_text

T = TypeVar("T")
_MOST_REPEATS = 64


# Parts compare by identity, since two tools may have equal schemas.
@dataclass(frozen=True, eq=False)
class Literal:
    text: bytes


@dataclass(frozen=True, eq=False)
class Value:
    schema: str
    label: str
    """The start of the tag around it, which names the tool."""


@dataclass(frozen=True, eq=False)
class Sentence:
    """A text that a regex or a grammar matches."""

    source: str
    notation: typing.Literal["regex", "gbnf", "lark"]


@dataclass(frozen=True, eq=False)
class Chain:
    parts: tuple[Part, ...]


@dataclass(frozen=True, eq=False)
class OneOf:
    parts: tuple[Part, ...]


@dataclass(frozen=True, eq=False)
class Repeated:
    part: Part
    least: int
    most: int | None


@dataclass(frozen=True, eq=False)
class Tolerated:
    """An engine may allow this part here, and need not."""

    part: Part


@dataclass(frozen=True, eq=False)
class FreeText:
    """Any text without the `excluded` strings. Where a trigger appears, its part must follow."""

    excluded: tuple[bytes, ...]
    triggered: tuple[tuple[bytes, Part], ...] = ()
    """Each part matches from the start of its trigger."""
    goes_on: bool = True
    """More free text may follow a triggered part."""


Part = Literal | Value | Sentence | Chain | OneOf | Repeated | Tolerated | FreeText


def walk(part: Part) -> Iterator[Part]:
    yield part
    match part:
        case Chain(parts) | OneOf(parts):
            yield from itertools.chain.from_iterable(map(walk, parts))
        case Repeated(inner) | Tolerated(inner):
            yield from walk(inner)
        case FreeText(_, triggered):
            yield from itertools.chain.from_iterable(walk(inner) for _, inner in triggered)


def values_of(root: Part) -> list[Value]:
    return list(dict.fromkeys(part for part in walk(root) if isinstance(part, Value)))


def triggers_of(root: Part) -> list[bytes]:
    free = (part for part in walk(root) if isinstance(part, FreeText))
    return list(dict.fromkeys(trigger for part in free for trigger, _ in part.triggered))


class _Fields:
    """One JSON object of a structural tag. Errors name its place."""

    def __init__(self, data: Any, place: str) -> None:
        if not isinstance(data, dict):
            raise ValueError(f"{place} should be an object")
        self._data, self.place = data, place
        self._unread = set(data) - {"type"}
        self.type = data.get("type")

    def get(self, name: str, kind: type[T], default: T | None = None) -> T:
        self._unread.discard(name)
        value = self._data.get(name)
        value = default if value is None else value
        if not isinstance(value, kind):
            raise ValueError(f"{self.place}/{name} is missing, or is no {kind.__name__}")
        return value

    def text(self, name: str) -> bytes:
        if isinstance(self._data.get(name), dict):
            raise self.not_understood(f"a token as its {name}")
        return self.get(name, str).encode()

    def texts(self, name: str, default: list[str] | None = None) -> tuple[bytes, ...]:
        listed = self.get(name, list, default)
        if not all(isinstance(one, str) for one in listed):
            raise ValueError(f"{self.place}/{name} should hold strings")
        return tuple(dict.fromkeys(one.encode() for one in listed))

    def ends(self) -> tuple[bytes, ...]:
        is_list = isinstance(self._data.get("end"), list) and self._data["end"]
        return self.texts("end") if is_list else (self.text("end"),)

    def schema(self, name: str) -> str:
        self._unread.discard(name)
        schema = self._data.get(name)
        if schema is not True and not isinstance(schema, dict):
            raise ValueError(f"{self.place}/{name} should be a JSON schema")
        return "{}" if schema is True else json_text.spell(schema).decode()

    def inner(self, name: str) -> _Fields:
        return _Fields(self.get(name, dict), f"{self.place}/{name}")

    def each(self, name: str) -> list[_Fields]:
        if not (listed := self.get(name, list)):
            raise ValueError(f"{self.place}/{name} is empty")
        return [_Fields(one, f"{self.place}/{name}/{index}") for index, one in enumerate(listed)]

    def not_understood(self, what: str) -> ValueError:
        return ValueError(f"{self.place} has {what}, which cannot be judged")

    def close(self) -> None:
        """Raises for a field that nothing has read, unless it is switched off."""
        for name in sorted(self._unread):
            value = self._data[name]
            if not (value is None or value is False or value == []):
                raise self.not_understood(f"the field {name!r:.40}")


def read(document: Any) -> Part:
    """Raises ValueError, with the place, for what is malformed or is not understood."""
    fields = _Fields(document, "#")
    if "structures" not in document:
        root = _format(fields.inner("format"), (), "")
    else:
        tags = [_structure(one) for one in fields.each("structures")]
        root = _triggered(fields, tags, (), only_one=False)
    fields.close()
    return root


def _structure(fields: _Fields) -> tuple[bytes, Part]:
    begin = fields.text("begin")
    value = Value(fields.schema("schema"), begin.decode())
    tag = Chain((Literal(begin), value, Literal(fields.text("end"))))
    fields.close()
    return begin, tag


def _tag(fields: _Fields) -> tuple[bytes, Part]:
    begin, ends = fields.text("begin"), fields.ends()
    content = _format(fields.inner("content"), tuple(filter(None, ends)), begin.decode())
    fields.close()
    return begin, Chain((Literal(begin), content, OneOf(tuple(map(Literal, ends)))))


def _format(fields: _Fields, ends: tuple[bytes, ...], label: str) -> Part:
    """`ends` are those of the nearest tag around it. They end any free text inside that tag."""

    def content() -> Part:
        return _format(fields.inner("content"), ends, label)

    def elements() -> tuple[Part, ...]:
        return tuple(_format(one, ends, label) for one in fields.each("elements"))

    def excluded() -> tuple[bytes, ...]:
        return (*filter(None, fields.texts("excludes", [])), *ends)

    part: Part
    match fields.type:
        case "const_string":
            part = Literal(fields.text("value"))
        case "json_schema":
            if (style := fields.get("style", str, "json")) != "json":
                raise fields.not_understood(f"the style {style!r:.40}")
            fields.get("max_whitespace_cnt", int, 0)  # No text that is owed has more than one.
            part = Value(fields.schema("json_schema"), label)
        case "regex":
            part = Sentence(fields.get("pattern", str), "regex")
        case "grammar":
            is_lark = fields.get("syntax", str, "ebnf") == "lark"
            part = Sentence(fields.get("grammar", str), "lark" if is_lark else "gbnf")
        case "any_text":
            part = FreeText(excluded())
        case "sequence":
            part = Chain(elements())
        case "or":
            part = OneOf(elements())
        case "optional":
            part = Repeated(content(), 0, 1)
        case "star":
            part = Repeated(content(), 0, None)
        case "plus":
            part = Repeated(content(), 1, None)
        case "repeat":
            least, most = fields.get("min", int), fields.get("max", int)
            if not (0 <= least <= _MOST_REPEATS and (least <= most <= _MOST_REPEATS or most == -1)):
                raise fields.not_understood(f"counts that are not from 0 to {_MOST_REPEATS}")
            part = Repeated(content(), least, None if most == -1 else most)
        case "tag":
            _, part = _tag(fields)
        case "triggered_tags":
            tags = [_tag(one) for one in fields.each("tags")]
            only_one = fields.get("stop_after_first", bool, False)
            part = _triggered(fields, tags, excluded(), only_one)
        case "tags_with_separator":
            part = _separated(fields)
        case other:
            raise fields.not_understood(f"the type {other!r:.40}")
    fields.close()
    return part


def _triggered(
    fields: _Fields, tags: list[tuple[bytes, Part]], excluded: tuple[bytes, ...], only_one: bool
) -> Part:
    triggers = fields.texts("triggers")
    # Engines differ on which of two such triggers wins.
    for one, other in itertools.permutations(triggers, 2):
        if one in other:
            raise fields.not_understood(f"the trigger {one.decode()!r:.40} inside another")
    for begin, _ in tags:
        if not any(trigger and begin.startswith(trigger) for trigger in triggers):
            raise ValueError(f"{fields.place}: no trigger starts {begin.decode()!r:.60}")
    triggered = []
    for trigger in triggers:
        if not (started := tuple(tag for begin, tag in tags if begin.startswith(trigger))):
            raise ValueError(f"{fields.place}: the trigger {trigger.decode()!r:.40} starts no tag")
        triggered.append((trigger, OneOf(started)))
    free = FreeText(excluded, tuple(triggered), goes_on=not only_one)
    if not fields.get("at_least_one", bool, False):
        return free
    # xgrammar makes the first tag come at once, though the words do not ask for that.
    before = Tolerated(FreeText((*excluded, *triggers)))
    first = OneOf(tuple(tag for _, tag in tags))
    return Chain((before, first) if only_one else (before, first, free))


def _separated(fields: _Fields) -> Part:
    tag = OneOf(tuple(_tag(one)[1] for one in fields.each("tags")))
    further = Chain((Literal(fields.text("separator")), tag))
    only_one = fields.get("stop_after_first", bool, False)
    some = tag if only_one else Chain((tag, Repeated(further, 0, None)))
    return some if fields.get("at_least_one", bool, False) else Repeated(some, 0, 1)
