"""SGLang."""

from pathlib import Path

from maskcheck.engines.sglang import masks, penalties
from maskcheck.kit import Engine

ENGINE = Engine(
    package="sglang",
    versions=">=1.0.1,<1.1",  # 1.0.1 has been run.
    module="sglang",
    adapters=(
        *masks.ADAPTERS,
        *penalties.ADAPTERS,
    ),
    known=sorted(Path(__file__).parent.glob("known-*.json")),
    symptoms={
        **masks.SYMPTOMS,
    },
)
