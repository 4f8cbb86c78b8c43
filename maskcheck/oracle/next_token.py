"""One request's next token, through every stage of a sampler.

See docs/reference/contracts/batch-sampler.md.

It only composes the other oracles: bans and penalties, then temperature and filters, then the draw.
"""

import functools
import itertools
import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from maskcheck.oracle import keep_mask, penalties, sample
from maskcheck.oracle.keep_mask import Params, Precision, Ranking
from maskcheck.oracle.log_probs import Right, Softmax

_FLOAT32 = keep_mask.PRECISIONS["float32"]


@dataclass(frozen=True)
class Conventions:
    of_penalties: penalties.Conventions
    of_filters: keep_mask.Conventions
    """Only the order of the filters and the temperature is read. Ties may go either way."""
    log_probs: str
    """The last stage that log-probs include: "raw", "penalised", "scaled" or "filtered"."""


@functools.lru_cache(maxsize=8192)
def penalised(
    logit: float, token: penalties.Token, conventions: penalties.Conventions
) -> tuple[float, float]:
    """The new logit, and how far from it float32 arithmetic may land."""
    plan = penalties.steps(token, conventions)
    value, band = penalties.penalised(logit, plan), penalties.band(logit, plan, _FLOAT32, _FLOAT32)
    return value, max(value - band.low, band.high - value)


@dataclass(frozen=True)
class Filters:
    temperature: float = 1.0
    top_k: int | None = None
    top_p: float | None = None
    min_p: tuple[float, float] = (0.0, 0.0)
    """The least and the most that it may be. They differ for a default that was measured."""
    conventions: keep_mask.Conventions = field(default_factory=keep_mask.Conventions)
    """Only the order of the filters and the place of the temperature are read."""


class Draw:
    """The right ways to draw one token from logits that are already penalised.

    Tokens are given by their place in `logits`. Ties at a cut may be kept whole or split.
    """

    def __init__(self, logits: Sequence[float], filters: Filters, precision: Precision) -> None:
        self.logits, self.filters = logits, filters
        self.ranked = sorted(range(len(logits)), key=lambda token: -logits[token])
        self.row = Ranking(logits, filters.temperature, precision)
        if filters.temperature == 0:
            self.possible = frozenset(self.ranked[: sample.greedy_choices(self.row)])
            return
        cuts = _right_cuts(self.row, filters)
        self.support = sample.support_of(self.row, cuts, filters.conventions)
        self._certain = frozenset(self.ranked[: self.support.certain])
        self.possible = frozenset(self.ranked[: self.support.possible])

    def chance(self, tokens: Collection[int]) -> tuple[float, float]:
        """The least and the most probability that one of `tokens` is drawn. Not for greedy."""
        return sample.chance_range(self.support, *self._weights(tokens))

    def chances(
        self, groups: Sequence[Collection[int]], unions: Iterable[Sequence[bool]]
    ) -> list[tuple[float, float]]:
        """The same for many unions of groups. Each says of every group whether it is a part."""
        certain, possible = zip(*map(self._weights, groups), strict=True)
        return [
            sample.chance_range(
                self.support,
                sum(itertools.compress(certain, union)),
                sum(itertools.compress(possible, union)),
            )
            for union in unions
        ]

    @functools.cached_property
    def chance_of_the_best(self) -> tuple[float, float]:
        return self.chance(self.ranked[:1])

    def _weights(self, tokens: Collection[int]) -> tuple[float, float]:
        """Of those that every right mask keeps, and of those that some right mask does."""
        weights = {token: math.exp(self.row.exponent(self.logits[token])) for token in tokens}
        certain = sum(weight for token, weight in weights.items() if token in self._certain)
        return certain, sum(weight for token, weight in weights.items() if token in self.possible)

    def log_prob(self, token: int) -> tuple[float, float]:
        """The range of a token's log-prob among the tokens that are kept. Not for greedy."""
        if token not in self.possible:
            return -math.inf, -math.inf
        exponent, band = self.row.exponent(self.logits[token]), self._band(token)
        least = exponent - math.log(self.support.most_mass) - band
        most = exponent - math.log(self.support.least_mass) + band
        return (least if token in self._certain else -math.inf), most

    def unfiltered_log_prob(self, token: int) -> tuple[float, float]:
        right = self._softmax.log_prob(self.logits[token])
        return right.value - right.band, right.value + right.band

    def _band(self, token: int) -> float:
        return self._softmax.log_prob(self.logits[token]).band

    @functools.cached_property
    def _softmax(self) -> Softmax:
        row = self.row
        return Softmax(row.logits, [1] * row.count, row.temperature, row.precision)


