"""llguidance."""

from pathlib import Path

from maskcheck.engines.llguidance import masks, matcher, symptoms
from maskcheck.kit import Engine

ENGINE = Engine(
    package="llguidance",
    adapters=(
        *masks.ADAPTERS,
        *matcher.ADAPTERS,
    ),
    known=sorted(Path(__file__).parent.glob("known-*.json")),
    symptoms={
        **symptoms.SYMPTOMS,
    },
)
