"""Drawn cases of fused heads, whole or sharded."""

import functools
import random
from collections.abc import Iterable, Mapping
from typing import Any, Literal

import numpy as np
from hypothesis import strategies as st

from maskcheck.batch.axes import DTYPE, LAYOUT, PARAMS, ROWS, SHAPE, Shape
from maskcheck.batch.axes.labels import IGNORED_LABEL, IGNORED_LABELS
from maskcheck.batch.choices import BYTES, Chooser, one_in
from maskcheck.batch.logits import REAL_VOCABULARIES, Logits
from maskcheck.batch.numbers import exact, rounded
from maskcheck.batch.strategy import cases_from, token_near_an_edge
from maskcheck.contracts.heads.axes import axes_of, keywords_of
from maskcheck.contracts.heads.case import MAX_VALUE, HeadCase, Input, Loss, Outputs
from maskcheck.kit import Scope
from maskcheck.ranks.shards import Sharding, draw_group, members

Size = Literal["small", "medium", "tall", "wide"]
SHARES: Mapping[Size, float] = {"small": 0.88, "medium": 0.08, "tall": 0.03, "wide": 0.01}

# What repeats comes in odd numbers, so that rows or tokens a chunk apart always differ.
_DISTINCT_ROWS: Mapping[Size, tuple[int, ...]] = {
    "small": (1, 2, 2, 3, 4),
    "medium": (1, 3),
    "tall": (3, 5),
    "wide": (1,),
}
_ROWS: Mapping[Size, tuple[int | None, ...]] = {
    "small": (None,),
    "medium": (None, 6, 9, 17, 33),
    "tall": (65, 128, 130, 257),
    "wide": (None, 2),
}
_NIGHTLY_TALL_ROWS = (258, 512, 513, 1025, 2048, 2050, 4096, 4098, 8193)
_VOCABULARIES: Mapping[Size, tuple[int, ...]] = {
    "small": (2, 3, 3, 4, 4, 5, 6, 8, 12, 1),
    "medium": (17, 33, 64, 127, 129, 257, 1000, 1024, 1025, 2049, 4097),
    "tall": (3, 8, 13, 33),
    "wide": REAL_VOCABULARIES[:2],
}
_COLUMNS: Mapping[Size, tuple[int, ...]] = {
    "small": (1, 2, 2, 3, 4),
    "medium": (3, 8, 17, 33),
    "tall": (2, 3),
    "wide": (2, 3),
}
_REPEATING_TOKENS = 5
_TEMPERATURES = (1.0, 0.7, 0.6, 0.5, 2.0, 1.3, 0.7, 1.0, 0.1, 0.01, 100.0)
_HEIGHTS = (0, 0, 0, 0, 8, 20, -20, 100, -110, -1000)
"""Of a row's logits. Far ones overflow or underflow exp() unless the maximum is taken off."""
_OUTPUTS: tuple[Outputs, ...] = ("both", "both", "both", "log-probs", "entropy")
_FROZEN: tuple[tuple[Input, ...], ...] = (*[()] * 6, ("weight", "bias"), ("hidden",), ("bias",))


def _matrix(choose: Chooser, rows: int, columns: int, step: float) -> np.ndarray:
    """Multiples of `step`, from -2 to 2. The plainest is all zeros."""
    if rows * columns > 16:  # One seed is far quicker to draw.
        choose = random.Random(choose(BYTES)).choice
    codes = np.array([[choose(BYTES) for _ in range(columns)] for _ in range(rows)])
    signed = np.where(codes % 2, -codes, codes) / 127.5
    return np.asarray(np.rint(signed / step) * step)


def _as_rows(values: np.ndarray, dtype: str) -> tuple[tuple[float, ...], ...]:
    return tuple(map(tuple, (rounded(values, dtype) + 0.0).tolist()))  # Adding 0 clears a -0.0.


def _head(choose: Chooser, size: Size, vocab: int, scope: Scope) -> HeadCase:
    distinct, columns = choose(_DISTINCT_ROWS[size]), choose(_COLUMNS[size])
    singles: tuple[int, ...] = ()
    if size != "small" and vocab > _REPEATING_TOKENS:
        singles = tuple({token_near_an_edge(choose, vocab): None for _ in range(choose((0, 1, 3)))})
    tokens = vocab if size == "small" else _REPEATING_TOKENS + len(singles)

    # Coarse values give logits that half precision holds exactly, and so a narrow band.
    step, dtype = choose((0.5, 0.5, 0.25, 1e-4)), DTYPE.draw(choose, scope)
    hidden = _matrix(choose, distinct, columns, step)
    weight = _matrix(choose, tokens, columns, step)
    height = choose(_HEIGHTS)
    if columns > 1 and (height or singles):
        hidden[:, -1] = 1
        weight[:, -1] += height
        weight[tokens - len(singles) :, -1] += choose((16, 8, 0))
    bias = None
    if "bias" in scope.keywords and choose((False, True, True)):
        (bias,) = _as_rows(_matrix(choose, 1, tokens, step), dtype)
    return HeadCase(
        Logits(columns, _as_rows(hidden, dtype), dtype, LAYOUT.draw(choose, scope)),
        _as_rows(weight, dtype),
        tokens=tuple(_token(choose, vocab, singles, scope) for _ in range(distinct)),
        bias=bias,
        vocab_size=None if size == "small" else vocab,
        singles=singles,
    )


