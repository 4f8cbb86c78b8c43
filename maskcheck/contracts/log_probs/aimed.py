"""Fixed cases at the edges where trainers' and kernels' code changes path."""

import math
from collections.abc import Iterator

from maskcheck.batch.axes import PARAMS
from maskcheck.batch.axes.dtype import RoundingDtypes
from maskcheck.batch.axes.labels import IGNORED_LABEL
from maskcheck.batch.logits import Logits, Recipe
from maskcheck.batch.numbers import Dtype, exact
from maskcheck.batch.uneven import DISTINCT_ROWS
from maskcheck.contracts.log_probs.case import Keep, Kind, SoftmaxCase
from maskcheck.kit import Scope
from maskcheck.ranks.shards import Sharding, with_stride_on_shards

_INF = math.inf
_COOL = exact(0.7)
_CHUNKS = (128, 1024, 2048, 4096)
"""The rows that TRL, OpenRLHF, verl and fused losses work on at a time."""
# Every width is a multiple of 12, so that up to four ranks can share it without padding.
_THREE_ROWS = (
    (0.5, 2.0, -1.0, 0.0, 1.5, -3.0, 0.25, 1.0, -2.0, 3.0, -0.5, 0.75),
    (4.0, -1.0, 2.5, 0.5, 0.0, 1.0, 3.5, -2.0, 1.25, 0.0, 2.0, -4.0),
    (-1.0, -2.0, 0.0, 1.0, 0.5, -0.5, -3.0, 2.0, 0.0, 1.5, -1.5, 2.5),
)


def _row(*logits: float, rest: float = -4.0, dtype: Dtype = "float32") -> Logits:
    return Logits(12, ((*logits, *(rest,) * (12 - len(logits))),), dtype)


def _small() -> Iterator[SoftmaxCase]:
    for dtype in ("bfloat16", "float16"):
        yield SoftmaxCase(_row(30, 25, dtype=dtype), (1,))
        yield SoftmaxCase(_row(23.125, 22.875, 21.375, dtype=dtype), (1,), _COOL)
        yield SoftmaxCase(_row(0.5, 0.25, 0, rest=-0.75, dtype=dtype), (0,))
    yield SoftmaxCase(_row(0, 0, rest=-_INF), (1,))
    yield SoftmaxCase(_row(*(-_INF,) * 10, 0, 1), (10,))
    yield SoftmaxCase(_row(0, -20, -120), (1,))  # Below an epsilon of 1e-8.
    yield SoftmaxCase(_row(0, -20, -120), (2,))  # Its probability is 0 in float32.
    yield SoftmaxCase(_row(0, -2000), (1,), 0.25)  # Below any floor that a clamp might set.
    for offset in (100, -110, -5000):
        yield SoftmaxCase(_row(offset + 1, offset, rest=offset - 2), (1,))
    yield SoftmaxCase(_row(0, 0.001, rest=-0.002), (0,), exact(0.002))
    yield SoftmaxCase(_row(200, 1, 2), (2,), keep=(Keep(start=1),))  # The mask drops the maximum.
    yield SoftmaxCase(_row(-9000, -9001, rest=0), (1,), keep=(Keep(stop=2),))
    yield SoftmaxCase(_row(1, 2, 3), (11,), 2.0, keep=(Keep(start=10),))
    # The rest need domain keys.
    yield SoftmaxCase(_row(1, 2), (IGNORED_LABEL,))
    yield SoftmaxCase(_row(1, 2), (0,), keep=(Keep(start=1),))
    yield SoftmaxCase(_row(1, 2), (1,), 0.0)
    yield SoftmaxCase(_row(1, 2), (1,), repeated_to=0)


def _tall() -> Iterator[SoftmaxCase]:
    logits, tokens = Logits(12, _THREE_ROWS), (9, 0, 5)
    masks = (Keep(start=3), Keep(stop=7), Keep(floor=-0.5))
    yield SoftmaxCase(logits.but(gap=3), tokens)
    yield SoftmaxCase(logits, tokens, repeated_to=6, sequences=2, sliced=True)
    for rows in (*(chunk + 1 for chunk in _CHUNKS), 2048):
        yield SoftmaxCase(logits, tokens, repeated_to=rows)
    yield SoftmaxCase(logits, tokens, repeated_to=2 * 2049, sequences=2)
    yield SoftmaxCase(logits, tokens, (_COOL, 1.0, 2.0), repeated_to=4100)
    yield SoftmaxCase(logits, tokens, keep=masks, repeated_to=4100)


