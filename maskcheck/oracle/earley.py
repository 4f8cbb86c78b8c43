"""Earley's recogniser, over characters."""

from __future__ import annotations

import heapq
import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from maskcheck.oracle.characters import CodePoints, code_points, overlap, typical
from maskcheck.oracle.ebnf import Alt, Chars, Expr, Ref, Repeat, Rules, Seq, Text

Symbol = int | CodePoints
"""A nonterminal, or one character out of some."""
Body = tuple[Symbol, ...]
Item = tuple[int, "Column"]
"""A place in a production, and the column in which that production began."""

_GOAL = -1
_MOST_UNROLLED = 4


@dataclass(frozen=True)
class _End:
    """The place after the last symbol of a production."""

    name: int


@dataclass(eq=False)
class Column:
    """The items that are alive after some characters, each moved past the symbol that it needs."""

    waiting: dict[int, list[Item]] = field(default_factory=dict)
    """Those that need a nonterminal, by that nonterminal."""
    scanning: list[tuple[CodePoints, Item]] = field(default_factory=list)
    complete: bool = False


class Productions:
    """`start`, and the rules that it uses, as plain productions."""

    def __init__(self, rules: Rules, start: Expr) -> None:
        self.names: dict[Expr, int] = {}
        self.bodies: dict[int, list[Body]] = {}
        self._references: list[Ref] = []
        self.bodies[_GOAL] = [(self._lower(start),)]
        # References wait their turn, since a chain of rules may be longer than Python's stack.
        while self._references:
            reference = self._references.pop()
            self.bodies[self.names[reference]] = [(self._lower(rules[reference.name]),)]
        self.least_length: dict[int, int] = {}
        """The characters in a nonterminal's shortest text. One that never ends is left out."""
        self._shortest_body: dict[int, Body] = {}
        self._find_shortest()

    def finishes(self, body: Body) -> bool:
        return all(one in self.least_length if isinstance(one, int) else one for one in body)

    def length(self, body: Iterable[Symbol]) -> int:
        return sum(self.least_length[one] if isinstance(one, int) else 1 for one in body)

    def shortest(self, body: Body) -> Iterator[str]:
        """The characters of a shortest text of `body`, which must finish."""
        todo = list(reversed(body))
        while todo:
            symbol = todo.pop()
            if not isinstance(symbol, int):
                yield typical(symbol)
            elif self.least_length[symbol]:
                todo += reversed(self._shortest_body[symbol])

    def _lower(self, expr: Expr) -> int:
        """The nonterminal for `expr`, whose productions are added on first use."""
        if expr in self.names:
            return self.names[expr]
        name = self.names[expr] = len(self.names)
        bodies: list[Body] = []
        match expr:
            case Text(text):
                bodies = [tuple((range(ord(char), ord(char) + 1),) for char in text)]
            case Chars():
                bodies = [(code_points(expr),)]
            case Ref():
                self._references.append(expr)
            case Seq(items):
                bodies = [tuple(map(self._lower, items))]
            case Alt(items):
                bodies = [(lowered,) for lowered in map(self._lower, items)]
            case Repeat(item, least, None):
                once = self._lower(item)
                bodies = [(self._lower(Repeat(item, least, least)),), (name, once)]
            case Repeat(item, least, int(most)):
                bodies = self._counted(item, least, most)
        self.bodies[name] = bodies
        return name

    def _counted(self, item: Expr, least: int, most: int) -> list[Body]:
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

    def _find_shortest(self) -> None:
        """As in Dijkstra's algorithm. A production is queued once its symbols have lengths."""
        productions = [(name, body) for name, bodies in self.bodies.items() for body in bodies]
        unknown = [{one for one in body if isinstance(one, int)} for _, body in productions]
        users: dict[int, list[int]] = {}
        for index, names in enumerate(unknown):
            for name in names:
                users.setdefault(name, []).append(index)
        queue: list[tuple[int, int]] = []

        def offer(index: int) -> None:
            body = productions[index][1]
            if not unknown[index] and self.finishes(body):
                heapq.heappush(queue, (self.length(body), index))

        for index in range(len(productions)):
            offer(index)
        while queue:
            length, index = heapq.heappop(queue)
            name, body = productions[index]
            if name not in self.least_length:
                self.least_length[name], self._shortest_body[name] = length, body
                for user in users.get(name, ()):
                    unknown[user].remove(name)
                    offer(user)


