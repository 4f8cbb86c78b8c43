"""outlines-core."""

from pathlib import Path

from maskcheck.engines.outlines_core import matcher, schema, symptoms
from maskcheck.kit import Engine

ENGINE = Engine(
    package="outlines-core",
    versions=">=0.2.14",  # The oldest that has been run.
    adapters=(*matcher.ADAPTERS, *schema.ADAPTERS),
    known=sorted(Path(__file__).parent.glob("known-*.json")),
    ways_round={**symptoms.WAYS_ROUND, **schema.WAYS_ROUND},
    symptoms={**symptoms.SYMPTOMS, **schema.SYMPTOMS},
)
