"""The domain keys of bitmasks: the shared axes, and their own with their hints."""

from collections.abc import Iterator

from maskcheck.batch.axes import ARRAYS, CALLS, OFFSETS, PART, ROWS, Shape, Shapes
from maskcheck.batch.axes.dtype import RoundingDtypes
from maskcheck.batch.axes.layout import RowGaps
from maskcheck.batch.axis import Axis
from maskcheck.batch.listing import Axes
from maskcheck.contracts.bitmasks.case import BitmaskApplyCase, BitmaskValidCase, words_for
from maskcheck.kit import AUTO, Form, Scope


class Words(Axis):
    key = "words"
    values = (
        ("any", "the bitmask may have any width"),
        ("enough", "it has a bit for each logit"),
        ("exact", "it also has no spare word"),
    )

    def nearest(self, words: int, width: int, scope: Scope) -> int:
        """The bitmask's width that the target supports, beside logits of this width."""
        needed = words_for(width)
        return {"any": words, "enough": max(words, needed), "exact": needed}[self.of(scope)]

    def fit(self, case: BitmaskApplyCase, scope: Scope) -> BitmaskApplyCase | None:
        return case if case.words == self.nearest(case.words, case.logits.width, scope) else None

    def hints(self, scope: Scope) -> Iterator[Form[BitmaskApplyCase]]:
        def masks_whole_rows(case: BitmaskApplyCase) -> bool:
            return case.rows > 0 and case.vocab_size is None and case.indices is None

        yield Form(
            "a bitmask narrower than the logits",
            self.key,
            ("enough", "exact"),
            present=lambda case: case.words < words_for(case.logits.width),
            telling=masks_whole_rows,
        )
        yield Form(
            "a bitmask with spare words",
            self.key,
            ("exact",),
            present=lambda case: case.words > words_for(case.logits.width),
            telling=masks_whole_rows,
        )


class ShapesBesideIndices(Shapes):
    def candidates(self, scope: Scope) -> tuple[Shape, ...]:
        # Row numbers mean nothing beside one row, or beside a batch of sequences.
        return super().candidates(scope)[: 1 if "indices" in scope.keywords else None]


class AnswerForm(Axis):
    key = "answer"
    is_form = True
    values = ((AUTO, ""), ("in-place", ""), ("returned", "new logits, and its own untouched"))

    def note(self, value: str) -> str:
        return "it returns new logits" if value == "returned" else ""


class Masking(Axis):
    key = "masking"
    is_form = True
    values = (
        (AUTO, ""),
        ("sets", "it sets -inf"),
        ("adds", "it adds 0 or -inf"),
        ("filled", "it uses a low finite value"),
    )

    def note(self, value: str) -> str:
        return {
            "adds": "it adds a mask, so -0.0 may lose its sign and +inf is not judged",
            "filled": "it gives forbidden tokens a low finite value",
        }.get(value, "")


def _within_keywords(case: BitmaskApplyCase, scope: Scope) -> BitmaskApplyCase | None:
    lacking = {"vocab_size", "indices"} - scope.keywords
    return None if any(getattr(case, name) is not None for name in lacking) else case


WORDS, ANSWER, MASKING = Words(), AnswerForm(), Masking()

VALID_AXES: Axes[BitmaskValidCase] = Axes(
    (
        ARRAYS,
        PART,
    )
)
APPLY_AXES: Axes[BitmaskApplyCase] = Axes(
    (
        RoundingDtypes(),  # What a logit holds makes no difference to its masking.
        RowGaps(),
        CALLS,
        OFFSETS,
        ROWS,
        WORDS,
        ShapesBesideIndices(Shape.BATCH, Shape.SEQUENCE, Shape.ROW),
        ARRAYS,
        PART,
        ANSWER,
        MASKING,
    ),
    _within_keywords,
)
