"""Where sample cases come from, and how they are fitted to a target."""

from collections.abc import Iterator, Mapping
from typing import Any

from maskcheck.cases import power
from maskcheck.cases.keep_mask import KeepMaskCase
from maskcheck.cases.logits import Logits
from maskcheck.cases.sample import SampleCase, within
from maskcheck.contracts._forms import ROW_BY_ROW, form_of
from maskcheck.contracts.keep_mask import conventions
from maskcheck.contracts.keep_mask import inputs as masks
from maskcheck.kit import Scope, Stage
from maskcheck.strategies.sample import Family, aimed_cases, from_wide_rows, sample_cases

SHARES: Mapping[Family, float] = {
    "small": 0.645,
    "rare-coins": 0.25,
    "medium": 0.08,
    "deep": 0.01,
    "wide": 0.015,
}
SETTINGS = (*masks.SETTINGS, {"temperature": 0.7}, {})
"""For recorded logits. A sampler need not take any parameter."""
_RECORDED_DEPTH = 4
"""A recorded row gets this many times the draws of a generated row of its width."""


def _row(*logits: float, **parameters: Any) -> KeepMaskCase:
    return KeepMaskCase(Logits(len(logits), (logits,)), **parameters)


# A sampler may split a tie anew for each draw, so a tie shows only in a higher token's share.
PROBES = tuple(
    SampleCase(filters, repeats=1000, calls=4)
    for filters in (
        _row(0.0, -0.25, -0.75, -1.5, top_k=2, top_p=0.46875),
        _row(0.0, -0.5, -1.5, -1.75, top_p=0.5625, min_p=0.375),
        _row(0.25, *[0.0] * 8, top_k=2),
        _row(0.25, *[0.0] * 8, top_p=0.1875),
    )
)


def irrelevant(case: SampleCase) -> list[str]:
    # Whichever mask temperature 0 gives, the token is a maximum.
    return [*conventions.irrelevant(case.filters), "greedy"]


def fit(case: SampleCase, scope: Scope) -> SampleCase | None:
    row_by_row = form_of(scope, "shape") in ROW_BY_ROW
    if row_by_row and not case.rows:
        return None  # The target would never be called.
    fitted = within(case, scope.domain, scope.keywords)
    if fitted is None and row_by_row and scope.domain["params"] == "scalar":
        # Each call gets its own row's numbers, so the rows may differ.
        return within(case, {**scope.domain, "params": "per-row"}, scope.keywords)
    return fitted


def stages(scope: Scope) -> list[Stage[SampleCase]]:
    nightly, domain = scope.profile == "nightly", scope.domain
    if form_of(scope, "shape") in ROW_BY_ROW:
        domain = {**domain, "rows": "non-empty"}
    return [
        Stage(family, sample_cases(family, domain, scope.keywords, nightly), share)
        for family, share in SHARES.items()
    ]


def aimed(scope: Scope) -> Iterator[SampleCase]:
    return aimed_cases(scope.domain, scope.keywords, scope.profile == "nightly")


def recorded_case(
    row: tuple[float, ...], dtype: Any, setting: Mapping[str, float], scope: Scope
) -> SampleCase:
    filters = masks.at_setting(setting).but(logits=Logits(len(row), (row,), dtype))
    case = fit(from_wide_rows(filters, power.most_draws(scope.domain) * _RECORDED_DEPTH), scope)
    if case is None:
        raise ValueError(masks.outside_the_domain(dtype))
    return case
