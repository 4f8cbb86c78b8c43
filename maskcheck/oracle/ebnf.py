"""Grammars as trees, and as text in GBNF, the notation of llama.cpp."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

MAX_COUNT = 100_000
MAX_DEPTH = 64


class Unreadable(ValueError):
    """A grammar has a mistake, or a construct that the oracle cannot judge."""

    @classmethod
    def at(cls, text: str, offset: int, cause: str) -> Unreadable:
        line = text.count("\n", 0, offset) + 1
        return cls(f"line {line}: {cause}")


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

ANY = Chars((), negated=True)
SUFFIXES = {"*": (0, None), "+": (1, None), "?": (0, 1)}
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", **{char: char for char in '"\\[]-'}}
_CHAR = r"\\x[0-9a-fA-F]{2}|\\u[0-9a-fA-F]{4}|\\U[0-9a-fA-F]{8}|\\[\s\S]|[^\\]"
_WORD = re.compile(
    r"""
      (?P<blank>   [ \t\r\n]+ | \#[^\r\n]* )
    | (?P<head>    [\w-]+ ) [ \t]* ::=
    | (?P<name>    [\w-]+ )
    | (?P<literal> " (?: \\. | [^"\\] )* " )
    | (?P<chars>   \[ (?: \\. | [^]\\] )* ] )
    | (?P<counts>  \{ \s* \d+ \s* (?: , \s* (?: \d+ \s* )? )? } )
    | (?P<token>   !? < [^<>\s]+ > )
    | (?P<mark>    . )
    """,
    re.VERBOSE | re.DOTALL | re.ASCII,
)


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


def in_sequence(items: Sequence[Expr]) -> Expr:
    if not items:
        return Text("")
    return items[0] if len(items) == 1 else Seq(tuple(items))


def one_of(items: Sequence[Expr]) -> Expr:
    return items[0] if len(items) == 1 else Alt(tuple(items))


def counted(item: Expr, counts: str) -> Repeat:
    """`counts` is "2", "2,", ",5" or "2,5". Raises ValueError."""
    numbers = [int(count) if count.strip() else None for count in counts.split(",")]
    least, most = numbers[0] or 0, numbers[-1]
    if not 0 <= least <= (least if most is None else most) <= MAX_COUNT:
        raise ValueError(f"a repetition's counts must rise, and be at most {MAX_COUNT}")
    return Repeat(item, least, most)


def check_depth(depth: int) -> None:
    if depth > MAX_DEPTH:
        raise ValueError(f"it nests more than {MAX_DEPTH} brackets")


@functools.lru_cache(maxsize=512)
def parse(grammar: str, dot: Chars = ANY) -> Rules:
    """The rules of `grammar`, in which `.` stands for `dot`. Raises `Unreadable`."""
    reader = _Reader(grammar, dot)
    try:
        rules = reader.rules()
    except ValueError as error:
        raise Unreadable.at(grammar, reader.offset, str(error)) from None
    for name, offset in reader.first_uses.items():
        if name not in rules:
            raise Unreadable.at(grammar, offset, f"there is no rule named {name}")
    if "root" not in rules:
        raise Unreadable("there is no rule named root")
    return rules


def _words(grammar: str) -> Iterator[re.Match[str]]:
    for word in _WORD.finditer(grammar):
        if not word["blank"]:
            yield word
        # It is never closed. Each further one would take another search to the end of the text.
        if word["mark"] in ('"', "["):
            return


class _Reader:
    """A rule runs on to the next `name ::=`.

    llama.cpp allows a line break only after `::=` or `|`, or inside brackets. xgrammar allows one
    anywhere, and a grammar that both accept means the same to both.
    """

    def __init__(self, grammar: str, dot: Chars) -> None:
        self._words = list(_words(grammar))[::-1]
        self._dot = dot
        self.offset = 0
        """Where the word starts that an error is about."""
        self.first_uses: dict[str, int] = {}

    def rules(self) -> Rules:
        rules: dict[str, Expr] = {}
        while self._words:
            word = self._take()
            if word[0] == ")":
                raise ValueError("there is an unmatched ')'")
            if not word["head"] or word["head"] in rules:
                raise ValueError(f"a rule starts with a new name and '::=', not {word[0]!r:.40}")
            rules[word["head"]] = self._choice(0)
        return rules

    def _take(self) -> re.Match[str]:
        word = self._words.pop()
        self.offset = word.start()
        return word

    def _upcoming(self) -> str:
        """The next word of this rule. It is empty at the rule's end."""
        return self._words[-1][0] if self._words and not self._words[-1]["head"] else ""

    def _choice(self, depth: int) -> Expr:
        check_depth(depth)
        options: list[list[Expr]] = [[]]
        while self._upcoming() not in ("", ")"):
            if self._upcoming() == "|":
                self._take()
                options.append([])
            else:
                options[-1].append(self._repeated(self._atom(depth)))
        return one_of([in_sequence(option) for option in options])

    def _atom(self, depth: int) -> Expr:
        word = self._take()
        if word[0] == "(":
            inner = self._choice(depth + 1)
            if not self._upcoming():
                self.offset = word.start()
                raise ValueError("there is an unmatched '('")
            self._take()
            return inner
        if word[0] == ".":
            return self._dot
        if word["literal"]:
            return _literal(word[0])
        if word["chars"]:
            return _class(word[0])
        if word["name"]:
            self.first_uses.setdefault(word[0], word.start())
            return Ref(word[0])
        if word["token"]:
            raise ValueError(f"{word[0]:.40} names a token, and only text can be judged")
        raise ValueError(f"there is an unexpected {word[0]!r:.40}")

    def _repeated(self, item: Expr) -> Expr:
        # In llama.cpp a second suffix repeats the repetition, so "a"+? is ("a"+)?.
        for _ in range(2):
            if self._upcoming() in SUFFIXES:
                item = Repeat(item, *SUFFIXES[self._take()[0]])
            elif self._words and self._words[-1]["counts"]:
                item = counted(item, self._take()[0][1:-1])
        return item


