"""Whether the rows of a batch lie side by side in memory, in the logits and in other tensors."""

from collections.abc import Iterator, Sequence

import numpy as np

from maskcheck.batch.axis import Axis, Hint
from maskcheck.batch.case import BatchCase, Case
from maskcheck.batch.choices import Chooser
from maskcheck.batch.manner import PLAIN, VIEWS
from maskcheck.model.hints import Allowance, Form
from maskcheck.model.scope import Scope

_GAPS = (0, 0, 0, 1, 3, 64)


def _a_wrong_stride_shows(case: BatchCase) -> bool:
    """The first row is found with any stride, and a flat row looks like the gap's filler."""
    later_rows = case.logits.array[1 : case.rows] if case.logits.gap else ()
    return any(len(np.unique(row[np.isfinite(row)])) > 1 for row in later_rows)


class RowGaps(Axis):
    """For a contract whose cases say for themselves how each other tensor is laid out."""

    key = "layout"
    values: tuple[tuple[str, str], ...] = (
        ("any", "a tensor may be a view with gaps between its rows"),
        ("contiguous", ""),
    )
    if_unlisted = "contiguous"

    def has_gaps(self, scope: Scope) -> bool:
        return self.of(scope) != "contiguous"

    def draw(self, choose: Chooser, scope: Scope, gaps: Sequence[int] = _GAPS) -> int:
        """The number of spare elements after each row."""
        return choose(gaps) if self.has_gaps(scope) else 0

    def fit(self, case: Case, scope: Scope) -> Case:
        return case if self.has_gaps(scope) else case.contiguous()

    def hints(self, scope: Scope) -> Iterator[Hint]:
        yield Form(
            "strided rows",
            self.key,
            ("contiguous",),
            present=lambda case: case.contiguous() != case or case.manner == VIEWS,
            telling=_a_wrong_stride_shows,
        )

    def simpler(self, case: Case) -> Iterator[Case]:
        for gap in (0, 1):
            if gap < case.logits.gap:
                yield case.but(logits=case.logits.but(gap=gap))


class Layout(RowGaps):
    """The other tensors, such as parameters and tokens, come as views too."""

    values = (
        ("any", "any tensor may be a view, with gaps between its rows or with a stride of 0"),
        ("strided-logits", "only the logits may be such a view"),
        ("contiguous", ""),
    )

    def variants(self, case: Case, scope: Scope) -> Iterator[Case]:
        if self.of(scope) == "any":
            yield case.but(manner=VIEWS)

    def fit(self, case: Case, scope: Scope) -> Case:
        if case.manner == VIEWS and self.of(scope) != "any":
            case = case.but(manner=PLAIN)
        return super().fit(case, scope)

    def hints(self, scope: Scope) -> Iterator[Hint]:
        yield from super().hints(scope)
        yield Allowance(
            "every argument but the logits is contiguous, and none is a slice or is expanded",
            self.key,
            "strided-logits",
            lambda case, fault: case.manner == VIEWS,
        )

    def simpler(self, case: Case) -> Iterator[Case]:
        if case.manner == VIEWS:
            yield case.but(manner=PLAIN)
        yield from super().simpler(case)

    def show(self, case: BatchCase) -> Iterator[str]:
        if case.manner == VIEWS:
            yield "the other tensors are views: rows have gaps, or stride 0 if all are alike"


LAYOUT = Layout()
