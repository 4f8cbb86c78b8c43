"""vLLM."""

from pathlib import Path

from maskcheck.engines.vllm import draws, log_probs, masks, penalties, symptoms
from maskcheck.kit import Engine

ENGINE = Engine(
    package="vllm",
    versions=">=0.29,<0.36",  # 0.29.0 and 0.35.0 have been run.
    module="vllm",
    adapters=(
        *masks.ADAPTERS,
        *log_probs.ADAPTERS,
        *penalties.ADAPTERS,
        *draws.ADAPTERS,
    ),
    known=sorted(Path(__file__).parent.glob("known-*.json")),
    symptoms={
        **draws.SYMPTOMS,
        **masks.SYMPTOMS,
        **symptoms.SYMPTOMS,
    },
)
