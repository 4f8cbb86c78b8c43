"""Fixed sharded cases: those of keep-mask, and limits that only sharded code has."""

import dataclasses
from collections.abc import Iterator

from maskcheck.cases.keep_mask import KeepMaskCase
from maskcheck.cases.logits import Logits, Recipe
from maskcheck.cases.sharded_keep_mask import ShardedCase
from maskcheck.contracts.keep_mask.aimed import aimed_cases as unsharded_cases
from maskcheck.contracts.keep_mask.aimed import many_rows
from maskcheck.kit import Scope
from maskcheck.strategies.logits import dtypes_in


def aimed_cases(scope: Scope) -> Iterator[ShardedCase]:
    yield from _many_chunks(scope)
    yield from _all_in_one_shard(scope)
    for whole in unsharded_cases(scope):
        yield _sharded(whole, scope)


def _sharded(whole: KeepMaskCase, scope: Scope) -> ShardedCase:
    """In one chunk, so that the target meets the whole size."""
    logits = whole.logits
    uneven = -logits.width % scope.world_size
    if uneven and "real_vocab_size" not in scope.keywords:
        logits = _widened(logits, uneven)
    case = ShardedCase(whole.but(logits=logits), chunk_size=whole.rows, padding_holds=100.0)
    if logits.is_far:  # The stride stays the same on a shard, which is narrower.
        gap = logits.width + logits.gap - case.shard_width(scope.world_size)
        logits = dataclasses.replace(logits, gap=gap)
    return dataclasses.replace(case, whole=whole.but(logits=logits))


def _widened(logits: Logits, columns: int) -> Logits:
    """For a target that takes no padding: each recipe goes on, and other rows get -inf."""
    more = (-float("inf"),) * columns
    wider = {id(row): row if isinstance(row, Recipe) else row + more for row in logits.rows}
    rows = tuple(wider[id(row)] for row in logits.rows)
    return logits.resized(logits.width + columns, rows)


def _many_chunks(scope: Scope) -> Iterator[ShardedCase]:
    """More chunks than a ring of buffers holds, and over 256 active rows."""
    [tall, *_] = many_rows(scope)
    for rows, chunk_size in ((40, 1), (72, 32), (520, 128)):
        case = _sharded(tall.with_rows(range(rows)), scope)
        yield dataclasses.replace(case, chunk_size=chunk_size)
    yield dataclasses.replace(case, active_rows=tuple(row % 5 > 0 for row in range(rows)))


def _all_in_one_shard(scope: Scope) -> Iterator[ShardedCase]:
    """Every kept token is on the last rank, which cannot send only its even share of them."""
    width = 4096 * scope.world_size
    logits = Logits(width, (Recipe("ramp", scale=2.0**-8),), dtypes_in(scope.domain)[0])
    yield ShardedCase(KeepMaskCase(logits, top_k=2049))
    yield ShardedCase(KeepMaskCase(logits, top_p=1 - 2.0**-8))
