"""Log-probs, entropy and their gradients for one row, each with the band that rounding allows.

docs/reference/contracts/log-probs.md derives each bound.
The model of rounding is that of the keep mask's oracle.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from maskcheck.oracle.keep_mask import SUM_UNIT, Precision

_LARGEST_EXPONENT = 80.0
"""A band of e**80 already admits anything. Stopping there keeps the arithmetic finite."""
_NEGLIGIBLE = SUM_UNIT
"""A gradient flows on into sums with terms near 1 / T, where an error this small is lost."""


class Right(NamedTuple):
    """An exact value, and how far from it a right answer may lie before it is stored."""

    value: float
    band: float


class Softmax:
    """The kept, finite logits of a row at a temperature. `counts` says how often each occurs."""

    def __init__(
        self,
        logits: Sequence[float],
        counts: Sequence[int],
        temperature: float,
        precision: Precision,
    ) -> None:
        self.logits, self.counts = logits, counts
        self.temperature, self.precision = temperature, precision
        self.top, size = max(logits), sum(counts)
        weights = [math.exp((logit - self.top) / temperature) for logit in logits]
        total = math.fsum(weight * count for weight, count in zip(weights, counts, strict=True))
        self.log_total = math.log(total)

        # An addition errs by at most a unit of the sum, and by at most the term itself.
        lost = math.fsum(min(w / total, SUM_UNIT) * n for w, n in zip(weights, counts, strict=True))
        self.summing = min(size / 8 * SUM_UNIT, lost) + 4 * min(size, 32) * SUM_UNIT
        """The largest relative error of a sum over the row."""

        unit, scaled_top = precision.unit, abs(self.top / temperature)
        own_slack = unit * (3 * scaled_top + 4)
        drift = own_slack + 6 * unit * math.log(size)
        last_steps = unit * (scaled_top + 3 * self.log_total + 4) + size * precision.tiny
        self._band_at_top = own_slack + drift + self.summing + last_steps
        self._entropy: Right | None = None

    def log_prob(self, logit: float) -> Right:
        depth = (self.top - logit) / self.temperature
        return Right(-depth - self.log_total, self._band_at_top + 7 * self.precision.unit * depth)

    def _share(self, logit: float) -> tuple[Right, Right]:
        """A token's probability, and its log-prob."""
        log_p = self.log_prob(logit)
        p = math.exp(log_p.value)
        most = math.exp(min(log_p.value + log_p.band, _LARGEST_EXPONENT))
        underflow = min(2 * most, self.precision.tiny)
        return Right(p, most - p + underflow), log_p

    def entropy(self) -> Right:
        if self._entropy is None:
            terms, band, size_of_logits = [], 0.0, 0.0
            for logit, count in zip(self.logits, self.counts, strict=True):
                p, log_p = self._share(logit)
                terms.append(count * p.value * -log_p.value)
                band += count * (p.band * -log_p.value + (p.value + p.band) * log_p.band)
                size_of_logits += count * p.value * abs(logit / self.temperature)
            value = math.fsum(terms)
            # In logsumexp - sum(p * logits), the errors of two sums scale with the logits.
            sums = 2 * self.summing + 4 * self.precision.unit
            self._entropy = Right(value, band + sums * (value + size_of_logits))
        return self._entropy

    def log_prob_gradient(self, logit: float, chosen: bool, stored_in: Precision) -> Right:
        """`(onehot - p) / T`, for an upstream gradient of 1."""
        p, _ = self._share(logit)
        terms = chosen + p.value
        band = p.band + self._roundings(stored_in) * terms + _NEGLIGIBLE
        return Right((chosen - p.value) / self.temperature, band / self.temperature)

    def entropy_gradient(self, logit: float, stored_in: Precision) -> Right:
        """`-p * (log p + H) / T`, for an upstream gradient of 1."""
        (p, log_p), entropy = self._share(logit), self.entropy()
        surprise = log_p.value + entropy.value
        terms = p.value * (2 - log_p.value + entropy.value)
        band = p.band * abs(surprise) + (p.value + p.band) * (log_p.band + entropy.band)
        band += self._roundings(stored_in) * terms + _NEGLIGIBLE
        return Right(-p.value * surprise / self.temperature, band / self.temperature)

    def _roundings(self, stored_in: Precision) -> float:
        """Autograd may store each term of a gradient in the logits' dtype, and then add them."""
        return 4 * self.precision.unit + 2 * stored_in.unit
