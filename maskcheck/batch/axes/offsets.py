"""How far into its storage a row may start.

Row 14,135 of a batch with 151,936 columns starts past 2**31, where an int32 offset wraps. A few
short rows with a huge stride get there too, in no memory to speak of.
"""

from collections.abc import Iterator

from maskcheck.batch.axes.dtype import DTYPE
from maskcheck.batch.axes.layout import LAYOUT
from maskcheck.batch.axis import Axis
from maskcheck.batch.case import Case
from maskcheck.batch.logits import Logits
from maskcheck.model.scope import Scope

# A wrapped offset finds the first row, or one that is all ties. Neither looks like the later rows.
# Up to four ranks can share twelve columns evenly.
_FIRST_ROW = (4.0, *[0.5] * 11)
_LATER_ROW = (0.5, 4.0, *[0.5] * 10)


class Offsets(Axis):
    key = "offsets"
    values = (("any", "the rows of a view may lie 2^31 elements or more apart"), ("32-bit", ""))
    if_unlisted = "32-bit"

    def far_layouts(self, scope: Scope) -> tuple[tuple[int, int], ...]:
        """Rows and their stride. In turn: the stride, the last offset and even a uint32 wrap."""
        if self.of(scope) == "any" and LAYOUT.has_gaps(scope):
            return (2, 2**31), (3, 2**30), (5, 2**30)
        return ()

    def aimed(self, scope: Scope) -> Iterator[Logits]:
        width, dtype = len(_FIRST_ROW), DTYPE.nearest(scope, "float16")
        for rows, stride in self.far_layouts(scope):
            yield Logits(width, (_FIRST_ROW, *[_LATER_ROW] * (rows - 1)), dtype, stride - width)

    def fit(self, case: Case, scope: Scope) -> Case | None:
        return None if case.is_far and self.of(scope) == "32-bit" else case


OFFSETS = Offsets()
