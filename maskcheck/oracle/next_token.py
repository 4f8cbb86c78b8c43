"""One request's next token, through every stage of a sampler.

See docs/reference/contracts/batch-sampler.md.

It only composes the other oracles: bans and penalties, then temperature and filters, then the draw.
"""

import functools
import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from maskcheck.oracle import keep_mask, penalties, sample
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
def _penalised(
    logit: float, token: penalties.Token, conventions: penalties.Conventions
) -> tuple[float, float]:
    """The new logit, and how far from it float32 arithmetic may land."""
    plan = penalties.steps(token, conventions)
    value, band = penalties.penalised(logit, plan), penalties.band(logit, plan, _FLOAT32, _FLOAT32)
    return value, max(value - band.low, band.high - value)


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
            self.logits[token], own_error = _penalised(raw[token], fact, conventions.of_penalties)
            error = max(error, own_error)
        self.ranked = sorted(self.logits, key=self.logits.__getitem__, reverse=True)

        # The later oracles let each scaled logit be off by at least four units of rounding. A
        # unit that is larger by a quarter of the penalties' error carries that error through them.
        self._temperature = params.temperature or 1.0
        unit = _FLOAT32.unit + error / (4 * min(1.0, self._temperature))
        self._precision = replace(_FLOAT32, unit=unit)
        self._row = keep_mask.Ranking([*self.logits.values()], self._temperature, self._precision)

    @functools.cached_property
    def _has_ties(self) -> bool:
        return not all(itertools.starmap(self._row.outranks, itertools.pairwise(self._row.logits)))

    @functools.cached_property
    def _kept(self) -> range:
        """Each number of tokens that the filters may keep, whichever way they treat ties."""
        row, params = self._row, replace(self._params, temperature=self._temperature)
        if not (params.top_k or params.top_p or params.min_p):
            return range(row.count, row.count + 1)
        order = self._conventions.of_filters
        ties = ("split", "all") if self._has_ties else ("split",)
        supports = [
            sample.support(row, params, replace(order, top_k_ties=k, top_p_ties=p))
            for k, p in itertools.product(ties, ties)
        ]
        fewest = max(1, min(support.certain for support in supports))
        return range(fewest, max(support.possible for support in supports) + 1)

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
        fewest, most = self._kept[0], self._kept[-1]
        mass, slack = self._row.mass, 2 * self._row.band(most) + most * keep_mask.SUM_UNIT
        may_be_dropped = self._row.merge_end(1) > fewest
        least = 0.0 if may_be_dropped else 1 / mass[most] - slack
        return max(0.0, least), min(1.0, 1 / mass[fewest] + slack)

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
