"""bitmask-valid and bitmask-apply."""

from pathlib import Path

from maskcheck.batch.contract import with_axes
from maskcheck.batch.logits import Logits, Recipe
from maskcheck.batch.strategy import stages_of
from maskcheck.contracts.bitmasks import aimed, forms, shrink, strategy, tags
from maskcheck.contracts.bitmasks.axes import APPLY_AXES, VALID_AXES
from maskcheck.contracts.bitmasks.call import call_apply, call_valid
from maskcheck.contracts.bitmasks.case import BitmaskApplyCase, BitmaskValidCase
from maskcheck.contracts.bitmasks.judge import judge_apply, judge_valid
from maskcheck.kit import (
    MEMORY,
    RUNS,
    BitsPicture,
    Cases,
    Contract,
    Conventions,
    Option,
    Property,
    Signature,
    impact,
)

_CORPUS = Path(__file__).with_name("corpus")

BITMASK_VALID = Contract(
    name="bitmask-valid",
    summary="Whether a bitmask row allows any token.",
    signature=Signature(("row", "vocab_size")),
    properties=(
        RUNS,
        Property("output", "The answer is a bool."),
        MEMORY,
        Property("input-unchanged", "The row is left alone.", impact=impact.SIDE_EFFECT),
        Property(
            "live-row",
            "A row allows a token if any bit below vocab_size is set.",
            impact=impact.DEAD_REQUEST,
        ),
        Property(
            "dead-row",
            "Any other row allows no token, whatever its bits from vocab_size up hold.",
            impact=impact.DEAD_REQUEST,
        ),
    ),
    cases=Cases(
        type=BitmaskValidCase,
        stages=stages_of(strategy.draw_valid_case, strategy.VALID_SHARES),
        examples=800,
        show=BitmaskValidCase.show,
        aimed=aimed.aimed_valid_cases,
        shipped=_CORPUS / "bitmask-valid",
        simpler=shrink.simpler_valid,
        digest=lambda case: case.digest,
    ),
    call=call_valid,
    judge=judge_valid,
    tags=tags.valid_tags,
    pictures=(BitsPicture,),
    domain=VALID_AXES.domain(forms.recognise_valid),
    position=30,
)

_APPLY = Contract(
    name="bitmask-apply",
    summary="Sets the logits of forbidden tokens to -inf, in place.",
    signature=Signature(("logits", "bitmask"), ("vocab_size", "indices")),
    properties=(
        RUNS,
        Property(
            "output", "A target that returns new logits always does, and leaves its own alone."
        ),
        MEMORY,
        Property(
            "bitmask-unchanged",
            "The bitmask and the indices are left alone.",
            impact=impact.SIDE_EFFECT,
        ),
        Property("forbidden", "Each forbidden token becomes -inf.", impact=impact.FORBIDDEN_TOKEN),
        Property("allowed", "Each allowed token keeps its logit, bit for bit."),
        Property(
            "other-columns",
            "Columns past vocab_size are left alone. Those past the bitmask follow the convention.",
        ),
        Property("other-rows", "Rows that indices leaves out are kept.", needs=("indices",)),
    ),
    cases=Cases(
        type=BitmaskApplyCase,
        stages=stages_of(strategy.draw_apply_case, strategy.APPLY_SHARES),
        examples=800,
        show=BitmaskApplyCase.show,
        aimed=aimed.aimed_apply_cases,
        shipped=_CORPUS / "bitmask-apply",
        simpler=shrink.simpler_apply,
        cost=lambda case: case.logits.cost,
        digest=lambda case: case.digest,
    ),
    call=call_apply,
    judge=judge_apply,
    tags=tags.apply_tags,
    pictures=(BitsPicture,),
    conventions=Conventions(
        {
            "uncovered": Option(
                ("kept", "masked"),
                "kept: columns past the bitmask's last word are left alone; masked: they become "
                "-inf",
            )
        },
        probes=(BitmaskApplyCase(Logits(64, (Recipe(),)), 1, ((-1,),)),),
    ),
    position=40,
)
BITMASK_APPLY = with_axes(_APPLY, APPLY_AXES, aimed.around, forms.recognise_apply, aimed.uneven)
