"""Whether the rows of a batch lie side by side in memory."""

from collections.abc import Iterator, Sequence

from maskcheck.batch.axis import Axis, Hint
from maskcheck.batch.case import Case
from maskcheck.batch.choices import Chooser
from maskcheck.model.hints import Form
from maskcheck.model.scope import Scope

_GAPS = (0, 0, 0, 1, 3, 64)


class Layout(Axis):
    key = "layout"
    values = (("any", "a tensor may be a view with gaps between its rows"), ("contiguous", ""))
    if_unlisted = "contiguous"

    def has_gaps(self, scope: Scope) -> bool:
        return self.of(scope) == "any"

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
            present=lambda case: case.logits.gap > 0,
            telling=lambda case: len(case.logits.rows) > 1 and case.logits.width > 1,
        )

    def simpler(self, case: Case) -> Iterator[Case]:
        for gap in (0, 1):
            if gap < case.logits.gap:
                yield case.but(logits=case.logits.but(gap=gap))


LAYOUT = Layout()
