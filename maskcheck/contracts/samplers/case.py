"""The batch-sampler case: some requests, and a schedule of operations on them.

An operation that cannot apply is skipped, so any part of a schedule is a schedule too.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from maskcheck.batch.numbers import exact
from maskcheck.batch.vocabulary import MAX_SIZE, abridged
from maskcheck.oracle import bans, grammar

MAX_SLOTS = 2048
MAX_LENGTH = 4096
"""No request's prompt and output grow longer than this together."""
MAX_COLUMNS = 32
_SHORT_LIST = 8
_MAX_OPERATIONS = 20_000
_MAX_ROWS = 100_000
_MAX_LOGITS = 2**24
_MAX_GRAMMAR = 256

FILTERS = ("top_k", "top_p", "min_p")
PENALTIES = ("repetition_penalty", "frequency_penalty", "presence_penalty")
KEYWORDS = (
    "temperature",
    *FILTERS,
    "seed",
    *PENALTIES,
    "logit_bias",
    "allowed_token_ids",
    "bad_words",
    "min_tokens",
    "logprobs",
    "logprob_token_ids",
    "grammar",
)


@dataclass(frozen=True)
class Request:
    """The fields from `temperature` on are named for their keywords, and are off by default."""

    rows: tuple[tuple[float, ...], ...]
    """Its logits in the case's `columns`, for one token after another. They repeat."""
    prompt_tokens: tuple[int, ...] = (0,)
    output_tokens: tuple[int, ...] = ()
    """What it has already given when it is first admitted."""
    temperature: float = 1.0
    top_k: int | None = None
    top_p: float | None = None
    min_p: float | None = None
    seed: int | None = None
    repetition_penalty: float = 1.0
    frequency_penalty: float = 0.0
    presence_penalty: float = 0.0
    logit_bias: tuple[tuple[int, float], ...] = ()
    allowed_token_ids: tuple[int, ...] = ()
    bad_words: tuple[tuple[int, ...], ...] = ()
    min_tokens: int = 0
    logprobs: int | None = None
    logprob_token_ids: tuple[int, ...] = ()
    grammar: str | None = None

    def __post_init__(self) -> None:
        ranges = {
            "temperature": (0.01, 2),
            "top_k": (1, MAX_SIZE),
            "top_p": (0.01, 1),
            "min_p": (0.01, 1),
            "seed": (0, 2**32 - 2),
            "repetition_penalty": (0.1, 2),
            "frequency_penalty": (-2, 2),
            "presence_penalty": (-2, 2),
            "min_tokens": (0, MAX_LENGTH),
            "logprobs": (0, MAX_COLUMNS),
        }
        for name, (least, most) in ranges.items():
            value = getattr(self, name)
            is_greedy = name == "temperature" and value == 0
            if value is not None and not is_greedy and not least <= value <= most:
                raise ValueError(f"{name} should be from {least} to {most}")
        amounts = [*(bias for _, bias in self.logit_bias), *(x for row in self.rows for x in row)]
        if not all(abs(amount) <= 100 for amount in amounts):
            raise ValueError("a logit or a bias should be from -100 to 100")
        if not (self.rows and self.prompt_tokens and all(self.bad_words)):
            raise ValueError("rows, prompt_tokens and each bad word should not be empty")
        if len(dict(self.logit_bias)) < len(self.logit_bias):
            raise ValueError("logit_bias should name each token once")
        if self.logprobs is not None and self.logprob_token_ids:
            raise ValueError("a request may have logprobs or logprob_token_ids, but not both")
        if self.grammar is not None:
            if len(self.grammar) > _MAX_GRAMMAR:
                raise ValueError(f"a grammar may have at most {_MAX_GRAMMAR} characters")
            grammar.language(self.grammar)

    @cached_property
    def used(self) -> tuple[str, ...]:
        return tuple(name for name in KEYWORDS if getattr(self, name) != _OFF[name])

    @property
    def wants_log_probs(self) -> bool:
        return self.logprobs is not None or bool(self.logprob_token_ids)

    @property
    def has_a_long_list(self) -> bool:
        """Engines set limits of their own on these, so a sampler may refuse such a request."""
        lists = (self.logit_bias, self.allowed_token_ids, self.logprob_token_ids, self.bad_words)
        return max(self.logprobs or 0, *map(len, (*lists, *self.bad_words))) > _SHORT_LIST

    def named_tokens(self) -> set[int]:
        return {
            *self.prompt_tokens,
            *self.output_tokens,
            *dict(self.logit_bias),
            *self.allowed_token_ids,
            *(token for word in self.bad_words for token in word),
            *self.logprob_token_ids,
        }

    def row_after(self, output_length: int) -> tuple[float, ...]:
        return self.rows[(output_length - len(self.output_tokens)) % len(self.rows)]

    def keywords(self) -> dict[str, Any]:
        """Those that it uses, as `admit` takes them. The lists are new on each call."""
        as_passed = {
            "logit_bias": dict(self.logit_bias),
            "allowed_token_ids": list(self.allowed_token_ids),
            "bad_words": [list(word) for word in self.bad_words],
            "logprob_token_ids": list(self.logprob_token_ids),
        }
        return {name: as_passed.get(name, getattr(self, name)) for name in self.used}

    def but(self, **changes: Any) -> Request:
        return dataclasses.replace(self, **changes)

    def without(self, *keywords: str) -> Request:
        changes = {name: _OFF[name] for name in keywords if name in self.used}
        return self.but(**changes) if changes else self


_OFF = {field.name: field.default for field in dataclasses.fields(Request)}


@dataclass(frozen=True)
class Admit:
    """Skipped if the request is live or has ended, or if every slot is taken."""

    request: int


