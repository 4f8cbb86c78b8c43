"""Hugging Face transformers."""

from maskcheck.engines.transformers import masks, penalties
from maskcheck.kit import Engine

ENGINE = Engine(
    package="transformers",
    versions=">=4.41",  # Before it, there is no min-p.
    adapters=(
        *masks.ADAPTERS,
        *penalties.ADAPTERS,
    ),
)
