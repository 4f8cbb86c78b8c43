"""The oracle's answers for a whole case of a fused head, as arrays."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from maskcheck.batch.axes.labels import IGNORED_LABEL
from maskcheck.contracts.heads.case import HeadCase, Input, Outputs
from maskcheck.oracle.keep_mask import PRECISIONS, Precision
from maskcheck.oracle.linear_log_probs import Arithmetic, Head, Row, Token
from maskcheck.oracle.log_probs import Right

Floats = NDArray[np.float64]
_FLOAT64 = Precision(2.0**-53, 0.0, math.inf)


class Band(NamedTuple):
    """Exact values, and how far from each a right answer may lie."""

    exact: Floats
    band: Floats

    def excludes(self, got: NDArray[Any]) -> NDArray[np.bool_]:
        with np.errstate(invalid="ignore"):
            return np.asarray(~(np.abs(got - self.exact) <= self.band) & np.isfinite(self.band))


class ExpectedOfHead:
    """`precision` is the domain key's value, and `fed` says which results feed the loss."""

    def __init__(self, case: HeadCase, precision: str = "float32", fed: Outputs = "both") -> None:
        self.case = case
        stored_in = PRECISIONS[case.hidden.dtype]
        working = stored_in if precision == "input" else PRECISIONS["float32"]
        tokens, self._token_places = _kinds_of_token(case)
        rows, self._row_places = _kinds_of_row(case, self._token_places, fed)
        self._head = Head(rows, tokens, Arithmetic(stored_in, working))
        # Code that has declared float16 may hold a row's sum in it, as torch does on a CPU.
        most = math.log(working.largest / 2)
        self._sums_fit = all(self._head.softmax(row).log_total < most for row in rows)

    def _band(self, rights: list[Any], shape: tuple[int, ...]) -> Band:
        pairs = np.array(rights, np.float64).reshape(*shape, 2) + 0.0  # It turns -0 into 0.
        return Band(pairs[..., 0], pairs[..., 1] + (0 if self._sums_fit else math.inf))

    def _stored(self, rights: list[Right], dtype: str) -> Band:
        exact, band = self._band(rights, (len(rights),))
        stored_in = PRECISIONS.get(dtype, _FLOAT64)
        band = band + stored_in.unit * (np.abs(exact) + band) + stored_in.tiny
        return Band(exact[self._row_places], band[self._row_places])

    def log_probs(self, dtype: str) -> Band:
        """For a result that is stored in `dtype`."""
        return self._stored([self._head.log_prob(row) for row in self._head.rows], dtype)

    def entropy(self, dtype: str) -> Band:
        return self._stored([self._head.entropy(row) for row in self._head.rows], dtype)

    def gradient(self, name: Input) -> Band:
        """As a matrix, without any padding. The bias has one column."""
        head, columns = self._head, range(self.case.hidden.width)
        rows, tokens = range(len(head.rows)), range(len(head.tokens))
        if name == "bias":
            exact, band = self._band([head.bias_gradient(t) for t in tokens], (len(tokens), 1))
            return Band(exact[self._token_places], band[self._token_places])
        at: Callable[[int, int], Right]
        if name == "hidden":
            kinds, places, at = rows, self._row_places, head.hidden_gradient
        else:
            kinds, places, at = tokens, self._token_places, head.weight_gradient
        rights = [at(kind, column) for kind in kinds for column in columns]
        exact, band = self._band(rights, (len(kinds), len(columns)))
        return Band(self.case.spread(exact)[places], self.case.spread(band)[places])


def _kinds_of_token(case: HeadCase) -> tuple[list[Token], NDArray[np.intp]]:
    """The tokens that differ, and for each token of the vocabulary which of those it is."""
    # A token that some row asks for has a gradient of its own.
    asked = sorted(set(case.tokens) - {IGNORED_LABEL})
    weight_rows = [*range(len(case.weight)), *case.token_order[asked].tolist()]
    kinds = case.token_order.copy()
    kinds[asked] = np.arange(len(case.weight), len(weight_rows))
    counts = np.bincount(kinds, minlength=len(weight_rows))
    weight, bias = case.distinct_weight.tolist(), case.distinct_bias.tolist()
    pairs = zip(weight_rows, counts.tolist(), strict=True)
    tokens = [Token(weight[row], bias[row], count) for row, count in pairs if count]
    return tokens, (np.cumsum(counts > 0) - 1)[kinds]


def _kinds_of_row(
    case: HeadCase, token_places: NDArray[np.intp], fed: Outputs
) -> tuple[list[Row], NDArray[np.intp]]:
    """The rows that differ, and for each row of the batch which of those it is."""
    of_log_prob, of_entropy = case.upstream()
    keys = zip(
        case.order.tolist(),
        (of_log_prob * (fed != "entropy")).tolist(),
        (of_entropy * (fed != "log-probs")).tolist(),
        strict=True,
    )
    kinds: dict[tuple[int, float, float], int] = {}
    places = np.array([kinds.setdefault(key, len(kinds)) for key in keys], np.intp)
    hidden, rows = case.hidden.array.tolist(), []
    for (row, a, b), count in zip(kinds, np.bincount(places).tolist(), strict=True):
        token = None if case.tokens[row] == IGNORED_LABEL else int(token_places[case.tokens[row]])
        rows.append(Row(tuple(hidden[row]), token, case.temperatures[row], a, b, count))
    return rows, places
