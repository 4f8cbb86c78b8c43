"""sharded-keep-mask: the keep mask of logits that are split across tensor-parallel ranks."""

from collections.abc import Sequence
from pathlib import Path

from maskcheck.cases.keep_mask import FILTERS
from maskcheck.cases.sharded_keep_mask import ShardedCase
from maskcheck.contracts.keep_mask import compare, conventions, rows
from maskcheck.contracts.keep_mask import inputs as unsharded
from maskcheck.contracts.keep_mask.judge import INPUT_UNCHANGED
from maskcheck.contracts.keep_mask.picture import MassPicture
from maskcheck.contracts.sharded_keep_mask import forms, inputs
from maskcheck.contracts.sharded_keep_mask.aimed import aimed_cases
from maskcheck.contracts.sharded_keep_mask.judge import judge
from maskcheck.contracts.sharded_keep_mask.shards import Shard, without_padding
from maskcheck.contracts.sharded_keep_mask.tags import sharded_tags
from maskcheck.kit import (
    MEMORY,
    RUNS,
    Cases,
    Comparison,
    Contract,
    Conventions,
    Domain,
    Fault,
    Property,
    Readings,
    Recorded,
    Scope,
    Signature,
    Target,
    impact,
    on_every_rank,
)
from maskcheck.strategies import domains
from maskcheck.strategies.sharded_keep_mask import KEYWORDS


def _call(target: Target, case: ShardedCase, scope: Scope, device: str) -> Shard:
    from maskcheck.contracts.sharded_keep_mask.call import call  # It needs torch.

    return call(target, case, scope, device)


def _differ(case: ShardedCase, a: Sequence[Shard], b: Sequence[Shard]) -> Fault | None:
    return compare.differ(case.whole, without_padding(case, a), without_padding(case, b))


def _mass_between(case: ShardedCase, a: Sequence[Shard], b: Sequence[Shard]) -> float | None:
    return compare.mass_between(case.whole, without_padding(case, a), without_padding(case, b))


def _measure(case: ShardedCase, a: Sequence[Shard], b: Sequence[Shard]) -> Readings:
    return compare.measure(case.whole, without_padding(case, a), without_padding(case, b))


CONTRACT: Contract[ShardedCase, Sequence[Shard]] = Contract(
    name="sharded-keep-mask",
    summary="The keep mask of logits that are split across tensor-parallel ranks.",
    signature=Signature(("local_logits",), KEYWORDS, required=(FILTERS,)),
    properties=(
        RUNS,
        Property(
            "output", "Each rank's answer has the right form, and its shard's shape and device."
        ),
        MEMORY,
        INPUT_UNCHANGED,
        Property(
            "collectives",
            "Ranks make the same collectives, in order, and on tp_group.",
            impact=impact.CRASH,
        ),
        Property(
            "nccl-safe",
            "Collectives get contiguous tensors on the logits' device.",
            impact=impact.CRASH,
        ),
        Property("refuses", "A bad argument raises on each rank, before a collective."),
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
        stages=inputs.stages,
        examples=600,
        show=inputs.show,
        aimed=aimed_cases,
        shipped=Path(__file__).with_name("cases"),
        simpler=ShardedCase.simpler,
        cost=lambda case: 1 + case.whole.logits.cost,
        digest=lambda case: case.whole.logits.digest,
    ),
    call=on_every_rank(_call),
    judge=judge,
    tags=sharded_tags,
    pictures=(MassPicture,),
    conventions=Conventions(
        conventions.OPTIONS,
        probes=tuple(map(ShardedCase, conventions.PROBES)),
        irrelevant=lambda case: conventions.irrelevant(case.whole),
    ),
    domain=Domain(
        {**unsharded.domain_options(domains.SHARDED_KEEP_MASK), **forms.OPTIONS},
        recognise=forms.recognise,
        fit=inputs.fit,
        hints=inputs.hints,
    ),
    recorded=Recorded(inputs.recorded_case, unsharded.SETTINGS, unsharded.at_setting),
    comparison=Comparison(compare.KINDS, _differ, _mass_between, compare.MEASURES, _measure),
    position=20,
)
