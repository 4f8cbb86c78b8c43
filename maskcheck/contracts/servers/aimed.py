"""The cases that every seed runs, under the property that each is aimed at."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from maskcheck.contracts.servers import formats
from maskcheck.contracts.servers.case import ENDPOINTS, GRAMMAR_TOKENS, Request, ServerCase
from maskcheck.kit import Scope
from maskcheck.probe.design import (
    CHAIN,
    CUT_CALL,
    ENDING,
    GREETING,
    GUIDED,
    JSON_WALK,
    LAST_IDS,
    NEGATIVE,
    OVERLAPS,
    PLAIN,
    TWO_CALLS,
    WIDE,
)

_NIGHTLY_ROUNDS = 8
"""A nightly check draws this many times as much, where it counts tokens."""


def _case(letter: str, max_tokens: int, rounds: int = 1, **fields: Any) -> list[ServerCase]:
    return [ServerCase((Request(letter, max_tokens, **fields),), rounds)]


def _both(letter: str, max_tokens: int, rounds: int = 1, **fields: Any) -> list[ServerCase]:
    """On each endpoint."""
    requests = (Request(letter, max_tokens, endpoint, **fields) for endpoint in ENDPOINTS)
    return [ServerCase((request,), rounds) for request in requests]


def _greedy(letter: str, max_tokens: int, **fields: Any) -> list[ServerCase]:
    return _both(letter, max_tokens, temperature=0, **fields)


def _guided(allowed: str, letters: int, rounds: int, **fields: Any) -> list[ServerCase]:
    return _case(GUIDED, GRAMMAR_TOKENS + letters, rounds, allowed=allowed, **fields)


_UNLIKE = (
    Request(PLAIN, 64, temperature=2, seed=1, logit_bias=(("e", 5.5),)),
    Request(PLAIN, 24, temperature=0),
    Request(NEGATIVE, 48, top_p=0.6, seed=2),
    Request(CHAIN, 56, temperature=0.5, seed=3),
)
"""Each would be wrong with the prompt or the parameters of any other."""
_UNSEEDED = tuple(request.without("seed", "logit_bias") for request in _UNLIKE)
_MORE_THAN_THE_SLOTS = (
    *_UNSEEDED,
    Request(GREETING, stop=("wor",)),
    Request(GREETING, stream=True),
    Request(NEGATIVE, 24, temperature=0, presence_penalty=0.7),
    Request(GUIDED, GRAMMAR_TOKENS + 32, allowed="ace"),
)
_LEFTOVERS = (
    Request(PLAIN, 8, temperature=0, frequency_penalty=0.7),
    Request(PLAIN, 8, temperature=0),
    Request(GREETING, stop=("wor",)),
    Request(GREETING),
    Request(GUIDED, GRAMMAR_TOKENS + 8, allowed="ace"),
    Request(PLAIN, 24, top_p=0.3),
    Request(PLAIN, 128),
)

_AIMED: Mapping[str, list[ServerCase]] = {
    "distribution": [
        *_case(PLAIN, 256, 32),
        *_case(CHAIN, 256, 8),
        *_case(NEGATIVE, 256, 2, endpoint="completions"),
        *_case(LAST_IDS, 128, 2, stream=True),
        *_case(WIDE, 256, 2),
    ],
    "greedy": [*_greedy(PLAIN, 8), *_greedy(CHAIN, 24), *_greedy(LAST_IDS, 8, top_p=0.9)],
    "temperature": [
        *_both(PLAIN, 256, 4, temperature=0.5),
        *_case(NEGATIVE, 256, 4, temperature=2),
    ],
    "top-k": [
        *_both(PLAIN, 128, 2, top_k=3),
        *_case(NEGATIVE, 16, top_k=1),
        *_case(CHAIN, 128, 2, top_k=2),
        *_case(WIDE, 256, 2, top_k=130),
    ],
    "top-p": [
        *_both(PLAIN, 128, 2, top_p=0.7),
        *_case(NEGATIVE, 16, top_p=0.01),
        *_case(WIDE, 256, 2, top_p=0.9),
    ],
    "min-p": [*_both(PLAIN, 128, 2, min_p=0.3), *_case(LAST_IDS, 128, 2, min_p=0.15)],
    "repetition-penalty": [
        *_greedy(PLAIN, 24, repetition_penalty=1.7),
        *_greedy(NEGATIVE, 24, repetition_penalty=1.7),
    ],
    "frequency-penalty": [
        # Long enough for tokens to leave the usual window.
        *_greedy(PLAIN, 96, frequency_penalty=0.33),
        *_greedy(NEGATIVE, 24, frequency_penalty=-0.2, history="lll"),
    ],
    "presence-penalty": [
        *_greedy(PLAIN, 24, presence_penalty=1.2),
        *_greedy(NEGATIVE, 24, presence_penalty=1.9, history="oo"),
    ],
    "logit-bias": [
        *_greedy(PLAIN, 8, logit_bias=(("e", 6),)),
        *_greedy(LAST_IDS, 8, logit_bias=(("(7)", -99.5), ("(0)", 1.75))),
        *_case(PLAIN, 256, 2, logit_bias=(("c", 3.5),)),
    ],
    "min-tokens": [
        *_greedy(ENDING, 8, min_tokens=3),
        *_case(ENDING, 8, temperature=0, min_tokens=1),
        *_case(ENDING, 128, 2, min_tokens=128),
    ],
    "together": [
        *_case(PLAIN, 256, 2, temperature=0.25, frequency_penalty=0.5),
        *_case(PLAIN, 128, 2, top_k=6, top_p=0.6),
        *_case(PLAIN, 64, 2, top_p=0.6, logit_bias=(("e", 5.25),), presence_penalty=0.3),
        *_case(NEGATIVE, 256, 2, temperature=1.5, top_k=5, top_p=0.9, min_p=0.1),
        *_case(CHAIN, 128, 2, temperature=0.7, top_p=0.8, frequency_penalty=0.2),
    ],
    "seed": [*_both(PLAIN, 80, 2, seed=0), *_case(CHAIN, 128, 2, seed=2**31)],
    "n": [*_both(PLAIN, 64, n=2), *_case(PLAIN, 64, n=3, seed=7), *_case(GREETING, 16, n=2)],
    "max-tokens": [*_both(PLAIN, 1), *_case(PLAIN, 64, temperature=0), *_both(ENDING, 4, 4)],
    "log-probs": [
        *_both(PLAIN, 24, logprobs=0),
        *_case(PLAIN, 96, 2, logprobs=2),
        *_case(CHAIN, 64, logprobs=1, seed=1, stream=True),
    ],
    "top-log-probs": [
        *_both(NEGATIVE, 8, logprobs=4),
        *_case(LAST_IDS, 8, logprobs=3, temperature=0.5, top_p=0.7),
    ],
    "after-others": [ServerCase(_UNLIKE), ServerCase(_LEFTOVERS, 2)],
    "beside-others": [
        ServerCase(_UNLIKE, 2, at_once=True),
        ServerCase(_MORE_THAN_THE_SLOTS, 2, at_once=True),
    ],
    "stop": [
        *_both(GREETING, 16, stop=("<END>", "never"), stream=True),
        *_both(GREETING, 16, stop=("more", "<END>")),
        *_both(GREETING, 16, stop=("never", "\N{GRINNING FACE}")),
        *_both(GREETING, 2, stop=("wor", "never")),
        *_both(GREETING, 16, stop=("bye!",), stream=True),
        *_both(GREETING, 4, stop=("<END>",), stream=True),
        *_both(OVERLAPS, 16, stop=("nana!",), stream=True),
        *_both(OVERLAPS, 16, stop=("\n\n",)),
        *_both(OVERLAPS, 16, stop=("caf", "never")),
        *_both(OVERLAPS, 16, stop=("never", "!")),
    ],
    "text": [*_both(GREETING, 16, stream=True), *_both(OVERLAPS, 16), *_both(GREETING, 7)],
    "stream": [
        *_both(OVERLAPS, 16, stream=True),
        *_greedy(PLAIN, 8, logit_bias=(("e", 5.5),), stream=True),
        *_both(NEGATIVE, 32, seed=1, stream=True),
        *_case(CUT_CALL, 32, stream=True),
    ],
    "finish-reason": [*_both(GREETING, 9), *_both(GREETING, 11), *_greedy(ENDING, 4)],
    "usage": [*_both(LAST_IDS, 4), *_both(PLAIN, 4, history="abc", stream=True)],
    "tool-calls": [*_case(CUT_CALL, 32, stream=True), *_case(TWO_CALLS, 32, stream=True)],
    "response-format": [
        *(
            case
            for name in formats.NAMES
            for case in _case(JSON_WALK, 64, formats.WALKS, format=name)
        ),
        *_case(JSON_WALK, 64, formats.WALKS, format="integer", stream=True),
    ],
    "guided-draws": [
        # Each bans a token that the filter would otherwise keep.
        *_guided("abcefgh", 192, 8, top_k=2),
        *_guided("acdefgh", 192, 4, top_p=0.6),
        *_guided("acdefgh", 32, 1, temperature=0),
        *_guided("abdf", 192, 4, temperature=0.5),
    ],
}


def aimed_cases(scope: Scope) -> Iterator[ServerCase]:
    """The cheapest come first. A property that is named alone gets only its own."""
    wanted = scope.named & _AIMED.keys() or _AIMED.keys()
    cases = dict.fromkeys(case for name in _AIMED if name in wanted for case in _AIMED[name])
    for case in sorted(cases, key=lambda case: case.cost):
        if scope.is_nightly and case.rounds > 1:
            case = replace(case, rounds=case.rounds * _NIGHTLY_ROUNDS)
        yield case
