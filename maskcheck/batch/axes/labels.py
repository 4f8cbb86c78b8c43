"""Whether a row's token may be the label that losses ignore."""

from typing import Any

from maskcheck.batch.axis import Axis
from maskcheck.model.scope import Scope

IGNORED_LABEL = -100


class IgnoredLabels(Axis):
    """For a case with a field `tokens`."""

    key = "ignored-labels"
    values = (("none", ""), ("any", "a label may also be -100, which gets 0 and no gradient"))
    widens = True

    def are_given(self, scope: Scope) -> bool:
        return self.of(scope) == "any"

    def fit(self, case: Any, scope: Scope) -> Any | None:
        return case if IGNORED_LABEL not in (case.tokens or ()) or self.are_given(scope) else None


IGNORED_LABELS = IgnoredLabels()
