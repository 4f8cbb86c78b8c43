"""The dimensions in which a target takes the rows of a batch. batch/call.py arranges them."""

from enum import Enum
from typing import Any

from maskcheck.batch.axes.rows import ROWS
from maskcheck.batch.axis import Axis
from maskcheck.model.forms import AUTO
from maskcheck.model.scope import Scope


class Shape(Enum):
    BATCH = "batch"
    SEQUENCE = "sequence"
    LAST_POSITION = "last-position"
    ROW = "row"
    ONE_SEQUENCE = "one-sequence"
    ANY = "any"
    """Only for a contract whose cases say for themselves whether they are sequences."""

    @property
    def is_row_by_row(self) -> bool:
        """Whether a call holds one row of a case."""
        return self in (Shape.ROW, Shape.ONE_SEQUENCE)

    @property
    def has_an_earlier_position(self) -> bool:
        """Whether each row of a case comes after another, which the target must pass over."""
        return self in (Shape.LAST_POSITION, Shape.ONE_SEQUENCE)


_WORDS = {
    Shape.BATCH: "[rows, vocab]",
    Shape.SEQUENCE: "[batch, sequence, vocab]",
    Shape.LAST_POSITION: "[batch, sequence, vocab], and answers for the last position",
    Shape.ROW: "one 1-D row",
    Shape.ONE_SEQUENCE: "[1, sequence, vocab], and answers for the last position",
    Shape.ANY: "both [rows, vocab] and [batch, sequence, vocab]",
}
_PLURALS = {"rows": Shape.BATCH, "sequences": Shape.SEQUENCE}
"""Trainers speak of rows and sequences, and samplers of a batch. Every contract takes both."""


class Shapes(Axis):
    key = "shape"
    is_form = True

    def __init__(self, *offered: Shape) -> None:
        """The shapes are tried on a target in this order."""
        self.offered = offered
        self.values = (
            (AUTO, ""),
            *((shape.value, _WORDS[shape]) for shape in offered),
            *((plural, f"the same as {shape.value}") for plural, shape in _PLURALS.items()),
        )

    def given(self, scope: Scope) -> Shape:
        """The shape in which the target is called. One that was not recognised gets a batch."""
        value = self.of(scope)
        return Shape.BATCH if value == AUTO else _PLURALS.get(value) or Shape(value)

    def candidates(self, scope: Scope) -> tuple[Shape, ...]:
        """The shapes to try on a target, the usual one first."""
        if self.of(scope) != AUTO:
            return (self.given(scope),)
        return tuple(shape for shape in self.offered if shape is not Shape.ANY)

    def narrow(self, scope: Scope) -> Scope:
        # On an empty batch, such a target would never be called.
        return ROWS.at("non-empty", scope) if self.given(scope).is_row_by_row else scope

    def note(self, value: str) -> str:
        return "" if value == Shape.BATCH.value else f"it takes {_WORDS[Shape(value)]}"


class SequenceShapes(Shapes):
    """For a case that says for itself how its rows form sequences, in its fields `sequences` and
    `sliced`, since it may pass a slice of them."""

    def fit(self, case: Any, scope: Scope) -> Any:
        shape = self.given(scope)
        if shape is Shape.SEQUENCE:
            return case if case.sequences else case.but(sequences=1)
        if shape is Shape.ANY or not case.sequences:
            return case
        return case.but(sequences=0, sliced=False)


SHAPE = Shapes(Shape.BATCH, Shape.SEQUENCE, Shape.LAST_POSITION, Shape.ROW)
