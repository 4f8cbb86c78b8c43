"""The texts that are offered for a schema. Each costs a request, so they are few and short."""

import itertools
from collections.abc import Sequence

from maskcheck.constraints.schemas import parse_schema
from maskcheck.constraints.texts.instances import texts_for
from maskcheck.constraints.texts.witnesses import plan_for
from maskcheck.constraints.verdict.outcome import Attempt, Outcome
from maskcheck.constraints.verdict.readings import liberties, readings
from maskcheck.oracle import json_schema
from maskcheck.probe import echo

_MOST_OF_A_KIND = 60


def batches_for(schema: str) -> list[tuple[bytes, ...]]:
    """Those that break each constraint. The first batch also has the further ones."""
    first, *others = plan_for(schema).batches or [()]
    return [tuple(dict.fromkeys(itertools.chain(first, _further_texts(schema)))), *others]


def _further_texts(schema: str) -> list[bytes]:
    short = (text for text in texts_for(schema) if len(text) < echo.PADDED_LENGTHS[1])
    attempts = (Attempt(text, "finished", len(text)) for text in short if echo.can_recite(text))
    outcome = Outcome(schema, tuple(attempts))
    every = readings(outcome)
    # These reach each bound from inside.
    owed = [one.attempt.text for one in every if one.is_valid and not liberties(outcome, one)]
    # A pattern that is applied to a string as it is written lets a raw quote or line break in.
    has_a_pattern = json_schema.uses(parse_schema(schema), ["pattern"])
    malformed = [one.attempt.text for one in every if one.malformed and has_a_pattern]
    return [*_spread(owed), *_spread(malformed)]


def _spread(texts: Sequence[bytes]) -> Sequence[bytes]:
    return texts[:: 1 + len(texts) // (_MOST_OF_A_KIND + 1)]
