"""SGLang."""

from pathlib import Path

from maskcheck.engines.sglang import drafts, draws, log_probs, masks, penalties, sampler, serving
from maskcheck.kit import Engine

ENGINE = Engine(
    package="sglang",
    versions=">=1.0.1,<1.1",  # 1.0.1 has been run.
    module="sglang",
    adapters=(
        *masks.ADAPTERS,
        *log_probs.ADAPTERS,
        *penalties.ADAPTERS,
        *sampler.ADAPTERS,
        *draws.ADAPTERS,
        *serving.ADAPTERS,
        *drafts.ADAPTERS,
    ),
    known=sorted(Path(__file__).parent.glob("known-*.json")),
    symptoms={
        **drafts.SYMPTOMS,
        **draws.SYMPTOMS,
        **masks.SYMPTOMS,
        **sampler.SYMPTOMS,
        **log_probs.SYMPTOMS,
    },
)
