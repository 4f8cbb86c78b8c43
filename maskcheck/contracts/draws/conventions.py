"""The ways in which correct samplers and verifiers differ, and the probes that tell them apart."""

from typing import Any

from maskcheck.batch.logits import Logits
from maskcheck.contracts.draws.case.sample import SampleCase
from maskcheck.contracts.draws.case.speculative import Listed, Sampled, SpeculativeCase, Swept
from maskcheck.contracts.masks import conventions as masks
from maskcheck.contracts.masks.case import KeepMaskCase
from maskcheck.kit import Conventions, Option
from maskcheck.oracle.speculative import LONG_CHAIN, RULES, chain


def _probe(*logits: float, **parameters: Any) -> SampleCase:
    return SampleCase(KeepMaskCase(Logits.of([logits]), **parameters), repeats=1000, calls=4)


SAMPLE = Conventions(
    masks.OPTIONS,
    # A sampler may split a tie anew for each draw, so a tie shows only in a higher token's share.
    probes=(
        _probe(0.0, -0.25, -0.75, -1.5, top_k=2, top_p=0.46875),
        _probe(0.0, -0.5, -1.5, -1.75, top_p=0.5625, min_p=0.375),
        _probe(0.25, *[0.0] * 8, top_k=2),
        _probe(0.25, *[0.0] * 8, top_p=0.1875),
        _probe(0.0, -1.0, temperature=0.5, top_p=0.8125),
        _probe(0.0, -1.0, temperature=0.5, min_p=0.25),
    ),
    # Whichever mask temperature 0 gives, the token is a maximum.
    irrelevant=lambda case: [*masks.irrelevant(case.filters), "greedy"],
)


_APART = ((0.25, 0.75),), ((0.75, 0.25),)


def on_two_drafts(plan: Swept | Sampled) -> SpeculativeCase:
    """Both are accepted 25% of the time by the token rule, 44% by block, and 14% by target-only."""
    return SpeculativeCase(*_APART, chain(2), plan)


def _irrelevant_to_a_verifier(case: SpeculativeCase) -> list[str]:
    if isinstance(case.plan, Listed) and not any(map(case.is_rare_and_sure, case.plan.requests)):
        return ["rule"]
    return []


_RULE = (
    "token: each draft is accepted with probability p / q; block: the longest prefix "
    "that passes is accepted; target-only: each draft is accepted with probability p; "
    "token-then-block: the first rule is used for a few drafts, and the second for "
    "more; block-then-token: it is the other way round"
)
SPECULATIVE = Conventions(
    {"rule": Option(RULES, _RULE)},
    probes=(
        on_two_drafts(Swept((2,), bits=12, bits_per_call=1)),
        on_two_drafts(Sampled((2,), batch=4000, calls=8)),
        SpeculativeCase(*_APART, chain(LONG_CHAIN), Sampled((LONG_CHAIN,), batch=2000, calls=4)),
    ),
    irrelevant=_irrelevant_to_a_verifier,
)
