"""SGLang."""

from dataclasses import replace
from pathlib import Path

from maskcheck.engines.sglang import (
    drafts,
    draws,
    log_probs,
    masks,
    penalties,
    release_0_5,
    sampler,
    serving,
)
from maskcheck.kit import Engine

_FROM_1_0 = (
    *masks.ADAPTERS,
    *log_probs.ADAPTERS,
    *penalties.ADAPTERS,
    *sampler.ADAPTERS,
    *draws.ADAPTERS,
    *drafts.ADAPTERS,
)

ENGINE = Engine(
    package="sglang",
    versions=">=0.5.12,<1.1",  # 0.5.12 and 1.0.1 have been run.
    module="sglang",
    adapters=(
        *(replace(one, needs={**one.needs, "sglang": ">=1.0.1"}) for one in _FROM_1_0),
        *release_0_5.ADAPTERS,
        *serving.ADAPTERS,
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
