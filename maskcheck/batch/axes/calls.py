"""Whether a call stands alone, or among others as in an engine. batch/repeats.py makes them.

It gives no hint, since a stale cache and a reused answer are bugs for most callers.
"""

from collections.abc import Iterator

from maskcheck.batch.axes.dtype import DTYPE
from maskcheck.batch.axis import Axis
from maskcheck.batch.case import BatchCase, Case
from maskcheck.batch.logits import Logits, Recipe
from maskcheck.batch.manner import KEPT_ARGUMENTS, LATER_CALL, PLAIN
from maskcheck.model.scope import Scope

_PADDED_WIDTH = 33 * 1024
"""Past 2**15, and a multiple of every usual block."""
_WORDS = {
    KEPT_ARGUMENTS: "after a call on the same tensors and lists, which were then changed in place",
    LATER_CALL: "a second call, on other tensors, comes before the answer is used",
}


class Calls(Axis):
    key = "calls"
    values = (
        (
            "several",
            "the caller may reuse its arguments after changing them in place, and may read an "
            "answer after the next call",
        ),
        ("single", ""),
    )
    if_unlisted = "single"

    def variants(self, case: Case, scope: Scope) -> Iterator[Case]:
        # The other call repeats the last row, which changes nothing in a batch of one.
        if self.of(scope) == "several" and case.rows > 1:
            yield from (case.but(manner=manner) for manner in _WORDS)

    def aimed(self, scope: Scope) -> Iterator[Logits]:
        """A full row, and then a nearly empty one that is a little narrower. A padded buffer that
        is kept between calls still holds the end of the first."""
        if self.of(scope) == "several":
            dtype = DTYPE.nearest(scope)
            best = ((0, 2.0), (1, 1.0), (2, 0.5))
            yield Logits(_PADDED_WIDTH, (Recipe("uniform", 0, 0.5, 1.0, best),), dtype)
            yield Logits(_PADDED_WIDTH - 12, (Recipe("flat", offset=-30.0, planted=best),), dtype)

    def fit(self, case: Case, scope: Scope) -> Case:
        is_possible = self.of(scope) == "several" and case.rows > 0
        return case if is_possible else next(self.simpler(case), case)

    def simpler(self, case: Case) -> Iterator[Case]:
        if case.manner in _WORDS:
            yield case.but(manner=PLAIN)

    def show(self, case: BatchCase) -> Iterator[str]:
        if case.manner in _WORDS:
            yield f"{_WORDS[case.manner]} ({self.key}=several)"


CALLS = Calls()
