"""sharded-keep-mask: the keep mask of logits that are split across tensor-parallel ranks."""

from __future__ import annotations

import dataclasses
import functools
import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from maskcheck.cases.keep_mask import FILTERS, PARAMETERS
from maskcheck.cases.logits import excerpt, number
from maskcheck.cases.sharded_keep_mask import ShardedCase, members
from maskcheck.contracts import keep_mask, mask_rows
from maskcheck.contracts.advice import mask_advice
from maskcheck.contracts.base import (
    RUNS,
    Contract,
    Failure,
    Property,
    Recorded,
    Scope,
    Signature,
    Target,
)
from maskcheck.contracts.keep_mask import INPUT_UNCHANGED
from maskcheck.contracts.mask_rows import Mask
from maskcheck.contracts.memory import MEMORY, Strays, stray_writes
from maskcheck.oracle import sharded_keep_mask as oracle
from maskcheck.strategies import domains
from maskcheck.strategies.sharded_keep_mask import KEYWORDS, sharded_keep_mask_cases


@dataclass(frozen=True)
class Shard:
    """One rank's part of an outcome."""

    member: bool = True
    kept: Mask | None = None
    returned: str = ""
    raised: str = ""
    refusal: str | None = None
    """The message of a ValueError."""
    changed: str = ""
    strays: Strays = ()
    collectives: tuple[str, ...] = ()
    unsafe: tuple[str, ...] = ()
    outsiders: str = ""
    abandoned: bool = False
    plain: Shard | None = None
    """Its part when the same rows are run on one rank, in one chunk, all active."""


def call(target: Target, case: ShardedCase, scope: Scope, device: str) -> Shard:
    from maskcheck.contracts import sharded_call

    return sharded_call.call(target, case, scope, device)


def _by_rank(outcome: Sequence[Shard | None]) -> dict[int, Shard]:
    return {rank: shard for rank, shard in enumerate(outcome) if shard and shard.member}


def _joined(shards: Mapping[int, Shard]) -> Mask | None:
    masks = [shard.kept for shard in shards.values() if shard.kept is not None]
    return np.hstack(masks) if masks and len(masks) == len(shards) else None


def _real(case: ShardedCase, outcome: Sequence[Shard]) -> Mask | None:
    kept = _joined(_by_rank(outcome))
    return None if kept is None else kept[:, : case.whole.logits.width]


def judge(
    case: ShardedCase, outcome: Sequence[Shard], scope: Scope, conventions: Mapping[str, str]
) -> Iterator[Failure]:
    shards = _by_rank(outcome)
    width = case.shard_width(len(shards))
    for rank, shard in shards.items():
        yield from stray_writes(shard.strays, "logits", width, f"Rank {rank}")
        if shard.changed:
            yield Failure(INPUT_UNCHANGED.name, f"Rank {rank} changed its {shard.changed}.")
        for what in shard.unsafe[:1]:
            yield Failure("nccl-safe", f"Rank {rank} gave {what}, which NCCL refuses.")
    if case.spoiled:
        yield from itertools.islice(_refusal_faults(case, shards), 1)
    elif fault := next(_call_faults(case, shards, width), None):
        yield fault
    elif (kept := _joined(shards)) is not None:
        yield from _mask_faults(case, kept, width, list(shards))
        real = kept[:, : case.whole.logits.width]
        yield from mask_rows.judge_rows(case.whole, real, case.active, scope, conventions)
        yield from _instability(case, real, outcome)


def _refusal_faults(case: ShardedCase, shards: Mapping[int, Shard]) -> Iterator[Failure]:
    name, rows = str(case.spoiled), case.whole.rows
    for rank, shard in shards.items():
        if shard.collectives or shard.outsiders:
            fault = "began a collective before it refused"
        elif shard.refusal is None:
            fault = f"raised {shard.raised}, not a ValueError, for" if shard.raised else "accepted"
        elif name not in shard.refusal:
            fault = f"said {shard.refusal[:200]!r}, which does not name"
        elif name in PARAMETERS and str(rows) not in re.findall(r"\d+", shard.refusal):
            fault = f"said {shard.refusal[:200]!r}, without the row count ({rows}), of"
        else:
            continue
        yield Failure("refuses", f"Rank {rank} {fault} the invalid {name}.")


