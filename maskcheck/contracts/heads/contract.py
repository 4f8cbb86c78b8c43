"""linear-log-probs, whole and sharded."""

import functools
from collections.abc import Sequence
from pathlib import Path

from maskcheck.batch.contract import with_axes
from maskcheck.batch.strategy import stages_of
from maskcheck.contracts.heads import aimed, forms, strategy
from maskcheck.contracts.heads.axes import axes_of, keywords_of
from maskcheck.contracts.heads.call.outcome import Answer
from maskcheck.contracts.heads.call.passes import call_alone, call_on_a_rank
from maskcheck.contracts.heads.case import HeadCase
from maskcheck.contracts.heads.judge.passes import judge
from maskcheck.contracts.heads.properties import properties_of
from maskcheck.contracts.heads.show import show
from maskcheck.contracts.heads.shrink import simpler
from maskcheck.contracts.heads.tags import tags
from maskcheck.kit import Cases, Contract, Signature, on_every_rank

HeadContract = Contract[HeadCase, Sequence[Answer]]

_CORPUS = Path(__file__).with_name("corpus")


def _declare(name: str, summary: str, position: int, *, sharded: bool) -> HeadContract:
    weight = "local_weight" if sharded else "weight"
    own: HeadContract = Contract(
        name=name,
        summary=summary,
        signature=Signature(("hidden", weight, "tokens"), keywords_of(sharded)),
        properties=properties_of(sharded),
        cases=Cases(
            type=HeadCase,
            stages=stages_of(functools.partial(strategy.draw_case, sharded), strategy.SHARES),
            examples=100 if sharded else 200,
            show=show,
            aimed=functools.partial(aimed.aimed_cases, sharded),
            shipped=_CORPUS / name if (_CORPUS / name).exists() else None,
            simpler=simpler,
            cost=lambda case: case.cost + sharded,
            digest=lambda case: case.hidden.digest,
        ),
        call=on_every_rank(call_on_a_rank) if sharded else call_alone,
        judge=judge,
        tags=tags,
        position=position,
    )
    return with_axes(own, axes_of(sharded), aimed.around, forms.recogniser(axes_of(sharded)))


LINEAR_LOG_PROBS = _declare(
    "linear-log-probs",
    "A fused head's log-probs and entropy, with the gradient of every input.",
    position=142,
    sharded=False,
)
SHARDED_LINEAR_LOG_PROBS = _declare(
    "sharded-linear-log-probs",
    "A fused head whose weight is split across tensor-parallel ranks.",
    position=144,
    sharded=True,
)
