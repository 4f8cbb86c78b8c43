"""Sends a case's requests: each alone and plain first, and then in the manner under test."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

from maskcheck.contracts.servers.case import Request, ServerCase
from maskcheck.contracts.servers.own.call import Recited, recite
from maskcheck.contracts.servers.own.reciter import Reciter
from maskcheck.contracts.servers.reply import Answer, Choice, Reply
from maskcheck.contracts.servers.server import Server
from maskcheck.contracts.servers.survey import Habits
from maskcheck.kit import Scope, Target
from maskcheck.probe import design


@dataclass(frozen=True)
class Sending:
    """One way in which a request was sent."""

    request: Request
    replies: Sequence[Reply]
    """One for each round."""
    command: str


@dataclass(frozen=True)
class Trial:
    """All that one request of a case got."""

    habits: Habits
    alone: Sending
    """Not streamed, if the stream can be held against it."""
    again: Sending | None = None
    """The first round once more, if it has a seed."""
    streamed: Sending | None = None
    in_company: Sending | None = None

    @property
    def choices(self) -> Iterator[Choice]:
        for sending in filter(None, (self.alone, self.streamed, self.in_company)):
            for reply in sending.replies:
                yield from reply.choices if isinstance(reply, Answer) else ()


Outcome = Sequence[Trial] | Recited


@dataclass(frozen=True)
class Probes:
    """The target: a server on the usual probe, and a way to one on the echo probe."""

    usual: Server | None
    echo: Callable[[], Reciter]
    """Raises `CannotCheck` if there is none."""

    def __call__(self, case: ServerCase, scope: Scope) -> Outcome:
        if case.recital:
            return recite(self.echo(), case.recital)
        assert self.usual is not None  # Without its endpoints, no request is in the domain.
        return _trials(replace(self.usual, shows_every_round=scope.for_a_report), case)


def call(probes: Target, case: ServerCase, scope: Scope, device: str) -> Outcome:
    assert isinstance(probes, Probes)
    return probes(case, scope)


def _trials(server: Server, case: ServerCase) -> list[Trial]:
    requests = [server.admitted(request) for request in case.requests]
    if len(requests) == 1:
        return [_alone(server, requests[0], case.rounds)]
    # Backwards, and after a plain request, so that what one leaves behind spoils no control.
    server(server.message_for(Request(design.PLAIN, 1, requests[0].endpoint)))
    trials = [_alone(server, request, case.rounds) for request in reversed(requests)][::-1]
    together = _in_company(server, requests, case)
    return [replace(trial, in_company=one) for trial, one in zip(trials, together, strict=True)]


def _send(server: Server, request: Request, rounds: int) -> Sending:
    messages = [server.message_for(request, number) for number in range(rounds)]
    command = server.in_rounds([server.curl(message) for message in messages])
    return Sending(request, [server(message) for message in messages], command)


def _alone(server: Server, request: Request, rounds: int) -> Trial:
    has_control = request.stream and request.repeats_itself
    plain = request.without("stream") if has_control else request
    return Trial(
        habits=server.habits[request.endpoint],
        alone=_send(server, plain, rounds),
        again=_send(server, plain, 1) if request.seed is not None else None,
        streamed=_send(server, request, rounds) if has_control else None,
    )


def _in_company(server: Server, requests: Sequence[Request], case: ServerCase) -> list[Sending]:
    rounds = [[server.message_for(one, n) for one in requests] for n in range(case.rounds)]
    pool = ThreadPoolExecutor(len(requests))
    try:
        send_all = pool.map if case.at_once else map
        replies = [list(send_all(server, messages)) for messages in rounds]
    finally:
        pool.shutdown(wait=False)  # Ctrl-C must not wait for a server that hangs.
    curls = [[server.curl(message) for message in messages] for messages in rounds]
    joined = [" & ".join([*own, "wait"]) if case.at_once else "; ".join(own) for own in curls]
    command = server.in_rounds(joined)
    by_request = zip(*replies, strict=True)
    return [Sending(one, its, command) for one, its in zip(requests, by_request, strict=True)]
