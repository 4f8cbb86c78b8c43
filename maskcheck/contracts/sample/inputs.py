"""Where sample cases come from, and how they are fitted to a target."""

from collections.abc import Iterator, Mapping
from typing import Any

from maskcheck.cases import power
from maskcheck.cases.keep_mask import KeepMaskCase
from maskcheck.cases.logits import Logits
from maskcheck.cases.sample import SampleCase, within
from maskcheck.contracts.keep_mask import conventions
from maskcheck.contracts.sample import pace
from maskcheck.kit import Ask, Recognised, Scope, Stage
from maskcheck.strategies.sample import Family, aimed_cases, sample_cases

SHARES: Mapping[Family, float] = {
    "small": 0.645,
    "rare-coins": 0.25,
    "medium": 0.08,
    "deep": 0.01,
    "wide": 0.015,
}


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
    return within(case, scope.domain, scope.keywords)


def stages(scope: Scope) -> list[Stage[SampleCase]]:
    nightly = scope.profile == "nightly"
    return [
        Stage(family, sample_cases(family, scope.domain, scope.keywords, nightly), share)
        for family, share in SHARES.items()
    ]


def aimed(scope: Scope) -> Iterator[SampleCase]:
    return aimed_cases(scope.domain, scope.keywords, scope.profile == "nightly")


def recognise(ask: Ask, scope: Scope) -> Recognised:
    """Times the target, to settle the power."""
    if scope.domain["power"] != power.AUTO:
        return Recognised()

    def seconds_for(batch: int) -> float | None:
        case = fit(SampleCase(_row(0.0, -0.5, -1.0, -1.5), batch, pace.TIMED_CALLS), scope)
        draws = case and ask(case, scope)
        return draws.seconds if draws else None

    rate = pace.draws_a_second(seconds_for)
    chosen = pace.affordable_power(rate)
    if chosen == power.NONE and "distribution" in scope.properties:
        raise pace.too_slow(rate, "their distribution")
    return Recognised({"power": chosen})
