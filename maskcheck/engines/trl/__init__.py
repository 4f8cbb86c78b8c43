"""TRL."""

from pathlib import Path

from maskcheck.engines.trl import heads, log_probs
from maskcheck.kit import Engine

ENGINE = Engine(
    package="trl",
    versions=">=1.20,<2",
    adapters=(*log_probs.ADAPTERS, *heads.ADAPTERS),
    known=sorted(Path(__file__).parent.glob("known-*.json")),
    symptoms={**log_probs.SYMPTOMS, **heads.SYMPTOMS},
)
