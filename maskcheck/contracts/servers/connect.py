"""From an address, or a program to start, to a server that is known to hold the probe."""

import contextlib
import functools
import re
import threading
from collections.abc import Iterator, Mapping
from typing import Any

from maskcheck.contracts.servers.call import Probes
from maskcheck.contracts.servers.case import ENDPOINTS, WIDE_ROW, Endpoint
from maskcheck.contracts.servers.client import Client, Unreachable, checked_address, key_in
from maskcheck.contracts.servers.launching import Launched
from maskcheck.contracts.servers.own.reciter import Reciter, recites
from maskcheck.contracts.servers.reply import Answer, Failure, Refusal, Reply, quoted
from maskcheck.contracts.servers.server import PATHS, Message, Server
from maskcheck.contracts.servers.survey import Habits, Support, Survey
from maskcheck.kit import CannotCheck, Connection, Launch
from maskcheck.model.launch import PORT_BY_HAND
from maskcheck.probe import design

_MOST_REQUESTS_TO_A_STRANGER = 3
_HOW_TO_START = "write it with `maskcheck probe DIR`, and start the server on that"


@contextlib.contextmanager
def connect(
    place: str | Launch, seconds: float, *, model: str | None, key_variable: str | None, echo: bool
) -> Iterator[Connection]:
    """`echo` says that the check is of the user's own constraint, and so needs the echo probe."""
    key = key_in(key_variable) if key_variable else ""
    with contextlib.ExitStack() as stack:
        client = stack.enter_context(contextlib.closing(Client(seconds, key)))

        def reach(*, echo: bool) -> tuple[Server, _Route]:
            if isinstance(place, Launch):
                launched = Launched(place, echo=echo)
                stack.callback(launched.stop)
                launched.start()
                route = _Route(client, launched.address, launched)
            else:
                route = _Route(client, checked_address(place))
            server = Server(route.send, route.find_model(model), hide_key=client.without_key)
            server.key_variable = key_variable or ""
            # A launched server is gone when the user reads its findings.
            by_hand = f"http://127.0.0.1:{PORT_BY_HAND}/v1"
            server.shown_base = by_hand if isinstance(place, Launch) else route.base
            return server, route

        # A replay learns only from its cases that it needs the echo probe.
        reciter = functools.cache(lambda: _meet_the_echo(*reach(echo=True)))
        if not echo:
            server, route = reach(echo=False)
            with contextlib.suppress(_HoldsTheEcho):
                lacking = _meet(server, route)
        if echo or not server.habits:
            reciter()
            yield Connection(target=Probes(None, reciter), where="http")
            return
        yield Connection(
            target=Probes(server, reciter),
            keywords=_keywords(server.habits),
            where="http",
            lines=tuple(_habit_lines(server.habits)),
            untested=tuple(lacking),
        )


class _HoldsTheEcho(Exception):
    pass


def _meet_the_echo(server: Server, route: "_Route") -> Reciter:
    endpoints: list[Endpoint] = []
    for endpoint in ENDPOINTS:
        is_welcome = endpoints or route.requests < _MOST_REQUESTS_TO_A_STRANGER
        if is_welcome and recites(server, endpoint):
            endpoints.append(endpoint)
    if not endpoints:
        raise CannotCheck(
            f"{route.base} does not hold the echo probe, which a check of your own schema or "
            "grammar needs; write it with `maskcheck probe --echo DIR`, and start the server on it"
        )
    return Reciter(server, tuple(endpoints))


class _Route:
    """Where requests go. It starts a launched server again after a crash."""

    def __init__(self, client: Client, address: str, launched: Launched | None = None) -> None:
        self.client, self._launched = client, launched
        self._address, self._prefix = address, ""
        self._reviving = threading.Lock()
        self.requests = 0

    @property
    def base(self) -> str:
        return self._address + self._prefix

    def find_model(self, asked: str | None) -> str:
        """Also settles whether the API is under /v1."""
        prefixes = [""] if self._address.endswith("/v1") else ["/v1", ""]
        for self._prefix in prefixes:
            self.requests += 1
            if (models := self.client.models(self.base)) is not None:
                break
        else:
            self._prefix = prefixes[0]
            return asked or "probe"
        candidates = [name for name in models if "probe" in name.lower()] or models
        if asked is None and len(candidates) != 1:
            listed = quoted([self.client.without_key(name) for name in candidates])
            raise CannotCheck(
                f"cannot tell the probe among the models of {self.base}: {listed}; "
                f"name it with --model, or {_HOW_TO_START}"
            )
        return asked or candidates[0]

    def send(self, message: Message) -> Reply:
        self.requests += 1
        address = self._address
        try:
            reply = self.client.post(self.base + PATHS[message.endpoint], message.body)
        except Unreachable:
            if self._launched is None:
                raise
            reply = Failure("The server takes no connection.", broke_off=True)
        if not (self._launched and isinstance(reply, Failure) and reply.broke_off):
            return reply
        with self._reviving:
            # Of several requests that a crash ended, the first starts the server again.
            if self._address == address and (last_words := self._launched.crash()):
                self._launched.start()
                self._address = self._launched.address
                return Failure(f"The server crashed: {quoted(last_words)}.", broke_off=True)
        return reply