def _wide() -> Iterator[SoftmaxCase]:
    def one(width: int, row: Recipe, dtype: Dtype = "float32") -> Logits:
        return Logits(width, (row,), dtype)

    last = 151_943  # Past 2**16 and 2**17, and in a block that is not full.
    yield SoftmaxCase(one(last + 1, Recipe("tied", 1, 1.0, 0.0, ((last, 12.0),))), (last,))
    yield SoftmaxCase(one(last + 1, Recipe("flat", 0, 0.0, 2.0), "float16"), (70_000,))
    yield SoftmaxCase(one(32_004, Recipe("flat", 0, 0.0, -10.0, ((0, 0.0),)), "bfloat16"), (0,))
    # Kernels have blocks of up to 32,768. All but the last is masked.
    for width in (4_104, 32_772):
        masked = Recipe("empty", planted=((width - 4, 0.0), (width - 1, 1.0)))
        yield SoftmaxCase(one(width, masked), (width - 4,))
    yield SoftmaxCase(one(65_604, Recipe("tied", 2)), (65_600,), keep=(Keep(start=65_590),))
    # Many rows and many columns at once.
    rows = tuple(Recipe("tied", seed, 2.0) for seed in range(3))
    yield SoftmaxCase(Logits(1032, rows, "bfloat16"), (1031, 0, 1024), repeated_to=1025)


def _filtered(scope: Scope) -> Iterator[SoftmaxCase]:
    """In each of the three rows, the likeliest tokens lie on different shards."""
    best = SoftmaxCase(Logits(12, _THREE_ROWS), (9, 0, 11))
    last = 32_003
    planted = ((0, 1.0), (16_384, 2.0), (last, 3.0), (5, 0.0))
    wide = SoftmaxCase(Logits(last + 1, (Recipe("flat", 0, 0.0, -30.0, planted),)), (last,))
    for top_k, top_p in ((3, None), (None, 0.875), (4, 0.5)):
        for case in (
            best,
            best.but(tokens=(1, 6, 0)),  # The last is outside the cut.
            best.but(temperature=0.5 if "temperature" in scope.keywords else 1.0),
            best.but(logits=best.logits.but(dtype="bfloat16")),
            best.but(tokens=(1, 2, 7), keep=(Keep(start=1, stop=9),) * 3),  # The mask comes first.
            best.but(sharding=Sharding(3, 100.0)),
            best.but(repeated_to=1025),
            wide,
        ):
            yield case.but(top_k=top_k, top_p=top_p)


def _padded() -> Iterator[SoftmaxCase]:
    logits, tokens = Logits(12, _THREE_ROWS), (11, 0, 6)
    for sharding in (
        Sharding(),  # Token 6 is then the first of a shard, on two ranks and on four.
        Sharding(1, 0.0),
        Sharding(3, 100.0),
        Sharding(12, math.nan),
        Sharding(group="all-but-first"),
        Sharding(group="odd"),
    ):
        yield SoftmaxCase(logits, tokens, sharding=sharding)


def aimed_cases(kind: Kind, scope: Scope) -> Iterator[SoftmaxCase]:
    """They have tokens and no sharding until the runner fits them to a contract."""
    of_ranks = _padded() if kind.sharded else ()
    filtered = _filtered(scope) if scope.keywords & set(kind.filters) else ()
    for case in (*of_ranks, *_small(), *filtered, *_tall(), *_wide()):
        # Its size or its shape is what a case aims at, and that holds in any dtype.
        yield RoundingDtypes().fit(case, scope)


def around(logits: Logits, scope: Scope) -> SoftmaxCase:
    """The case for a batch that an axis aims at. It asks for the second token of each row."""
    return SoftmaxCase(with_stride_on_shards(logits, scope.world_size), (1,) * len(logits.rows))


def uneven(distinct: Logits, rows: int, scope: Scope) -> SoftmaxCase:
    """Each row's mask keeps a stretch around its token."""
    width = distinct.width
    tokens = tuple(1 + row * width // DISTINCT_ROWS for row in range(DISTINCT_ROWS))
    case = SoftmaxCase(distinct, tokens, repeated_to=rows)
    if "keep_mask" in scope.keywords:
        stretches = (Keep(start=max(0, t - width // 2), stop=t + width // 2) for t in tokens)
        case = case.but(keep=tuple(stretches))
    if "temperature" in scope.keywords:
        by_row = (0.5, 2.0, _COOL, 0.25, 4.0, 1.5, 1.0)
        case = case.but(temperature=_COOL if PARAMS.declared(scope) == "scalar" else by_row)
    return case
