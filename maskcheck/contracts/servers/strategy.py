"""How cases are drawn."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from hypothesis import strategies as st

from maskcheck.batch.choices import Chooser, apart, chooser, one_in, several
from maskcheck.contracts.servers import formats
from maskcheck.contracts.servers.case import (
    ENDPOINTS,
    EXTENSIONS,
    FILTERS,
    GRAMMAR_TOKENS,
    TOOLS,
    WIDE_ROW,
    Request,
    ServerCase,
)
from maskcheck.kit import CannotCheck, Scope, Stage
from maskcheck.probe import design

KEYWORDS = frozenset({*ENDPOINTS, *EXTENSIONS, TOOLS, WIDE_ROW})

_VALUES: Mapping[str, Sequence[float]] = {
    "top_k": (2, 1, 3, 4, 7, 8, 50, 300),
    "top_p": (0.6, 0.9, 0.3, 0.75, 0.95, 0.01, 0.999),
    "min_p": (0.3, 0.1, 0.05, 0.55, 0.9, 1),
    "repetition_penalty": (1.5, 1.1, 2, 0.7),
    "frequency_penalty": (0.7, 0.15, 2, -0.1),
    "presence_penalty": (0.7, 2, 0.3, -0.6),
}
_TEMPERATURES = (0, 1, 0, 0.5, 0.7, 1, 1.3, 2, 0.1)
_BIASES = (3, -100, 1.25, -2.5, 100, 0.3)
# 2**32 - 1 is left out: it asks several servers for a random seed.
_SEEDS = (0, 1, 7, 2**31 - 1, 2**31, 2**40 + 5)
_TEXTS = (design.GREETING, design.OVERLAPS)
_CALLS = (design.CUT_CALL, design.TWO_CALLS, design.ONE_PIECE_CALL)

Maker = Callable[[Chooser, Collection[str]], Request]


def _manner(choose: Chooser, keywords: Collection[str]) -> dict[str, Any]:
    endpoints = [endpoint for endpoint in ENDPOINTS if endpoint in keywords]
    return {"endpoint": choose(endpoints), "stream": one_in(choose, 3)}


def _parameters(choose: Chooser, keywords: Collection[str], names: Sequence[str]) -> dict[str, Any]:
    usable = [name for name in names if name in keywords or name not in EXTENSIONS]
    count = min(len(usable), choose((1, 0, 1, 2, 2, 3, len(usable))))
    chosen = {name: choose(_VALUES[name]) for name in several(choose, usable, count)}
    return {"temperature": choose(_TEMPERATURES), **chosen}


def _sampling(choose: Chooser, keywords: Collection[str]) -> Request:
    letters = [design.PLAIN, design.NEGATIVE, design.CHAIN, design.LAST_IDS, design.ENDING]
    letter = choose([design.PLAIN, *letters, *[design.WIDE] * (WIDE_ROW in keywords)])
    fields = _manner(choose, keywords) | _parameters(choose, keywords, list(_VALUES))
    max_tokens = choose((8, 1, 24) if letter == design.WIDE else (8, 1, 24, 24, 80))
    tokens = [token for token in Request(letter).tokens if token != design.END]
    if one_in(choose, 4):
        biased = several(choose, tokens, choose((1, 2)))
        fields["logit_bias"] = tuple((token, choose(_BIASES)) for token in biased)
    if len(tokens[0]) == 1 and one_in(choose, 4):
        fields["history"] = "".join(choose(tokens) for _ in range(choose((1, 3, 6))))
    if one_in(choose, 3):
        fields["seed"] = choose(_SEEDS)
    if one_in(choose, 6):
        fields["n"] = choose((2, 3))
    if letter != design.ENDING and one_in(choose, 4):
        fields["logprobs"] = choose((1, 0, 2, 4))
    if letter == design.ENDING and "min_tokens" in keywords:
        fields["min_tokens"] = min(max_tokens, choose((1, 3, 8, 24)))
    return Request(letter, max_tokens, **fields)


def _scripted(choose: Chooser, keywords: Collection[str]) -> Request:
    if TOOLS in keywords and one_in(choose, 8):
        return Request(choose(_CALLS), 32, stream=one_in(choose, 2), temperature=choose((0, 1)))
    letter = choose(_TEXTS)
    script = design.SCRIPTS[letter]

    def stop() -> str:
        start = choose(range(len(script.text)))
        part = script.text[start : start + choose((3, 1, 2, 5, 9))]
        # One that starts to match, and never does, must not hold any text back.
        return part + "#" if one_in(choose, 4) else part

    stops = tuple(dict.fromkeys(stop() for _ in range(choose((1, 0, 1, 2, 4)))))
    max_tokens = choose(range(1, len(script.pieces) + 2)) if one_in(choose, 3) else 16
    return Request(letter, max_tokens, stop=stops, **_manner(choose, keywords))


def _guided(choose: Chooser, keywords: Collection[str]) -> Request:
    stream = one_in(choose, 3)
    if one_in(choose, 3):
        return Request(design.JSON_WALK, 64, stream=stream, format=choose(formats.NAMES))
    allowed = "".join(sorted(several(choose, "abcdefgh", choose((7, 2, 4)))))
    fields = _parameters(choose, keywords, FILTERS)
    return Request(design.GUIDED, GRAMMAR_TOKENS + 24, stream=stream, allowed=allowed, **fields)


def _repeatable(choose: Chooser, keywords: Collection[str]) -> Request:
    """A request with one right answer shows the least effect of another request."""
    request = choose((_sampling, _sampling, _sampling, _scripted))(choose, keywords)
    return request if request.repeats_itself else Request(**request.given, seed=choose(_SEEDS))


@st.composite
def _lone(draw: st.DrawFn, make: Maker, keywords: Collection[str], rounds: int) -> ServerCase:
    request = make(chooser(draw), keywords)
    if request.format:
        return ServerCase((request,), formats.WALKS)
    return ServerCase((request,), 1 if request.repeats_itself else rounds)


@st.composite
def _company(draw: st.DrawFn, keywords: Collection[str]) -> ServerCase:
    choose = chooser(draw)
    requests = [_repeatable(apart(choose, 32), keywords) for _ in range(choose((2, 3, 5)))]
    return ServerCase(tuple(requests), at_once=not one_in(choose, 3))


def _stages(keywords: Collection[str], rounds: int) -> list[Stage[ServerCase]]:
    guided = [Stage("guided", _lone(_guided, keywords, rounds), 0.1)] * ("chat" in keywords)
    return [
        Stage("sampling", _lone(_sampling, keywords, rounds), 0.55),
        Stage("scripted", _lone(_scripted, keywords, 1), 0.3),
        *guided,
        Stage("company", _company(keywords), 0.05),
    ]


def stages(scope: Scope) -> list[Stage[ServerCase]]:
    if scope.keywords.isdisjoint(ENDPOINTS):
        raise CannotCheck(
            "the server holds the echo probe, which is for --schema, --grammar and --regex; "
            "for the other checks, start it on the one that `maskcheck probe DIR` writes"
        )
    return _stages(scope.keywords, rounds=8 if scope.is_nightly else 2)


def server_cases(*, keywords: Collection[str] = KEYWORDS) -> st.SearchStrategy[ServerCase]:
    """Requests to a server that holds the probe, and that takes these endpoints and extensions."""
    return st.one_of([stage.cases for stage in _stages(keywords, rounds=2)])
