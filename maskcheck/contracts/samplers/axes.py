"""The domain keys of batch-sampler."""

from maskcheck.batch.axis import Axis
from maskcheck.batch.listing import Axes
from maskcheck.contracts.samplers.case import KEYWORDS, BatchSamplerCase
from maskcheck.kit import Scope


class TopLogProbs(Axis):
    """It gives no hint, since a sampler that loses the top log-probs looks just the same."""

    key = "top-logprobs"
    values = (("any", ""), ("none", "logprobs is always 0, which asks only for the given token's"))

    def fit(self, case: BatchSamplerCase, scope: Scope) -> BatchSamplerCase:
        if self.of(scope) == "any":
            return case
        requests = (one.but(logprobs=0) if one.logprobs else one for one in case.requests)
        return case.but(requests=tuple(requests))


def usable(scope: Scope) -> tuple[str, ...]:
    """The keywords that a request may use. A grammar means nothing without the tokens' bytes."""
    has_bytes = "tokens" in scope.keywords
    return tuple(k for k in KEYWORDS if k in scope.keywords and (has_bytes or k != "grammar"))


def _within_keywords(case: BatchSamplerCase, scope: Scope) -> BatchSamplerCase | None:
    return case if case.used.issubset(usable(scope)) else None


TOP_LOG_PROBS = TopLogProbs()
AXES: Axes[BatchSamplerCase] = Axes((TOP_LOG_PROBS,), _within_keywords)
