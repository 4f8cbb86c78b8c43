"""The domain key of server."""

from collections.abc import Iterator
from dataclasses import replace

from maskcheck.batch.axis import Axis, Hint
from maskcheck.batch.listing import Axes
from maskcheck.contracts.servers.case import ServerCase
from maskcheck.kit import Allowance, Fault, Scope
from maskcheck.oracle.keep_mask import PRECISIONS, Precision

_FLOAT32 = PRECISIONS["float32"]
_SERVED_FLOAT32 = Precision(8 * _FLOAT32.unit, _FLOAT32.tiny, _FLOAT32.largest)
"""The logits have been through the last RMSNorm and a product, which round eight times at most."""


class SamplerPrecision(Axis):
    key = "precision"
    values = (
        ("float32", ""),
        ("float16", "the server samples in float16"),
        ("bfloat16", "the server samples in bfloat16"),
    )

    def working(self, scope: Scope) -> Precision:
        return _SERVED_FLOAT32 if self.of(scope) == "float32" else PRECISIONS[self.of(scope)]

    def hints(self, scope: Scope) -> Iterator[Hint]:
        def may_explain(case: ServerCase, fault: Fault) -> bool:
            return fault.property in ("log-probs", "top-log-probs") and not fault.kind

        yield Allowance("it samples in half precision", self.key, "bfloat16", may_explain)


def _within_keywords(case: ServerCase, scope: Scope) -> ServerCase | None:
    """A server without chat gets what it can as plain completions."""
    requests = tuple(
        replace(request, endpoint="completions")
        if "chat" not in scope.keywords and request.schema is None and not request.calls_tools
        else request
        for request in case.requests
    )
    is_taken = all(request.keywords <= scope.keywords for request in requests)
    return replace(case, requests=requests) if is_taken else None


PRECISION = SamplerPrecision()
AXES: Axes[ServerCase] = Axes((PRECISION,), _within_keywords)