def _meet(server: Server, route: _Route) -> list[str]:
    """Surveys each endpoint that gives the probe's answer. Returns why the others are left out."""
    greetings: dict[Endpoint, Reply] = {}
    vocabularies: dict[Endpoint, int] = {}
    for endpoint in ENDPOINTS:
        if not vocabularies and route.requests >= _MOST_REQUESTS_TO_A_STRANGER:
            break
        message = server.message(endpoint, design.IDENTITY, {"max_tokens": 4})
        greetings[endpoint] = server(message)
        if _text(greetings[endpoint]) == 4 * design.IDENTITY:  # It can only repeat the one byte.
            raise _HoldsTheEcho
        if vocabulary := _vocabulary_in(greetings[endpoint]):
            server.vocabulary = vocabularies[endpoint] = vocabulary
    lacking = {
        endpoint: _described(reply, route.client)
        for endpoint, reply in greetings.items()
        if endpoint not in vocabularies
    }
    if not vocabularies:
        answers = "; ".join(f"{endpoint} {words}" for endpoint, words in lacking.items())
        raise CannotCheck(f"{route.base} does not hold the probe ({answers}); {_HOW_TO_START}")
    if len(vocabularies) > 1 and _adds_to_the_prompt(greetings["chat"], greetings["completions"]):
        lacking["chat"] = "has a template other than the probe's"

    for endpoint in (one for one in vocabularies if one not in lacking):
        survey = Survey(functools.partial(_ask, server, endpoint), server.vocabulary)
        habits = survey.run()
        if endpoint == "chat":
            survey.tools()
        if not server.habits:
            survey.openai_defaults()
        server.habits[endpoint] = habits
    return [f"{PATHS[endpoint]} (it {words})" for endpoint, words in lacking.items()]


def _ask(server: Server, endpoint: Endpoint, prompt: str, fields: Mapping[str, Any]) -> Reply:
    return server(server.message(endpoint, prompt, fields))


def _text(reply: Reply) -> str:
    return reply.choices[0].text if isinstance(reply, Answer) else ""


def _vocabulary_in(reply: Reply) -> int | None:
    found = re.search(r"maskcheck probe (\d{1,9}) of (\d{1,9}) tokens", _text(reply))
    if found is None:
        return None
    version, vocabulary = map(int, found.groups())
    is_usable = design.USUAL_VOCABULARY <= vocabulary <= design.MOST_VOCABULARY
    if version != design.VERSION or not is_usable:
        raise CannotCheck(f"the server holds the probe of another release; {_HOW_TO_START}")
    return vocabulary


def _described(reply: Reply, client: Client) -> str:
    if isinstance(reply, Refusal):
        return f"answered HTTP {reply.status}: {quoted(reply.message)}"
    if isinstance(reply, Failure):
        return f"failed: {reply.sentence}"
    return f"answered {quoted(client.without_key(reply.choices[0].text))}"


def _adds_to_the_prompt(chat: Reply, plain: Reply) -> bool:
    """Another template's text would count towards the penalties, and might select a row."""
    counts = [r.usage.prompt for r in (chat, plain) if isinstance(r, Answer) and r.usage]
    return len(counts) == 2 and counts[0] > counts[1] + 1  # One may be a start token.


def _keywords(every: Mapping[Endpoint, Habits]) -> frozenset[str]:
    honoured = {name for one in every.values() for name in one.support if one.honours(name)}
    if all(habits.no_top_k is not None for habits in every.values()):
        honoured.add(WIDE_ROW)
    return frozenset({*every, *honoured})


def _habit_lines(every: Mapping[Endpoint, Habits]) -> Iterator[str]:
    """What holds for the first endpoint, and then where the other differs."""
    (_, first), *others = every.items()
    support = _by_support(first.support, first)
    yield f"extensions: {support}"
    defaults = ", ".join(f"{name} {value}" for name, value in first.defaults.items())
    window = f"the last {first.window} tokens" if first.window else "every token"
    yield f"defaults that nobody asked for: {defaults or 'none'}; the penalties count {window}"
    for endpoint, habits in others:
        differing = dict(habits.support.items() - first.support.items())
        defaults = ", ".join(
            map(" ".join, sorted(habits.defaults.items() - first.defaults.items()))
        )
        if words := "; ".join(filter(None, [_by_support(differing, habits), defaults])):
            yield f"on {PATHS[endpoint]}: {words}"


def _by_support(support: Mapping[str, Support], habits: Habits) -> str:
    spelled = {"repetition_penalty": habits.repetition_name}
    groups = {
        kind: sorted(spelled.get(name, name) for name in support if support[name] is kind)
        for kind in Support
    }
    return "; ".join(f"{', '.join(names)} {kind.value}" for kind, names in groups.items() if names)
