"""Sentences of a grammar, and the characters that are worth trying beside them."""

from __future__ import annotations

import collections
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from maskcheck.notations.grammar import Grammar
from maskcheck.oracle import ebnf
from maskcheck.oracle.characters import code_points
from maskcheck.oracle.ebnf import Alt, Chars, Expr, Ref, Repeat, Seq, Text

LONGEST = 20_000
"""No sentence has more characters."""
Parts = tuple[str, ...]
"""A sentence in pieces. Where one ends, something changes: a repetition may stop, or has to."""

_MOST_DRAWN_PARTS = 60
_DEEPEST_DRAWN = 150
_MOST_DRAWN_STEPS = 5000
"""Parts that match only the empty text take no pick, and a short grammar can have billions."""
_MOST_RUNS = 2000
"""Of one sentence. A rule with more items in a row has as many sentences, each as slow to spell."""
_STRETCH_COUNT, _STRETCH_LENGTH = 40, 400
"""A repetition with no upper bound goes this many items further, within this many characters."""


class Stretch(str):
    """A part of a sentence that is only there for its length. Nothing changes inside it."""


class _Run(NamedTuple):
    """The shortest text of an expression, some number of times."""

    expr: Expr
    times: int = 1
    is_stretch: bool = False


class _Place(NamedTuple):
    """A gap in a sentence. It takes the place of one of `runs`, which fill the gap `outer`."""

    runs: tuple[_Run, ...]
    gap: int
    outer: _Place | None


class Sentences:
    """Those that every dialect has."""

    def __init__(self, grammar: Grammar) -> None:
        self._rules, self._productions = grammar.narrow, grammar.owed.productions

    def least_length(self, expr: Expr) -> int | None:
        """That of its shortest text. None if it matches nothing."""
        return self._productions.least_length.get(self._productions.names[expr])

    def _shortest(self, expr: Expr) -> str:
        return "".join(self._productions.shortest((self._productions.names[expr],)))

    def covering(self) -> Iterator[Parts | None]:
        """Short sentences that take each alternative, and each repetition to both of its bounds.

        Each rule is entered from one place. None stands for a sentence longer than `LONGEST`.
        """
        root = Ref("root")
        if self.least_length(root) is None:
            return
        yield self._spelled(None, _Run(root))
        entered = set()
        todo: collections.deque[tuple[Expr, _Place | None]] = collections.deque([(root, None)])
        while todo:
            expr, place = todo.popleft()
            match expr:
                case Ref(name) if name not in entered:
                    entered.add(name)
                    todo.append((self._rules[name], place))
                case Seq(items):
                    runs = tuple(_Run(item) for item in items)
                    todo += [(item, _Place(runs, gap, place)) for gap, item in enumerate(items)]
                case Alt(items):
                    for item in items:
                        if self.least_length(item) is not None:
                            yield self._spelled(place, _Run(item))
                            todo.append((item, place))
                case Repeat(item, least, most) if most != 0 and self.least_length(item) is not None:
                    fewest = max(least, 1)
                    for count in sorted({fewest, most or fewest}):
                        yield self._spelled(place, _Run(item, count - 1), _Run(item))
                    if most is None:
                        yield self._spelled(
                            place, _Run(item, fewest), self._stretch(item), _Run(item)
                        )
                    todo.append((item, _Place((_Run(item), _Run(item, fewest - 1)), 0, place)))

    def _stretch(self, item: Expr) -> _Run:
        """An engine may stop a repetition at some count of its own."""
        length = self.least_length(item) or 1
        return _Run(item, min(_STRETCH_COUNT, _STRETCH_LENGTH // length), is_stretch=True)

    def _text(self, run: _Run) -> str:
        text = self._shortest(run.expr) * run.times
        return Stretch(text) if run.is_stretch else text

    def _spelled(self, place: _Place | None, *filling: _Run) -> Parts | None:
        runs = collections.deque(filling)
        while place:
            if len(runs) + len(place.runs) > _MOST_RUNS:
                return None
            runs.extendleft(reversed(place.runs[: place.gap]))
            runs.extend(place.runs[place.gap + 1 :])
            place = place.outer
        if sum((self.least_length(run.expr) or 0) * run.times for run in runs) > LONGEST:
            return None
        return tuple(self._text(run) for run in runs if run.times)

    def drawn(self, choose: Callable[[Sequence[Any]], Any]) -> str:
        """A sentence, by the picks of `choose`. The shortest one must not be too long."""
        picks_left, steps_left = _MOST_DRAWN_PARTS, _MOST_DRAWN_STEPS

        def fits(expr: Expr) -> bool:
            length = self.least_length(expr)
            return length is not None and length <= LONGEST // _MOST_DRAWN_PARTS

        def text(expr: Expr, depth: int) -> str:
            nonlocal picks_left, steps_left
            steps_left -= 1
            if picks_left <= 0 or steps_left < 0 or depth > _DEEPEST_DRAWN:
                return self._shortest(expr)
            match expr:
                case Text(literal):
                    return literal
                case Ref(name):
                    return text(self._rules[name], depth + 1)
                case Seq(items):
                    return "".join([text(item, depth + 1) for item in items])
            picks_left -= 1
            match expr:
                case Chars():
                    part = choose(code_points(expr))
                    return chr(choose((part[0], part[-1], choose(part))))
                case Alt(items) if options := list(filter(fits, items)):
                    return text(choose(options), depth + 1)
                case Repeat(item, least, most) if fits(item):
                    count = least + choose((0, 1, 1, 2, 3))
                    count = count if most is None else min(count, most)
                    varied = min(count, _MOST_DRAWN_PARTS)
                    start = "".join([text(item, depth + 1) for _ in range(varied)])
                    return start + self._shortest(item) * (count - varied)
            return self._shortest(expr)

        return text(Ref("root"), 0)


def edge_characters(grammar: Grammar) -> list[str]:
    """Each character of a literal, and those on both sides of each end of a class."""
    codes: set[int] = set()
    for body in (*grammar.narrow.values(), *grammar.wide.values()):
        for expr in ebnf.walk(body):
            if isinstance(expr, Text):
                codes.update(map(ord, expr.text))
            elif isinstance(expr, Chars):
                for part in code_points(expr):
                    codes.update((part.start - 1, part.start, part.stop - 1, part.stop))
    characters = (chr(code) for code in sorted(codes) if 0 <= code <= 0x10FFFF)
    return [char for char in characters if not ebnf.is_surrogate(char)]
