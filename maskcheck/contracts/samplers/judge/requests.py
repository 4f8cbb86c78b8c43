"""Follows one request through a session, and judges each token by that request alone."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping

from maskcheck.batch.numbers import excerpt
from maskcheck.contracts.samplers.call.outcome import Draw
from maskcheck.contracts.samplers.case import BatchSamplerCase, Request
from maskcheck.kit import Fault, Judgement, Tested
from maskcheck.oracle import keep_mask, next_token, penalties
from maskcheck.oracle.log_probs import Right

_BANS = {
    "allowed_token_ids": ("allowed-ids", "is not among its allowed_token_ids"),
    "bad_words": ("bad-words", "ends one of its bad_words"),
    "min_tokens": ("min-tokens", "ends it before its min_tokens"),
    "grammar": ("grammar", "its grammar does not allow"),
}
"""For each keyword that bans tokens: its property, and what is wrong with such a token."""

_UNDERFLOW = -87.0
"""A probability below e to this power underflows float32. The log-probs contract judges those."""


class Follower:
    def __init__(
        self,
        case: BatchSamplerCase,
        request: Request,
        conventions: next_token.Conventions,
        words_span_prompt: bool,
    ) -> None:
        self.case, self.request = case, request
        self._conventions, self._words_span_prompt = conventions, words_span_prompt
        self._params = keep_mask.Params(
            request.temperature, request.top_k, request.top_p, request.min_p
        )
        self._prompt, self._bias = set(request.prompt_tokens), dict(request.logit_bias)
        self._output, self._counts = list(request.output_tokens), Counter(request.output_tokens)
        self.history: list[tuple[Draw, next_token.NextToken]] = []
        """Its draws up to the first wrong token, each with what the oracle said of it."""
        self.went_wrong = False

    def _facts(self, token: int) -> penalties.Token:
        request = self.request
        return penalties.Token(
            token in self._prompt,
            self._counts[token],
            request.repetition_penalty,
            request.frequency_penalty,
            request.presence_penalty,
            self._bias.get(token, 0.0),
        )

    def judge(self, draw: Draw) -> Judgement:
        """After a wrong token, the request is not judged again."""
        if self.went_wrong:
            return
        raw = self.case.logits(self.request, draw.length)
        banned = self.case.banned(self.request, self._output, self._words_span_prompt)
        forbidden = set[int]().union(*banned.values())
        facts = {token: self._facts(token) for token in raw if token not in forbidden}
        right = next_token.NextToken(raw, facts, self._params, self._conventions)

        yield Tested(*(_BANS[keyword][0] for keyword, tokens in banned.items() if tokens))
        yield Tested("support" if self.request.temperature else "greedy")
        if fault := self._wrong_token(draw, banned, right):
            self.went_wrong = True
            yield fault
            return
        if self.request.wants_log_probs:
            yield Tested("logprobs")
            yield from self._wrong_log_probs(draw, right)
        self.history.append((draw, right))
        self._output.append(draw.token)
        self._counts[draw.token] += 1

    def _wrong_token(
        self, draw: Draw, banned: Mapping[str, set[int]], right: next_token.NextToken
    ) -> Fault | None:
        if draw.token in right.possible:
            return None
        gave = f"Request {draw.request} gave token {draw.token}"
        so_far = f"its output so far: {excerpt(self._output)}"
        for keyword, tokens in banned.items():
            if draw.token in tokens:
                name, why = _BANS[keyword]
                return Fault(name, f"{gave}, which {why}.", (so_far,))
        logits = ", ".join(f"{token}: {right.logits[token]:.6g}" for token in right.ranked)
        details = (so_far, f"its logits after bans, penalties and bias: {{{logits}}}")
        if self.request.temperature == 0:
            return Fault("greedy", f"{gave}, but its best token is {right.ranked[0]}.", details)
        return Fault("support", f"{gave}, but only {right.possible} can be drawn.", details)

    def _wrong_log_probs(self, draw: Draw, right: next_token.NextToken) -> Iterator[Fault]:
        complaints = []
        for log_probs in right.log_probs():
            complaint = self._complaint(draw, log_probs)
            if complaint is None:
                return
            complaints.append(complaint)
        given = ", ".join(f"{token}: {value:.6g}" for token, value in draw.log_probs.items())
        sentence = f"Request {draw.request} {complaints[0]}."
        yield Fault("logprobs", sentence, (f"its log-probs: {{{given}}}",))

    def _complaint(self, draw: Draw, right: Mapping[int, Right]) -> str | None:
        """Further entries do no harm, if they are right: engines give a batch's largest count."""
        for token, given in draw.log_probs.items():
            value, band = right.get(token, (-math.inf, 0.0))
            both_vanish = value < _UNDERFLOW + band and given < _UNDERFLOW + band
            if not both_vanish and not abs(given - value) <= band:
                return f"has log-prob {given:.6g} for token {token}, which should have {value:.6g}"
        for token in (draw.token, *self.request.logprob_token_ids):
            if token not in draw.log_probs:
                return f"has no log-prob for token {token}"
        ranked = sorted(right, key=lambda token: -right[token].value)
        for rank, token in enumerate(ranked[: self.request.logprobs or 0], start=1):
            # Tokens that rounding can tie may stand in for each other.
            least = right[token].value - 2 * right[token].band
            as_likely = sum(given >= least for given in draw.log_probs.values())
            if as_likely < rank and least > _UNDERFLOW:
                return f"asked for its top {self.request.logprobs} log-probs, and lacks some"
        return None
