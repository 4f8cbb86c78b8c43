"""A linear head's log-probs, entropy and gradients, each with the band that rounding allows.

docs/reference/contracts/linear-log-probs.md derives each bound.
The softmax and its band are those of `log_probs`.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from maskcheck.oracle.keep_mask import SUM_UNIT, Precision
from maskcheck.oracle.log_probs import Right, Softmax


@dataclass(frozen=True)
class Token:
    """A row of the weight with its bias, which `count` tokens of the vocabulary have."""

    weight: Sequence[float]
    bias: float = 0.0
    count: int = 1


@dataclass(frozen=True)
class Row:
    """`count` rows of the batch that are alike, also in the gradients that come back to them."""

    hidden: tuple[float, ...]
    token: int | None
    """The place of its token among the `Token`s, where the count is 1. None if it is ignored."""
    temperature: float = 1.0
    log_prob_upstream: float = 1.0
    entropy_upstream: float = 0.0
    count: int = 1


@dataclass(frozen=True)
class Arithmetic:
    stored_in: Precision
    """That of the inputs, and so of a matrix product's result."""
    working: Precision
    """That of everything between the product and the result."""


def nearest(value: float, precision: Precision) -> float:
    """The nearest number that the precision holds."""
    step = max(math.ldexp(precision.unit, math.frexp(value)[1]), precision.tiny)
    return round(value / step) * step


def logit(hidden: Sequence[float], token: Token, arithmetic: Arithmetic) -> Right:
    """The sum is made in float32. It may be stored in the inputs' dtype before and after the bias
    is added, which costs nothing where that dtype holds it exactly."""
    products = [h * w for h, w in zip(hidden, token.weight, strict=True)]
    product, size = math.fsum(products), math.fsum(map(abs, (*products, token.bias)))
    slack = (2 * len(products) * SUM_UNIT + 3 * arithmetic.working.unit) * size

    # Rounding keeps the order of numbers, so the two ends of the slack give the two extremes.
    reached = [product - slack, product + slack]
    reached += [nearest(value, arithmetic.stored_in) for value in reached]
    reached = [value + token.bias for value in reached]
    reached += [nearest(value, arithmetic.stored_in) for value in reached]
    exact = product + token.bias
    return Right(exact, max(abs(value - exact) for value in reached))


def total(terms: Iterable[tuple[Right, float, int]], stored_in: Precision) -> Right:
    """The sum of count * value * factor, made in any chunks that are added up in `stored_in`."""
    products = [(one.value * x, one.band * abs(x), count) for one, x, count in terms if x]
    size = math.fsum((abs(value) + band) * count for value, band, count in products)
    exact = math.fsum(value * count for value, _, count in products)
    if 2 * size > stored_in.largest:
        return Right(exact, math.inf)
    # An addition errs by at most a unit of the sum so far, and by at most its own term. So the
    # sum so far stays below twice the size.
    most_lost = 2 * stored_in.unit * size
    bands = (
        count * (band + min(most_lost, abs(value) + band) + stored_in.tiny)
        for value, band, count in products
        if band
    )
    return Right(exact, math.fsum(bands) + 3 * stored_in.unit * size)


class _SoftmaxOfProducts(Softmax):
    """A softmax of logits that each have a band."""

    def __init__(
        self, logits: Sequence[Right], counts: Sequence[int], temperature: float, working: Precision
    ) -> None:
        super().__init__([one.value for one in logits], counts, temperature, working)
        # Of equal logits, the widest band comes last, and stands for all.
        self._slack = {one.value: one.band / temperature for one in sorted(logits)}
        raised = [(one.value + one.band - self.top) / temperature for one in logits]
        highest = max(raised)
        weights = (n * math.exp(x - highest) for x, n in zip(raised, counts, strict=True))
        self._drift = max(0.0, highest + math.log(math.fsum(weights)) - self.log_total)
        """How far the log of the normaliser moves if every logit errs upwards."""

    def log_prob(self, logit: float) -> Right:
        value, band = super().log_prob(logit)
        return Right(value, band + self._slack[logit] + self._drift)


class Head:
    """The loss is the sum of each row's log-prob and entropy, times their upstream gradients."""

    def __init__(
        self, rows: Sequence[Row], tokens: Sequence[Token], arithmetic: Arithmetic
    ) -> None:
        self.rows, self.tokens, self.arithmetic = rows, tokens, arithmetic
        counts = [token.count for token in tokens]
        self._softmaxes: dict[tuple[tuple[float, ...], float], Softmax] = {}
        for hidden, temperature in {(row.hidden, row.temperature) for row in rows}:
            logits = [logit(hidden, token, arithmetic) for token in tokens]
            softmax = _SoftmaxOfProducts(logits, counts, temperature, arithmetic.working)
            self._softmaxes[hidden, temperature] = softmax
        self._by_logit = [self._logit_gradients(row) for row in rows]

    def softmax(self, row: Row) -> Softmax:
        return self._softmaxes[row.hidden, row.temperature]

    def log_prob(self, row: Row) -> Right:
        if row.token is None:
            return Right(0.0, 0.0)
        softmax = self.softmax(row)
        return softmax.log_prob(softmax.logits[row.token])

    def entropy(self, row: Row) -> Right:
        """Some heads give 0 for an ignored row, and some its entropy. Any finite number will do."""
        if row.token is None:
            return Right(0.0, self.arithmetic.stored_in.largest)
        return self.softmax(row).entropy()

    def _logit_gradients(self, row: Row) -> list[Right]:
        a, b = row.log_prob_upstream, row.entropy_upstream
        if row.token is None or not (a or b):
            return [Right(0.0, 0.0)] * len(self.tokens)
        softmax, stored_in = self.softmax(row), self.arithmetic.stored_in
        # What underflows in the inputs' dtype before the division by the temperature.
        underflow = 4 * stored_in.tiny / min(row.temperature, 1)
        gradients = []
        for place, value in enumerate(softmax.logits):
            of_log_prob = softmax.log_prob_gradient(value, place == row.token, stored_in)
            of_entropy = softmax.entropy_gradient(value, stored_in)
            exact = a * of_log_prob.value + b * of_entropy.value
            band = abs(a) * of_log_prob.band + abs(b) * of_entropy.band
            gradients.append(Right(exact, band + stored_in.unit * abs(exact) + underflow))
        return gradients

    def hidden_gradient(self, row: int, column: int) -> Right:
        pairs = zip(self._by_logit[row], self.tokens, strict=True)
        terms = ((gradient, token.weight[column], token.count) for gradient, token in pairs)
        return total(terms, self.arithmetic.stored_in)

    def weight_gradient(self, token: int, column: int) -> Right:
        pairs = zip(self._by_logit, self.rows, strict=True)
        terms = ((gradients[token], row.hidden[column], row.count) for gradients, row in pairs)
        return total(terms, self.arithmetic.stored_in)

    def bias_gradient(self, token: int) -> Right:
        pairs = zip(self._by_logit, self.rows, strict=True)
        terms = ((gradients[token], 1.0, row.count) for gradients, row in pairs)
        return total(terms, self.arithmetic.stored_in)
