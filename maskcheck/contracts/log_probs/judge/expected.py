"""The oracle's answers for a whole case of log-probs or entropy, as arrays."""

from __future__ import annotations

import functools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from maskcheck.batch.axes.labels import IGNORED_LABEL
from maskcheck.contracts.log_probs.case import SoftmaxCase
from maskcheck.contracts.log_probs.filters import support
from maskcheck.oracle.keep_mask import PRECISIONS, Precision
from maskcheck.oracle.log_probs import Right, Softmax

Floats = NDArray[np.float64]

IMPOSSIBLE = -104.0
"""exp() of this is 0 in float32. Engines clamp -inf to a finite number, which is as good."""
MOST_LOGITS_JUDGED = 4096
"""A row with more different logits has its gradient judged at the highest, and at a spread."""
_FLOAT64 = Precision(2.0**-53, 0.0, math.inf)


def _precision(dtype: str) -> Precision:
    return PRECISIONS.get(dtype, _FLOAT64)


@dataclass(frozen=True)
class _Row:
    softmax: Softmax
    live: NDArray[np.bool_]
    places: NDArray[np.intp]
    """For each live token, where its logit is in `softmax.logits`, which ascend."""


class Expected:
    """`precision` is the domain key's value, and the last two are the conventions'."""

    def __init__(
        self,
        case: SoftmaxCase,
        precision: str = "float32",
        greedy: str = "unscaled",
        sampled_token: str = "filtered",
    ) -> None:
        self.case, self.precision = case, precision
        self.support = support(case, sampled_token)
        self._stored_in = PRECISIONS[case.logits.dtype]
        self._precision = self._stored_in if precision == "input" else PRECISIONS["float32"]
        self._argmax = [greedy == "argmax" and not t for t in case.temperatures]
        # A recorded row stands in a case once for each sampled token, and is worked out once.
        done: dict[Any, _Row] = {}
        self._rows = []
        for row, values in enumerate(case.logits.rows):
            kept = (
                case.keep and case.keep[row],
                case.is_filtered and case.tokens and case.tokens[row],
            )
            key = (id(values), case.temperatures[row], *kept)
            self._rows.append(done.get(key) or done.setdefault(key, self._row(row)))
        self._unit_gradients: dict[int, Floats] = {}
        # Code that has declared float16 may hold a row's sum in it, as torch does on a CPU.
        most = math.log(self._precision.largest / 2)
        self._sum_fits = np.array([row.softmax.log_total < most for row in self._rows])[case.order]

    def _row(self, row: int) -> _Row:
        live, temperature = self.support[row], self.case.temperatures[row] or 1.0
        logits, places, counts = np.unique(
            self.case.logits.array[row, live], return_inverse=True, return_counts=True
        )
        softmax = Softmax(logits.tolist(), counts.tolist(), temperature, self._precision)
        return _Row(softmax, live, places)

    def _value(self, row: int) -> Right:
        softmax = self._rows[row].softmax
        if self.case.tokens is None:
            return self._limit(row, None) if self._argmax[row] else softmax.entropy()
        token = self.case.tokens[row]
        if token == IGNORED_LABEL:
            return Right(0.0, 0.0)
        if not self.support[row, token]:
            return Right(-math.inf, 0.0)
        logit = float(self.case.logits.array[row, token])
        return self._limit(row, logit) if self._argmax[row] else softmax.log_prob(logit)

    def _limit(self, row: int, logit: float | None) -> Right:
        """At temperature 0 the top token is certain. Tied ones may share, or one may take all."""
        softmax = self._rows[row].softmax
        if logit is not None and logit < softmax.top:
            return Right(-math.inf, 0.0)
        return Right(0.0, math.inf if softmax.counts[-1] > 1 else softmax.summing)

    @functools.cached_property
    def _values(self) -> Floats:
        return np.array([self._value(row) for row in range(self.case.distinct)])[self.case.order]

    def values(self, dtype: str) -> tuple[Floats, Floats]:
        """Each row's exact result, and how far from it one that is stored in `dtype` may lie.

        A result may be as coarse as the logits are, but no coarser.
        """
        return self._rounded_once(self._stored_in if self.is_coarser(dtype) else _precision(dtype))

    def is_coarser(self, dtype: str) -> bool:
        return _precision(dtype).unit > self._stored_in.unit

    def is_right_but_for_its_dtype(self, got: Floats, dtype: str) -> bool:
        exact, band = self._rounded_once(_precision(dtype))
        with np.errstate(invalid="ignore"):
            return self.is_coarser(dtype) and bool(
                ((got == exact) | (abs(got - exact) <= band)).all()
            )

    def _rounded_once(self, stored_in: Precision) -> tuple[Floats, Floats]:
        exact, band = self._values.T + 0.0  # It turns -0 into 0.
        size = np.abs(np.where(np.isfinite(exact), exact, 0)) + band
        return exact, band + stored_in.unit * size + stored_in.tiny

    def wrong_values(self, got: Floats, dtype: str) -> NDArray[np.bool_]:
        exact, band = self.values(dtype)
        # A log-prob below the dtype's range may be stored as -inf, or clamped.
        overflows = exact < -min(_precision(dtype).largest, 1e38) / 2
        with np.errstate(invalid="ignore"):
            right = (np.abs(got - exact) <= band) | (overflows & (got <= IMPOSSIBLE))
        return np.asarray(~right & self._sum_fits)

    def _by_logit(self, row: _Row) -> Floats:
        """The gradient at each token, were it not the chosen one, as `[2, width]` with its band."""
        softmax, count = row.softmax, len(row.softmax.logits)
        half = MOST_LOGITS_JUDGED // 2
        judged = {*range(0, count, -(-count // half)), *range(max(0, count - half), count)}
        rights = np.tile([0.0, math.inf], (count, 1))
        for place in judged:
            logit = softmax.logits[place]
            if self.case.tokens is None:
                rights[place] = softmax.entropy_gradient(logit, self._stored_in)
            else:
                rights[place] = softmax.log_prob_gradient(logit, False, self._stored_in)
        by_token = np.zeros((2, len(row.live)))
        by_token[:, row.live] = rights.T[:, row.places]
        return by_token

    def _gradient(self, index: int) -> Floats:
        row, tokens = self._rows[index], self.case.tokens
        token = None if tokens is None else tokens[index]
        if token == IGNORED_LABEL:
            return np.zeros((2, len(row.live)))
        if self._argmax[index] or (token is not None and not row.live[token]):
            # A step function has no gradient, and neither has -inf. Any number will do.
            return np.tile([[0.0], [math.inf]], len(row.live))
        if id(row) not in self._unit_gradients:
            self._unit_gradients[id(row)] = self._by_logit(row)
        gradient = self._unit_gradients[id(row)].copy()
        if token is not None:
            logit = float(self.case.logits.array[index, token])
            gradient[:, token] = row.softmax.log_prob_gradient(logit, True, self._stored_in)
        # What underflows in the logits' dtype before the division by the temperature.
        gradient[1, row.live] += 4 * self._stored_in.tiny / min(row.softmax.temperature, 1)
        return gradient

    @functools.cached_property
    def gradient(self) -> tuple[Floats, Floats]:
        """The exact gradient of the batch, and its band: 0 where a token may get none."""
        exact, band = np.stack([self._gradient(row) for row in range(self.case.distinct)], axis=1)
        band += self._stored_in.unit * np.abs(exact)
        order, upstream = self.case.order, self.case.upstream[:, None]
        # No upstream gradient is far below 1 but 0, so a band need not shrink with it.
        return exact[order] * upstream, band[order] * np.maximum(np.abs(upstream), 1)

    def wrong_gradient(self, got: NDArray[np.float32]) -> NDArray[np.bool_]:
        exact, band = self.gradient
        return np.asarray(~(np.abs(got - exact) <= band) & self._sum_fits[:, None])
