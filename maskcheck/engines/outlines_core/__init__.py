"""outlines-core."""

from pathlib import Path

from maskcheck.engines.outlines_core import schema
from maskcheck.kit import Engine

ENGINE = Engine(
    package="outlines-core",
    versions=">=0.2.14",  # The oldest that has been run.
    adapters=schema.ADAPTERS,
    known=sorted(Path(__file__).parent.glob("known-*.json")),
    ways_round=schema.WAYS_ROUND,
    symptoms=schema.SYMPTOMS,
)
