"""guided-decoder: each request of a batch gets its grammar's rows, and fails alone at a dead end.

decoder = target(tokens, stop_tokens, vocab_size, slots, max_draft)
decoder.admit(slot, grammar); decoder.release(slot)
decoder.mask_draft(logits, {slot: drafts so far}); decoder.rollback_drafts()
decoder.mask(logits, {slot: drafts}) -> {slot: reason}
decoder.commit({slot: tokens}) -> {slot: reason}
"""

from pathlib import Path

from maskcheck.contracts.grammars import shrink
from maskcheck.contracts.grammars.aimed.guided import aimed_cases
from maskcheck.contracts.grammars.axes import GUIDED_AXES
from maskcheck.contracts.grammars.call.guided import Outcome, serve
from maskcheck.contracts.grammars.case.guided import Schedule
from maskcheck.contracts.grammars.inputs.cases import for_decoders
from maskcheck.contracts.grammars.judge.guided import judge
from maskcheck.contracts.grammars.strategy.guided import stages
from maskcheck.contracts.grammars.tags import schedule_tags
from maskcheck.kit import RUNS, BitsPicture, Cases, Contract, Property, Signature, impact

_CASES = Cases(
    type=Schedule,
    stages=stages,
    examples=400,
    show=Schedule.show,
    aimed=aimed_cases,
    cost=lambda case: case.cost,
    shipped=Path(__file__).parents[1] / "corpus" / "guided-decoder",
    simpler=shrink.schedules,
)
GUIDED_DECODER: Contract[Schedule, Outcome] = Contract(
    name="guided-decoder",
    summary="Each request of a batch gets its grammar's rows, and fails alone at a dead end.",
    signature=Signature(
        ("tokens", "stop_tokens", "vocab_size", "slots", "max_draft"),
        ("device",),
        builds_object=True,
    ),
    properties=(
        RUNS,
        Property("rows", "A guided row keeps exactly the tokens that the grammar allows."),
        Property("unguided", "The rows of a request with no grammar are left alone."),
        Property("draft-rows", "The row after a valid draft is that of the text with the draft."),
        Property("rollback", "After drafts, the rows are those of exactly the committed tokens."),
        Property("support", "No row that reaches softmax is all -inf.", impact=impact.DEAD_REQUEST),
        Property(
            "dead-end",
            "A request with no valid token fails, with its row left unguided.",
            impact=impact.FORBIDDEN_TOKEN,
        ),
        Property(
            "draft-dead-end",
            "A dead end among drafts leaves the rows from there on unguided, and fails nothing.",
        ),
        Property(
            "commits",
            "A request fails in the step in which verification reaches a dead end.",
            impact=impact.FORBIDDEN_TOKEN,
        ),
        Property(
            "isolation", "No request fails without a cause of its own.", impact=impact.DEAD_REQUEST
        ),
        Property("bad-input", "A broken grammar or a token out of range fails that request."),
    ),
    cases=_CASES,
    call=serve,
    judge=judge,
    tags=schedule_tags,
    pictures=(BitsPicture,),
    domain=GUIDED_AXES.domain(),
    inputs=for_decoders(_CASES),
    position=60,
)