def _token(choose: Chooser, vocab: int, singles: tuple[int, ...], scope: Scope) -> int:
    if IGNORED_LABELS.are_given(scope) and one_in(choose, 4):
        return IGNORED_LABEL
    return choose((token_near_an_edge(choose, vocab), *singles))


def _temperature(choose: Chooser, case: HeadCase, scope: Scope) -> float | tuple[float, ...]:
    coolest = 1.001 * float(np.abs(case.distinct_logits).max()) / MAX_VALUE

    def one() -> float:
        return exact(max(choose(_TEMPERATURES), coolest))

    if "temperature" not in scope.keywords:
        return 1.0
    is_scalar = PARAMS.draw(choose, scope) == "scalar"
    return one() if is_scalar else tuple(one() for _ in range(case.distinct))


def _loss(choose: Chooser, rows: int) -> Loss:
    few_rows = None
    if rows > 8 and choose((True, False)):
        few_rows = tuple(sorted({token_near_an_edge(choose, rows) for _ in range(4)}))
    plain_sum = few_rows is None and one_in(choose, 6)
    return Loss(choose(_OUTPUTS), few_rows, plain_sum, choose(_FROZEN))


def _sequences(choose: Chooser, rows: int, scope: Scope) -> dict[str, Any]:
    shape = SHAPE.given(scope)
    if shape is Shape.ANY:
        shape = choose((Shape.BATCH, Shape.SEQUENCE))
    if shape is not Shape.SEQUENCE:
        return {}
    sequences = choose([count for count in (1, 2, 3) if rows % count == 0])
    return {"sequences": sequences, "sliced": choose((False, True))}


def draw_case(sharded: bool, choose: Chooser, size: Size, scope: Scope) -> HeadCase | None:
    is_widest = scope.is_nightly and size == "wide"
    vocab = choose(REAL_VOCABULARIES if is_widest else _VOCABULARIES[size])
    sharding = None
    if sharded:
        sharding = Sharding(group=draw_group(choose, scope))
        if "real_vocab_size" in scope.keywords:
            # A head multiplies its padding by 0 at best, so that is never NaN or infinite.
            spare, holds = choose((0, 0, 1, 3, vocab)), choose((0.0, 1.0, -2.0))
            sharding = Sharding(spare, holds, sharding.group)
        else:
            vocab += -vocab % len(members(sharding.group, scope.world_size))
    case = _head(choose, size, vocab, scope)

    repeated_to = choose(_NIGHTLY_TALL_ROWS if scope.is_nightly and size == "tall" else _ROWS[size])
    if ROWS.may_be_empty(scope) and one_in(choose, 16):
        repeated_to = 0
    rows = case.distinct if repeated_to is None else repeated_to
    widths = (None,) if size == "wide" else (None, None, None, None, 64, 128, 129)
    drawn = case.but(
        temperature=_temperature(choose, case, scope),
        repeated_to=repeated_to,
        spread_to=choose(widths),
        transposed=one_in(choose, 6),
        loss=_loss(choose, rows),
        sharding=sharding,
        **_sequences(choose, rows, scope),
    )
    return axes_of(sharded).fit(drawn, scope)


def _cases(
    sharded: bool,
    size: Size = "small",
    *,
    world_size: int = 2,
    domain: Mapping[str, str] | None = None,
    keywords: Iterable[str] | None = None,
    nightly: bool = False,
) -> st.SearchStrategy[HeadCase]:
    """`size` is "small", "medium", "tall" or "wide". Only a sharded case has a world size."""
    taken = keywords_of(sharded) if keywords is None else keywords
    scope = axes_of(sharded).scope(domain, taken, nightly, world_size if sharded else 1)
    return cases_from(functools.partial(draw_case, sharded), size, scope)


linear_log_probs_cases = functools.partial(_cases, False)
sharded_linear_log_probs_cases = functools.partial(_cases, True)
