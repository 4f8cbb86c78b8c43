"""keep-mask and sharded-keep-mask."""

from collections.abc import Sequence
from pathlib import Path

from maskcheck.batch.contract import with_axes
from maskcheck.batch.strategy import SHARES, stages_of
from maskcheck.contracts.masks import aimed, conventions, forms, recorded, shrink, strategy, tags
from maskcheck.contracts.masks.axes import AXES, SHARDED_AXES
from maskcheck.contracts.masks.call import sharded, whole
from maskcheck.contracts.masks.call.outcome import Answer, Shard, without_padding
from maskcheck.contracts.masks.case import (
    FILTERS,
    PARAMETERS,
    SHARDED_KEYWORDS,
    KeepMaskCase,
    ShardedCase,
)
from maskcheck.contracts.masks.compare import comparison
from maskcheck.contracts.masks.judge import rows
from maskcheck.contracts.masks.judge.picture import MassPicture
from maskcheck.contracts.masks.judge.sharded import judge as judge_shards
from maskcheck.contracts.masks.judge.whole import INPUT_UNCHANGED, judge
from maskcheck.kit import (
    MEMORY,
    RUNS,
    Cases,
    Contract,
    Conventions,
    Property,
    Recorded,
    Signature,
    impact,
    on_every_rank,
)
from maskcheck.ranks.conduct import COLLECTIVES, NCCL_SAFE

_CORPUS = Path(__file__).with_name("corpus")

_WHOLE: Contract[KeepMaskCase, Answer] = Contract(
    name="keep-mask",
    summary="Which tokens survive temperature, top-k, top-p and min-p.",
    signature=Signature(("logits",), PARAMETERS, required=(FILTERS,)),
    properties=(
        RUNS,
        Property("output", "The answer has the right form, shape and device, and no NaN."),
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
        stages=stages_of(strategy.draw_case, SHARES),
        examples=1200,
        show=lambda case: [case.show()],
        aimed=aimed.aimed_cases,
        shipped=_CORPUS / "keep-mask",
        simpler=shrink.simpler,
        cost=lambda case: case.logits.cost,
        digest=lambda case: case.logits.digest,
    ),
    call=whole.call,
    judge=judge,
    tags=lambda case, answer: tags.mask_tags(case, answer.kept),
    pictures=(MassPicture,),
    conventions=Conventions(conventions.OPTIONS, conventions.PROBES, conventions.irrelevant),
    recorded=Recorded(recorded.recorded_case, recorded.SETTINGS, recorded.at_setting),
    comparison=comparison(lambda case: case, lambda case, answer: answer.kept),
    position=10,
)
KEEP_MASK = with_axes(_WHOLE, AXES, aimed.around, forms.recognise, aimed.uneven)

_SHARDED: Contract[ShardedCase, Sequence[Shard]] = Contract(
    name="sharded-keep-mask",
    summary="The keep mask of logits that are split across tensor-parallel ranks.",
    signature=Signature(("local_logits",), SHARDED_KEYWORDS, required=(FILTERS,)),
    properties=(
        RUNS,
        Property(
            "output", "Each rank's answer has the right form, and its shard's shape and device."
        ),
        MEMORY,
        INPUT_UNCHANGED,
        COLLECTIVES,
        NCCL_SAFE,
        Property(
            "refuses", "A bad argument raises on each rank, before a collective.", in_answers=False
        ),
        Property("refusal-message", "That error is a ValueError that names it.", strict=True),
        Property(
            "padding",
            "Padding is never kept in an active row.",
            needs=("real_vocab_size",),
            impact=impact.FORBIDDEN_TOKEN,
        ),
        Property("inactive-rows", "Inactive rows are all True.", needs=("active_rows",)),
        *rows.PROPERTIES,
        Property(
            "invariant",
            "Masks are bit-identical for any chunk or world size.",
            strict=True,
            impact=impact.UNSTABLE,
        ),
    ),
    cases=Cases(
        type=ShardedCase,
        stages=stages_of(strategy.draw_sharded_case, SHARES),
        examples=600,
        show=ShardedCase.show,
        aimed=aimed.aimed_sharded_cases,
        shipped=_CORPUS / "sharded-keep-mask",
        simpler=shrink.simpler_sharded,
        cost=lambda case: 1 + case.whole.logits.cost,
        digest=lambda case: case.whole.logits.digest,
    ),
    call=on_every_rank(sharded.call),
    judge=judge_shards,
    tags=tags.sharded_tags,
    pictures=(MassPicture,),
    conventions=Conventions(
        conventions.OPTIONS,
        probes=tuple(map(aimed.shared_evenly, conventions.PROBES)),
        irrelevant=lambda case: conventions.irrelevant(case.whole),
    ),
    recorded=Recorded(recorded.recorded_sharded_case, recorded.SETTINGS, recorded.at_setting),
    comparison=comparison(lambda case: case.whole, without_padding),
    position=20,
)
SHARDED_KEEP_MASK = with_axes(
    _SHARDED, SHARDED_AXES, aimed.around_sharded, forms.recognise_sharded, aimed.uneven_sharded
)
