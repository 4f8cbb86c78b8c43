"""What a check of the user's own tag says of each keyword of its schemas."""

import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from maskcheck.constraints.verdict import outcome as of_schema
from maskcheck.constraints.verdict.conclusion import TOO_SLOW
from maskcheck.constraints.verdict.conclusion import conclude as conclude_on_schemas
from maskcheck.constraints.verdict.evidence import Evidence, evidence_of
from maskcheck.contracts.tags.call import Outcome
from maskcheck.contracts.tags.case import TagCase, parse_tag
from maskcheck.contracts.tags.judge import offsets
from maskcheck.kit import Conclusion
from maskcheck.oracle.structural_tag import values_of


@dataclass(frozen=True)
class Problem:
    """Why the check is no pass."""

    sentence: str


def evidence(case: TagCase, outcome: Outcome) -> Iterator[Evidence | Problem]:
    if not case.given:  # The probes of the conventions have a tag of their own.
        return
    if outcome.refusal:
        yield Problem(f"the target refuses the tag: {outcome.refusal}")
    elif len(outcome.followed) < len(case.texts):
        yield Problem(TOO_SLOW)
    values = values_of(case.root)
    attempts: dict[str, list[of_schema.Attempt]] = {}
    for slot, tokens, followed in zip(case.slots, case.texts, outcome.followed, strict=False):
        value = b"".join(tokens)[slot.start : slot.end]
        reached = offsets(tokens)[followed.accepted] - slot.start
        is_finished = len(tokens) in followed.may_stop
        # A text that is stopped before or after its value says nothing of the schema.
        if is_finished or 0 <= reached <= len(value):
            end: of_schema.End = "finished" if is_finished else "blocked"
            attempt = of_schema.Attempt(value, end, min(reached, len(value)))
            attempts.setdefault(values[slot.value].schema, []).append(attempt)
    for schema, its in attempts.items():
        yield evidence_of(schema, of_schema.Outcome(schema, tuple(its)))


def conclude(
    tags: Sequence[str], seen: Sequence[Evidence | Problem], ask: Callable[[TagCase], object]
) -> Conclusion:
    if problems := [one.sentence for one in seen if isinstance(one, Problem)]:
        return Conclusion((), tuple(dict.fromkeys(problems)))
    values = list(itertools.chain.from_iterable(values_of(parse_tag(tag)) for tag in tags))
    names = _tool_names([value.label for value in values])
    schemas = {value.schema: name for value, name in zip(values, names, strict=True)}
    return conclude_on_schemas(schemas, [one for one in seen if isinstance(one, Evidence)])


def _tool_names(begins: Sequence[str]) -> list[str]:
    """The words that set each tag's `begin` apart from the others."""
    words = [re.findall(r"[\w.-]+", begin) for begin in begins]
    own = ([word for word in one if not all(word in other for other in words)] for one in words)
    return [" ".join(one) or f"tag {number}" for number, one in enumerate(own, 1)]