def _literal(word: str) -> Text:
    text = "".join(map(_unescape, re.findall(_CHAR, word[1:-1])))
    for char in text:
        if is_surrogate(char):
            raise ValueError(f"U+{ord(char):X} is not a character")
    return Text(text)


def _class(word: str) -> Chars:
    pairs = re.findall(f"({_CHAR})(?:-({_CHAR}))?", word[1:-1].removeprefix("^"))
    ranges = tuple((_unescape(low), _unescape(high or low)) for low, high in pairs)
    if any(low > high for low, high in ranges):
        raise ValueError(f"the class {word:.40} has a range that runs backwards")
    return Chars(ranges, word[1] == "^")


def _unescape(char: str) -> str:
    """One character of a literal or a class: plain, a short escape, or a hexadecimal one."""
    if not char.startswith("\\"):
        return char
    letter, digits = char[1], char[2:]
    if not digits:
        if letter not in _ESCAPES:
            raise ValueError(f"there is an unknown escape {char}")
        return _ESCAPES[letter]
    if int(digits, 16) > 0x10FFFF:
        raise ValueError(f"U+{digits.lstrip('0')} is not a character")
    return chr(int(digits, 16))


def is_surrogate(char: str) -> bool:
    return "\ud800" <= char <= "\udfff"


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
            short = {bounds: suffix for suffix, bounds in SUFFIXES.items()}
            return _render(item, (Seq, Alt, Repeat)) + short.get((least, most), f"{{{counts}}}")


def _escape(text: str, special: str = "") -> str:
    def written(char: str) -> str:
        if is_surrogate(char):
            return f"\\u{ord(char):04x}"
        return f"\\x{ord(char):02x}" if char < " " or char in '"\\\x7f' + special else char

    return "".join(map(written, text))
