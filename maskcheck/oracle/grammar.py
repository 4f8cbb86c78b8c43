"""Which byte strings start a sentence of a grammar, and so which tokens may come next.

This is Earley's recogniser over characters. Bytes that stop inside a character stand for every
character whose UTF-8 starts with them.
"""

from __future__ import annotations

import bisect
import functools
import itertools
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from maskcheck.oracle.ebnf import (
    Alt,
    Chars,
    Expr,
    Ref,
    Repeat,
    Rules,
    Seq,
    Text,
    parse,
    reachable,
    walk,
)

Terminal = tuple[range, ...]
"""The code points that match."""
Symbol = int | Terminal
Item = tuple[int, tuple[Symbol, ...], "Column"]
"""A nonterminal, what is left of one of its productions, and where it began."""

_END = 0x110000
_SCALARS = (range(0xD800), range(0xE000, _END))
_GOAL = -1
_MOST_UNROLLED = 4


@dataclass(eq=False)
class Column:
    """The items that are alive after some characters."""

    waiting: dict[int, list[Item]]
    """Those that need a nonterminal next, by that nonterminal."""
    scanning: list[tuple[Terminal, Item]]
    complete: bool = False


class Language:
    """The sentences that derive from `start`.

    With `unfinishable`, text also counts as a prefix when it leads into a rule that never ends.
    """

    def __init__(self, rules: Rules, start: Expr, unfinishable: bool = False) -> None:
        self._rules = rules
        self._names: dict[Expr, int] = {}
        self._productions: dict[int, list[tuple[Symbol, ...]]] = {}
        goal = self._lower(start)
        self._nullable = self._deriving(lambda terminal: False)
        finishing = self._deriving(any)
        self.all_finish = len(finishing) == len(self._productions)
        if not unfinishable:
            for bodies in self._productions.values():
                bodies[:] = [body for body in bodies if _all(body, finishing, any)]
        first = Column({}, [])
        self._columns: dict[bytes, tuple[Column, bytes] | None] = {
            b"": (self._close(first, [(_GOAL, (goal,), first)]), b"")
        }

    def starts(self, text: bytes) -> bool:
        """Whether `text`, which is not empty, is a sentence or can be continued to one."""
        return self._after(text) is not None

    def contains(self, text: bytes) -> bool:
        found = self._after(text)
        return found is not None and found[0].complete and not found[1]

    def _lower(self, expr: Expr) -> int:
        """The nonterminal for `expr`, whose plain productions are added on first use."""
        if expr in self._names:
            return self._names[expr]
        name = self._names[expr] = len(self._names)
        bodies: list[tuple[Symbol, ...]]
        match expr:
            case Text(text):
                bodies = [tuple((range(ord(char), ord(char) + 1),) for char in text)]
            case Chars():
                bodies = [(_code_points(expr),)]
            case Ref(rule):
                bodies = [(self._lower(self._rules[rule]),)]
            case Seq(items):
                bodies = [tuple(map(self._lower, items))]
            case Alt(items):
                bodies = [(self._lower(item),) for item in items]
            case Repeat(item, least, None):
                bodies = [(self._lower(Repeat(item, least, least)),), (name, self._lower(item))]
            case Repeat(item, least, int(most)):
                bodies = self._counted(item, least, most)
        self._productions[name] = bodies
        return name

    def _counted(self, item: Expr, least: int, most: int) -> list[tuple[Symbol, ...]]:
        """The productions of a repetition. A long one is halved, so thousands are cheap."""
        one = self._lower(item)
        if most <= _MOST_UNROLLED:
            return [(one,) * count for count in range(least, most + 1)]

        def times(fewest: int, longest: int) -> int:
            return self._lower(Repeat(item, fewest, longest))

        half = most // 2
        if least >= half:
            return [(times(half, half), times(least - half, most - half))]
        return [(times(least, half - 1),), (times(half, half), times(0, most - half))]

    def _deriving(self, usable: Callable[[Terminal], bool]) -> set[int]:
        """The nonterminals that derive some string of usable terminals."""
        found: set[int] = set()
        while True:
            before = len(found)
            for name, bodies in self._productions.items():
                if name not in found and any(_all(body, found, usable) for body in bodies):
                    found.add(name)
            if len(found) == before:
                return found

    def _close(self, column: Column, todo: list[Item]) -> Column:
        """Fills `column` with `todo` and all that those items predict and complete."""
        seen = set()
        while todo:
            item = name, rest, origin = todo.pop()
            if item in seen:
                continue
            seen.add(item)
            if not rest:
                column.complete |= name == _GOAL
                todo += origin.waiting.get(name, ())
                continue
            symbol, advanced = rest[0], (name, rest[1:], origin)
            if not isinstance(symbol, int):
                column.scanning.append((symbol, advanced))
                continue
            if symbol not in column.waiting:
                todo += [(symbol, body, column) for body in self._productions[symbol]]
            column.waiting.setdefault(symbol, []).append(advanced)
            if symbol in self._nullable:
                todo.append(advanced)
        return column

    def _after(self, text: bytes) -> tuple[Column, bytes] | None:
        """The column after the whole characters of `text`, and the bytes left over."""
        known = len(text)
        while text[:known] not in self._columns:
            known -= 1
        found = self._columns[text[:known]]
        while found is not None and known < len(text):
            known += 1
            found = self._scan(found[0], found[1] + text[known - 1 : known])
            self._columns[text[:known]] = found
        return found

    def _scan(self, column: Column, pending: bytes) -> tuple[Column, bytes] | None:
        codes = _starting_with(pending)
        items = [
            item
            for terminal, item in column.scanning
            if any(_overlap(codes, part) for part in terminal)
        ]
        if not items:
            return None
        if _utf8(codes[0]) != pending:
            return column, pending
        return self._close(Column({}, []), items), b""


