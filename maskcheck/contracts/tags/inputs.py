"""Cases from the structural tags in a user's request."""

import functools
from collections.abc import Iterator, Mapping
from dataclasses import replace

from hypothesis import strategies as st

from maskcheck.constraints.requests import Kind, naming, read_constraints
from maskcheck.constraints.validator.lazy import check_schema
from maskcheck.contracts.tags import verdict
from maskcheck.contracts.tags.call import Outcome
from maskcheck.contracts.tags.case import MAX_TEXTS, TagCase, parse_tag
from maskcheck.contracts.tags.strategy.cases import (
    drawn_case,
    texts_for_frames,
    texts_for_values,
    write_tag,
)
from maskcheck.kit import Cases, Fault, OwnInput, Stage
from maskcheck.oracle.json_schema import FALSE, KEYWORDS
from maskcheck.oracle.structural_tag import triggers_of, values_of

_TOKENS_IN_A_CASE = 40_000
"""A case is one timed call."""


def read_tags(source: str) -> list[str]:
    found = read_constraints(source)
    with naming(source):
        tags = [write_tag(one.value) for one in found if one.kind is Kind.STRUCTURAL_TAG]
        if not tags:
            held = f", but a {found[0].kind.value}" if found else ""
            raise ValueError(f'it holds no object of "type": "structural_tag"{held}')
        for value in (one for tag in tags for one in values_of(parse_tag(tag))):
            try:
                check_schema(value.schema)
            except ValueError as error:
                raise ValueError(f"in {value.label!r:.80}, {error}") from None
    return tags


def _fixed_cases(tag: str) -> Iterator[TagCase]:
    with_slots = list(texts_for_values(tag))
    texts = [*(text for text, _ in with_slots), *texts_for_frames(tag)]
    slots = [slot for _, slot in with_slots]
    start = tokens = 0
    for end, text in enumerate(texts, 1):
        tokens += len(text)
        if tokens > _TOKENS_IN_A_CASE or end in (start + MAX_TEXTS, len(texts)):
            yield TagCase(tag, tuple(texts[start:end]), given=True, slots=tuple(slots[start:end]))
            start, tokens = end, 0


def cases_from(usual: Cases[TagCase], inputs: Mapping[str, str]) -> Cases[TagCase]:
    tags = read_tags(inputs["tag"])
    with naming(inputs["tag"]):
        fixed = [case for tag in tags for case in _fixed_cases(tag)]
    # A share of 0 is one example. Further examples are further texts, drawn by their seed.
    stages = [
        *(Stage("drawn", _drawn(tag), 1) for tag in tags),
        *(Stage("given", st.just(case), 0) for case in fixed),
    ]
    return replace(
        usual,
        stages=lambda scope: stages,
        aimed=lambda scope: (),
        examples=len(stages),
        shipped=None,
        finds_while_shrinking=False,
        own_input=OwnInput(
            excusable=_breaks_no_constraint,
            evidence=verdict.evidence,
            conclude=functools.partial(verdict.conclude, tags),
        ),
    )


def _breaks_no_constraint(case: TagCase, outcome: Outcome | None, fault: Fault) -> bool:
    """A schema that is not enforced is what the user asked about, known or not."""
    if outcome is None or fault.row is None or fault.kind not in (*KEYWORDS, FALSE):
        return outcome is not None
    # Unless the trigger was cut in a way that no model is trained to.
    tokens = case.texts[fault.row]
    text = b"".join(tokens)
    return any(text.count(trigger) != tokens.count(trigger) for trigger in triggers_of(case.root))


def _drawn(tag: str) -> st.SearchStrategy[TagCase]:
    return st.integers(0, 2**32).map(lambda seed: replace(drawn_case(tag, seed), given=True))
