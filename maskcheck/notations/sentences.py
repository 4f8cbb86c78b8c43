"""Sentences of a grammar, and the characters that are worth trying beside them."""

import collections
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from maskcheck.notations.grammar import Grammar
from maskcheck.oracle import ebnf
from maskcheck.oracle.characters import code_points
from maskcheck.oracle.ebnf import Alt, Chars, Expr, Ref, Repeat, Seq, Text

LONGEST = 20_000
"""No sentence has more characters."""
Parts = tuple[str, ...]
"""A sentence in pieces. Where one ends, something changes: a repetition may stop, or has to."""

_Run = tuple[Expr, int]
"""The shortest text of an expression, some number of times."""
_Surroundings = tuple[tuple[_Run, ...], tuple[_Run, ...]]
_MOST_DRAWN_PARTS = 60
_DEEPEST_DRAWN = 150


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
        yield self._spelled(((root, 1),))
        entered = set()
        todo: collections.deque[tuple[Expr, _Surroundings]] = collections.deque([(root, ((), ()))])
        while todo:
            expr, (before, after) = todo.popleft()
            match expr:
                case Ref(name) if name not in entered:
                    entered.add(name)
                    todo.append((self._rules[name], (before, after)))
                case Seq(items):
                    runs = tuple((item, 1) for item in items)
                    todo += [
                        (item, (before + runs[:index], runs[index + 1 :] + after))
                        for index, item in enumerate(items)
                        if not isinstance(item, Text | Chars)
                    ]
                case Alt(items):
                    for item in items:
                        if self.least_length(item) is not None:
                            yield self._spelled((*before, (item, 1), *after))
                            todo.append((item, (before, after)))
                case Repeat(item, least, most) if most != 0 and self.least_length(item) is not None:
                    # On its way, a long run passes the places where a count is off by one.
                    for count in dict.fromkeys(
                        (max(least, 1), least + 2 if most is None else most)
                    ):
                        yield self._spelled((*before, (item, count - 1), (item, 1), *after))
                    todo.append((item, (before, ((item, max(least - 1, 0)), *after))))

    def _spelled(self, runs: Sequence[_Run]) -> Parts | None:
        if sum((self.least_length(expr) or 0) * count for expr, count in runs) > LONGEST:
            return None
        return tuple(self._shortest(expr) * count for expr, count in runs if count)

    def drawn(self, choose: Callable[[Sequence[Any]], Any]) -> str:
        """A sentence, by the picks of `choose`. The shortest one must not be too long."""
        picks_left = _MOST_DRAWN_PARTS

        def fits(expr: Expr) -> bool:
            length = self.least_length(expr)
            return length is not None and length <= LONGEST // _MOST_DRAWN_PARTS

        def text(expr: Expr, depth: int) -> str:
            nonlocal picks_left
            if picks_left <= 0 or depth > _DEEPEST_DRAWN:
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
                    return "".join([text(item, depth + 1) for _ in range(count)])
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