def _all(body: Sequence[Symbol], names: set[int], usable: Callable[[Terminal], bool]) -> bool:
    return all(symbol in names if isinstance(symbol, int) else usable(symbol) for symbol in body)


def _overlap(one: range, other: range) -> range:
    return range(max(one.start, other.start), min(one.stop, other.stop))


def _code_points(chars: Chars) -> Terminal:
    parts = [range(ord(low), ord(high) + 1) for low, high in chars.ranges]
    if chars.negated:
        inside, parts = parts, [range(_END)]
        for hole in inside:
            sides = range(hole.start), range(hole.stop, _END)
            parts = [kept for part in parts for side in sides if (kept := _overlap(part, side))]
    return tuple(_overlap(part, scalars) for part in parts for scalars in _SCALARS)


def _utf8(code: int) -> bytes:
    return chr(code).encode("utf-8", "surrogatepass")


@functools.lru_cache(maxsize=4096)
def _starting_with(prefix: bytes) -> range:
    """The code points whose UTF-8 starts with `prefix`. UTF-8 keeps their order."""

    def start(code: int) -> bytes:
        return _utf8(code)[: len(prefix)]

    every = range(_END)
    return range(
        bisect.bisect_left(every, prefix, key=start), bisect.bisect_right(every, prefix, key=start)
    )


@functools.lru_cache(maxsize=512)
def language(grammar: str, unfinishable: bool = False) -> Language:
    return Language(parse(grammar), Ref("root"), unfinishable)


def allowed(
    sentences: Language, text: bytes, tokens: Sequence[bytes], stop_tokens: Collection[int]
) -> frozenset[int]:
    """The tokens that may follow `text`. A token with no bytes is special, and never may."""
    # Most of a real vocabulary is ruled out by its first byte.
    openings = {spelling[:1] for spelling in tokens if spelling}
    openings = {opening for opening in openings if sentences.starts(text + opening)}
    return frozenset(
        token
        for token, spelling in enumerate(tokens)
        if (
            sentences.contains(text)
            if token in stop_tokens
            else spelling[:1] in openings and sentences.starts(text + spelling)
        )
    )


def is_forced(sentences: Language, text: bytes) -> bool:
    """Whether one byte must follow `text`: there is no choice, not even that of stopping."""
    following = (byte for byte in range(256) if sentences.starts(text + bytes([byte])))
    return not sentences.contains(text) and len(list(itertools.islice(following, 2))) == 1


def contested(grammar: str, text: bytes) -> bool:
    """Whether a lexeme could end inside `text` at a place where a greedy lexer would read on."""
    lexemes = _lexemes(grammar)
    for start in range(len(text)):
        for end in range(start + 1, len(text)):
            if not any(lexeme.starts(text[start : end + 1]) for lexeme in lexemes):
                break
            if any(lexeme.contains(text[start:end]) for lexeme in lexemes):
                return True
    return False


@functools.lru_cache(maxsize=16)
def _lexemes(grammar: str) -> list[Language]:
    """Literals, classes, and the rules that lead to no recursion."""
    rules = parse(grammar)
    recursive = {name for name, body in rules.items() if name in reachable(rules, body)}
    parts = {
        part
        for body in rules.values()
        for part in walk(body)
        if isinstance(part, Text | Chars | Ref) and not reachable(rules, part) & recursive
    }
    return [Language(rules, part) for part in parts]


def may_be_refused(grammar: str) -> bool:
    """Whether `grammar` is of a kind that engines document as unsupported.

    It has a part that can never finish, a left-recursive rule, or a repetition of the empty text.
    """
    rules = parse(grammar)

    def nullable(expr: Expr) -> bool:
        return Language(rules, expr).contains(b"")

    def leftmost(expr: Expr) -> Expr:
        """`expr` without what must come after some text."""
        match expr:
            case Seq(items):
                solid = next((i for i, item in enumerate(items) if not nullable(item)), len(items))
                return Seq(tuple(map(leftmost, items[: solid + 1])))
            case Alt(items):
                return Alt(tuple(map(leftmost, items)))
            case Repeat(item):
                return leftmost(item)
        return expr

    left = {name: leftmost(body) for name, body in rules.items()}
    return any(
        not Language(rules, body).all_finish
        or name in reachable(left, left[name])
        or any(isinstance(part, Repeat) and nullable(part.item) for part in walk(body))
        for name, body in rules.items()
    )
