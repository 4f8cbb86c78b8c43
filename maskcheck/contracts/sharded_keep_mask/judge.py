"""Judges the shards of a vocabulary-parallel keep mask, and how the ranks came by them."""

import itertools
import re
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from maskcheck.cases.keep_mask import PARAMETERS
from maskcheck.cases.sharded_keep_mask import ShardedCase
from maskcheck.contracts._forms import form_of
from maskcheck.contracts.keep_mask.answers import WITH_VALUES, Values, judge_answer
from maskcheck.contracts.keep_mask.judge import INPUT_UNCHANGED
from maskcheck.contracts.keep_mask.rows import Mask
from maskcheck.contracts.sharded_keep_mask.shards import Shard, by_rank, joined, joined_values
from maskcheck.kit import MEMORY, RUNS, Ending, Fault, Judgement, Scope, Tested, stray_writes
from maskcheck.oracle import sharded_keep_mask as oracle

_SMALL_LOGIT = 4.0


def judge(
    case: ShardedCase, outcome: Sequence[Shard], scope: Scope, conventions: Mapping[str, str]
) -> Judgement:
    shards = by_rank(outcome)
    width = case.shard_width(len(shards))
    yield from _side_effects(shards, width)
    if case.spoiled:
        yield from _judge_refusal(case, shards)
        return
    if fault := next(_call_faults(shards), None):
        yield fault
        return
    kept = joined(shards)
    if kept is None:
        return
    yield Tested("output", MEMORY.name, INPUT_UNCHANGED.name)
    if any(shard.collectives for shard in shards.values()):
        yield Tested("nccl-safe")
        if len(outcome) > 1:  # A lone rank has no other to part ways with.
            yield Tested("collectives")
    form, values = form_of(scope, "answer"), joined_values(shards)
    if values is not None:
        kept = _with_inactive_rows(case, kept, values, form, len(shards))
    yield from _judge_layout(case, kept, width, list(shards))
    real = kept[:, : case.whole.logits.width]
    values = values[:, : real.shape[1]] if values is not None and form in WITH_VALUES else None
    dtype = next(iter(shards.values())).dtype
    yield from judge_answer(case.whole, real, values, dtype, case.active, scope, conventions)
    yield from _judge_invariance(case, real, outcome)


def _with_inactive_rows(
    case: ShardedCase, kept: Mask, values: Values, form: str, ranks: int
) -> Mask:
    """Where the answer is more than a mask, an inactive row must lose no real token that it had."""
    given = np.hstack([case.shard(rank, ranks) for rank in range(ranks)])
    scales = np.array([case.whole.at("temperature", row) or 1.0 for row in range(len(given))])
    # The row may come back scaled or normalised, which takes only a large logit out of sight.
    is_small = np.abs(given) < _SMALL_LOGIT * np.minimum(scales, 1).reshape(-1, 1)
    if form in ("probabilities", "unnormalised"):
        all_small = (is_small | (given == -np.inf)).all(axis=1, keepdims=True)
        lost = is_small & all_small & (values == 0)
    else:
        lost = is_small & (values < -50 if form == "filled" else values == -np.inf)
    lost[:, case.whole.logits.width :] = False
    active = np.isin(np.arange(len(kept)), case.active)
    return np.where(active[:, None], kept, ~lost)


def _side_effects(shards: Mapping[int, Shard], width: int) -> Iterator[Fault]:
    """What a rank may not do, whether or not it returns."""
    for rank, shard in shards.items():
        yield from stray_writes(shard.strays, "logits", width, f"Rank {rank}")
        if shard.changed:
            yield Fault(INPUT_UNCHANGED.name, f"Rank {rank} changed its {shard.changed}.")
        if shard.unsafe:
            yield Fault("nccl-safe", f"Rank {rank} gave {shard.unsafe[0]}, which NCCL refuses.")


