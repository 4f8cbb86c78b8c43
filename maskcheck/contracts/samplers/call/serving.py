"""A small engine that takes a sampler through a schedule."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from maskcheck.contracts.samplers.call import protocol
from maskcheck.contracts.samplers.call.outcome import Admitted, Released, Served, Session, Stepped
from maskcheck.contracts.samplers.case import (
    MAX_LENGTH,
    Admit,
    BatchSamplerCase,
    Operation,
    Release,
    Step,
)
from maskcheck.kit import CannotCheck, Scope, Target, explain, origin, raise_if_unavailable


class _Refused(Exception):
    """`admit` turned down a list that is over the sampler's own limit."""


def serve(target: Target, case: BatchSamplerCase, scope: Scope, device: str) -> Served:
    extras = tuple(name for name in ("tokens", "device") if name in scope.keywords)

    def run(schedule: BatchSamplerCase, seed: int) -> Session:
        return _run(target, Session(schedule, seed % 2**32, extras, device))

    served = Served(run(case, case.seed))
    if scope.properties.isdisjoint(("seeded", "preemption")):
        return served
    for request in _to_repeat(served.batch):
        # Each run has other global seeds, so a target that draws from those does not repeat itself.
        operations = tuple(_own_operations(served.batch, request))
        alone = case.but(requests=(case.requests[request],), operations=operations)
        served.alone[request] = run(alone, case.seed + 1)
        if operations.count(Admit(0)) > 1:
            unbroken = alone.but(operations=(Admit(0), Step((0,), alone.rows)))
            served.unbroken[request] = run(unbroken, case.seed + 2)
    return served


def _to_repeat(batch: Session) -> list[int]:
    """A request alone takes a step for each token, so only the first and last few are repeated."""
    requests = batch.case.requests
    stepped = sorted({draw.request for draw in batch.draws()})
    seeded = [
        one for one in stepped if requests[one].seed is not None and requests[one].temperature
    ]
    return sorted({*seeded[:2], *seeded[-2:]})


def _own_operations(batch: Session, request: int) -> Iterator[Operation]:
    """What happened to one request, which now has id 0."""
    for call in batch.calls:
        if isinstance(call, Stepped):
            if request in call.requests:
                yield Step((0,))
        elif call.request == request:
            yield Admit(0) if isinstance(call, Admitted) else Release(0)


def _run(target: Target, session: Session) -> Session:
    """The calls that led to an exception are kept, for the failure's program."""
    from maskcheck.kit.generators import seeded

    try:
        with seeded(session.seed, session.device):
            sampler = protocol.build(target, session.case, session.extras, session.device)
            _Engine(sampler, session).run()
    except protocol.Unreadable as error:
        session.unreadable = str(error)
    except _Refused:
        session.calls.pop()  # The schedule ends here, and what came before is judged.
    except CannotCheck:
        raise
    except Exception as error:
        raise_if_unavailable(error, session.device)
        session.raised = f"{explain(error)}{origin(error)}"
    return session


class _Engine:
    def __init__(self, sampler: Any, session: Session) -> None:
        self.sampler, self.session, self.case = sampler, session, session.case
        self.outputs = [list(request.output_tokens) for request in self.case.requests]
        self.live: set[int] = set()

    def run(self) -> None:
        for operation in self.case.operations:
            if isinstance(operation, Admit):
                self.admit(operation.request)
            elif isinstance(operation, Release):
                self.release(operation.request)
            else:
                for _ in range(operation.times):
                    self.step([one for one in operation.requests if one in self.live])

    def has_ended(self, request: int) -> bool:
        """At its eos token, at the length limit, or where its bans leave it no token."""
        asked, output = self.case.requests[request], self.outputs[request]
        is_full = len(asked.prompt_tokens) + len(output) >= MAX_LENGTH
        if is_full or output[-1:] == [self.case.eos_token]:
            return True
        banned = self.case.banned(asked, output, words_span_prompt=True)
        return not set(self.case.columns).difference(*banned.values())

    def admit(self, request: int) -> None:
        if request in self.live or len(self.live) == self.case.slots or self.has_ended(request):
            return
        asked, output = self.case.requests[request], self.outputs[request]
        self.live.add(request)
        self.session.calls.append(Admitted(request, tuple(output)))
        try:
            self.sampler.admit(request, list(asked.prompt_tokens), list(output), **asked.keywords())
        except ValueError as error:
            if asked.has_a_long_list:
                raise _Refused from error
            raise

    def release(self, request: int) -> None:
        if request in self.live:
            self.live.remove(request)
            self.session.calls.append(Released(request))
            self.sampler.release(request)

    def step(self, requests: list[int]) -> None:
        import torch

        if not requests:
            return
        case = self.case
        call = Stepped(requests, [len(self.outputs[one]) for one in requests])
        self.session.calls.append(call)
        logits = np.full((len(requests), case.vocab_size), -np.inf, dtype=np.float32)
        logits[:, case.columns] = [
            case.requests[request].row_after(length)
            for request, length in zip(requests, call.lengths, strict=True)
        ]
        answer = self.sampler.step(list(requests), torch.from_numpy(logits).to(self.session.device))
        call.tokens, call.log_probs = protocol.read(answer, len(requests), case.vocab_size)
        for request, token in zip(requests, call.tokens, strict=True):
            self.outputs[request].append(token)
            if self.has_ended(request):
                self.release(request)
