"""speculative: draft tokens are verified so that the output follows the target model."""

from pathlib import Path

from maskcheck.cases.speculative import SpeculativeCase
from maskcheck.cases.speculative_simpler import simpler
from maskcheck.contracts.speculative import inputs
from maskcheck.contracts.speculative.call import call
from maskcheck.contracts.speculative.judge import PROPERTIES, judge, tags
from maskcheck.contracts.speculative.outcome import Verified
from maskcheck.kit import RUNS, Cases, Contract, Conventions, Domain, Signature
from maskcheck.kit.frequencies import FrequencyPicture

CONTRACT: Contract[SpeculativeCase, Verified] = Contract(
    name="speculative",
    summary="Draft tokens are verified so that the output follows the target model.",
    signature=Signature(
        ("target_probs", "draft_probs", "draft_tokens"),
        ("num_drafts", "uniforms", "seeds", "positions", "generator", "greedy", "parents"),
    ),
    properties=(RUNS, *PROPERTIES),
    cases=Cases(
        type=SpeculativeCase,
        stages=inputs.stages,
        examples=200,
        show=SpeculativeCase.show,
        aimed=inputs.aimed,
        shipped=Path(__file__).with_name("cases"),
        simpler=simpler,
        cost=lambda case: case.cost,
    ),
    call=call,
    judge=judge,
    tags=tags,
    pictures=(FrequencyPicture,),
    conventions=Conventions(inputs.CONVENTIONS, inputs.PROBES, inputs.irrelevant),
    domain=Domain(inputs.OPTIONS, inputs.fit, inputs.hints, inputs.recognise),
    position=100,
)