def _judge_refusal(case: ShardedCase, shards: Mapping[int, Shard]) -> Judgement:
    yield Tested("refuses")
    for rank, shard in shards.items():
        if shard.collectives or shard.outsiders or not shard.raised:
            fault = "began a collective before it refused" if shard.raised else "accepted"
            yield Fault("refuses", f"Rank {rank} {fault} the invalid {case.spoiled}.")
            return
    yield Tested("refusal-message")
    yield from itertools.islice(_message_faults(case, shards), 1)


def _message_faults(case: ShardedCase, shards: Mapping[int, Shard]) -> Iterator[Fault]:
    name, rows = str(case.spoiled), case.whole.rows
    for rank, shard in shards.items():
        if shard.refusal is None:
            fault = f"raised {shard.raised}, not a ValueError, for"
        elif name not in shard.refusal:
            fault = f"said {shard.refusal[:200]!r}, which does not name"
        elif name in PARAMETERS and str(rows) not in re.findall(r"\d+", shard.refusal):
            fault = f"said {shard.refusal[:200]!r}, without the row count ({rows}), of"
        else:
            continue
        yield Fault("refusal-message", f"Rank {rank} {fault} the invalid {name}.")


def _call_faults(shards: Mapping[int, Shard]) -> Iterator[Fault]:
    """Why there is no mask to judge, with causes ahead of their effects."""
    for rank, shard in shards.items():
        if shard.raised:
            yield Fault(RUNS.name, f"Rank {rank} raised {shard.raised}.", kind=Ending.RAISED)
    for rank, shard in shards.items():
        if shard.outsiders:
            sentence = (
                f"Rank {rank} called {shard.outsiders}, but tp_group is ranks {list(shards)}."
            )
            yield Fault("collectives", sentence, kind="group")
    if any(shard.abandoned and shard.unsafe for shard in shards.values()):
        return
    steps = itertools.zip_longest(*(shard.collectives for shard in shards.values()))
    for step, notes in enumerate(steps, start=1):
        if len(set(notes)) > 1:
            acts = (f"called {note}" if note else "had returned" for note in notes)
            told = "; ".join(f"rank {rank} {act}" for rank, act in zip(shards, acts, strict=True))
            yield Fault("collectives", f"The ranks part ways at collective {step}: {told}.")
    for rank, shard in shards.items():
        if shard.kept is None:
            yield Fault("output", f"Rank {rank} returned {shard.returned}.")


def _judge_layout(case: ShardedCase, kept: Mask, width: int, ranks: list[int]) -> Judgement:
    """Padding is dropped from active rows, and nothing is dropped from the others."""
    real, active = case.whole.logits.width, set(case.active)
    if active and kept.shape[1] > real:
        yield Tested("padding")
    if len(active) < case.whole.rows:
        yield Tested("inactive-rows")
    for row in range(case.whole.rows):
        column = oracle.misplaced(kept[row].tolist(), real, row in active)
        if column is None:
            continue
        where = f"column {column % width} of row {row} on rank {ranks[column // width]}"
        if row in active:
            yield Fault("padding", f"It kept {where}, which is padding.", row=row)
        else:
            yield Fault("inactive-rows", f"It dropped {where}; that row is inactive.", row=row)


def _judge_invariance(case: ShardedCase, real: Mask, outcome: Sequence[Shard]) -> Judgement:
    asked = by_rank([shard.plain for shard in outcome])
    if not asked or not case.active:
        return
    yield Tested("invariant")
    plain = joined(asked)
    if plain is None:
        yield Fault("invariant", "It gives no mask when the batch is run on one rank.")
        return
    moved = np.argwhere((plain[:, : real.shape[1]] != real)[case.active])
    if moved.size:
        index, token = moved[0]
        yield Fault(
            "invariant",
            f"The mask of row {case.active[index]} changes at token {token} when the batch is "
            "run on one rank, in one chunk, with every row active.",
        )
