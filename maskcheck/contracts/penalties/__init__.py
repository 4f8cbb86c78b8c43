"""penalties: repetition, frequency and presence penalties, and the logit bias."""

from collections.abc import Mapping
from pathlib import Path

from maskcheck.cases.penalties import HISTORIES, KEYWORDS, PENALTIES, PenaltiesCase, within
from maskcheck.cases.penalties_simpler import simpler
from maskcheck.contracts.penalties import compare, conventions
from maskcheck.contracts.penalties.call import Answer, call
from maskcheck.contracts.penalties.hints import hints
from maskcheck.contracts.penalties.judge import judge
from maskcheck.contracts.penalties.tags import tags
from maskcheck.kit import (
    MEMORY,
    RUNS,
    Cases,
    Comparison,
    Contract,
    Conventions,
    Domain,
    Option,
    Property,
    Scope,
    Signature,
    Stage,
    impact,
)
from maskcheck.strategies.penalties import DOMAIN, Size, aimed_cases, penalties_cases

_SHARES: Mapping[Size, float] = {
    "small": 0.82,
    "medium": 0.1,
    "long": 0.05,
    "tall": 0.01,
    "wide": 0.02,
}


def _stages(scope: Scope) -> list[Stage[PenaltiesCase]]:
    return [
        Stage(size, penalties_cases(size, domain=scope.domain, keywords=scope.keywords), share)
        for size, share in _SHARES.items()
    ]


CONTRACT: Contract[PenaltiesCase, Answer] = Contract(
    name="penalties",
    summary="Repetition, frequency and presence penalties, and the logit bias.",
    signature=Signature(
        ("logits",),
        KEYWORDS,
        # It needs something to apply, and some tokens to apply it to.
        required=((*PENALTIES, "logit_bias"), (*HISTORIES, "logit_bias")),
    ),
    properties=(
        RUNS,
        Property("output", "The answer has the logits' shape and device, and no narrower a dtype."),
        MEMORY,
        Property(
            "input-unchanged",
            "Histories, penalties and biases are left alone.",
            impact=impact.SIDE_EFFECT,
        ),
        Property("neg-inf", "A logit of -inf stays -inf.", impact=impact.FORBIDDEN_TOKEN),
        Property("no-nan", "No finite logit becomes NaN.", impact=impact.DEAD_REQUEST),
        Property("other-tokens", "A token that no step applies to keeps its value."),
        Property("other-rows", "A row that no step applies to keeps its values."),
        Property(
            "repetition",
            "A seen token's logit is divided if positive and multiplied if negative, once.",
            needs=("repetition_penalty",),
        ),
        Property(
            "frequency",
            "The penalty is subtracted for each time that the token is in the output.",
            needs=("frequency_penalty",),
        ),
        Property(
            "presence",
            "The penalty is subtracted once if the token is in the output.",
            needs=("presence_penalty",),
        ),
        Property("bias", "A token's bias is added to its logit.", needs=("logit_bias",)),
        Property("combined", "Several steps apply in one order, the same for every case."),
        Property(
            "rounded-once",
            "Half-precision logits are worked on in float32, and rounded once.",
            strict=True,
        ),
    ),
    cases=Cases(
        type=PenaltiesCase,
        stages=_stages,
        examples=600,
        show=PenaltiesCase.show,
        aimed=lambda scope: aimed_cases(scope.domain, scope.keywords, scope.profile == "nightly"),
        shipped=Path(__file__).with_name("cases"),
        simpler=simpler,
        cost=lambda case: case.cost,
        digest=lambda case: case.logits.digest,
    ),
    call=call,
    judge=judge,
    tags=tags,
    conventions=Conventions(conventions.OPTIONS, conventions.PROBES, conventions.irrelevant),
    domain=Domain(
        {
            key: Option(values, summary, many=key == "dtype", widens="extreme" in values)
            for key, (values, summary) in DOMAIN.items()
        },
        fit=lambda case, scope: within(case, scope.domain, scope.keywords),
        hints=hints,
    ),
    comparison=Comparison((compare.ROUNDING,), compare.differ),
    position=80,
)
