"""penalties: repetition, frequency and presence penalties, and the logit bias."""

from pathlib import Path

from maskcheck.batch.contract import with_axes
from maskcheck.batch.strategy import stages_of
from maskcheck.contracts.penalties import aimed, compare, conventions, strategy
from maskcheck.contracts.penalties.axes import AXES
from maskcheck.contracts.penalties.call import Answer, call
from maskcheck.contracts.penalties.case import HISTORIES, KEYWORDS, PenaltiesCase
from maskcheck.contracts.penalties.judge import judge
from maskcheck.contracts.penalties.shrink import simpler
from maskcheck.contracts.penalties.tags import tags
from maskcheck.kit import (
    MEMORY,
    RUNS,
    Cases,
    Comparison,
    Contract,
    Conventions,
    Property,
    Signature,
    impact,
)

_OWN: Contract[PenaltiesCase, Answer] = Contract(
    name="penalties",
    summary="Repetition, frequency and presence penalties, and the logit bias.",
    signature=Signature(
        ("logits",),
        KEYWORDS,
        # It needs something to apply, and some tokens to apply it to.
        required=((*PenaltiesCase.PARAMETERS, "logit_bias"), (*HISTORIES, "logit_bias")),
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
        stages=stages_of(strategy.draw_case, strategy.SHARES),
        examples=600,
        show=PenaltiesCase.show,
        aimed=aimed.aimed_cases,
        shipped=Path(__file__).with_name("corpus") / "penalties",
        simpler=simpler,
        cost=lambda case: case.cost,
        digest=lambda case: case.logits.digest,
    ),
    call=call,
    judge=judge,
    tags=tags,
    conventions=Conventions(conventions.OPTIONS, conventions.PROBES, conventions.irrelevant),
    comparison=Comparison((compare.ROUNDING,), compare.differ),
    position=80,
)
PENALTIES = with_axes(_OWN, AXES, aimed.around, uneven=aimed.uneven)
