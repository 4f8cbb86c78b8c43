"""Judges a matcher's masks, and the texts that they let through."""

from collections.abc import Iterator, Mapping

from maskcheck.constraints.verdict.faults import judge_texts
from maskcheck.constraints.verdict.outcome import Attempt, Outcome
from maskcheck.constraints.verdict.readings import shown
from maskcheck.contracts.schemas.axes import OWED
from maskcheck.contracts.schemas.call.vocabulary import DEFAULT
from maskcheck.contracts.schemas.case import SchemaCase
from maskcheck.kit import RUNS, Fault, Judgement, Scope, Tested
from maskcheck.oracle import json_schema


def judge(
    case: SchemaCase, outcome: Outcome, scope: Scope, conventions: Mapping[str, str]
) -> Judgement:
    if outcome.refusal and json_schema.is_plain_core(case.parsed):
        sentence = "The target refuses a schema from the plain core of JSON Schema."
        yield Fault(RUNS.name, sentence, (f"it raised {outcome.refusal}",), kind="refused")
    if not outcome.attempts:
        return
    yield Tested("live")
    yield from judge_texts(outcome, OWED.liberties(scope))
    for row, attempt in sorted(enumerate(outcome.attempts), key=lambda one: len(one[1].text)):
        yield from _judge_masks(case, row, attempt)


def _judge_masks(case: SchemaCase, row: int, attempt: Attempt) -> Iterator[Fault]:
    if attempt.end in ("finished", "blocked"):
        return
    head = attempt.text[: attempt.reached]
    where = f"After {shown(head)}" if head else "At the start"
    if attempt.token is None:
        # An empty first row is right for a schema that nothing satisfies. `complete` has the rest.
        if head:
            yield Fault("live", f"{where}, no token is allowed.", kind="dead-end", row=row)
        return
    token = f"{where}, token {(case.vocabulary or DEFAULT).name(attempt.token)}"
    if attempt.end == "special":
        yield Fault("json", f"{token} is allowed, which is no text.", kind="special", row=row)
    elif attempt.end == "rejected":
        yield Fault("live", f"{token} is allowed, but then rejected.", kind="rejected", row=row)
    else:
        sentence = f"{token} is masked, though other tokens finish {shown(attempt.text)}."
        yield Fault("complete", sentence, kind="token", row=row)
