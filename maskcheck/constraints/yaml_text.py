"""YAML as a way to write JSON, which is how OpenAPI uses it.

The values are built from the parser's events, so no tag can construct an object. Scalars are read
as YAML 1.2 has them: `no`, `on` and `2024-01-15` are strings, and so is every key.
"""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

import yaml

from maskcheck.constraints.limits import MAX_DEPTH, MAX_FILE_BYTES, check_depth
from maskcheck.oracle import json_text

_MOST_VALUES = 200_000
_WORDS = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_NUMBER = re.compile(r"[-+]?(\.\d+|\d+(\.\d*)?)([eE][-+]?\d+)?", re.ASCII)
_IN_ANOTHER_BASE = re.compile(r"0x[0-9a-fA-F]{1,64}|0o[0-7]{1,64}")
_STRING_TAGS = ("!", "tag:yaml.org,2002:str")
_MERGE = "<<"


def parse(text: str) -> dict[int, Any]:
    """Each document, by the line on which it starts. Raises ValueError."""
    events = yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    builder = _Builder(events)
    try:
        starts = (event for event in events if isinstance(event, yaml.NodeEvent))
        documents = {_line(event): builder.value(event, 0) for event in starts}
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise ValueError(f"it is not valid YAML: {error.problem} (line {line})") from None
    except yaml.YAMLError:
        raise ValueError("it is not valid YAML: it has a control character") from None
    except json_text.Undecided as error:
        raise ValueError(str(error)) from None
    for document in documents.values():
        check_depth(document)  # An alias may stand for something deep.
    return documents


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1


class _Builder:
    def __init__(self, events: Iterator[Any]) -> None:
        self._events = events
        self._anchors: dict[str, tuple[Any, int, int]] = {}
        """Each finished value that has an anchor, with its share of the two counts below."""
        self._values = self._characters = 0

    def value(self, event: Any, depth: int) -> Any:
        if depth > MAX_DEPTH:
            raise ValueError(f"it is nested more than {MAX_DEPTH} deep")
        if isinstance(event, yaml.AliasEvent):
            return self._aliased(event)
        is_scalar = isinstance(event, yaml.ScalarEvent)
        if event.tag and not (is_scalar and event.tag in _STRING_TAGS):
            raise ValueError(f"the tag {event.tag!r:.80} is not JSON (line {_line(event)})")
        values, characters = self._values, self._characters
        self._count(1, len(event.value) if is_scalar else 0)
        built: Any
        if is_scalar:
            built = event.value if event.style or event.tag else _plain_scalar(event.value)
        elif isinstance(event, yaml.SequenceStartEvent):
            built = [self.value(item, depth + 1) for item in self._members()]
        else:
            built = self._mapping(depth + 1)
        if event.anchor:
            shares = self._values - values, self._characters - characters
            self._anchors[event.anchor] = built, *shares
        return built

    def _members(self) -> Iterator[Any]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event

    def _mapping(self, depth: int) -> dict[str, Any]:
        members: dict[str, Any] = {}
        own_keys: set[str] = set()
        for key in self._members():
            if not isinstance(key, yaml.ScalarEvent):
                raise ValueError(f"a key should be a string (line {_line(key)})")
            if key.value in own_keys:
                raise ValueError(f"the key {key.value!r:.80} appears twice (line {_line(key)})")
            own_keys.add(key.value)
            self._count(0, len(key.value))
            held = self.value(next(self._events), depth)
            if key.value != _MERGE or key.style:
                members[key.value] = held
                continue
            for merged in held if isinstance(held, list) else [held]:
                if not isinstance(merged, dict):
                    raise ValueError(f"{_MERGE} should name a mapping (line {_line(key)})")
                members |= {name: merged[name] for name in merged if name not in members}
        return members

    def _aliased(self, event: Any) -> Any:
        if event.anchor not in self._anchors:
            raise ValueError(
                f"the alias *{event.anchor:.80} names nothing that ends before it "
                f"(line {_line(event)}); for recursion, use $ref"
            )
        built, values, characters = self._anchors[event.anchor]
        self._count(values, characters)
        return built

    def _count(self, values: int, characters: int) -> None:
        self._values += values
        self._characters += characters
        if self._values > _MOST_VALUES or self._characters > MAX_FILE_BYTES:
            raise ValueError(
                f"with its aliases written out, it is larger than the limit of "
                f"{_MOST_VALUES:,} values or {MAX_FILE_BYTES >> 20} MiB"
            )


def _plain_scalar(text: str) -> Any:
    if _IN_ANOTHER_BASE.fullmatch(text):
        return int(text, 0)
    if _NUMBER.fullmatch(text):
        number = json_text.number(text)
        # JSON has no form for `1.`, which Decimal writes as a whole number.
        return int(number) if isinstance(number, Decimal) and text.endswith(".") else number
    return _WORDS.get(text, text)
