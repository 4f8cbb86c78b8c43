"""xgrammar."""

from pathlib import Path

from maskcheck.engines.xgrammar import masks, matcher, schema, symptoms, tags
from maskcheck.kit import Engine

ENGINE = Engine(
    package="xgrammar",
    versions=">=0.1.32",  # Before it, a bitmask's back end cannot be chosen.
    adapters=(
        *masks.ADAPTERS,
        *matcher.ADAPTERS,
        *schema.ADAPTERS,
        *tags.ADAPTERS,
    ),
    known=sorted(Path(__file__).parent.glob("known-*.json")),
    ways_round={
        **symptoms.WAYS_ROUND,
        **schema.WAYS_ROUND,
    },
    symptoms={
        **masks.SYMPTOMS,
        **symptoms.SYMPTOMS,
        **schema.SYMPTOMS,
        **tags.SYMPTOMS,
    },
)
