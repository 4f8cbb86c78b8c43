"""The domain keys of penalties: the shared axes that it lists, and its own.

Its own give no hints. Code that silently cuts a long history or a large bias short has a bug.
"""

import math

import numpy as np

from maskcheck.batch.axes import (
    ARRAYS,
    CALLS,
    DTYPE,
    LAYOUT,
    OFFSETS,
    PART,
    ROWS,
    SHAPE,
    Parameters,
    Values,
)
from maskcheck.batch.axis import Axis
from maskcheck.batch.listing import Axes
from maskcheck.contracts.penalties.case import KEYWORDS, PENALTIES, PenaltiesCase, length
from maskcheck.kit import Scope

SHORT_HISTORY, SHORT_BIAS = 2048, 1024
FLOAT16_OUTPUT = 32_000
"""The longest output beside float16 logits: frequency times a larger count may overflow."""
_LEAST_REPETITION, _MOST_REPETITION = 0.1, 2.0
_MAX_LOGIT = 1e4


class HistoryLength(Axis):
    key = "history"
    values = (("any", ""), ("short", f"prompt and output have at most {SHORT_HISTORY} tokens"))

    def is_short(self, scope: Scope) -> bool:
        return self.of(scope) == "short"

    def fit(self, case: PenaltiesCase, scope: Scope) -> PenaltiesCase | None:
        for request in set(case.requests):
            if self.is_short(scope) and length(request.history) > SHORT_HISTORY:
                return None
            if case.logits.dtype == "float16" and length(request.output_tokens) > FLOAT16_OUTPUT:
                return None
        return case


class BiasTokens(Axis):
    key = "bias-tokens"
    values = (("any", ""), ("few", f"a row's bias names at most {SHORT_BIAS} tokens"))

    def fit(self, case: PenaltiesCase, scope: Scope) -> PenaltiesCase | None:
        most = max(map(len, case.of_each_row("logit_bias")), default=0)
        return None if self.of(scope) == "few" and most > SHORT_BIAS else case


class PenaltyValues(Values):
    def fit(self, case: PenaltiesCase, scope: Scope) -> PenaltiesCase | None:
        array = case.logits.array
        largest = np.abs(array[array != -math.inf]).max(initial=0)
        fits = np.isfinite(largest) if self.are_extreme(scope) else largest <= _MAX_LOGIT
        return case if fits else None


class Repetition(Axis):
    key = "repetition"
    values = (
        ("ordinary", "the repetition penalty is between 0.1 and 2"),
        ("extreme", "it is between 1e-46 and 100"),
    )
    widens = True

    def is_extreme(self, scope: Scope) -> bool:
        return self.of(scope) == "extreme"

    def fit(self, case: PenaltiesCase, scope: Scope) -> PenaltiesCase | None:
        penalties = case.values("repetition_penalty")
        is_ordinary = all(_LEAST_REPETITION <= one <= _MOST_REPETITION for one in penalties)
        return case if is_ordinary or self.is_extreme(scope) else None


def _within_keywords(case: PenaltiesCase, scope: Scope) -> PenaltiesCase | None:
    return None if any(map(case.uses, set(KEYWORDS) - scope.keywords)) else case


HISTORY, REPETITION = HistoryLength(), Repetition()

AXES: Axes[PenaltiesCase] = Axes(
    (
        DTYPE,
        LAYOUT,
        CALLS,
        OFFSETS,
        ROWS,
        Parameters(PenaltiesCase),
        HISTORY,
        BiasTokens(),
        PenaltyValues(),
        REPETITION,
        SHAPE,
        ARRAYS,
        PART,
    ),
    _within_keywords,
    # Code often returns early, without a look at its arguments, when there is nothing to do.
    is_telling=lambda case: not case.rows or any(map(case.feels, PENALTIES)),
)
