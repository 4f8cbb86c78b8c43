"""llguidance."""

from pathlib import Path

from maskcheck.engines.llguidance import masks, matcher, schema, symptoms, tags
from maskcheck.kit import Engine

ENGINE = Engine(
    package="llguidance",
    versions=">=1.3",  # The oldest that has been run.
    adapters=(
        *masks.ADAPTERS,
        *matcher.ADAPTERS,
        *schema.ADAPTERS,
        *tags.ADAPTERS,
    ),
    known=sorted(Path(__file__).parent.glob("known-*.json")),
    ways_round={
        **schema.WAYS_ROUND,
        **tags.WAYS_ROUND,
    },
    symptoms={
        **symptoms.SYMPTOMS,
        **schema.SYMPTOMS,
        **tags.SYMPTOMS,
    },
)
