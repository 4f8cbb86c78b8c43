"""Simpler cases of fused heads, boldest first. The axes' own steps come before."""

import dataclasses
from collections.abc import Iterator, Sequence

import numpy as np

from maskcheck.batch.axes.labels import IGNORED_LABEL
from maskcheck.batch.manner import PLAIN
from maskcheck.batch.numbers import exact, number
from maskcheck.batch.shrink import without_runs
from maskcheck.contracts.heads.case import HeadCase, Loss
from maskcheck.ranks.shards import plainer_shardings

_MOST_LISTED_TOKENS = 64
_MOST_ROUNDED = 32


def simpler(case: HeadCase) -> Iterator[HeadCase]:
    for steps in (_plainer_forms, _fewer_rows, _fewer_tokens, _fewer_columns, _rounder_numbers):
        yield from (smaller for smaller in steps(case) if smaller != case)


def _smaller_sizes(size: int) -> Iterator[int]:
    """Halves, then ever smaller steps, end on the first size that crosses a chunk's edge."""
    step = size // 2
    while step:
        yield size - step
        step //= 2


def _plainer_forms(case: HeadCase) -> Iterator[HeadCase]:
    yield case.but(loss=Loss())
    for field in dataclasses.fields(Loss):
        yield case.with_loss(**{field.name: field.default})
    yield case.but(sequences=0, sliced=False)
    yield case.but(manner=PLAIN)
    yield case.but(sliced=False)
    yield case.but(transposed=False)
    yield case.but(bias=None)
    if case.sharding is not None:
        yield from (case.but(sharding=one) for one in plainer_shardings(case.sharding))


def _fewer_rows(case: HeadCase) -> Iterator[HeadCase]:
    def repeated_to(rows: int | None, sequences: int) -> HeadCase:
        last = (rows or case.distinct) - 1
        fed = case.loss.rows and tuple(sorted({min(row, last) for row in case.loss.rows}))
        loss = dataclasses.replace(case.loss, rows=fed)
        return case.but(repeated_to=rows, sequences=sequences, loss=loss)

    if case.repeated_to is not None:
        yield repeated_to(None, min(case.sequences, 1))
    if case.distinct > 1:
        yield from (case.with_rows([row]) for row in range(case.distinct))
        yield from map(case.with_rows, without_runs(case.distinct))
    if case.repeated_to is not None:
        sequences = max(case.sequences, 1)
        for positions in _smaller_sizes(case.rows // sequences):
            yield repeated_to(positions * sequences, case.sequences)


def _with_tokens(case: HeadCase, kept: Sequence[int]) -> HeadCase:
    """Only these tokens, which ascend. A row whose token is gone asks for the next one."""
    rows = case.token_order[kept].tolist()
    moved = np.minimum(np.searchsorted(kept, case.tokens), len(kept) - 1).tolist()
    return case.but(
        weight=tuple(case.weight[row] for row in rows),
        bias=case.bias and tuple(case.bias[row] for row in rows),
        tokens=tuple(
            token if token == IGNORED_LABEL else new
            for token, new in zip(case.tokens, moved, strict=True)
        ),
        vocab_size=None,
        singles=(),
    )


def _fewer_tokens(case: HeadCase) -> Iterator[HeadCase]:
    needed = {0, *case.tokens, *case.singles} - {IGNORED_LABEL}
    if len(needed) < min(case.vocab, _MOST_LISTED_TOKENS):
        yield _with_tokens(case, sorted(needed))
    if case.vocab <= _MOST_LISTED_TOKENS:
        yield _with_tokens(case, range(case.vocab))
        yield from (_with_tokens(case, kept) for kept in without_runs(case.vocab))
    if case.vocab_size is None:
        return
    for vocab in _smaller_sizes(case.vocab):
        # A token past the new end keeps its distance from the end.
        def moved(token: int, vocab: int = vocab) -> int:
            return token if token < vocab else max(0, token - (case.vocab - vocab))

        singles = tuple(map(moved, case.singles))
        if len(set(singles)) == len(singles):
            yield case.but(vocab_size=vocab, singles=singles, tokens=tuple(map(moved, case.tokens)))


def _with_values(case: HeadCase, hidden: np.ndarray, weight: np.ndarray) -> HeadCase:
    rows = tuple(map(tuple, (weight + 0.0).tolist()))  # Adding 0 clears a -0.0.
    return case.but(hidden=case.hidden.with_values(hidden + 0.0), weight=rows)


def _fewer_columns(case: HeadCase) -> Iterator[HeadCase]:
    if case.spread_to is not None:
        yield case.but(spread_to=None)
        widths = (width for width in _smaller_sizes(case.width) if width > case.hidden.width)
        yield from (case.but(spread_to=width) for width in widths)
    for kept in without_runs(case.hidden.width):
        yield _with_values(case, case.hidden.array[:, kept], case.distinct_weight[:, kept])


def _rounder_numbers(case: HeadCase) -> Iterator[HeadCase]:
    rounder = tuple(exact(float(f"{value:.1g}")) for value in case.temperatures)
    yield case.but(temperature=rounder if isinstance(case.temperature, tuple) else rounder[0])
    # A case that still needs half precision needs its large logits to show how much that costs.
    if case.hidden.dtype != "float32":
        return
    both = np.vstack([case.hidden.array, case.distinct_weight])
    yield _with_values(case, *np.split(both.round(), [case.distinct]))
    if case.bias is not None:
        yield case.but(bias=tuple((case.distinct_bias.round() + 0.0).tolist()))
    if both.size > _MOST_ROUNDED:
        return
    for place, value in np.ndenumerate(both):
        for plain in dict.fromkeys((0.0, 1.0, float(round(value)))):
            if _plainness(plain) < _plainness(float(value)):
                changed = both.copy()
                changed[place] = plain
                yield _with_values(case, *np.split(changed, [case.distinct]))


def _plainness(value: float) -> tuple[int, float]:
    return len(number(value)), abs(value)
