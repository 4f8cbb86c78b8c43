"""Hugging Face transformers."""

from pathlib import Path

from maskcheck.engines.transformers import draws, masks, penalties, sampler, serving
from maskcheck.kit import Engine

ENGINE = Engine(
    package="transformers",
    versions=">=4.41",  # Before it, there is no min-p.
    adapters=(
        *masks.ADAPTERS,
        *penalties.ADAPTERS,
        *sampler.ADAPTERS,
        *draws.ADAPTERS,
        *serving.ADAPTERS,
    ),
    known=sorted(Path(__file__).parent.glob("known-*.json")),
    symptoms={**draws.SYMPTOMS, **serving.SYMPTOMS},
)
