"""speculative: draft tokens are verified so that the output follows the target model."""

from pathlib import Path

from maskcheck.batch.frequencies import FrequencyPicture
from maskcheck.contracts.draws import conventions
from maskcheck.contracts.draws.aimed.speculative import aimed_cases
from maskcheck.contracts.draws.axes.speculative import AXES
from maskcheck.contracts.draws.call.outcome import Verified
from maskcheck.contracts.draws.call.speculative import call
from maskcheck.contracts.draws.case.speculative import KEYWORDS, SpeculativeCase
from maskcheck.contracts.draws.forms.speculative import recognise_verifier
from maskcheck.contracts.draws.judge.speculative import PROPERTIES, judge, tags
from maskcheck.contracts.draws.shrink.speculative import readable, simpler
from maskcheck.contracts.draws.strategy.speculative import stages
from maskcheck.kit import RUNS, Cases, Contract, Signature

SPECULATIVE: Contract[SpeculativeCase, Verified] = Contract(
    name="speculative",
    summary="Draft tokens are verified so that the output follows the target model.",
    signature=Signature(("target_probs", "draft_probs", "draft_tokens"), KEYWORDS),
    properties=(RUNS, *PROPERTIES),
    cases=Cases(
        type=SpeculativeCase,
        stages=stages,
        examples=200,
        show=SpeculativeCase.show,
        aimed=aimed_cases,
        shipped=Path(__file__).parents[1] / "corpus" / "speculative",
        simpler=simpler,
        readable=readable,
        cost=lambda case: case.cost,
    ),
    call=call,
    judge=judge,
    tags=tags,
    pictures=(FrequencyPicture,),
    conventions=conventions.SPECULATIVE,
    domain=AXES.domain(recognise_verifier),
    position=100,
)
