"""Whether the temperature may be 0, which is greedy.

Only the masks and the samplers take 0 by default, so its hint is in `contracts/masks/axes.py`.
"""

from maskcheck.batch.axis import Axis
from maskcheck.batch.case import Case
from maskcheck.model.scope import Scope


class Temperature(Axis):
    key = "temperature"
    values = (("any", "the temperature may also be 0, which means greedy"), ("positive", ""))

    def __init__(self, lowest: float) -> None:
        self._lowest = lowest
        """No case has a temperature between 0 and this."""

    def may_be_zero(self, scope: Scope) -> bool:
        return self.of(scope) == "any"

    def fit(self, case: Case, scope: Scope) -> Case | None:
        temperatures = case.values("temperature")
        if 0 in temperatures and not self.may_be_zero(scope):
            return None
        return None if any(0 < one < self._lowest for one in temperatures) else case