def _right_cuts(row: Ranking, filters: Filters) -> set[int]:
    params = Params(row.temperature, filters.top_k, filters.top_p)
    cuts = set[int]()
    # Splitting every tie keeps the fewest tokens, and keeping every tie whole the most.
    ways = ("split", "all") if filters.top_k or filters.top_p else ("split",)
    for min_p, ties in itertools.product(set(filters.min_p), ways):
        conventions = replace(filters.conventions, top_k_ties=ties, top_p_ties=ties)
        cuts |= keep_mask.right_cuts(row, replace(params, min_p=min_p), conventions)
    return cuts


class NextToken:
    """`raw` has the row's finite logits. `facts` has an entry for each of those tokens that is not
    banned, and for at least one."""

    def __init__(
        self,
        raw: Mapping[int, float],
        facts: Mapping[int, penalties.Token],
        params: keep_mask.Params,
        conventions: Conventions,
    ) -> None:
        self._raw, self._params, self._conventions = raw, params, conventions
        self.logits: dict[int, float] = {}
        """After bans, penalties and the bias."""
        error = 0.0
        for token, fact in facts.items():
            self.logits[token], own_error = penalised(raw[token], fact, conventions.of_penalties)
            error = max(error, own_error)
        self.ranked = sorted(self.logits, key=self.logits.__getitem__, reverse=True)

        # The later oracles let each scaled logit be off by at least four units of rounding. A
        # unit that is larger by a quarter of the penalties' error carries that error through them.
        self._temperature = params.temperature or 1.0
        unit = _FLOAT32.unit + error / (4 * min(1.0, self._temperature))
        self._precision = replace(_FLOAT32, unit=unit)
        min_p = params.min_p or 0.0
        filters = Filters(
            self._temperature, params.top_k, params.top_p, (min_p, min_p), conventions.of_filters
        )
        self._draw = Draw([*self.logits.values()], filters, self._precision)
        self._row = self._draw.row

    @functools.cached_property
    def _has_ties(self) -> bool:
        return not all(itertools.starmap(self._row.outranks, itertools.pairwise(self._row.logits)))

    @property
    def _kept(self) -> range:
        """Each number of tokens that the filters may keep, whichever way they treat ties."""
        return range(max(1, self._draw.support.certain), self._draw.support.possible + 1)

    @property
    def possible(self) -> list[int]:
        """The tokens that may be given, likeliest first."""
        is_greedy = self._params.temperature == 0
        return self.ranked[: sample.greedy_choices(self._row) if is_greedy else self._kept[-1]]

    @property
    def is_clear(self) -> bool:
        """Whether every right sampler keeps the same tokens, and ranks them alike."""
        return not self._has_ties and len(self._kept) == 1

    @property
    def chance_of_likeliest(self) -> tuple[float, float]:
        """The least and the most probability of drawing `ranked[0]`, at a temperature above 0.
        No other token has more than that most."""
        return self._draw.chance_of_the_best

    def log_probs(self) -> Iterator[dict[int, Right]]:
        """Each right set of log-probs. A token that a set lacks has -inf."""
        stage = self._conventions.log_probs
        temperature = self._temperature if stage in ("scaled", "filtered") else 1.0
        for logits in self._rows_for_log_probs():
            values = list(logits.values())
            softmax = Softmax(values, [1] * len(values), temperature, self._precision)
            yield {token: softmax.log_prob(logit) for token, logit in logits.items()}

    def _rows_for_log_probs(self) -> Iterator[Mapping[int, float]]:
        if self._conventions.log_probs != "filtered":
            yield self._raw if self._conventions.log_probs == "raw" else self.logits
            return
        cuts = list(self._kept)
        if self._params.temperature == 0:  # Greedy may mean no filter, or a top-k of 1.
            cuts += [len(self.ranked), *range(1, sample.greedy_choices(self._row) + 1)]
        for cut in cuts:
            # The cut may part a tie anywhere, so any of the tied tokens may be the ones kept.
            last = self.logits[self.ranked[cut - 1]]
            sure = [t for t in self.ranked[:cut] if self._row.outranks(self.logits[t], last)]
            tied = self.ranked[len(sure) : self._row.merge_end(cut)]
            for chosen in itertools.combinations(tied, cut - len(sure)):
                yield {token: self.logits[token] for token in (*sure, *chosen)}
