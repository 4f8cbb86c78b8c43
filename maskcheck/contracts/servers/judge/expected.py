"""What the oracle allows at each step of one request's answer."""

import functools
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from maskcheck.contracts.servers.case import Request
from maskcheck.contracts.servers.survey import Habits
from maskcheck.oracle import keep_mask, next_token, penalties
from maskcheck.oracle.keep_mask import Precision
from maskcheck.probe import design

_draw = functools.lru_cache(maxsize=2048)(next_token.Draw)


@dataclass(frozen=True)
class Setting:
    """All but the request that decides which answers are right."""

    habits: Habits
    conventions: Mapping[str, str]
    precision: Precision


@dataclass(frozen=True, eq=False)
class Step:
    """The state in which one token is drawn. Steps with equal logits share one object."""

    tokens: tuple[str, ...]
    draw: next_token.Draw
    raw: next_token.Draw
    """The model's own row, with nothing applied."""
    after: str
    """The token before, where the row depends on it."""

    @functools.cached_property
    def places(self) -> Mapping[str, int]:
        return {token: place for place, token in enumerate(self.tokens)}

    def allows(self, token: str) -> bool:
        return self.places.get(token) in self.draw.possible


class Expected:
    def __init__(self, request: Request, setting: Setting) -> None:
        self._request, self._precision = request, setting.precision
        habits, conventions = setting.habits, setting.conventions
        self._window, self._prompt = habits.window, conventions["prompt"]
        self._filters = next_token.Filters(
            temperature=request.temperature,
            top_k=request.top_k or habits.top_k,
            top_p=None if request.top_p == 1 else request.top_p,
            min_p=(request.min_p, request.min_p) if request.min_p else habits.min_p,
            conventions=keep_mask.Conventions(
                conventions["order"], temperature=conventions["temperature"]
            ),
        )
        self._unseen = penalties.Token(
            repetition=request.repetition_penalty or habits.repetition_penalty,
            frequency=request.frequency_penalty or 0.0,
            presence=request.presence_penalty or 0.0,
        )
        self._conventions = penalties.Conventions(
            prompt_counts=self._prompt != "ignored",
            repetition_first=conventions["repetition"] == "first",
            bias_first=conventions["bias"] == "first",
        )
        self.has_penalties = self._unseen != penalties.Token()
        self._by_state: dict[object, Step] = {}
        self._by_logits: dict[object, Step] = {}

    def steps(self, answer: Sequence[str]) -> Iterator[tuple[Step, str]]:
        """Each token of an answer, with the step at which it was drawn."""
        request, before = self._request, self._request.letter
        for position, token in enumerate(answer):
            after = before if request.letter == design.CHAIN else ""
            may_end = position >= (request.min_tokens or 0)
            state = (after, may_end, self._seen(answer, position))
            if state not in self._by_state:
                self._by_state[state] = self._step(*state)
            step = self._by_state[state]
            yield step, token
            if token not in step.places:  # The probe's state after a stray token is not known.
                return
            before = token

    def _seen(self, answer: Sequence[str], position: int) -> tuple[str, frozenset[tuple[str, int]]]:
        """Within the window: the prompt's tokens, and the count of each in the answer so far."""
        if not self.has_penalties:
            return "", frozenset()
        window = self._window or len(self._request.prompt) + position
        recent = answer[max(0, position - window) : position]
        prompt = self._request.prompt[position - window :] if window > position else ""
        if self._prompt == "every-penalty":
            prompt, recent = "", [*prompt, *recent]
        counts = Counter(recent) if self._unseen.frequency else dict.fromkeys(recent, 1)
        return prompt, frozenset(counts.items())

    def _step(
        self, after: str, may_end: bool, seen: tuple[str, frozenset[tuple[str, int]]]
    ) -> Step:
        request, (prompt, counts) = self._request, seen
        row = design.CHAIN_ROWS[after] if after else request.tokens
        allowed = request.allowed or row
        tokens = tuple(token for token in allowed if may_end or token != design.END)
        times, bias = dict(counts), dict(request.logit_bias)

        def penalised(token: str) -> float:
            if token not in times and token not in bias and token not in prompt:
                return row[token]
            its = self._unseen._replace(
                in_prompt=token in prompt, times=times.get(token, 0), bias=bias.get(token, 0.0)
            )
            logit, _ = next_token.penalised(row[token], its, self._conventions)
            return logit

        logits = tuple(map(penalised, tokens))
        if (after, logits) not in self._by_logits:
            raw = _draw(
                tuple(row[token] for token in tokens), next_token.Filters(), self._precision
            )
            draw = _draw(logits, self._filters, self._precision)
            self._by_logits[after, logits] = Step(tokens, draw, raw, after)
        return self._by_logits[after, logits]
