"""sample: the token itself, drawn after temperature, top-k, top-p and min-p."""

from pathlib import Path

from maskcheck.cases import sample as cases
from maskcheck.cases.keep_mask import PARAMETERS
from maskcheck.cases.sample import SampleCase
from maskcheck.contracts.keep_mask import conventions
from maskcheck.contracts.keep_mask.inputs import at_setting, domain_options
from maskcheck.contracts.sample import forms, inputs
from maskcheck.contracts.sample.call import Draws, call
from maskcheck.contracts.sample.hints import hints
from maskcheck.contracts.sample.judge import PROPERTIES, judge, tags
from maskcheck.kit import RUNS, Cases, Contract, Conventions, Domain, Recorded, Signature
from maskcheck.kit.frequencies import FrequencyPicture
from maskcheck.strategies.sample import DOMAIN

CONTRACT: Contract[SampleCase, Draws] = Contract(
    name="sample",
    summary="The token that is drawn after temperature, top-k, top-p and min-p.",
    signature=Signature(("logits",), (*PARAMETERS, "seeds", "positions", "generator")),
    properties=(RUNS, *PROPERTIES),
    cases=Cases(
        type=SampleCase,
        stages=inputs.stages,
        examples=200,
        show=SampleCase.show,
        aimed=inputs.aimed,
        shipped=Path(__file__).with_name("cases"),
        simpler=cases.simpler,
        cost=lambda case: case.cost,
        digest=lambda case: case.filters.logits.digest,
    ),
    call=call,
    judge=judge,
    tags=tags,
    pictures=(FrequencyPicture,),
    conventions=Conventions(conventions.OPTIONS, inputs.PROBES, inputs.irrelevant),
    domain=Domain({**domain_options(DOMAIN), **forms.OPTIONS}, inputs.fit, hints, forms.recognise),
    recorded=Recorded(inputs.recorded_case, inputs.SETTINGS, at_setting),
    position=90,
)
