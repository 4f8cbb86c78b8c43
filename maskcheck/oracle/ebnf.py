"""Grammars as text and as trees. The text is the part of GBNF that the engines have in common."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

MAX_COUNT = 5000
MAX_DEPTH = 20


@dataclass(frozen=True)
class Text:
    text: str


@dataclass(frozen=True)
class Chars:
    """One character from inclusive ranges, or from outside them."""

    ranges: tuple[tuple[str, str], ...]
    negated: bool = False


@dataclass(frozen=True)
class Ref:
    name: str


@dataclass(frozen=True)
class Seq:
    items: tuple[Expr, ...]


@dataclass(frozen=True)
class Alt:
    items: tuple[Expr, ...]


@dataclass(frozen=True)
class Repeat:
    item: Expr
    least: int
    most: int | None


Expr = Text | Chars | Ref | Seq | Alt | Repeat
Rules = Mapping[str, Expr]
"""Sentences derive from the rule named `root`."""

_SUFFIXES = {"*": (0, None), "+": (1, None), "?": (0, 1)}
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", '"': '"', "\\": "\\", "[": "[", "]": "]"}
_CHAR = r"\\x[0-9a-fA-F]{2}|\\u[0-9a-fA-F]{4}|\\U[0-9a-fA-F]{8}|\\.|[^\\]"
_WORD = r'"(?:\\.|[^"\\])*"|\[(?:\\.|[^]\\])*]|\{\d+(?:,\d*)?}|[A-Za-z][\w-]*|\S'


def walk(expr: Expr) -> Iterator[Expr]:
    """`expr` and everything written inside it."""
    yield expr
    if isinstance(expr, Repeat):
        yield from walk(expr.item)
    elif isinstance(expr, Seq | Alt):
        for item in expr.items:
            yield from walk(item)


def reachable(rules: Rules, expr: Expr) -> set[str]:
    """The rules that `expr` uses, directly or not."""
    names: set[str] = set()
    todo = [expr]
    while todo:
        new = {part.name for part in walk(todo.pop()) if isinstance(part, Ref)} - names
        names |= new
        todo += [rules[name] for name in new]
    return names


@functools.lru_cache(maxsize=512)
def parse(grammar: str) -> Rules:
    """The rules of `grammar`, one to a line. Raises ValueError."""
    rules: dict[str, Expr] = {}
    for line in filter(str.strip, grammar.split("\n")):
        name, separator, body = map(str.strip, line.partition("::="))
        if not separator or not re.fullmatch(r"[A-Za-z][\w-]*", name) or name in rules:
            raise ValueError(f"{line[:40]!r} does not start with a new name and '::='")
        words = re.findall(_WORD, body)[::-1]
        rules[name] = _choice(words, 0)
        if words:
            raise ValueError(f"rule {name} has an unmatched ')'")
    used = {part.name for body in rules.values() for part in walk(body) if isinstance(part, Ref)}
    for name in sorted((used | {"root"}) - rules.keys()):
        raise ValueError(f"the grammar has no rule named {name}")
    return rules


def _choice(words: list[str], depth: int) -> Expr:
    """Takes alternatives off the end of `words`, up to a closing bracket."""
    if depth > MAX_DEPTH:
        raise ValueError(f"the grammar nests more than {MAX_DEPTH} brackets")
    options: list[list[Expr]] = [[]]
    while words and words[-1] != ")":
        if words[-1] == "|":
            words.pop()
            options.append([])
        else:
            options[-1].append(_repeated(_atom(words, depth), words))
    if not all(options):
        raise ValueError('the grammar has an empty alternative; write it as ""')
    items = [option[0] if len(option) == 1 else Seq(tuple(option)) for option in options]
    return items[0] if len(items) == 1 else Alt(tuple(items))


def _atom(words: list[str], depth: int) -> Expr:
    word = words.pop()
    if word == "(":
        inner = _choice(words, depth + 1)
        if not words:
            raise ValueError("the grammar has an unmatched '('")
        words.pop()
        return inner
    if word[0] == '"' and len(word) > 1:
        return Text("".join(map(_unescape, re.findall(_CHAR, word[1:-1]))))
    if word[0] == "[" and len(word) > 1:
        pairs = re.findall(f"({_CHAR})(?:-({_CHAR}))?", word[1:-1].removeprefix("^"))
        ranges = tuple((_unescape(low), _unescape(high or low)) for low, high in pairs)
        if any(low > high for low, high in ranges):
            raise ValueError(f"the class {word} has a range that runs backwards")
        return Chars(ranges, word[1] == "^")
    if word[0].isalpha():
        return Ref(word)
    raise ValueError(f"the grammar has an unexpected {word!r}")


def _repeated(item: Expr, words: list[str]) -> Expr:
    if words and words[-1] in _SUFFIXES:
        return Repeat(item, *_SUFFIXES[words.pop()])
    if words and re.fullmatch(r"\{.+}", words[-1]):
        counts = [int(count) if count else None for count in words.pop()[1:-1].split(",")]
        least, most = counts[0] or 0, counts[-1]
        if not least <= (least if most is None else most) <= MAX_COUNT:
            raise ValueError(f"a repetition's counts must rise, and be at most {MAX_COUNT}")
        return Repeat(item, least, most)
    return item


def _unescape(char: str) -> str:
    if len(char) == 2 and char[1] not in _ESCAPES:
        raise ValueError(f"the grammar has an unknown escape {char}")
    code = int(char[2:], 16) if len(char) > 2 else ord(_ESCAPES[char[1]] if char[1:] else char)
    if code > 0x10FFFF or 0xD800 <= code <= 0xDFFF:
        raise ValueError(f"the grammar has U+{code:X}, which is not a character")
    return chr(code)


def render(rules: Rules) -> str:
    """The text that parses to `rules`."""
    return "\n".join(f"{name} ::= {_render(body)}" for name, body in rules.items())


def _render(expr: Expr, bracket: tuple[type, ...] = ()) -> str:
    if isinstance(expr, bracket):
        return f"({_render(expr)})"
    match expr:
        case Text(text):
            return f'"{_escape(text)}"'
        case Chars(ranges, negated):
            ends = [dict.fromkeys(_escape(end, "[]^-") for end in pair) for pair in ranges]
            return "[" + "^" * negated + "".join(map("-".join, ends)) + "]"
        case Ref(name):
            return name
        case Seq(items):
            return " ".join(_render(item, (Seq, Alt)) for item in items)
        case Alt(items):
            return " | ".join(_render(item, (Alt,)) for item in items)
        case Repeat(item, least, most):
            counts = f"{least}" if least == most else f"{least},{'' if most is None else most}"
            short = {bounds: suffix for suffix, bounds in _SUFFIXES.items()}
            return _render(item, (Seq, Alt, Repeat)) + short.get((least, most), f"{{{counts}}}")


def _escape(text: str, special: str = "") -> str:
    return "".join(
        f"\\x{ord(char):02x}" if char < " " or char in '"\\\x7f' + special else char
        for char in text
    )
