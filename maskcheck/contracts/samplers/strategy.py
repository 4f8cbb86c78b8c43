"""Draws schedules. Each uses a random subset of the keywords, so that few faults mask each other.

The vocabulary is small and its best logits are close, so any ban or penalty changes the tokens,
whether it is the request's own or a neighbour's.
"""

import random
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from hypothesis import strategies as st

from maskcheck.batch.choices import Chooser, apart, chooser, one_in, several
from maskcheck.contracts.samplers.axes import AXES, TOP_LOG_PROBS, usable
from maskcheck.contracts.samplers.case import (
    KEYWORDS,
    Admit,
    BatchSamplerCase,
    Operation,
    Release,
    Request,
    Step,
)
from maskcheck.kit import Scope, Stage

VOCAB_SIZE = 8
# Best first. The gaps differ, so that penalties and biases seldom make a tie.
_LADDER = (1.53125, 1.25, 0.8125, 0.46875, -0.15625, -0.5625, -1.09375)
_UNLIKELY = -20.0
"""The logit of the eos token where the request is to go on."""

_NUMBERS: Mapping[str, Sequence[float]] = {
    "top_k": (2, 1, 3, 5),
    "top_p": (0.5, 0.25, 0.75),
    "min_p": (0.5, 0.25, 0.875),
    # Code that tests `if seed` loses 0. With so few seeds, requests often share one.
    "seed": (1, 0, 2, 2**31 + 5),
    "repetition_penalty": (2.0, 1.5, 0.5),
    "frequency_penalty": (1.0, 0.375, -0.5, 2.0),
    "presence_penalty": (1.0, 2.0, -1.0),
    "min_tokens": (1, 2, 3, 5),
    "logprobs": (1, 0, 2, 4),
}
# Token 0 is "a", and so on. Each grammar allows other tokens from one step to the next.
_GRAMMARS = (
    "root ::= ([a-c] [d-h])+",
    "root ::= [e-h] [a-d] [c-f] [ab]*",
    "root ::= [bdf]+ [aceg] [a-d]*",
    "root ::= ([gh] [a-f] [b-e])*",
)


def _value(choose: Chooser, keyword: str, tokens: Sequence[int]) -> Any:
    if keyword == "logit_bias":
        biased = several(choose, tokens, choose((1, 2, 3)))
        return tuple((token, choose((3.0, -5.0, 1.0, -100.0))) for token in biased)
    if keyword in ("allowed_token_ids", "logprob_token_ids"):
        return tuple(several(choose, tokens, choose((1, 2, 3, 4))))
    if keyword == "bad_words":
        lengths = [choose((1, 2, 2, 3)) for _ in range(choose((1, 2, 3)))]
        return tuple(tuple(choose(tokens) for _ in range(length)) for length in lengths)
    return choose(_GRAMMARS if keyword == "grammar" else _NUMBERS[keyword])


def row_favouring(choose: Chooser, favourite: int, eos_token: int) -> tuple[float, ...]:
    others = [token for token in range(VOCAB_SIZE) if token not in (favourite, eos_token)]
    ranked = [favourite, *several(choose, others, len(others))]
    logits = dict(zip(ranked, _LADDER, strict=False))
    return tuple(logits.get(token, _UNLIKELY) for token in range(VOCAB_SIZE))


def draw_request(
    choose: Chooser, keywords: Collection[str], eos_token: int, *, may_end: bool = True
) -> Request:
    """A request that uses all of `keywords`. Its rows favour the tokens that they act on."""
    tokens = [token for token in range(VOCAB_SIZE) if token != eos_token]
    fields = {
        k: _value(choose, k, tokens) for k in KEYWORDS if k in keywords and k != "temperature"
    }
    if "temperature" in keywords:
        # A greedy request shows a wrong logit at once, but a seed or a filter needs a draw.
        needs_draw = fields.keys() & {"seed", "top_k", "top_p", "min_p"}
        fields["temperature"] = choose((1.0, 0.5, 2.0, 0.0) if needs_draw else (0.0, 0.0, 0.0, 0.5))
    if "logprobs" in fields and "logprob_token_ids" in fields:
        del fields[choose(("logprobs", "logprob_token_ids"))]
    prompt = tuple(choose(tokens) for _ in range(choose((1, 2, 3))))

    repeated = choose(tokens)
    phrases = [*fields.get("bad_words", ()), (choose(prompt),), (repeated, repeated)]
    favourites = [token for phrase in several(choose, phrases, len(phrases)) for token in phrase]
    if least := fields.get("min_tokens", 0):
        # It wants to end just before it may, and perhaps again as soon as it may.
        favourites = (
            (favourites * 2)[: least - 1] + [eos_token] * (2 if may_end else 1) + [repeated]
        )
    elif may_end and one_in(choose, 4):
        favourites.insert(choose(range(len(favourites))), eos_token)
    shuffle = random.Random(choose(range(256))).choice
    rows = tuple(row_favouring(shuffle, favourite, eos_token) for favourite in favourites)
    return Request(rows, prompt, **fields)


