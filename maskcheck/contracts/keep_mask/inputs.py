"""Where keep-mask cases come from: the stages of the search, and recorded logits."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from maskcheck.cases import keep_mask as cases
from maskcheck.cases.keep_mask import KeepMaskCase
from maskcheck.cases.logits import Logits, without_runs
from maskcheck.contracts._forms import without_forms
from maskcheck.kit import Option, Scope, Stage
from maskcheck.strategies import domains, keep_mask_cases
from maskcheck.strategies.logits import Size

SHARES: Mapping[Size, float] = {
    "small": 0.865,
    "medium": 0.11,
    "tall": 0.012,
    "wide": 0.009,
    "long-tail": 0.004,
}
SETTINGS: tuple[Mapping[str, float], ...] = (
    {"top_p": 0.9},
    {"top_p": 0.99},
    {"top_k": 50},
    {"min_p": 0.05},
    {"temperature": 0.7, "top_k": 50, "top_p": 0.9},
)


def fit(case: KeepMaskCase, scope: Scope) -> KeepMaskCase | None:
    return cases.within(case, scope.domain, scope.keywords)


def simpler(case: KeepMaskCase) -> Iterator[KeepMaskCase]:
    yield from (case.with_rows(rows) for rows in without_runs(case.rows))
    yield from cases.simpler(case)


def stages(scope: Scope, cases_of: Callable[..., Any] = keep_mask_cases) -> list[Stage[Any]]:
    options = {"domain": without_forms(scope.domain), "keywords": scope.keywords}
    return [
        Stage(size, cases_of(size, nightly=scope.profile == "nightly", **options), share)
        for size, share in SHARES.items()
    ]


def at_setting(setting: Mapping[str, float]) -> KeepMaskCase:
    if setting.get("top_k", 0) % 1:
        raise ValueError("top_k should be a whole number")
    params: dict[str, Any] = {k: int(v) if k == "top_k" else float(v) for k, v in setting.items()}
    return KeepMaskCase(Logits(1, ((0.0,),)), **params)


def recorded_case(
    row: tuple[float, ...], dtype: Any, setting: Mapping[str, float], scope: Scope
) -> KeepMaskCase:
    case = fit(at_setting(setting).but(logits=Logits(len(row), (row,), dtype)), scope)
    if case is None:
        raise ValueError(outside_the_domain(dtype))
    return case


def outside_the_domain(dtype: str) -> str:
    return (
        f"it is outside the target's domain, by its dtype ({dtype}), its temperature, or a "
        "logit too large for --domain values=ordinary"
    )


def domain_options(keys: domains.Keys) -> dict[str, Option]:
    return {
        key: Option(*entry, many=key == "dtype", widens=key in ("values", "top-p"))
        for key, entry in keys.items()
    }