class Earley:
    """With `unfinishable`, a production is kept even if it can never end."""

    def __init__(self, productions: Productions, unfinishable: bool) -> None:
        self._productions = productions
        self._places: list[Symbol | _End] = []
        """All productions, one after another."""
        self._starts: dict[int, list[int]] = {name: [] for name in productions.bodies}
        for name, bodies in productions.bodies.items():
            for body in bodies:
                if unfinishable or productions.finishes(body):
                    self._starts[name].append(len(self._places))
                    self._places += [*body, _End(name)]
        self._scanned: dict[tuple[Item, ...], Column] = {}
        self._alike: dict[tuple[bool, frozenset[Item]], Column] = {}
        self.work = 0
        """The items that it has looked at so far."""
        self.first = Column()
        self._close(self.first, [(place, self.first) for place in self._starts[_GOAL]])

    @staticmethod
    def reading(column: Column, codes: range) -> tuple[Item, ...]:
        """The items that can read one of `codes` next."""
        return tuple(
            item for wanted, item in column.scanning if any(overlap(codes, part) for part in wanted)
        )

    def column_of(self, scanned: tuple[Item, ...]) -> Column:
        """The column after the character that these items have read.

        What follows a column depends only on its unfinished items that began earlier. Texts that
        agree in those share one column, so a loop such as [a-z]* needs no more as it goes on.
        """
        if scanned not in self._scanned:
            column = Column()
            carried = frozenset(
                (place, origin)
                for place, origin in self._close(column, list(scanned))
                if origin is not column and not isinstance(self._places[place], _End)
            )
            self._scanned[scanned] = self._alike.setdefault((column.complete, carried), column)
        return self._scanned[scanned]

    def _close(self, column: Column, todo: list[Item]) -> set[Item]:
        """Fills `column` with `todo` and all that those items predict and complete."""
        seen = set()
        while todo:
            item = place, origin = todo.pop()
            self.work += 1
            if item in seen:
                continue
            seen.add(item)
            symbol, advanced = self._places[place], (place + 1, origin)
            if isinstance(symbol, _End):
                column.complete |= symbol.name == _GOAL
                todo += origin.waiting.get(symbol.name, ())
            elif isinstance(symbol, int):
                if symbol not in column.waiting:
                    todo += [(start, column) for start in self._starts[symbol]]
                column.waiting.setdefault(symbol, []).append(advanced)
                if self._productions.least_length.get(symbol) == 0:
                    todo.append(advanced)
            else:
                column.scanning.append((symbol, advanced))
        return seen

    def ending(self, scanned: Iterable[tuple[str, Item]]) -> Iterator[str] | None:
        """The shortest way to end a sentence, given items and the character that each reads first.

        It finishes one production, then one that was waiting for that, and so on up to the goal.
        """
        order = itertools.count()
        queue: list[tuple[int, int, str, Body, int, Column]] = []

        def finish(first: str, so_far: Body, item: Item) -> None:
            place, origin = item
            rest: list[Symbol] = []
            while not isinstance(symbol := self._places[place + len(rest)], _End):
                rest.append(symbol)
            body = (*so_far, *rest)
            if self._productions.finishes(body):
                length = self._productions.length(body)
                heapq.heappush(queue, (length, next(order), first, body, symbol.name, origin))

        for first, item in scanned:
            finish(first, (), item)
        finished = set()
        while queue:
            _, _, first, body, name, origin = heapq.heappop(queue)
            if name == _GOAL:
                return itertools.chain(first, self._productions.shortest(body))
            if (name, origin) not in finished:
                finished.add((name, origin))
                for item in origin.waiting[name]:
                    finish(first, body, item)
        return None