def some_of(choose: Chooser, keywords: Iterable[str]) -> list[str]:
    """About half of them. Temperature stays, since without it no request is greedy."""
    return [keyword for keyword in keywords if keyword == "temperature" or one_in(choose, 2)]


class _Scheduler:
    """Keeps the row order of an engine that fills each gap with its last row."""

    def __init__(self, choose: Chooser, slots: int) -> None:
        self.choose, self.slots = choose, slots
        self.admitted = 0
        self.live: list[int] = []
        self.preempted: list[int] = []
        self.operations: list[Operation] = []

    def admit(self) -> None:
        if self.preempted and not one_in(self.choose, 3):
            request = self.preempted.pop(0)
        else:
            request, self.admitted = self.admitted, self.admitted + 1
        self.live.append(request)
        self.operations.append(Admit(request))

    def release(self) -> None:
        place = self.choose(range(len(self.live)))
        request, self.live[place] = self.live[place], self.live[-1]
        self.live.pop()
        self.operations.append(Release(request))
        if one_in(self.choose, 2):
            self.preempted.append(request)

    def step(self) -> None:
        choose = self.choose
        if one_in(choose, 3):
            self.live = several(choose, self.live, len(self.live))
        requests = self.live
        if one_in(choose, 4):
            requests = [request for request in requests if one_in(choose, 2)] or requests[:1]
        self.operations.append(Step(tuple(requests), choose((1, 1, 1, 2))))

    def round(self) -> None:
        """Some requests leave, some arrive, and the batch takes a step."""
        choose = self.choose
        leaving = choose((0, 1, 0, 1, len(self.live) // 2))
        for _ in range(min(leaving, len(self.live))):
            self.release()
        free = self.slots - len(self.live)
        arriving = choose((free, min(1, free), 0, free))
        for _ in range(arriving if self.live else max(1, arriving)):
            self.admit()
        self.step()


@st.composite
def _schedules(
    draw: st.DrawFn, scope: Scope, slots: Sequence[int], rounds: int
) -> BatchSamplerCase:
    choose = chooser(draw)
    seed, count = choose(range(2**16)), choose(slots)
    eos_token = choose((VOCAB_SIZE - 1, 0, 2))
    keywords = some_of(choose, usable(scope))
    if one_in(choose, 2):  # Few keywords, so that whole batches take an engine's fast paths.
        keywords = some_of(choose, keywords)

    # A large schedule is drawn from one seed, which is far quicker.
    is_large = count * rounds > 20
    from_seed = random.Random(seed).choice
    scheduler = _Scheduler(from_seed if is_large else apart(choose, 32), count)
    for _ in range(rounds):
        scheduler.round()
    requests = []
    for _ in range(scheduler.admitted):
        own = from_seed if is_large else apart(choose, 48)
        requests.append(draw_request(own, some_of(own, keywords), eos_token))

    columns, operations = tuple(range(VOCAB_SIZE)), tuple(scheduler.operations)
    case = BatchSamplerCase(
        VOCAB_SIZE, count, eos_token, columns, tuple(requests), operations, seed
    )
    return TOP_LOG_PROBS.fit(case, scope)


def stages(scope: Scope) -> list[Stage[BatchSamplerCase]]:
    return [
        Stage("pair", _schedules(scope, (2, 1, 2, 3), 4), 0.55),
        Stage("churn", _schedules(scope, (3, 4), 10), 0.4),
        Stage("crowd", _schedules(scope, (9, 12, 17), 5), 0.05),
    ]


def batch_sampler_cases(
    *,
    keywords: Iterable[str] = KEYWORDS,
    slots: int = 3,
    steps: int = 6,
    domain: Mapping[str, str] | None = None,
) -> st.SearchStrategy[BatchSamplerCase]:
    """Schedules of up to `slots` live requests, which use only `keywords`."""
    return _schedules(AXES.scope(domain, (*keywords, "tokens")), range(1, slots + 1), steps)
