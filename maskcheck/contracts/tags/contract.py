"""structural-tag: a matcher allows any free text, and after a trigger only a right tool call.

matcher = target(structural_tag, tokens, stop_tokens, vocab_size)  # raises to refuse the tag
matcher.fill(bitmask, row); matcher.accept(token) -> bool; matcher.rollback(count)
"""

import functools
from pathlib import Path

from maskcheck.constraints.schema_file import schema_source
from maskcheck.contracts.tags.aimed import PROBES, aimed_cases
from maskcheck.contracts.tags.call import call
from maskcheck.contracts.tags.case import TagCase
from maskcheck.contracts.tags.inputs import cases_from
from maskcheck.contracts.tags.judge import COMPACT, SEPARATORS, SPACED, judge
from maskcheck.contracts.tags.shrink import simpler
from maskcheck.contracts.tags.strategy.cases import stages
from maskcheck.contracts.tags.tags import count_refusals, tags_of
from maskcheck.kit import (
    RUNS,
    Cases,
    Contract,
    Conventions,
    Impact,
    Inputs,
    Option,
    Property,
    Signature,
    impact,
)

_CASES = Cases(
    type=TagCase,
    stages=stages,
    examples=40,
    show=TagCase.show,
    aimed=aimed_cases,
    shipped=Path(__file__).with_name("corpus") / "structural-tag",
    simpler=simpler,
    cost=lambda case: case.cost,
    conclude=count_refusals,
)
STRUCTURAL_TAG = Contract(
    name="structural-tag",
    summary="A matcher allows any free text, and after a trigger only a right tool call.",
    signature=Signature(
        ("structural_tag", "tokens", "stop_tokens", "vocab_size"),
        uses_device=False,
        builds_object=True,
        fills_bitmask=True,
    ),
    properties=(
        RUNS,
        Property(
            "sound",
            "Every output that the masks let finish has only whole tags, with valid values.",
            impact=Impact("a tool call may be malformed", 4),
        ),
        Property(
            "complete",
            "A valid output can be generated, wherever its tokens are cut.",
            impact=impact.VALID_TOKEN_LOST,
        ),
        Property(
            "live",
            "Some token is always allowed, and one that is allowed is accepted.",
            impact=impact.DEAD_REQUEST,
        ),
        Property("rollback", "A rollback restores the mask, across a trigger or an end too."),
    ),
    cases=_CASES,
    call=call,
    judge=judge,
    tags=tags_of,
    conventions=Conventions(
        {
            SEPARATORS: Option(
                (COMPACT, SPACED),
                "The JSON that is owed has no whitespace, or a space after each comma and colon.",
            )
        },
        PROBES,
    ),
    inputs=Inputs(
        ("tag",),
        functools.partial(cases_from, _CASES),
        help={"tag": ("FILE", "check this structural tag, or the one in this request")},
        from_python={"tag": schema_source},
    ),
    position=57,
)
