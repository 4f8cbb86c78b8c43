"""log-probs and entropy, each whole and sharded."""

import functools
from collections.abc import Sequence
from pathlib import Path

from maskcheck.batch.contract import with_axes
from maskcheck.batch.strategy import stages_of
from maskcheck.contracts.log_probs import aimed, compare, forms, recorded, strategy
from maskcheck.contracts.log_probs.axes import axes_of
from maskcheck.contracts.log_probs.call.outcome import Answer
from maskcheck.contracts.log_probs.call.passes import call_alone, call_on_a_rank
from maskcheck.contracts.log_probs.case import Kind, SoftmaxCase
from maskcheck.contracts.log_probs.conventions import conventions_of
from maskcheck.contracts.log_probs.judge.passes import judge
from maskcheck.contracts.log_probs.shrink import simpler
from maskcheck.contracts.log_probs.tags import tags
from maskcheck.kit import (
    MEMORY,
    RUNS,
    Cases,
    Comparison,
    Contract,
    Property,
    Recorded,
    Signature,
    impact,
    on_every_rank,
)
from maskcheck.ranks.conduct import COLLECTIVES, NCCL_SAFE

SoftmaxContract = Contract[SoftmaxCase, Sequence[Answer]]

_SPOILS_A_STEP = impact.Impact("a NaN or an infinity reaches the loss", 5)
_CORPUS = Path(__file__).with_name("corpus")


def _properties(kind: Kind) -> tuple[Property, ...]:
    value = "The token's log-prob" if kind.with_tokens else "The entropy"
    formula = "(onehot - p) / T" if kind.with_tokens else "-p * (log p + H) / T"
    who = "Each rank returns" if kind.sharded else "It returns"
    of_ranks = (COLLECTIVES, NCCL_SAFE) if kind.sharded else ()
    across = "any batch and world size" if kind.sharded else "any batch"
    return (
        RUNS,
        Property("output", f"{who} a floating-point tensor with one value for each row."),
        MEMORY,
        Property(
            "input-unchanged",
            "No argument is changed by the forward or the backward pass.",
            impact=impact.SIDE_EFFECT,
        ),
        *of_ranks,
        Property(
            "finite",
            f"{value} is not NaN or infinite, whatever is masked or unlikely.",
            impact=_SPOILS_A_STEP,
        ),
        Property("value", f"{value} is that of the kept, finite tokens, within rounding."),
        Property(
            "gradient",
            f"The gradient is {formula}, and 0 for what is masked.",
            if_untested="no right result carried a gradient",
        ),
        Property(
            "invariant",
            f"A row's result has the same bits in {across}.",
            strict=True,
            impact=impact.UNSTABLE,
        ),
    )


def _declare(name: str, summary: str, kind: Kind, position: int) -> SoftmaxContract:
    logits = "local_logits" if kind.sharded else "logits"
    own: SoftmaxContract = Contract(
        name=name,
        summary=summary,
        signature=Signature(
            (logits, "tokens") if kind.with_tokens else (logits,),
            (*kind.keywords, *kind.filters),
            only_by_name=kind.filters,
        ),
        properties=_properties(kind),
        cases=Cases(
            type=SoftmaxCase,
            stages=stages_of(functools.partial(strategy.draw_case, kind), strategy.SHARES),
            examples=200 if kind.sharded else 400,
            show=SoftmaxCase.show,
            aimed=functools.partial(aimed.aimed_cases, kind),
            shipped=_CORPUS / name if (_CORPUS / name).exists() else None,
            simpler=simpler,
            cost=lambda case: case.cost + kind.sharded,
            digest=lambda case: case.logits.digest,
        ),
        call=on_every_rank(call_on_a_rank) if kind.sharded else call_alone,
        judge=judge,
        tags=tags,
        conventions=conventions_of(kind),
        recorded=Recorded(
            functools.partial(recorded.recorded_case, kind),
            recorded.SETTINGS,
            recorded.check_setting,
            passed_as=dict.fromkeys(recorded.FILTERS, "keep_mask"),
        ),
        comparison=Comparison(
            compare.KINDS,
            compare.differ,
            measures=compare.LOG_PROBS_MEASURES if kind.with_tokens else compare.ENTROPY_MEASURES,
            measure=compare.measure,
        ),
        position=position,
    )
    return with_axes(
        own, axes_of(kind), aimed.around, forms.recogniser(axes_of(kind)), aimed.uneven
    )


LOG_PROBS = _declare(
    "log-probs",
    "A token's log-prob under a temperature and a keep mask, with its gradient.",
    Kind(with_tokens=True, sharded=False),
    position=110,
)
ENTROPY = _declare(
    "entropy",
    "The entropy under a temperature and a keep mask, with its gradient.",
    Kind(with_tokens=False, sharded=False),
    position=120,
)
SHARDED_LOG_PROBS = _declare(
    "sharded-log-probs",
    "Log-probs of logits that are split across tensor-parallel ranks.",
    Kind(with_tokens=True, sharded=True),
    position=130,
)
SHARDED_ENTROPY = _declare(
    "sharded-entropy",
    "The entropy of logits that are split across tensor-parallel ranks.",
    Kind(with_tokens=False, sharded=True),
    position=140,
)