def _call_faults(case: ShardedCase, shards: Mapping[int, Shard], width: int) -> Iterator[Failure]:
    """Why there is no mask to judge, with causes ahead of their effects."""
    for rank, shard in shards.items():
        if shard.raised:
            yield Failure(RUNS.name, f"Rank {rank} raised {shard.raised}.", kind="raised")
    for rank, shard in shards.items():
        if shard.outsiders:
            sentence = (
                f"Rank {rank} called {shard.outsiders}, but tp_group is ranks {list(shards)}."
            )
            yield Failure("collectives", sentence, kind="group")
    if any(shard.abandoned and shard.unsafe for shard in shards.values()):
        return
    steps = itertools.zip_longest(*(shard.collectives for shard in shards.values()))
    for step, notes in enumerate(steps, start=1):
        if len(set(notes)) > 1:
            acts = (f"called {note}" if note else "had returned" for note in notes)
            told = "; ".join(f"rank {rank} {act}" for rank, act in zip(shards, acts, strict=True))
            yield Failure("collectives", f"The ranks part ways at collective {step}: {told}.")
    for rank, shard in shards.items():
        if shard.kept is None:
            wanted = f"a bool tensor of shape {[case.whole.rows, width]} on the logits' device"
            yield Failure("output", f"Rank {rank} returned {shard.returned}, not {wanted}.")


def _mask_faults(case: ShardedCase, kept: Mask, width: int, ranks: list[int]) -> Iterator[Failure]:
    real, active = case.whole.logits.width, set(case.active)
    for row in range(case.whole.rows):
        column = oracle.misplaced(kept[row].tolist(), real, row in active)
        if column is not None:
            where = f"column {column % width} of row {row} on rank {ranks[column // width]}"
            if row in active:
                yield Failure("padding", f"It kept {where}, which is padding.", row=row)
            else:
                yield Failure(
                    "inactive-rows", f"It dropped {where}; that row is inactive.", row=row
                )


def _instability(case: ShardedCase, real: Mask, outcome: Sequence[Shard]) -> Iterator[Failure]:
    plain = _joined(_by_rank([shard.plain for shard in outcome]))
    if plain is not None:
        for index, token in np.argwhere((plain[:, : real.shape[1]] != real)[case.active])[:1]:
            yield Failure(
                "invariant",
                f"The mask of row {case.active[index]} changes at token {token} when the batch is "
                "run on one rank, in one chunk, with every row active.",
            )


def judged(case: ShardedCase, outcome: Sequence[Shard]) -> Iterator[str]:
    shards, real = _by_rank(outcome), _real(case, outcome)
    if case.spoiled:
        yield "refuses"
    elif not any(shard.raised for shard in shards.values()):
        yield from ("output", MEMORY.name, INPUT_UNCHANGED.name, "collectives", "nccl-safe")
        if real is not None:
            yield from ("padding", "inactive-rows")
            yield from mask_rows.judged_rows(case.whole, real, case.active)


def adapt(case: ShardedCase, scope: Scope) -> ShardedCase | None:
    whole, lacks = keep_mask.adapt(case.whole, scope), set(KEYWORDS) - scope.keywords
    if whole is None or case.spoiled in lacks:
        return None
    if case.spoiled in PARAMETERS and scope.domain["params"] == "scalar":
        return None
    case = dataclasses.replace(
        case,
        whole=whole,
        group="default" if "tp_group" in lacks else case.group,
        active_rows=None if "active_rows" in lacks else case.active_rows,
        spare_columns=0 if "real_vocab_size" in lacks else case.spare_columns,
        params_on_host=case.params_on_host and scope.domain["placement"] == "any",
    )
    uneven = whole.logits.width % len(members(case.group, scope.world_size))
    return None if uneven and "real_vocab_size" in lacks else case


def show(case: ShardedCase) -> Iterator[str]:
    yield case.whole.show()
    parts = [f"chunk_size {case.chunk_size}"]
    if case.active_rows is not None:
        parts.append(f"active_rows {excerpt(case.active_rows)}")
    if case.inactive_rows_hold is not None:
        parts.append(f"inactive rows hold {number(case.inactive_rows_hold)}")
    if case.spare_columns:
        parts.append(f"{case.spare_columns} or more padding columns")
    if case.spare_columns or case.padding_holds:
        parts.append(f"padding holds {number(case.padding_holds)}")
    if case.group != "default":
        parts.append(f"tp_group: {case.group}")
    if case.params_on_host:
        parts.append("parameters on the host")
    yield "  ".join(parts)
    if case.spoiled:
        wrong = {"chunk_size": "below 1", "real_vocab_size": "one more than the shards hold"}
        yield f"but {case.spoiled} is {wrong.get(case.spoiled, 'a tensor of the wrong length')}"


