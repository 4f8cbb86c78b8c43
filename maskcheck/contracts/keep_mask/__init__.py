"""keep-mask: which tokens survive temperature, top-k, top-p and min-p."""

from pathlib import Path

from maskcheck.cases.keep_mask import FILTERS, PARAMETERS, KeepMaskCase
from maskcheck.contracts.keep_mask import compare, conventions, forms, inputs, rows
from maskcheck.contracts.keep_mask.aimed import aimed_cases
from maskcheck.contracts.keep_mask.call import Answer, call
from maskcheck.contracts.keep_mask.hints import mask_hints
from maskcheck.contracts.keep_mask.judge import INPUT_UNCHANGED, OUTPUT, judge
from maskcheck.contracts.keep_mask.picture import MassPicture
from maskcheck.contracts.keep_mask.tags import mask_tags
from maskcheck.kit import (
    MEMORY,
    RUNS,
    Cases,
    Comparison,
    Contract,
    Conventions,
    Domain,
    Property,
    Recorded,
    Signature,
    impact,
)
from maskcheck.strategies import domains

CONTRACT: Contract[KeepMaskCase, Answer] = Contract(
    name="keep-mask",
    summary="Which tokens survive temperature, top-k, top-p and min-p.",
    signature=Signature(("logits",), PARAMETERS, required=(FILTERS,)),
    properties=(
        RUNS,
        OUTPUT,
        MEMORY,
        INPUT_UNCHANGED,
        *rows.PROPERTIES,
        Property(
            "invariant",
            "A row's mask is bit-identical in any batch or layout.",
            strict=True,
            impact=impact.UNSTABLE,
        ),
    ),
    cases=Cases(
        type=KeepMaskCase,
        stages=inputs.stages,
        examples=1200,
        show=lambda case: [case.show()],
        aimed=aimed_cases,
        shipped=Path(__file__).with_name("cases"),
        simpler=inputs.simpler,
        cost=lambda case: case.logits.cost,
        digest=lambda case: case.logits.digest,
    ),
    call=call,
    judge=judge,
    tags=lambda case, answer: mask_tags(case, answer.kept),
    pictures=(MassPicture,),
    conventions=Conventions(conventions.OPTIONS, conventions.PROBES, conventions.irrelevant),
    domain=Domain(
        {**inputs.domain_options(domains.KEEP_MASK), **forms.OPTIONS},
        inputs.fit,
        mask_hints,
        recognise=forms.recognise,
    ),
    recorded=Recorded(inputs.recorded_case, inputs.SETTINGS, inputs.at_setting),
    comparison=Comparison(
        compare.KINDS,
        lambda case, a, b: compare.differ(case, a.kept, b.kept),
        lambda case, a, b: compare.mass_between(case, a.kept, b.kept),
        compare.MEASURES,
        lambda case, a, b: compare.measure(case, a.kept, b.kept),
    ),
    position=10,
)
