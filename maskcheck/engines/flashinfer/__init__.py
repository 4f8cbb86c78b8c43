"""FlashInfer."""

from maskcheck.engines.flashinfer import draws, masks
from maskcheck.kit import Engine

ENGINE = Engine(
    package="flashinfer-python",
    adapters=(*masks.ADAPTERS, *draws.ADAPTERS),
)
