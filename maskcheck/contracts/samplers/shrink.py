"""Simpler schedules, boldest first."""

import contextlib
import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

from maskcheck.contracts.samplers.case import (
    KEYWORDS,
    Admit,
    BatchSamplerCase,
    Operation,
    Release,
    Request,
    Step,
    named,
)

T = TypeVar("T")

_FEW = 4


def simpler(case: BatchSamplerCase) -> Iterator[BatchSamplerCase]:
    for attempt in _attempts(case):
        # An attempt may leave the domain, as a top_k above a smaller vocabulary does.
        with contextlib.suppress(ValueError):
            if (candidate := attempt()) != case:
                yield candidate


def _attempts(case: BatchSamplerCase) -> Iterator[Callable[[], BatchSamplerCase]]:
    ids = range(len(case.requests))
    mentioned = {request for operation in case.operations for request in named(operation)}
    yield partial(_with_only, case, sorted(mentioned))
    # In a large batch, most requests only take up room. They become copies of one plain request.
    if len(set(case.requests)) > _FEW:
        plain = _plain(case)
        for others in _parts(ids):
            requests = tuple(plain if one in others else case.requests[one] for one in ids)
            yield partial(case.but, requests=requests)
    for kept in _less(ids):
        yield partial(_with_only, case, kept)
    for fewer in _less(case.operations):
        yield partial(case.but, operations=tuple(fewer))
    for keyword in KEYWORDS:
        if keyword in case.used and keyword != "temperature":
            yield partial(case.without, keyword)
    for index, operation in enumerate(case.operations):
        for step in _simpler_steps(operation):
            operations = (*case.operations[:index], step, *case.operations[index + 1 :])
            yield partial(case.but, operations=operations)
    for request in dict.fromkeys(case.requests):
        for plainer in _simpler_requests(request):
            yield partial(_with_request, case, request, plainer)
    for slots in (len(ids), case.slots // 2, case.slots - 1):
        if slots < case.slots:
            yield partial(case.but, slots=slots)
    yield partial(_with_tokens, case, case.columns)
    for columns in _less(case.columns):
        yield partial(_with_tokens, case, columns)
    yield partial(case.but, seed=0)
    if _calls(case.operations) <= 3 * _FEW:
        yield from _rescheduled(case)


def _calls(operations: Sequence[Operation]) -> int:
    return sum(operation.times if isinstance(operation, Step) else 1 for operation in operations)


def _rescheduled(case: BatchSamplerCase) -> Iterator[Callable[[], BatchSamplerCase]]:
    """A fault may need every operation of its schedule, and yet show on another that is shorter."""
    starts = [case]
    for place, operation in enumerate(case.operations):
        if isinstance(operation, Step):
            with contextlib.suppress(ValueError):  # Its best token may be the one that ends it.
                starts.append(_with_step_done(case, place, operation))
    yield from (start.but for start in starts[1:])
    for operations in _shortest_schedules(range(min(len(case.requests), _FEW))):
        if _calls(operations) < _calls(case.operations):
            yield from (partial(start.but, operations=operations) for start in starts)


def _shortest_schedules(ids: Sequence[int]) -> Iterator[tuple[Operation, ...]]:
    for one, other in itertools.permutations(ids, 2):
        both = (Admit(one), Admit(other))
        yield *both, Step((one, other))
        yield *both, Step((other, one))
        yield Admit(one), Release(one), Admit(other), Step((other,))
        yield *both, Step((one, other)), Step((other, one))
        yield Admit(one), Step((one,)), Release(one), Admit(other), Step((other,))


def _with_step_done(case: BatchSamplerCase, place: int, step: Step) -> BatchSamplerCase:
    """One step less. Its requests keep their later rows, and arrive with their best token given."""
    left = (replace(step, times=step.times - 1),) if step.times > 1 else ()
    requests = list(case.requests)
    for one in step.requests:
        first, *later = requests[one].rows
        best = case.columns[first.index(max(first))]
        output = (*requests[one].output_tokens, best)
        requests[one] = requests[one].but(rows=(*later, first), output_tokens=output)
    operations = (*case.operations[:place], *left, *case.operations[place + 1 :])
    return case.but(requests=tuple(requests), operations=operations)


def _parts(items: Sequence[T]) -> Iterator[range]:
    """The places of halves, then of quarters, and so on, each from the end back."""
    size = len(items) // 2 or len(items)
    # Trying each item of a long list would use up the budget. Its ends are the likeliest to go.
    while size:
        starts = range(0, len(items), size)[::-1]
        for start in starts if len(starts) <= 24 else (*starts[:3], *starts[-3:]):
            yield range(start, start + size)
        size //= 2


def _less(items: Sequence[T]) -> Iterator[list[T]]:
    for part in _parts(items):
        yield [item for place, item in enumerate(items) if place not in part]


def _plain(case: BatchSamplerCase) -> Request:
    is_greedy = any(request.temperature == 0 for request in case.requests)
    row = tuple(-20.0 if token == case.eos_token else 0.0 for token in case.columns)
    return Request((row,), temperature=0.0 if is_greedy else 1.0)


def _with_only(case: BatchSamplerCase, kept: Sequence[int]) -> BatchSamplerCase:
    new_id = {request: place for place, request in enumerate(kept)}
    operations: list[Operation] = []
    for operation in case.operations:
        ids = tuple(new_id[request] for request in named(operation) if request in new_id)
        if ids and isinstance(operation, Step):
            operations.append(replace(operation, requests=ids))
        elif ids and not isinstance(operation, Step):
            operations.append(replace(operation, request=ids[0]))
    requests = tuple(case.requests[request] for request in kept)
    return case.but(requests=requests, operations=tuple(operations))


def _with_request(case: BatchSamplerCase, old: Request, new: Request) -> BatchSamplerCase:
    """Requests that are alike change together, since some faults need them to be alike."""
    return case.but(requests=tuple(new if request == old else request for request in case.requests))


def _simpler_steps(step: Operation) -> Iterator[Step]:
    if not isinstance(step, Step):
        return
    for times in (1, step.times // 2, step.times * 7 // 8, step.times - 1):
        if 0 < times < step.times:
            yield replace(step, times=times)
    yield from (replace(step, requests=tuple(less)) for less in _less(step.requests) if less)
    yield replace(step, requests=tuple(sorted(step.requests)))


def _simpler_requests(request: Request) -> Iterator[Request]:
    # Greedy is the simplest, since its program prints the same each time.
    yield from (request.without(keyword) for keyword in request.used if keyword != "temperature")
    if request.temperature:
        yield request.but(temperature=0.0)
        yield request.without("temperature")
    for field in (
        "rows",
        "prompt_tokens",
        "output_tokens",
        "logit_bias",
        "allowed_token_ids",
        "bad_words",
        "logprob_token_ids",
    ):
        for less in _less(getattr(request, field)):
            if less or field == "output_tokens":
                yield request.but(**{field: tuple(less)})
    for field in ("min_tokens", "logprobs"):
        if (count := getattr(request, field) or 0) > 1:
            yield request.but(**{field: count - 1})
    yield request.but(prompt_tokens=(0,))
    for unit in (1, 4):  # Whole logits, or else quarters, unless they are whole already.
        rows = tuple(tuple(round(logit * unit) / unit for logit in row) for row in request.rows)
        yield request.but(rows=rows)


def _with_tokens(case: BatchSamplerCase, columns: Sequence[int]) -> BatchSamplerCase:
    """The vocabulary becomes those columns and the eos token, numbered from 0."""
    new_id = {token: place for place, token in enumerate(sorted({*columns, case.eos_token}))}
    places = [case.columns.index(token) for token in sorted(columns)]

    def renamed(tokens: Sequence[int]) -> tuple[int, ...]:
        return tuple(new_id[token] for token in tokens if token in new_id)

    def restated(request: Request) -> Request:
        return request.but(
            rows=tuple(tuple(row[place] for place in places) for row in request.rows),
            prompt_tokens=renamed(request.prompt_tokens) or (0,),
            output_tokens=renamed(request.output_tokens),
            logit_bias=tuple((new_id[t], bias) for t, bias in request.logit_bias if t in new_id),
            allowed_token_ids=renamed(request.allowed_token_ids),
            bad_words=tuple(filter(None, map(renamed, request.bad_words))),
            logprob_token_ids=renamed(request.logprob_token_ids),
        )

    return case.but(
        vocab_size=len(new_id),
        eos_token=new_id[case.eos_token],
        columns=renamed(sorted(columns)),
        requests=tuple(map(restated, case.requests)),
    )
