"""A JSON or YAML file as plain data, within limits. Both parsers alone let a duplicate key win."""

import codecs
import contextlib
import json
import os
import re
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from maskcheck.config import unknown
from maskcheck.errors import CannotCheck

MAX_BYTES = 256 * 1024
MAX_DEPTH = 32
MAX_VALUES = 20_000
"""In a YAML file, counted with every alias expanded."""

_LOADER: Any = type("_Loader", (getattr(yaml, "CSafeLoader", yaml.SafeLoader),), {})
# OmegaConf reads 1e-6 as a number, which PyYAML alone takes for text.
_LOADER.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"[-+]?\d+(\.\d*)?[eE][-+]?\d+$"), list("-+0123456789")
)
# A string or a block comment that is never closed still matches, which keeps the scan linear.
_JSON_TOKEN = re.compile(
    r'"(?:[^"\\\n]|\\.)*"?|(?P<comment>(?://|#).*|/\*[\s\S]*?(?:\*/|\Z))|[][{}:]'
)


class _NotJson(CannotCheck):
    pass


@dataclass(frozen=True)
class Document:
    value: Any
    anchored: frozenset[str] = frozenset()
    """The top-level keys under which an anchor is defined that an alias uses."""


def read_text(path: str | Path) -> str:
    """A file's text, or standard input's for `-`."""
    try:
        with contextlib.nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise CannotCheck(error.strerror) from None
    if len(data) > MAX_BYTES:
        raise CannotCheck(f"the file is larger than the limit of {MAX_BYTES // 1024} KiB")
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    # Everything that bears on the verdict is ASCII, so a comment in another encoding is harmless.
    return re.sub(r"\r\n?", "\n", data.decode("utf-16" if wide else "utf-8-sig", "replace"))


def referenced_text(name: str, folder: Path) -> str:
    """The text of a file that a launch names, relative to the folder that it runs in."""
    path = folder / name
    if cause := unknown.cause(str(path)):
        raise CannotCheck(f"the file's name depends on {cause}")
    if not os.path.isfile(path):  # A pipe or a device could keep us waiting.
        raise CannotCheck(f"there is no file {path}; run this where the launch runs")
    try:
        return read_text(path)
    except CannotCheck as error:
        raise CannotCheck(f"{name}: {error}") from None


def read(path: str | Path) -> Any:
    return parse(read_text(path), str(path)).value


def parse(text: str, name: str) -> Document:
    if not text.strip():
        raise CannotCheck("the file is empty; write {} for a config with nothing set")
    try:
        return Document(parse_json(_without_comments(text)))
    except _NotJson:
        if name.lower().endswith(".json"):
            raise
    return _parse_yaml(text)


def _without_comments(text: str) -> str:
    return _JSON_TOKEN.sub(
        lambda token: re.sub(".", " ", token[0]) if token["comment"] else token[0], text
    )


def parse_json(text: str) -> Any:
    try:
        value = json.loads(text)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        trailing = re.match(r",\s*[]}]", text[max(0, len(text[: error.pos].rstrip()) - 1) :])
        cause = "a comma after the last item" if trailing else error.msg
        raise _NotJson(f"{place}: not valid JSON: {cause}{_quote(text, error.lineno)}") from None
    except RecursionError:
        raise _too_deep() from None
    except ValueError:
        raise CannotCheck("a number has too many digits") from None
    open_keys: list[set[str]] = []
    previous = ""
    for token in _JSON_TOKEN.finditer(text):
        if token[0] in "[{":
            open_keys.append(set())
        elif token[0] in "]}":
            open_keys.pop()
        elif token[0] == ":":
            key = json.loads(previous)
            if key in open_keys[-1]:
                raise _duplicate(key, text.count("\n", 0, token.start()) + 1)
            open_keys[-1].add(key)
        if len(open_keys) > MAX_DEPTH:
            raise _too_deep()
        previous = token[0]
    return value


def _parse_yaml(text: str) -> Document:
    try:
        anchored = _survey(text)
        value = yaml.load(text, _LOADER)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        start = f" that starts on line {error.context_mark.line + 1}" if error.context_mark else ""
        context = f" ({error.context}{start})" if error.context else ""
        raise CannotCheck(
            f"line {line}: not valid YAML: {error.problem}{context}{_quote(text, line)}"
        ) from None
    except yaml.YAMLError:
        found = re.search(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ufffe\uffff]|\Z", text)
        line = text.count("\n", 0, found.start() if found else 0) + 1
        raise CannotCheck(f"line {line}: a control character; is this a text file?") from None
    except (ValueError, LookupError, AttributeError) as error:
        # PyYAML lets these through for values such as 2025-13-45 and `!!bool maybe`.
        raise CannotCheck(f"not valid YAML: a value does not fit its type: {error}") from None
    if value is None:
        raise CannotCheck("the file holds no settings; write {} for a config with nothing set")
    return Document(value, anchored)


@dataclass
class _Open:
    """A YAML mapping or sequence that has started and not yet ended."""

    start: Any
    values_before: int
    children: int = 0
    keys: set[str] = field(default_factory=set)
    last_key: str = ""


def _survey(text: str) -> frozenset[str]:
    """Checks the limits and the keys before anything is built. Returns `Document.anchored`."""
    defined_under: dict[str | None, str] = {}
    aliased: set[str | None] = set()
    stack: list[_Open] = []
    sizes: dict[str | None, int] = {}
    values = 0
    for event in yaml.parse(text, _LOADER):
        line = event.start_mark.line + 1 if event.start_mark else 0
        if isinstance(event, yaml.CollectionEndEvent):
            closed = stack.pop()
            sizes[closed.start.anchor] = values - closed.values_before
        if not isinstance(event, yaml.NodeEvent):
            continue
        if stack:
            _add_child(stack[-1], event, line)
            defined_under.setdefault(event.anchor, stack[0].last_key)
        if isinstance(event, yaml.CollectionStartEvent):
            stack.append(_Open(event, values))
        if isinstance(event, yaml.AliasEvent):
            if any(parent.start.anchor == event.anchor for parent in stack):
                raise CannotCheck(f"line {line}: the alias *{event.anchor} contains itself")
            values += sizes.get(event.anchor, 1)
            aliased.add(event.anchor)
        else:
            values += 1
        if len(stack) > MAX_DEPTH:
            raise _too_deep()
        if values > MAX_VALUES:
            raise CannotCheck(
                f"line {line}: more values than the limit of {MAX_VALUES:,}, with aliases expanded"
            )
    return frozenset(key for anchor, key in defined_under.items() if anchor in aliased)


def _add_child(parent: _Open, event: Any, line: int) -> None:
    is_key = isinstance(parent.start, yaml.MappingStartEvent) and parent.children % 2 == 0
    parent.children += 1
    if is_key and isinstance(event, yaml.ScalarEvent) and event.value != "<<":
        if event.value in parent.keys:
            raise _duplicate(event.value, line)
        parent.keys.add(event.value)
        parent.last_key = event.value


def _quote(text: str, line: int) -> str:
    """The line with escapes, which shows up a tab or a no-break space."""
    found = "".join(text.split("\n")[line - 1 : line])
    return f"; the line is {found[:80]!r}" if found.strip() else ""


def _duplicate(key: str, line: int) -> CannotCheck:
    return CannotCheck(f"line {line}: the key {key[:80]!r} is set twice; keep one")


def _too_deep() -> CannotCheck:
    return CannotCheck(f"nested deeper than the limit of {MAX_DEPTH} levels")
