"""json-schema: a matcher lets through the JSON that a schema allows, and nothing else.

matcher = target(schema, tokens, stop_tokens, vocab_size)  # raises to refuse the schema
matcher.fill(bitmask, row); matcher.accept(token) -> bool; matcher.rollback(count)
"""

import functools
from pathlib import Path

from maskcheck.batch.tokenizer import TOKENIZER_HELP
from maskcheck.constraints.schema_file import schema_source
from maskcheck.contracts.schemas.aimed import aimed_cases
from maskcheck.contracts.schemas.axes import AXES
from maskcheck.contracts.schemas.call.matcher import call
from maskcheck.contracts.schemas.case import SchemaCase
from maskcheck.contracts.schemas.inputs.cases import cases_from
from maskcheck.contracts.schemas.judge import judge
from maskcheck.contracts.schemas.shrink import simpler
from maskcheck.contracts.schemas.strategy.cases import stages
from maskcheck.contracts.schemas.tags import count_refusals, tags_of
from maskcheck.kit import RUNS, Cases, Contract, Impact, Inputs, Property, Signature, impact

_CASES = Cases(
    type=SchemaCase,
    stages=stages,
    examples=100,
    show=SchemaCase.show,
    aimed=aimed_cases,
    shipped=Path(__file__).with_name("corpus") / "json-schema",
    simpler=simpler,
    cost=lambda case: case.cost,
    conclude=count_refusals,
)
JSON_SCHEMA = Contract(
    name="json-schema",
    summary="A matcher lets through the JSON that a schema allows, and nothing else.",
    signature=Signature(
        ("schema", "tokens", "stop_tokens", "vocab_size"),
        uses_device=False,
        builds_object=True,
        fills_bitmask=True,
    ),
    properties=(
        RUNS,
        Property(
            "json",
            "Every output that the masks let finish is valid UTF-8 and JSON.",
            impact=Impact("the output may not parse", 4.5),
        ),
        Property(
            "sound",
            "Every output that the masks let finish satisfies the schema.",
            impact=Impact("the output may break the schema", 4),
        ),
        Property(
            "complete",
            "A valid value, in its usual spelling, can be generated.",
            impact=impact.VALID_TOKEN_LOST,
        ),
        Property("live", "No walk under the masks reaches a dead end.", impact=impact.DEAD_REQUEST),
    ),
    cases=_CASES,
    call=call,
    judge=judge,
    tags=tags_of,
    domain=AXES.domain(),
    inputs=Inputs(
        ("schema", "tokenizer"),
        functools.partial(cases_from, _CASES),
        help={
            "schema": ("FILE", "check this JSON schema, those in this request, or models.py:Class"),
            "tokenizer": TOKENIZER_HELP,
        },
        from_python={"schema": schema_source},
    ),
    position=55,
)
