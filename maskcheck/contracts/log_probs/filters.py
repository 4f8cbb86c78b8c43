"""The tokens that top-k and top-p leave, for a target that makes the sampler's cut itself.

Only cuts on which every right sampler agrees are used, so a log-prob has one right value. Ties and
rounding at the cut are the business of the keep mask's contract.
"""

import itertools
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from maskcheck.batch.axes import PRECISION
from maskcheck.batch.axes.labels import IGNORED_LABEL
from maskcheck.batch.axis import Axis
from maskcheck.contracts.log_probs.case import SoftmaxCase
from maskcheck.kit import Form, Scope
from maskcheck.oracle.keep_mask import PRECISIONS, Conventions, Params, Ranking, right_cuts

_EVERY_SAMPLER = tuple(
    Conventions(order, top_k_ties=ties, top_p_ties=ties)
    for order, ties in itertools.product(("sequential", "joint"), ("all", "split"))
)


def _ranking(case: SoftmaxCase, row: int, dtype: str) -> tuple[Ranking, Params]:
    logits, temperature = case.logits.array[row, case.live[row]].tolist(), case.temperatures[row]
    params = Params(temperature, case.top_k, case.top_p)
    return Ranking(logits, temperature, PRECISIONS[dtype]), params


def _has_one_right_cut(case: SoftmaxCase, row: int, dtype: str) -> bool:
    ranking, params = _ranking(case, row, dtype)
    cuts = {cut for sampler in _EVERY_SAMPLER for cut in right_cuts(ranking, params, sampler)}
    return len(cuts) == 1


def support(case: SoftmaxCase, sampled_token: str) -> NDArray[np.bool_]:
    """The tokens of the distinct rows that share the mass. `sampled_token` is the convention."""
    if not case.is_filtered:
        return case.live
    kept = case.live.copy()
    for row, token in enumerate(case.tokens or ()):
        ranking, params = _ranking(case, row, "float32")
        lowest = ranking.logits[min(right_cuts(ranking, params, Conventions())) - 1]
        kept[row] &= case.logits.array[row] >= lowest
        if sampled_token == "kept" and token != IGNORED_LABEL:
            kept[row, token] = case.live[row, token]
    return kept


class Filters(Axis):
    key = "filters"
    values = (
        ("optional", "top_k and top_p are None when they are off"),
        ("numbers", "they are then the vocabulary's size and 1.0"),
    )

    def give(self, case: SoftmaxCase, scope: Scope) -> dict[str, float | None]:
        if self.of(scope) == "optional":
            return {"top_k": case.top_k, "top_p": case.top_p}
        return {"top_k": case.top_k or case.logits.width, "top_p": case.top_p or 1.0}

    def fit(self, case: SoftmaxCase, scope: Scope) -> SoftmaxCase | None:
        if not case.is_filtered:
            return case
        is_taken = all(name in scope.keywords for name in ("top_k", "top_p") if case.given(name))
        # Engines differ on whether a greedy row is filtered, and topk() refuses too large a k.
        if not is_taken or 0 in case.temperatures or (case.top_k or 0) > case.logits.width:
            return None
        dtype = PRECISION.working(case.logits, scope)
        is_clear = all(_has_one_right_cut(case, row, dtype) for row in range(case.distinct))
        return case if is_clear else None

    def hints(self, scope: Scope) -> Iterator[Form[SoftmaxCase]]:
        def hint(name: str) -> Form[SoftmaxCase]:
            return Form(f"{name}=None", self.key, ("numbers",), lambda case: not case.given(name))

        return (hint(name) for name in ("top_k", "top_p") if name in scope.keywords)

    def simpler(self, case: SoftmaxCase) -> Iterator[SoftmaxCase]:
        if case.top_p is not None:
            yield case.but(top_p=None)
        if case.top_k is not None:
            yield case.but(top_k=None)
            yield from (case.but(top_k=k) for k in (1, 2, case.top_k // 2) if 0 < k < case.top_k)


FILTERS = Filters()
