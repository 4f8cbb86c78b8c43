"""Hugging Face transformers."""

from maskcheck.engines.transformers import masks
from maskcheck.kit import Engine

ENGINE = Engine(
    package="transformers",
    adapters=(*masks.ADAPTERS,),
)
