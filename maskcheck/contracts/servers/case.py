"""A case: one request to a server that holds the probe, or several that must not affect another."""

import dataclasses
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from maskcheck.contracts.servers import formats
from maskcheck.contracts.servers.own.case import Recital
from maskcheck.probe import design

Endpoint = Literal["chat", "completions"]
ENDPOINTS: tuple[Endpoint, ...] = ("chat", "completions")

FILTERS = ("top_k", "top_p", "min_p")
PENALTIES = ("repetition_penalty", "frequency_penalty", "presence_penalty")
SAMPLING = ("temperature", *FILTERS, *PENALTIES, "logit_bias", "min_tokens")
"""The parameters that change which token is drawn."""
EXTENSIONS = ("top_k", "min_p", "repetition_penalty", "min_tokens")
"""Those that OpenAI's API lacks."""
TOOLS, WIDE_ROW = "tools", "wide-row"
"""With the extensions and the endpoints, these are the keywords that a server may take."""

SEED_STEP = 1009
"""Between rounds. Some servers give choice 1 of one seed what they give choice 0 of the next."""
MOST_TOKENS = 256
GRAMMAR_TOKENS = 16
"""The part of `max_tokens` that is left for the JSON around a guided request's letters."""
_MOST_REQUESTS, _MOST_DRAWS = 16, 2**17
_DRAWN_ROWS = (design.PLAIN, design.NEGATIVE, design.LAST_IDS, design.WIDE, design.ENDING)
_RANGES: Mapping[str, tuple[float, float]] = {
    "max_tokens": (1, MOST_TOKENS),
    "temperature": (0, 2),
    "top_k": (1, 1024),
    "top_p": (0.001, 1),
    "min_p": (0, 1),
    "repetition_penalty": (0.5, 2),
    "frequency_penalty": (-2, 2),
    "presence_penalty": (-2, 2),
    "min_tokens": (0, MOST_TOKENS),
    "seed": (0, 2**53),
    "n": (1, 4),
    "logprobs": (0, 4),
}


