"""vLLM."""

from pathlib import Path

from maskcheck.engines.vllm import (
    batch_symptoms,
    draws,
    input_batch,
    log_probs,
    masks,
    penalties,
    sampler,
    serving,
    symptoms,
    tags,
)
from maskcheck.kit import Engine

ENGINE = Engine(
    package="vllm",
    versions=">=0.24,<0.37",  # 0.24.0, 0.29.0, 0.35.0 and 0.36.0 have been run.
    module="vllm",
    adapters=(
        *masks.ADAPTERS,
        *log_probs.ADAPTERS,
        *penalties.ADAPTERS,
        *sampler.ADAPTERS,
        *input_batch.ADAPTERS,
        *draws.ADAPTERS,
        *serving.ADAPTERS,
        *tags.ADAPTERS,
    ),
    known=sorted(Path(__file__).parent.glob("known-*.json")),
    symptoms={
        **draws.SYMPTOMS,
        **batch_symptoms.SYMPTOMS,
        **masks.SYMPTOMS,
        **symptoms.SYMPTOMS,
        **tags.SYMPTOMS,
    },
)
