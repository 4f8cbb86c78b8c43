"""verl."""

from pathlib import Path

from maskcheck.engines.verl import determinism, heads, log_probs
from maskcheck.kit import Engine

ENGINE = Engine(
    package="verl",
    versions=">=0.9,<0.10",  # 0.9.1 has been run. Before 0.9, a rollout has no full_determinism.
    module="verl",
    adapters=(*determinism.ADAPTERS, *log_probs.ADAPTERS, *heads.ADAPTERS),
    known=sorted(Path(__file__).parent.glob("known-*.json")),
    symptoms={**determinism.SYMPTOMS, **log_probs.SYMPTOMS, **heads.SYMPTOMS},
)
