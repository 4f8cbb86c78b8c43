"""json-schema: a matcher lets through the JSON that a schema allows, and nothing else.

matcher = target(schema, tokens, stop_tokens, vocab_size)  # raises to refuse the schema
matcher.fill(bitmask, row); matcher.accept(token) -> bool; matcher.rollback(count)
"""

from maskcheck.contracts.json_schema import inputs, keywords, usual
from maskcheck.contracts.json_schema.call import call
from maskcheck.contracts.json_schema.judge import judge
from maskcheck.kit import (
    RUNS,
    Contract,
    Domain,
    Impact,
    Inputs,
    Option,
    Property,
    Signature,
    impact,
)
from maskcheck.oracle.json_schema import FEATURES

_DOMAIN = {
    "unsupported": Option(
        ("none", *FEATURES), "What the target is documented not to enforce.", many=True
    ),
    "owed": Option(
        ("usual", *usual.LIBERTIES),
        "The ways to write a valid value that the target must allow.",
        many=True,
        widens=True,
    ),
}
CONTRACT = Contract(
    name="json-schema",
    summary="A matcher lets through the JSON that a schema allows, and nothing else.",
    signature=Signature(
        ("schema", "tokens", "stop_tokens", "vocab_size"), uses_device=False, builds_object=True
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
    cases=inputs.CASES,
    call=call,
    judge=judge,
    tags=keywords.tags_of,
    domain=Domain(_DOMAIN, inputs.fit),
    inputs=Inputs(("schema", "tokenizer"), inputs.cases_from),
    position=55,
)
