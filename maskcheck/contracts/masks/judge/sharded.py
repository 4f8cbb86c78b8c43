"""Judges the shards of a vocabulary-parallel keep mask, and how the ranks came by them."""

import itertools
import re
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from maskcheck.contracts.masks.axes import ANSWER, Answers
from maskcheck.contracts.masks.call.outcome import Shard, by_rank, joined, joined_values
from maskcheck.contracts.masks.call.reading import Values
from maskcheck.contracts.masks.case import PARAMETERS, Mask, ShardedCase
from maskcheck.contracts.masks.judge.values import judge_answer, without_filled_padding
from maskcheck.contracts.masks.judge.whole import INPUT_UNCHANGED
from maskcheck.kit import MEMORY, RUNS, Ending, Fault, Judgement, Scope, Tested, stray_writes
from maskcheck.oracle import sharded_keep_mask as oracle
from maskcheck.ranks.conduct import (
    Conducts,
    out_of_step,
    stopped_as_unsafe,
    tested_by,
    unsafe_collectives,
)

_SMALL_LOGIT = 4.0


def judge(
    case: ShardedCase, outcome: Sequence[Shard], scope: Scope, conventions: Mapping[str, str]
) -> Judgement:
    shards = by_rank(outcome)
    width = case.shard_width(len(shards))
    conducts = {rank: shard.conduct for rank, shard in shards.items()}
    yield from _side_effects(shards, width)
    yield from unsafe_collectives(conducts)
    if case.spoiled:
        yield from _judge_refusal(case, conducts)
        return
    if fault := next(_call_faults(shards, conducts), None):
        yield fault
        return
    kept = joined(shards)
    if kept is None:
        return
    yield Tested("output", MEMORY.name, INPUT_UNCHANGED.name)
    yield tested_by(conducts, len(outcome))
    form, values = ANSWER.settled(scope) or Answers.LOGITS, joined_values(shards)
    if values is not None:
        if form is Answers.FILLED:
            logits = case.whole.logits
            kept = without_filled_padding(kept, values, logits.width, logits.dtype)
        kept = _with_inactive_rows(case, kept, values, form, len(shards))
    yield from _judge_layout(case, kept, width, list(shards))
    real = kept[:, : case.whole.logits.width]
    values = values[:, : real.shape[1]] if values is not None and form.have_values else None
    dtype = next(iter(shards.values())).dtype
    yield from judge_answer(case.whole, real, values, dtype, case.active, scope, conventions)
    yield from _judge_invariance(case, real, outcome)


def _with_inactive_rows(
    case: ShardedCase, kept: Mask, values: Values, form: Answers, ranks: int
) -> Mask:
    """Where the answer is more than a mask, an inactive row must lose no real token that it had."""
    given = np.hstack([case.shard(rank, ranks) for rank in range(ranks)])
    # The row may come back scaled or normalised, which takes only a large logit out of sight.
    is_small = np.abs(given) < _SMALL_LOGIT * np.minimum(case.whole.scales, 1)
    if form.are_probabilities:
        all_small = (is_small | (given == -np.inf)).all(axis=1, keepdims=True)
        lost = is_small & all_small & (values == 0)
    else:
        lost = is_small & (values < -50 if form is Answers.FILLED else values == -np.inf)
    lost[:, case.whole.logits.width :] = False
    active = np.isin(np.arange(len(kept)), case.active)
    return np.where(active[:, None], kept, ~lost)


def _side_effects(shards: Mapping[int, Shard], width: int) -> Iterator[Fault]:
    """What a rank may not do, whether or not it returns."""
    for rank, shard in shards.items():
        yield from stray_writes(shard.strays, "logits", width, f"Rank {rank}")
        if shard.changed:
            yield Fault(INPUT_UNCHANGED.name, f"Rank {rank} changed its {shard.changed}.")


def _judge_refusal(case: ShardedCase, conducts: Conducts) -> Judgement:
    yield Tested("refuses")
    for rank, conduct in conducts.items():
        if conduct.collectives or conduct.outsiders or not conduct.raised:
            fault = "began a collective before it refused" if conduct.raised else "accepted"
            yield Fault("refuses", f"Rank {rank} {fault} the invalid {case.spoiled}.")
            return
    yield Tested("refusal-message")
    yield from itertools.islice(_message_faults(case, conducts), 1)


def _message_faults(case: ShardedCase, conducts: Conducts) -> Iterator[Fault]:
    name, rows = str(case.spoiled), case.whole.rows
    for rank, conduct in conducts.items():
        if conduct.value_error is None:
            fault = f"raised {conduct.raised}, not a ValueError, for"
        elif name not in conduct.value_error:
            fault = f"said {conduct.value_error[:200]!r}, which does not name"
        elif name in PARAMETERS and str(rows) not in re.findall(r"\d+", conduct.value_error):
            fault = f"said {conduct.value_error[:200]!r}, without the row count ({rows}), of"
        else:
            continue
        yield Fault("refusal-message", f"Rank {rank} {fault} the invalid {name}.")


def _call_faults(shards: Mapping[int, Shard], conducts: Conducts) -> Iterator[Fault]:
    """Why there is no mask to judge, with causes ahead of their effects."""
    for rank, conduct in conducts.items():
        if conduct.raised:
            yield Fault(RUNS.name, f"Rank {rank} raised {conduct.raised}.", kind=Ending.RAISED)
    yield from out_of_step(conducts)
    for rank, shard in shards.items():
        if shard.kept is None and not stopped_as_unsafe(conducts):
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
