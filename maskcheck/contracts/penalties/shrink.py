"""Simpler forms of a penalties case, boldest first. The axes' own steps come before."""

import dataclasses
import math
from collections.abc import Callable, Iterator, Sequence

from maskcheck.batch.logits import Recipe
from maskcheck.batch.shrink import without_runs
from maskcheck.contracts.penalties.case import (
    HISTORIES,
    KEYWORDS,
    OFF,
    PENALTIES,
    History,
    PenaltiesCase,
    Request,
    Run,
    spelled_out,
)

_FEW = 16
"""Up to this many rows, columns, tokens or logits are worth simplifying one by one."""
_PLAIN_LOGITS = (1.0, -1.0, 0.0, -math.inf)
_PLAIN_PENALTIES = {
    "repetition_penalty": (2.0, 0.5),
    "frequency_penalty": (1.0, -1.0),
    "presence_penalty": (1.0, -1.0),
}


def simpler(case: PenaltiesCase) -> Iterator[PenaltiesCase]:
    yield from _fewer_rows(case)
    for keyword in filter(case.uses, KEYWORDS):
        yield case.but(requests=tuple(request.without(keyword) for request in case.requests))
    yield from _fewer_columns(case)
    yield from _plainer_requests(case)
    yield from _plainer_logits(case)
    yield from _plainer_penalties(case)


def _sizes_below(size: int) -> Iterator[int]:
    """First the powers of two and the sizes just past them, where limits lie. Then a bisection."""
    limits = {2**bits + past for bits in range(size.bit_length()) for past in (0, 1)}
    yield from sorted(limit for limit in limits if limit < size)
    if size not in limits:
        yield from (size - (size >> bits) for bits in range(2, size.bit_length()))


def _before(plain: Sequence[float], value: float) -> Sequence[float]:
    """The values that are plainer than this one."""
    return plain[: plain.index(value)] if value in plain else plain


def _fewer_rows(case: PenaltiesCase) -> Iterator[PenaltiesCase]:
    rows = len(case.requests)
    if rows > _FEW:
        yield from (case.with_rows(range(rows - size, rows)) for size in _sizes_below(rows))
    yield from (case.with_rows(kept) for kept in without_runs(rows, finest=4))
    if rows > 1:
        for spared in without_runs(rows, finest=4) if rows <= _FEW else ([rows - 1], [0]):
            requests = tuple(
                request if row in spared else request.without(*HISTORIES, "logit_bias")
                for row, request in enumerate(case.requests)
            )
            yield case.but(requests=requests)


def _renumbered(request: Request, new_id: Callable[[int], int | None]) -> Request:
    """A token whose new id is None is left out."""

    def history(pieces: History) -> Iterator[int | Run]:
        for piece in pieces:
            token = new_id(piece.first if isinstance(piece, Run) else piece)
            if token is not None:
                yield dataclasses.replace(piece, first=token) if isinstance(piece, Run) else token

    bias = {new_id(token): value for token, value in request.logit_bias}
    bias.pop(None, None)
    return request.but(
        prompt_tokens=tuple(history(request.prompt_tokens)),
        output_tokens=tuple(history(request.output_tokens)),
        logit_bias=tuple(bias.items()),
    )


def _fewer_columns(case: PenaltiesCase) -> Iterator[PenaltiesCase]:
    width = case.logits.width
    if width <= _FEW:
        yield from (_with_columns(case, kept) for kept in without_runs(width))
        return
    named = {token for request in case.requests for token in request.named_tokens()}
    if 0 < len(named) <= _FEW:
        yield _with_columns(case, sorted(named))
    yield from (_narrowed(case, size) for size in _sizes_below(width))


def _with_columns(case: PenaltiesCase, columns: list[int]) -> PenaltiesCase:
    new_ids = {column: index for index, column in enumerate(columns)}
    return case.but(
        logits=case.logits.with_values(case.logits.array[:, columns]),
        requests=tuple(_renumbered(request, new_ids.get) for request in case.requests),
    )


def _narrowed(case: PenaltiesCase, width: int) -> PenaltiesCase:
    """Tokens past the new edge become the last one, so a fault of high ids still shows."""
    requests = (_renumbered(one, lambda token: min(token, width - 1)) for one in case.requests)
    return case.but(logits=case.logits.narrowed(width), requests=tuple(requests))


def _plainer_requests(case: PenaltiesCase) -> Iterator[PenaltiesCase]:
    """A request that many rows share is changed in all of them at once."""
    distinct = list(dict.fromkeys(case.requests))
    for old in distinct[-_FEW:]:
        for new in _plainer_request(old, case.logits.width):
            yield case.but(requests=tuple(new if one == old else one for one in case.requests))


def _plainer_request(request: Request, width: int) -> Iterator[Request]:
    for name in (*HISTORIES, "logit_bias"):
        items = getattr(request, name)
        if items:
            yield request.without(name)
        if len(items) > _FEW:
            yield from (request.but(**{name: items[:size]}) for size in _sizes_below(len(items)))
        for kept in without_runs(len(items), finest=8):
            yield request.but(**{name: tuple(items[index] for index in kept)})
    for name in HISTORIES:
        for history in _shorter_runs(getattr(request, name), width):
            yield request.but(**{name: history})
    if any(value != 1 for _, value in request.logit_bias):
        yield request.but(logit_bias=tuple((token, 1.0) for token, _ in request.logit_bias))


def _shorter_runs(history: History, width: int) -> Iterator[History]:
    for index, run in enumerate(history):
        if not isinstance(run, Run):
            continue
        before, after = history[:index], history[index + 1 :]
        if run.length <= 4:
            yield (*before, *spelled_out((run,), width).tolist(), *after)
            continue
        if run.step:
            half = run.length // 2
            middle = (run.first + half * run.step) % width
            yield (*before, Run(middle, run.length - half, run.step), *after)
            yield (*before, dataclasses.replace(run, step=0), *after)
        for size in _sizes_below(run.length):
            yield (*before, dataclasses.replace(run, length=size), *after)


def _plainer_logits(case: PenaltiesCase) -> Iterator[PenaltiesCase]:
    array = case.logits.array
    if array.size > _FEW:
        ones = (Recipe("flat", offset=1.0),) * len(array)
        if case.logits.rows != ones:
            yield case.but(logits=case.logits.but(rows=ones))
        return
    for place, value in enumerate(array.flatten().tolist()):
        for plain in _before(_PLAIN_LOGITS, value):
            changed = array.copy()
            changed.flat[place] = plain
            yield case.but(logits=case.logits.with_values(changed))


def _plainer_penalties(case: PenaltiesCase) -> Iterator[PenaltiesCase]:
    for name in PENALTIES:
        for old in list(dict.fromkeys(case.values(name)))[:_FEW]:
            for new in _before((getattr(OFF, name), *_PLAIN_PENALTIES[name]), old):
                requests = (
                    request.but(**{name: new}) if getattr(request, name) == old else request
                    for request in case.requests
                )
                yield case.but(requests=tuple(requests))