def reached(case: ShardedCase, outcome: Sequence[Shard]) -> Iterator[str]:
    real, shards, logits = _real(case, outcome), _by_rank(outcome), case.whole.logits
    yield from mask_rows.mask_tags(case.whole, real)
    width, active = case.shard_width(len(shards)), len(case.active)
    tags = {
        "partial-chunk": active > case.chunk_size and active % case.chunk_size,
        "several-chunks": active > case.chunk_size,
        "some-rows-active": 0 < active < case.whole.rows,
        "no-row-active": active == 0,
        "padding": width * len(shards) > logits.width,
        "padding-only-rank": width * (len(shards) - 1) >= logits.width,
        "subgroup": len(shards) < len(outcome),
        "invalid-argument": case.spoiled,
    }
    if real is not None and width < logits.width:
        tied = logits.array == np.where(real, logits.array, np.inf).min(axis=1, keepdims=True)
        straddles = tied[:, :width].any(axis=1) & tied[:, width:].any(axis=1)
        tags["tie-across-shards"] = (straddles & ~real.all(axis=1)).any()
    yield from (tag for tag, holds in tags.items() if holds)


def _differ(case: ShardedCase, a: Sequence[Shard], b: Sequence[Shard]) -> Failure | None:
    first, second = _real(case, a), _real(case, b)
    return None if first is None or second is None else mask_rows.differ(case.whole, first, second)


def _recorded(
    row: tuple[float, ...], dtype: str, at: Mapping[str, float], scope: Scope
) -> ShardedCase:
    case = adapt(ShardedCase(keep_mask.recorded_case(row, dtype, at, scope)), scope)
    if case is None:
        raise ValueError("it needs padding, and the target takes no real_vocab_size")
    return case


CONTRACT = Contract(
    name="sharded-keep-mask",
    summary="The keep mask of logits that are split across tensor-parallel ranks.",
    case_type=ShardedCase,
    signature=Signature(("local_logits",), KEYWORDS, required=(FILTERS,)),
    properties=(
        RUNS,
        Property("output", "Each rank returns a bool tensor of its shard's shape and device."),
        MEMORY,
        INPUT_UNCHANGED,
        Property("collectives", "Ranks make the same collectives, in order, and on tp_group."),
        Property("nccl-safe", "Collectives get contiguous tensors on the logits' device."),
        Property("refuses", "A bad argument raises ValueError on each rank, before a collective."),
        Property("padding", "Padding is never kept in an active row.", needs=("real_vocab_size",)),
        Property("inactive-rows", "Inactive rows are all True.", needs=("active_rows",)),
        *mask_rows.PROPERTIES,
        Property("invariant", "Masks are bit-identical for any chunk or world size.", strict=True),
    ),
    examples=600,
    stages=lambda scope: keep_mask.stages(
        scope, functools.partial(sharded_keep_mask_cases, world_size=scope.world_size)
    ),
    call=call,
    judge=judge,
    show=show,
    conventions=mask_rows.CONVENTIONS,
    moot=lambda case: mask_rows.moot(case.whole),
    probes=tuple(map(ShardedCase, mask_rows.PROBES)),
    domain=keep_mask.domain_options(domains.SHARDED_KEEP_MASK),
    adapt=adapt,
    simpler=ShardedCase.simpler,
    reached=reached,
    judged=judged,
    advice=lambda case, failure, scope: mask_advice(case.whole, failure, scope),
    cost=lambda case: 1 + case.whole.logits.cost,
    digest=lambda case: case.whole.logits.digest,
    differ=_differ,
    recorded=Recorded(
        _recorded,
        keep_mask.SETTINGS,
        lambda case, a, b: mask_rows.mass_between(case.whole, _real(case, a), _real(case, b)),
        keep_mask.at_setting,
    ),
    ranked=True,
)
