"""Liger Kernel."""

from pathlib import Path

from maskcheck.engines.liger import heads, log_probs
from maskcheck.kit import Engine

ENGINE = Engine(
    package="liger-kernel",
    versions=">=0.8,<0.9",
    adapters=(*log_probs.ADAPTERS, *heads.ADAPTERS),
    known=sorted(Path(__file__).parent.glob("known-*.json")),
    symptoms={**log_probs.SYMPTOMS, **heads.SYMPTOMS},
)
