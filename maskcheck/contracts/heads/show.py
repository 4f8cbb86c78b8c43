"""A case of a fused head in a few lines."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from maskcheck.batch.numbers import excerpt, number
from maskcheck.contracts.heads.case import HeadCase
from maskcheck.ranks.shards import show_sharding

_MOST_SHOWN = 32


def show(case: HeadCase) -> Iterator[str]:
    parts = [
        f"hidden {_matrix(case.hidden.array)}",
        f"weight {_matrix(case.distinct_weight)} ({case.hidden.dtype})",
        f"tokens {excerpt(case.tokens)}",
    ]
    if case.bias is not None:
        parts.append(f"bias {excerpt(case.distinct_bias.tolist())}")
    if isinstance(case.temperature, tuple):
        parts.append(f"temperature tensor({excerpt(case.temperature, 6)})")
    elif case.temperature != 1:
        parts.append(f"temperature {number(case.temperature)}")
    for line in (parts, list(_layout(case)), list(_loss(case))):
        if line:
            yield "  ".join(line)


def _layout(case: HeadCase) -> Iterator[str]:
    if case.rows != case.distinct:
        yield f"hidden repeated to {case.rows} rows" if case.rows else "an empty batch"
    if case.vocab != len(case.weight) or case.singles:
        last = f", with its last rows only at {excerpt(case.singles)}" if case.singles else ""
        yield f"weight repeated to {case.vocab} tokens{last}"
    if case.width != case.hidden.width:
        yield f"columns spread among zeros to a width of {case.width}"
    if case.hidden.gap:
        yield f"hidden has the row stride {case.width + case.hidden.gap}"
    if case.sequences:
        view = ", a view that leaves out a last position" if case.sliced else ""
        yield f"shape {[*case.shape, case.width]}{view}"
    if case.transposed:
        yield "weight is a transposed view"
    if sharding := case.sharding:
        yield from show_sharding(sharding.spare_columns, sharding.padding_holds, sharding.group)


def _loss(case: HeadCase) -> Iterator[str]:
    loss = case.loss
    if loss.outputs != "both":
        yield f"the loss takes only the {loss.outputs}"
    if loss.rows is not None:
        yield f"the loss takes only rows {excerpt(loss.rows)}"
    if loss.plain_sum:
        yield "the loss is a plain sum, whose gradient has the stride 0"
    if loss.frozen:
        yield f"frozen: {', '.join(loss.frozen)}"


def _matrix(array: NDArray[np.float32]) -> str:
    if array.size > _MOST_SHOWN:
        return f"{array.shape[0]} x {array.shape[1]}, values in the case file"
    return f"[{', '.join(excerpt(row, _MOST_SHOWN) for row in array.tolist())}]"
