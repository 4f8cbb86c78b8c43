"""A server's whole path from one row of logits to a token, and from tokens to text.

The path to a token composes the other oracles: penalties, the keep mask, the draw and log-probs.
"""

import functools
import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress, product

from maskcheck.oracle import keep_mask, penalties, sample
from maskcheck.oracle.keep_mask import Params, Precision, Ranking
from maskcheck.oracle.log_probs import Softmax


@dataclass(frozen=True)
class Filters:
    temperature: float = 1.0
    top_k: int | None = None
    top_p: float | None = None
    min_p: tuple[float, float] = (0.0, 0.0)
    """The least and the most that it may be. They differ for a default that was measured."""
    conventions: keep_mask.Conventions = field(default_factory=keep_mask.Conventions)
    """Only the order of the filters and the place of the temperature are read."""


@functools.lru_cache(maxsize=4096)
def penalised(logit: float, token: penalties.Token, conventions: penalties.Conventions) -> float:
    return penalties.penalised(logit, penalties.steps(token, conventions))


class Draw:
    """The right ways to draw one token from logits that are already penalised.

    Tokens are given by their place in `logits`. Ties at a cut may be kept whole or split.
    """

    def __init__(self, logits: Sequence[float], filters: Filters, precision: Precision) -> None:
        self.logits, self.filters = logits, filters
        self.ranked = sorted(range(len(logits)), key=lambda token: -logits[token])
        self._row = Ranking(logits, filters.temperature, precision)
        if filters.temperature == 0:
            self.possible = frozenset(self.ranked[: sample.greedy_choices(self._row)])
            return
        cuts = _right_cuts(self._row, filters)
        self._support = sample.support_of(self._row, cuts, filters.conventions)
        self._certain = frozenset(self.ranked[: self._support.certain])
        self.possible = frozenset(self.ranked[: self._support.possible])

    def chance(self, tokens: Collection[int]) -> tuple[float, float]:
        """The least and the most probability that one of `tokens` is drawn. Not for greedy."""
        return sample.chance_range(self._support, *self._weights(tokens))

    def chances(
        self, groups: Sequence[Collection[int]], unions: Iterable[Sequence[bool]]
    ) -> list[tuple[float, float]]:
        """The same for many unions of groups. Each says of every group whether it is a part."""
        certain, possible = zip(*map(self._weights, groups), strict=True)
        return [
            sample.chance_range(
                self._support, sum(compress(certain, union)), sum(compress(possible, union))
            )
            for union in unions
        ]

    @functools.cached_property
    def chance_of_the_best(self) -> tuple[float, float]:
        return self.chance(self.ranked[:1])

    def _weights(self, tokens: Collection[int]) -> tuple[float, float]:
        """Of those that every right mask keeps, and of those that some right mask does."""
        weights = {token: math.exp(self._row.exponent(self.logits[token])) for token in tokens}
        certain = sum(weight for token, weight in weights.items() if token in self._certain)
        return certain, sum(weight for token, weight in weights.items() if token in self.possible)

    def log_prob(self, token: int) -> tuple[float, float]:
        """The range of a token's log-prob among the tokens that are kept. Not for greedy."""
        if token not in self.possible:
            return -math.inf, -math.inf
        exponent, band = self._row.exponent(self.logits[token]), self._band(token)
        least = exponent - math.log(self._support.most_mass) - band
        most = exponent - math.log(self._support.least_mass) + band
        return (least if token in self._certain else -math.inf), most

    def unfiltered_log_prob(self, token: int) -> tuple[float, float]:
        right = self._softmax.log_prob(self.logits[token])
        return right.value - right.band, right.value + right.band

    def _band(self, token: int) -> float:
        return self._softmax.log_prob(self.logits[token]).band

    @functools.cached_property
    def _softmax(self) -> Softmax:
        row = self._row
        return Softmax(row.logits, [1] * row.count, row.temperature, row.precision)


def _right_cuts(row: Ranking, filters: Filters) -> set[int]:
    params = Params(row.temperature, filters.top_k, filters.top_p)
    cuts = set[int]()
    for min_p, ties in product(set(filters.min_p), ("split", "all")):
        conventions = replace(filters.conventions, top_k_ties=ties, top_p_ties=ties)
        cuts |= keep_mask.right_cuts(row, replace(params, min_p=min_p), conventions)
    return cuts


@dataclass(frozen=True)
class Ending:
    """How the answer may end when a model says a known text."""

    texts: frozenset[str]
    """Whole characters only. A server may drop, or replace, one that the limit cuts."""
    reasons: frozenset[str]
    tokens: int
    """How many the model had made by then, without its end token."""


def ending(pieces: Sequence[bytes], stops: Collection[str], max_tokens: int) -> Ending:
    """The text up to the first stop string, the limit or the end of `pieces`."""
    text = ""
    for count in range(1, min(len(pieces), max_tokens) + 1):
        text = b"".join(pieces[:count]).decode(errors="ignore")
        if cut_texts := {text[: text.index(stop)] for stop in stops if stop in text}:
            # One token may complete several. Any may win, if no other is left in the answer.
            texts = frozenset(cut for cut in cut_texts if not any(stop in cut for stop in stops))
            reasons = {"stop", "length"} if count == max_tokens else {"stop"}
            return Ending(texts, frozenset(reasons), count)
    if max_tokens <= len(pieces):
        return Ending(frozenset([text]), frozenset(["length"]), max_tokens)
    # The end token may be the last one that the limit allows.
    reasons = {"stop", "length"} if max_tokens == len(pieces) + 1 else {"stop"}
    return Ending(frozenset([text]), frozenset(reasons), len(pieces))
