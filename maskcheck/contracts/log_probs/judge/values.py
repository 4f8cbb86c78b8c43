"""Judges the values and the gradient of a call that returned."""

import functools
import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from maskcheck.batch.axes.labels import IGNORED_LABEL
from maskcheck.contracts.log_probs.call.outcome import Run
from maskcheck.contracts.log_probs.case import SoftmaxCase
from maskcheck.contracts.log_probs.judge.causes import cause
from maskcheck.contracts.log_probs.judge.expected import Expected
from maskcheck.kit import Fault


class _Same:
    """Stands for a case by its identity. Hashing a recorded row would take longer than judging."""

    def __init__(self, case: SoftmaxCase) -> None:
        self.case = case

    def __hash__(self) -> int:
        return id(self.case)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Same) and other.case is self.case


@functools.lru_cache(maxsize=2)
def _expected(same: _Same, precision: str, greedy: str, sampled_token: str) -> Expected:
    return Expected(same.case, precision, greedy, sampled_token)


def expected_of(
    case: SoftmaxCase, precision: str, greedy: str, sampled_token: str = "filtered"
) -> Expected:
    """A diff judges each case several times."""
    return _expected(_Same(case), precision, greedy, sampled_token)


def _subject(case: SoftmaxCase, row: int) -> str:
    where = f" of row {row}" if case.rows > 1 else ""
    if case.tokens is None:
        return f"The entropy{where}"
    token = case.tokens[row % case.distinct]
    what = f"the label {token}" if token == IGNORED_LABEL else f"token {token}"
    return f"The log-prob of {what}{where}"


def value_faults(expected: Expected, run: Run, where: str, ranks: int) -> Iterator[Fault]:
    """`where` says which rank and which run, if that needs saying."""
    assert run.values is not None
    case, got = expected.case, run.values
    wrong = expected.wrong_values(got, run.dtype)
    if not wrong.any():
        return
    exact, band = expected.values(run.dtype)
    for row in np.flatnonzero(wrong & ~np.isfinite(got))[:1].tolist():
        sentence = f"{_subject(case, row)} is {got[row]}{where}, but should be {exact[row]:.7g}."
        yield Fault("finite", sentence, row=row)

    errors = np.abs(np.where(wrong & np.isfinite(got), got, np.nan) - exact)
    if np.isnan(errors).all():
        return
    row = int(np.nanargmax(errors))
    sentence = f"{_subject(case, row)} is off by {errors[row]:.3g} nats{where}."
    details = [f"got {got[row]:.7g} ({run.dtype})   required {exact[row]:.7g} ± {band[row]:.2g}"]
    if exact[row] == -math.inf:
        sentence = f"{_subject(case, row)} is {got[row]:.7g}{where}, but that token is impossible."
        details = ["required -inf"]
    if mistake := cause(expected, run, row, ranks):
        details += mistake.lines()
    yield Fault("value", sentence, tuple(details), row=row)


def gradient_faults(expected: Expected, gradient: NDArray[np.float32]) -> Iterator[Fault]:
    """`gradient` has the padding's columns too."""
    case, width = expected.case, expected.case.logits.width
    for row, column in np.argwhere(gradient[:, width:] != 0)[:1].tolist():
        entry = gradient[row, width + column]
        sentence = (
            f"Column {width + column} of row {row} is padding, but its gradient is {entry:.7g}."
        )
        yield Fault("gradient", sentence, row=row)
        return
    got = gradient[:, :width]
    wrong = expected.wrong_gradient(got)
    if not wrong.any():
        return
    exact, band = expected.gradient
    # A NaN comes first, and then the largest error.
    errors = np.where(wrong, np.nan_to_num(np.abs(got - exact), nan=np.inf), -1)
    row, token = map(int, np.unravel_index(errors.argmax(), errors.shape))
    subject = f"The gradient at token {token}" + (f" of row {row}" if case.rows > 1 else "")
    right = f"{exact[row, token] + 0:.7g}"
    if not expected.support[row % case.distinct, token]:
        right = "0, as that token is masked"
    details = [f"upstream gradient {case.upstream[row]:g}"]
    if 0 < band[row, token] < math.inf:
        details[0] += f"   rounding allows ± {band[row, token]:.2g}"
    sentence = f"{subject} is {got[row, token]:.7g}, but should be {right}."
    yield Fault("gradient", sentence, tuple(details), row=row)
