"""maskcheck.fast, as bundled targets."""

from maskcheck.engines.fast import determinism, draws, guided, log_probs, masks, penalties, sampler
from maskcheck.kit import Engine

ENGINE = Engine(
    package="maskcheck",
    adapters=(
        *masks.ADAPTERS,
        *draws.ADAPTERS,
        *log_probs.ADAPTERS,
        *guided.ADAPTERS,
        *determinism.ADAPTERS,
        *penalties.ADAPTERS,
        *sampler.ADAPTERS,
    ),
)