@dataclass(frozen=True)
class Request:
    letter: str
    """It selects a part of the probe."""
    max_tokens: int = 16
    endpoint: Endpoint = "chat"
    stream: bool = False
    history: str = ""
    """Tokens of the row, which the prompt has before the letter."""
    temperature: float = 1.0
    top_k: int | None = None
    top_p: float | None = None
    min_p: float | None = None
    repetition_penalty: float | None = None
    frequency_penalty: float | None = None
    presence_penalty: float | None = None
    logit_bias: tuple[tuple[str, float], ...] = ()
    """By the token's text, since its id depends on the vocabulary."""
    min_tokens: int | None = None
    seed: int | None = None
    n: int | None = None
    logprobs: int | None = None
    """The number of top log-probs. At 0, only those of the drawn tokens."""
    stop: tuple[str, ...] = ()
    format: str = ""
    """For the walk through JSON: the name of a response format."""
    allowed: str = ""
    """For the guided row: the letters that its grammar allows."""

    def __post_init__(self) -> None:
        # As a case file gives them back, so that a stored case equals the one that was written.
        for name in ("temperature", "top_p", "min_p", *PENALTIES):
            if getattr(self, name) is not None:
                object.__setattr__(self, name, float(getattr(self, name)))
        biases = tuple((token, float(bias)) for token, bias in self.logit_bias)
        object.__setattr__(self, "logit_bias", biases)

        for name, (least, most) in _RANGES.items():
            value = getattr(self, name)
            if value is not None and not least <= value <= most:
                raise ValueError(f"{name} should be from {least} to {most}, not {value}")
        if 0 < self.temperature < 0.01:
            raise ValueError("a temperature under 0.01 may be taken for 0")
        if unjudged := self.given.keys() - self._fields_that_are_judged():
            raise ValueError(f"the letter {self.letter!r} takes no {', '.join(sorted(unjudged))}")
        if self.letter == design.JSON_WALK and self.format not in formats.NAMES:
            raise ValueError(f"format should be one of {', '.join(formats.NAMES)}")
        if self.letter == design.GUIDED and not (self.allowed and self.draws > 0):
            raise ValueError(f"it needs allowed letters, and over {GRAMMAR_TOKENS} tokens")
        if not set(self.allowed) <= design.ROWS[design.PLAIN].keys():
            raise ValueError("allowed should hold letters from a to h")
        biased = dict(self.logit_bias)
        if not {*self.history, *biased} <= self.tokens.keys() - {design.END}:
            raise ValueError("history and logit_bias should hold tokens of the row")
        if len(biased) < len(self.logit_bias) or not all(abs(b) <= 100 for b in biased.values()):
            raise ValueError("logit_bias should name each token once, and be from -100 to 100")
        if len(self.history) + self.max_tokens > MOST_TOKENS:
            raise ValueError(f"history and max_tokens should add up to {MOST_TOKENS} at most")
        if (self.min_tokens or 0) > self.max_tokens:
            raise ValueError("min_tokens should not be over max_tokens")
        if len(self.stop) > 4 or not all(0 < len(stop.encode()) <= 64 for stop in self.stop):
            raise ValueError("stop should hold at most 4 strings, of 1 to 64 bytes")
        if self.calls_tools and self.max_tokens <= len(design.SCRIPTS[self.letter].pieces) + 1:
            raise ValueError("max_tokens should leave room for the whole tool call")

    def _fields_that_are_judged(self) -> set[str]:
        always = {"letter", "max_tokens", "stream"}
        if self.letter in (*_DRAWN_ROWS, design.CHAIN):
            fields = always | {"endpoint", "history", *SAMPLING, "seed", "n", "logprobs"}
            return fields - {"logprobs" if self.letter == design.ENDING else "min_tokens"}
        if self.letter == design.GUIDED:
            return always | {"allowed", "temperature", *FILTERS, "logit_bias", "seed"}
        if self.letter == design.JSON_WALK:
            return always | {"format", "seed"}
        if self.letter in design.SCRIPTS:
            text = set() if self.calls_tools else {"endpoint", "stop", "n"}
            return always | {"temperature", *text}
        raise ValueError(f"{self.letter!r} selects no part of the probe")

    @property
    def given(self) -> dict[str, Any]:
        """The fields that are not at their defaults."""
        values = ((field, getattr(self, field.name)) for field in dataclasses.fields(self))
        return {field.name: value for field, value in values if value != field.default}

    def without(self, *names: str) -> "Request":
        return Request(**{name: value for name, value in self.given.items() if name not in names})

    @property
    def prompt(self) -> str:
        return self.history + self.letter

    @property
    def tokens(self) -> design.Row:
        """The row of the first token. It is empty for a script."""
        return design.ROWS.get(self.letter) or design.CHAIN_ROWS.get(self.letter, {})

    @property
    def calls_tools(self) -> bool:
        return self.letter in design.SCRIPTS and bool(design.SCRIPTS[self.letter].calls)

    @property
    def draws(self) -> int:
        """The most tokens that one choice draws from a row."""
        return self.max_tokens - (GRAMMAR_TOKENS if self.letter == design.GUIDED else 0)

    @property
    def repeats_itself(self) -> bool:
        """Whether it must get the same answer each time."""
        return self.letter in design.SCRIPTS or self.temperature == 0 or self.seed is not None

    @property
    def schema(self) -> dict[str, Any] | None:
        """What its answer must satisfy, if it has a response format."""
        if self.allowed:
            pattern = f"^[{self.allowed}]{{{self.draws}}}$"
            return formats.object_of({"type": "string", "pattern": pattern})
        if self.format == formats.ANY_OBJECT:
            return {"type": "object"}
        return formats.object_of(formats.FIELDS[self.format]) if self.format else None

    @property
    def keywords(self) -> set[str]:
        """What a server must take, for this request to be judged."""
        parts = {TOOLS: self.calls_tools, WIDE_ROW: self.letter == design.WIDE}
        used = {keyword for keyword, is_used in parts.items() if is_used}
        return {self.endpoint, *used, *(self.given.keys() & set(EXTENSIONS))}

    def show(self) -> str:
        stated = ("letter", "history", "endpoint", "max_tokens")
        fields = [f"{name} {value!r}" for name, value in self.given.items() if name not in stated]
        head = f"{self.endpoint} {self.prompt!r}  max_tokens {self.max_tokens}"
        return "  ".join([head, *fields])


@dataclass(frozen=True)
class ServerCase:
    requests: tuple[Request, ...]
    rounds: int = 1
    """How often each is sent. A seed is moved on for each round."""
    at_once: bool = False
    """Several requests are sent together, and not one after another."""
    recital: Recital | None = None
    """In place of requests, for the user's own schema or grammar."""

    def __post_init__(self) -> None:
        if self.recital and self.requests:
            raise ValueError("a case should have requests or a recital, and not both")
        if not self.recital and not 1 <= len(self.requests) <= _MOST_REQUESTS:
            raise ValueError(f"a case should have from 1 to {_MOST_REQUESTS} requests")
        if not 1 <= self.rounds <= 512 or self.draws > _MOST_DRAWS:
            raise ValueError(f"a case may have 1 to 512 rounds, and {_MOST_DRAWS} tokens")

    @property
    def draws(self) -> int:
        return self.rounds * sum(one.max_tokens * (one.n or 1) for one in self.requests)

    @property
    def cost(self) -> int:
        if self.recital:
            return 1 + len(self.recital.texts) // 4
        return self.rounds * len(self.requests) + self.draws // 64

    def show(self) -> Iterator[str]:
        yield from self.recital.show() if self.recital else ()
        yield from (request.show() for request in self.requests)
        manner = "at once" if self.at_once else "one after another"
        words = [manner] * (len(self.requests) > 1) + [f"{self.rounds} times"] * (self.rounds > 1)
        if words:
            yield f"sent {', '.join(words)}"
