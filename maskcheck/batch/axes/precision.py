"""The precision in which a target works on half-precision logits."""

from collections.abc import Callable, Iterator
from typing import Any

from maskcheck.batch.axis import Axis, Hint
from maskcheck.batch.logits import Logits
from maskcheck.batch.numbers import Dtype
from maskcheck.model.faults import Fault
from maskcheck.model.hints import Allowance
from maskcheck.model.scope import Scope


class Precision(Axis):
    key = "precision"
    values = (("float32", ""), ("input", "the target computes in the logits' dtype"))

    def __init__(self, may_be_rounding: Callable[[Fault], bool] = lambda fault: False) -> None:
        self._may_be_rounding = may_be_rounding

    def working(self, logits: Logits, scope: Scope) -> Dtype:
        """The dtype whose rounding the oracle allows."""
        return logits.dtype if self.of(scope) == "input" else "float32"

    def hints(self, scope: Scope) -> Iterator[Hint]:
        def may_explain(case: Any, fault: Fault) -> bool:
            return case.logits.dtype != "float32" and self._may_be_rounding(fault)

        words = "it computes in the logits' own half precision"
        yield Allowance(words, self.key, "input", may_explain)


PRECISION = Precision()
