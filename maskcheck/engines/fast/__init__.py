"""maskcheck.fast, as bundled targets."""

from maskcheck.engines.fast import determinism, guided, masks, penalties
from maskcheck.kit import Engine

ENGINE = Engine(
    package="maskcheck",
    adapters=(
        *masks.ADAPTERS,
        *guided.ADAPTERS,
        *determinism.ADAPTERS,
        *penalties.ADAPTERS,
    ),
)
