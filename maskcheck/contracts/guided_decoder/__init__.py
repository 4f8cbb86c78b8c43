"""guided-decoder: each request of a batch gets its grammar's rows, and fails alone at a dead end.

decoder = target(tokens, stop_tokens, vocab_size, slots, max_draft)
decoder.admit(slot, grammar); decoder.release(slot)
decoder.mask_draft(logits, {slot: drafts so far}); decoder.rollback_drafts()
decoder.mask(logits, {slot: drafts}) -> {slot: reason}
decoder.commit({slot: tokens}) -> {slot: reason}
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from maskcheck.cases import grammar_simpler
from maskcheck.cases.grammar import Vocabulary, abridged
from maskcheck.cases.guided import BROKEN_GRAMMAR, Admit, Finish, Schedule, Step, Turn
from maskcheck.contracts.guided_decoder.aimed import aimed_cases
from maskcheck.contracts.guided_decoder.call import Outcome, serve
from maskcheck.contracts.guided_decoder.judge import judge
from maskcheck.contracts.guided_decoder.tags import schedule_tags
from maskcheck.kit import (
    RUNS,
    BitsPicture,
    Cases,
    Contract,
    Domain,
    Inputs,
    Option,
    Property,
    Scope,
    Signature,
    Stage,
    impact,
    read_tokenizer,
)


def stages(scope: Scope, words: Vocabulary | None = None) -> list[Stage[Schedule]]:
    from maskcheck.strategies.guided import schedules

    def stage(name: str, slots: int, steps: int, max_draft: int, share: float) -> Stage[Schedule]:
        cases = schedules(
            slots=slots,
            steps=steps,
            max_draft=max_draft,
            drafts=scope.domain["drafts"],
            bans=scope.domain["bans"] == "any",
            bad_input="bad-input" in scope.properties,
            vocabulary=words,
        )
        return Stage(name, cases, share)

    if words:
        return [stage("tokenizer", 2, 3, 2, 1)]
    return [stage("alone", 1, 5, 3, 0.3), stage("pair", 2, 4, 3, 0.4), stage("batch", 4, 5, 4, 0.3)]


def cases_from(inputs: Mapping[str, str]) -> Cases[Schedule]:
    words = read_tokenizer(inputs["tokenizer"])
    return replace(
        CONTRACT.cases,
        stages=lambda scope: stages(scope, words),
        examples=12,
        aimed=lambda scope: (),
        shipped=None,
        # At its true cost, a case would use up the shrinking budget before it lost a token.
        cost=lambda case: min(case.cost, 5),
    )


def fit(case: Schedule, scope: Scope) -> Schedule | None:
    size, turns = case.vocabulary.size, case.turns
    uses = {
        "drafts": any(turn.drafts for turn in turns),
        "loop": any(isinstance(event, Step) and event.drafting for event in case.events),
        "bans": any(turn.banned for turn in turns),
        "bad-input": any(not 0 <= turn.token < size for turn in turns)
        or any(isinstance(e, Admit) and e.grammar == BROKEN_GRAMMAR for e in case.events),
    }
    lacks = {
        "drafts": scope.domain["drafts"] == "none",
        "loop": scope.domain["drafts"] != "any",
        "bans": scope.domain["bans"] == "none",
        "bad-input": "bad-input" not in scope.properties,
    }
    return None if any(uses[key] and lacks[key] for key in uses) else case


def _show_turn(turn: Turn) -> str:
    drafts = f" drafts {list(turn.drafts)}" if turn.drafts else ""
    bans = f" bans {list(turn.banned)}" if turn.banned else ""
    return f"slot {turn.slot}{drafts}{bans} wants {[*turn.drafts[: turn.agree], turn.token]}"


def _show_event(event: Admit | Step | Finish) -> str:
    if isinstance(event, Admit):
        grammar = "no grammar" if event.grammar is None else event.grammar.replace("\n", " ; ")
        return f"admit to slot {event.slot}: {grammar}"
    if isinstance(event, Finish):
        return f"finish slot {event.slot}"
    turns = abridged([_show_turn(turn) for turn in event.turns], 6)
    return f"{'draft and step' if event.drafting else 'step'}: {'; '.join(turns)}"


def show(case: Schedule) -> Iterator[str]:
    yield str(case.vocabulary)
    yield from abridged([_show_event(event) for event in case.events])


_DOMAIN = {
    "drafts": Option(("any", "verified", "none"), "`verified` leaves out the drafting loop."),
    "bans": Option(("any", "none"), "Whether the engine masks some tokens itself."),
}
CONTRACT: Contract[Schedule, Outcome] = Contract(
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
        Property("draft-dead-end", "A dead end among drafts unguides the rest, and fails nothing."),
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
    cases=Cases(
        type=Schedule,
        stages=stages,
        examples=400,
        show=show,
        aimed=aimed_cases,
        cost=lambda case: case.cost,
        shipped=Path(__file__).with_name("cases"),
        simpler=grammar_simpler.schedules,
    ),
    call=serve,
    judge=judge,
    tags=schedule_tags,
    pictures=(BitsPicture,),
    domain=Domain(_DOMAIN, fit),
    inputs=Inputs(("tokenizer",), cases_from),
    position=60,
)
