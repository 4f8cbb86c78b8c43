"""vLLM."""

from pathlib import Path

from maskcheck.engines.vllm import masks, symptoms
from maskcheck.kit import Engine

ENGINE = Engine(
    package="vllm",
    adapters=(*masks.ADAPTERS,),
    known=sorted(Path(__file__).parent.glob("known-*.json")),
    symptoms={
        **masks.SYMPTOMS,
        **symptoms.SYMPTOMS,
    },
)
