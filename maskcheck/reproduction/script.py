"""Lays recorded steps out as the body of a program. Steps that repeat become a loop."""

import dataclasses
import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from maskcheck.reproduction import literals
from maskcheck.reproduction.steps import Code, Literal, NoReproduction, Shown, Step, group_name

INDENT = "    "
_FEWEST_REPEATS = {1: 4, 2: 24, 3: 16, 4: 12}
"""By the number of steps in one turn. Calls that alternate read better written out."""
_MOST_SHOWN_IN_TURN = 8
"""The answers of a longer loop are counted, and shown at its end."""
_LONGEST_LITERAL = 4000
_MOST_ATTACHED_NUMBERS = 1 << 23
_LONGEST_PROGRAM = 1 << 22


@dataclass(frozen=True)
class Expected:
    """One value that the program will show or gather."""

    digest: str | None
    line: int | None
    """The line of the body that prints it. None if it is gathered."""


class Script:
    """`lines` is the body, and `expected` has what each rank is to show."""

    def __init__(self, ranks: Sequence[Sequence[Step]], hangs_after: float | None) -> None:
        self.lines: list[str] = []
        self.expected: list[list[Expected]] = []
        self.attached: list[Any] = []
        """Data that is too long to paste. The program reads it as `data`."""
        self._hangs_after = hangs_after
        for group in sorted({group for steps in ranks for step in steps for group in step.groups}):
            self.lines.append(f"{group_name(group)} = dist.new_group({list(group)})")
        for rank, steps in enumerate(ranks):
            self.expected.append([])
            if len(ranks) > 1 and steps:
                self.lines.append(f"if dist.get_rank() == {rank}:")
            self._add_steps(_with_seeding(steps), INDENT if len(ranks) > 1 else "")

    def _add_steps(self, steps: Sequence[Step], indent: str) -> None:
        shapes, at = [_shape(step) for step in steps], 0
        while at < len(steps):
            period, times = _repeats(shapes, at)
            if times:
                starts = range(at, at + period * times, period)
                self._add_loop([_lines_of(steps[one : one + period]) for one in starts], indent)
                at += period * times
                continue
            if not steps[at].returned:
                self._announce_the_end(indent)
            self._add_lines(steps[at].lines, indent, {})
            at += 1

    def _announce_the_end(self, indent: str) -> None:
        notice = Shown((repr("The next call does not return."),), None)
        self._add_lines([notice], indent, {})
        if self._hangs_after is not None:
            self.lines.append(f"{indent}signal.alarm({math.ceil(self._hangs_after)})")

    def _add_lines(
        self, lines: Sequence[Code | Shown], indent: str, names: dict[Literal, str]
    ) -> None:
        for line in lines:
            if isinstance(line, Shown):
                self.expected[-1].append(Expected(line.digest, len(self.lines)))
                line = (line.indent, "show(", *line.expression, ")")
            self.lines.append(indent + self._text(line, names))

    def _add_loop(self, turns: list[list[Code | Shown]], indent: str) -> None:
        names: dict[Literal, str] = {}
        columns = []
        for column in zip(*map(_literals_in, turns), strict=True):
            if not all(_are_equal(one.value, column[0].value) for one in column):
                is_taken = f"next_{column[0].name}" in names.values()
                names[column[0]] = f"next_{column[0].name}" + (f"_{len(names)}" if is_taken else "")
                columns.append(self._source([one.value for one in column]))
        is_counted = len(turns) > _MOST_SHOWN_IN_TURN and any(map(_is_shown, turns[0]))
        if is_counted:
            self.lines.append(f"{indent}answers = []")
        table = columns[0] if len(columns) == 1 else f"zip({', '.join(columns)})"
        head = f"{', '.join(names.values())} in {table}" if names else f"_ in range({len(turns)})"
        self.lines.append(f"{indent}for {head}:")

        places: list[int | None] = []
        for line in turns[0]:
            if isinstance(line, Shown):
                places.append(None if is_counted else len(self.lines))
                opening = "gather(answers, " if is_counted else "show("
                line = (line.indent, opening, *line.expression, ")")
            self.lines.append(indent + INDENT + self._text(line, names))
        for turn in turns:
            shown = (line for line in turn if isinstance(line, Shown))
            self.expected[-1] += [
                Expected(s.digest, at) for s, at in zip(shown, places, strict=True)
            ]
        if is_counted:
            self._add_lines([Shown(("answers",), None)], indent, {})

    def _text(self, code: Code, names: dict[Literal, str]) -> str:
        return "".join(
            part if isinstance(part, str) else names.get(part) or self._source(part.value)
            for part in code
        )

    def _source(self, value: Any) -> str:
        try:
            return literals.source(value, _LONGEST_LITERAL)
        except literals.TooLong:
            pass
        if _count(value) > _MOST_ATTACHED_NUMBERS:
            raise NoReproduction("its calls hold too much data")
        if _survives_json(listed := _listed(value)):
            self.attached.append(listed)
            return f"data[{len(self.attached) - 1}]"
        try:
            return literals.source(value, _LONGEST_PROGRAM)
        except literals.TooLong:
            raise NoReproduction("its calls hold too much data") from None


def _with_seeding(steps: Sequence[Step]) -> list[Step]:
    """Only a target that draws needs it."""
    if not any(step.drew and step.returned for step in steps):
        return list(steps)
    return [
        step
        if step.seed is None
        else dataclasses.replace(step, lines=((f"seed_everything({step.seed})",), *step.lines))
        for step in steps
    ]


def _lines_of(steps: Sequence[Step]) -> list[Code | Shown]:
    return [line for step in steps for line in step.lines]


def _is_shown(line: Code | Shown) -> bool:
    return isinstance(line, Shown)


def _parts(line: Code | Shown) -> Code:
    return ("show(", *line.expression) if isinstance(line, Shown) else line


def _literals_in(lines: Sequence[Code | Shown]) -> Iterator[Literal]:
    return (part for line in lines for part in _parts(line) if isinstance(part, Literal))


def _shape(step: Step) -> str:
    """Equal for steps that differ only in their data."""
    lines = ([part if isinstance(part, str) else None for part in _parts(x)] for x in step.lines)
    return repr([step.returned, *lines])


def _repeats(shapes: Sequence[str], start: int) -> tuple[int, int]:
    """The period and the count of the longest repeat from here on. The count is 0 for none."""
    found = []
    for period, fewest in _FEWEST_REPEATS.items():
        end = start + period
        while end < len(shapes) and shapes[end] == shapes[end - period]:
            end += 1
        times = (end - start) // period
        found.append((period, times if times >= fewest else 0))
    return max(found, key=lambda one: one[0] * one[1])


def _are_equal(first: Any, second: Any) -> bool:
    if isinstance(first, np.ndarray):
        return bool(first.shape == second.shape and first.tobytes() == second.tobytes())
    return repr(first) == repr(second)


def _count(value: Any) -> int:
    return sum(map(_count, value)) if isinstance(value, list) else int(getattr(value, "size", 1))


def _listed(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return [_listed(item) for item in value] if isinstance(value, list) else value


def _survives_json(value: Any) -> bool:
    """Bytes do not, nor do tuples, or keys that are numbers."""
    try:
        return repr(json.loads(json.dumps(value))) == repr(value)
    except TypeError:
        return False
