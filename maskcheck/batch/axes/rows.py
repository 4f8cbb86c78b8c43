"""Whether a batch may be empty."""

from collections.abc import Iterator, Sequence

from maskcheck.batch.axis import Axis, Hint
from maskcheck.batch.case import Case
from maskcheck.batch.choices import Chooser
from maskcheck.model.hints import Form
from maskcheck.model.scope import Scope


class Rows(Axis):
    key = "rows"
    values = (("any", "a batch may be empty"), ("non-empty", ""))
    if_unlisted = "non-empty"

    def may_be_empty(self, scope: Scope) -> bool:
        return self.of(scope) == "any"

    def draw(self, choose: Chooser, scope: Scope, counts: Sequence[int]) -> int:
        count = choose(counts)
        return count if self.may_be_empty(scope) else max(count, 1)

    def fit(self, case: Case, scope: Scope) -> Case | None:
        return case if case.rows or self.may_be_empty(scope) else None

    def hints(self, scope: Scope) -> Iterator[Hint]:
        yield Form("an empty batch", self.key, ("non-empty",), lambda case: not case.rows)


ROWS = Rows()
