"""Where speculative cases come from, and how they are fitted to a target."""

from collections.abc import Iterator, Mapping

from maskcheck.cases import power
from maskcheck.cases.speculative import Listed, Sampled, SpeculativeCase, Swept, within
from maskcheck.contracts.sample import pace
from maskcheck.kit import Ask, CannotCheck, Form, Option, Recognised, Scope, Stage
from maskcheck.oracle.speculative import RULES, chain
from maskcheck.strategies.speculative import DOMAIN, Family, aimed_cases, speculative_cases

OPTIONS = {
    key: Option(*entry, widens=key in ("drafts", "draft-probs", "greedy"))
    for key, entry in DOMAIN.items()
}
CONVENTIONS = {
    "rule": Option(
        RULES, "accept each draft with p / q; or the longest prefix that passes; or each with p"
    )
}
SHARES: Mapping[Family, float] = {
    "listed": 0.44,
    "rare-coins": 0.35,
    "swept": 0.06,
    "sampled": 0.11,
    "wide": 0.03,
    "deep": 0.01,
}
# The domain key and value that add a kind of request, and the keyword that the target needs for it.
_ON_REQUEST = (
    ("drafts", "tree", "parents", "trees"),
    ("greedy", "mixed", "greedy", "greedy requests"),
)
# Both drafts are accepted 25% of the time by the token rule, 44% by block, and 14% by target-only.
_APART = ((0.25, 0.75),), ((0.75, 0.25),), chain(2)
PROBES = (
    SpeculativeCase(*_APART, Swept((2,), bits=12, bits_per_call=1)),
    SpeculativeCase(*_APART, Sampled((2,), batch=4000, calls=8)),
)


def irrelevant(case: SpeculativeCase) -> list[str]:
    if isinstance(case.plan, Listed) and not any(map(case.is_rare_and_sure, case.plan.requests)):
        return ["rule"]
    return []


def fit(case: SpeculativeCase, scope: Scope) -> SpeculativeCase | None:
    return within(case, scope.domain, scope.keywords)


def stages(scope: Scope) -> list[Stage[SpeculativeCase]]:
    left_out = set()
    if "uniforms" not in scope.keywords:
        left_out.add("swept")
    if scope.domain["power"] == power.NONE:
        left_out |= {"sampled", "deep"}
    if scope.domain["greedy"] == "always":
        left_out |= {"swept", "sampled", "deep"}
    return [
        Stage(family, speculative_cases(family, scope.domain, scope.keywords), share)
        for family, share in SHARES.items()
        if family not in left_out
    ]


def aimed(scope: Scope) -> Iterator[SpeculativeCase]:
    return aimed_cases(scope.domain)


def recognise(ask: Ask, scope: Scope) -> Recognised:
    """Settles the power, and says which of the target's keywords no case will put to use."""
    unused = []
    for key, value, keyword, requests in _ON_REQUEST:
        if scope.domain[key] == value and keyword not in scope.keywords:
            raise CannotCheck(f"--domain {key}={value} needs a target that takes {keyword}=")
        if keyword in scope.keywords and scope.domain[key] == OPTIONS[key].values[0]:
            unused.append(
                f"it takes {keyword}=, but gets {requests} only with --domain {key}={value}"
            )
    if scope.domain["power"] != power.AUTO or scope.domain["greedy"] == "always":
        return Recognised(sentences=tuple(unused))
    return Recognised({"power": _affordable_power(ask, scope)}, tuple(unused))


def _affordable_power(ask: Ask, scope: Scope) -> str:
    def seconds_for(batch: int) -> float | None:
        case = fit(SpeculativeCase(*_APART, Sampled((2,), batch, pace.TIMED_CALLS)), scope)
        verified = case and ask(case, scope)
        return verified.seconds if verified else None

    rate = pace.draws_a_second(seconds_for)
    chosen = pace.affordable_power(rate)
    # With uniforms, the distribution is worked out exactly, from few requests.
    if chosen == power.NONE and "lossless" in scope.properties and "uniforms" not in scope.keywords:
        raise pace.too_slow(rate, "that it is lossless (unless it takes uniforms=)")
    return chosen


def hints(scope: Scope) -> Iterator[Form[SpeculativeCase]]:
    yield Form(
        "rows of 0 or NaN after an impossible draft",
        "dead-rows",
        ("valid",),
        present=lambda case: case.dead_rows != "valid",
        telling=_lists_an_impossible_draft,
    )


def _lists_an_impossible_draft(case: SpeculativeCase) -> bool:
    requests = case.plan.requests if isinstance(case.plan, Listed) else ()
    first_row = case.target_model.after(())
    return any(request.drafts and not first_row[request.drafts[0]] for request in requests)
