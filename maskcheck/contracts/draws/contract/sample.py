"""sample: the token itself, drawn after temperature, top-k, top-p and min-p."""

from pathlib import Path

from maskcheck.batch.contract import with_axes
from maskcheck.batch.frequencies import FrequencyPicture
from maskcheck.batch.strategy import stages_of
from maskcheck.contracts.draws import conventions
from maskcheck.contracts.draws.aimed.sample import aimed_cases, around
from maskcheck.contracts.draws.axes.sample import AXES
from maskcheck.contracts.draws.call.sample import Draws, call
from maskcheck.contracts.draws.case.sample import KEYWORDS, SampleCase
from maskcheck.contracts.draws.forms.sample import recognise_sampler
from maskcheck.contracts.draws.judge.sample import PROPERTIES, judge, tags
from maskcheck.contracts.draws.recorded import RECORDED
from maskcheck.contracts.draws.shrink.sample import simpler
from maskcheck.contracts.draws.strategy.sample import SHARES, draw_case
from maskcheck.kit import RUNS, Cases, Contract, Signature

_OWN: Contract[SampleCase, Draws] = Contract(
    name="sample",
    summary="The token that is drawn after temperature, top-k, top-p and min-p.",
    signature=Signature(("logits",), KEYWORDS),
    properties=(RUNS, *PROPERTIES),
    cases=Cases(
        type=SampleCase,
        stages=stages_of(draw_case, SHARES),
        examples=200,
        show=SampleCase.show,
        aimed=aimed_cases,
        shipped=Path(__file__).parents[1] / "corpus" / "sample",
        simpler=simpler,
        cost=lambda case: case.cost,
        digest=lambda case: case.filters.logits.digest,
    ),
    call=call,
    judge=judge,
    tags=tags,
    pictures=(FrequencyPicture,),
    conventions=conventions.SAMPLE,
    recorded=RECORDED,
    position=90,
)
SAMPLE = with_axes(_OWN, AXES, around, recognise_sampler)