@dataclass(frozen=True)
class Release:
    """If the request is admitted again, this was a preemption."""

    request: int


@dataclass(frozen=True)
class Step:
    """Those of the requests that are live, in this order."""

    requests: tuple[int, ...]
    times: int = 1

    def __post_init__(self) -> None:
        if self.times < 1 or len(set(self.requests)) < len(self.requests):
            raise ValueError("a step runs at least once, and names each request once")


Operation = Admit | Step | Release


@dataclass(frozen=True)
class BatchSamplerCase:
    vocab_size: int
    slots: int
    eos_token: int
    columns: tuple[int, ...]
    """The tokens that have a logit. Every other token's is -inf."""
    requests: tuple[Request, ...]
    """A request's id is its index."""
    operations: tuple[Admit | Step | Release, ...]
    seed: int = 0
    """For the global generators, from which unseeded requests may draw."""

    def __post_init__(self) -> None:
        if not (2 <= self.vocab_size <= MAX_SIZE and 1 <= self.slots <= MAX_SLOTS):
            raise ValueError(f"vocab_size runs from 2 to {MAX_SIZE}, and slots to {MAX_SLOTS}")
        if not 0 <= self.seed < 2**32:
            raise ValueError("seed should be from 0 to 2**32 - 1")
        if not 0 < len(set(self.columns)) == len(self.columns) <= MAX_COLUMNS:
            raise ValueError(f"columns should name from 1 to {MAX_COLUMNS} tokens, each once")
        tokens = {self.eos_token, *self.columns}
        for request in self.requests:
            tokens |= request.named_tokens()
            if any(len(row) != len(self.columns) for row in request.rows):
                raise ValueError("each row should have a logit for each of the columns")
            if self.eos_token in request.output_tokens:
                raise ValueError("a request whose output has the eos_token has ended")
            if max(request.logprobs or 0, request.top_k or 0) > self.vocab_size:
                raise ValueError("logprobs and top_k should be at most vocab_size")
        if not all(0 <= token < self.vocab_size for token in tokens):
            raise ValueError(f"every token should be from 0 to {self.vocab_size - 1}")
        if not all(0 <= one < len(self.requests) for op in self.operations for one in named(op)):
            raise ValueError("an operation names a request that the case lacks")
        if len(self.operations) > _MAX_OPERATIONS or self.rows > _MAX_ROWS:
            raise ValueError(
                f"at most {_MAX_OPERATIONS} operations and {_MAX_ROWS} rows are allowed"
            )
        if self.vocab_size * max(self.slots, self.rows) > _MAX_LOGITS:
            raise ValueError(f"the slots, and the steps in all, may span {_MAX_LOGITS} logits")

    @property
    def steps(self) -> list[Step]:
        return [operation for operation in self.operations if isinstance(operation, Step)]

    @property
    def rows(self) -> int:
        return sum(len(step.requests) * step.times for step in self.steps)

    @property
    def cost(self) -> int:
        calls = len(self.operations) + sum(step.times for step in self.steps)
        return 1 + (calls + self.rows) // 40 + self.rows * self.vocab_size // 100_000

    @cached_property
    def used(self) -> frozenset[str]:
        return frozenset(name for request in self.requests for name in request.used)

    def but(self, **changes: Any) -> BatchSamplerCase:
        return dataclasses.replace(self, **changes)

    def without(self, *keywords: str) -> BatchSamplerCase:
        return self.but(requests=tuple(request.without(*keywords) for request in self.requests))

    def spelling(self, token: int) -> bytes:
        """Tokens are the letters, over and over. The one that ends a request has no bytes."""
        return b"" if token == self.eos_token else bytes([ord("a") + token % 26])

    def logits(self, request: Request, output_length: int) -> dict[int, float]:
        return dict(zip(self.columns, map(exact, request.row_after(output_length)), strict=True))

    def banned(
        self, request: Request, output: Sequence[int], words_span_prompt: bool
    ) -> dict[str, set[int]]:
        """For each keyword that bans tokens, those of the columns that it bans next."""
        banned = {}
        if request.allowed_token_ids:
            banned["allowed_token_ids"] = bans.not_allowed(self.columns, request.allowed_token_ids)
        if request.bad_words:
            history = (*request.prompt_tokens, *output) if words_span_prompt else output
            banned["bad_words"] = bans.ending_a_bad_word(request.bad_words, history)
        if request.min_tokens:
            banned["min_tokens"] = bans.stopping_early(
                self.eos_token, len(output), request.min_tokens
            )
        if request.grammar is not None:
            banned["grammar"] = self._outside_grammar(request.grammar, output)
        return banned

    def _outside_grammar(self, rules: str, output: Iterable[int]) -> set[int]:
        text = b"".join(map(self.spelling, output))
        spellings = [self.spelling(token) for token in self.columns]
        stops = [place for place, token in enumerate(self.columns) if token == self.eos_token]
        valid = grammar.allowed(grammar.language(rules), text, spellings, stops)
        return {token for place, token in enumerate(self.columns) if place not in valid}

    def show(self) -> Iterator[str]:
        yield "; ".join(abridged([_show(operation) for operation in self.operations], 12))


def named(operation: Operation) -> tuple[int, ...]:
    return operation.requests if isinstance(operation, Step) else (operation.request,)


def _show(operation: Operation) -> str:
    if not isinstance(operation, Step):
        return f"{'admit' if isinstance(operation, Admit) else 'release'} {operation.request}"
    listed = ", ".join(abridged([str(request) for request in operation.requests], 8))
    return f"step [{listed}]" + (f" {operation.times} times" if operation.times > 1 else "")
