"""Names the mistake behind a wrong value, by making each common one and comparing.

On one small row, two mistakes often give the same number. So a mistake is named only if it also
gives the target's values for other rows, at other temperatures.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from maskcheck.batch.axes import DTYPE
from maskcheck.batch.axes.labels import IGNORED_LABEL
from maskcheck.batch.logits import Logits
from maskcheck.batch.numbers import exact, number, rounded
from maskcheck.contracts.log_probs.call.outcome import Run
from maskcheck.contracts.log_probs.case import Keep, SoftmaxCase
from maskcheck.contracts.log_probs.judge.expected import Expected
from maskcheck.kit import Scope
from maskcheck.oracle.keep_mask import PRECISIONS
from maskcheck.ranks.shards import members

_LEVELS = (-3.0, 0.0, 2.0, 5.0, 9.0, 14.0, 21.0, 35.0)
"""Of the other rows. Padding shows beside low logits, and half precision in high ones."""
_TEMPERATURES = (exact(0.6), exact(1.3))
"""One on each side of 1. Half precision holds neither."""


@dataclass(frozen=True)
class Cause:
    words: str
    half: str = ""
    """The half precision that it works in, if that is the mistake."""

    def lines(self) -> list[str]:
        if not self.half:
            return [f"cause: {self.words}"]
        # The smallest failing case has small logits, and so a small error. Real ones do not.
        step = 32 * 2 * PRECISIONS[self.half].unit
        return [
            f"cause: {self.words}; cast to float32 first",
            f"the error grows with the logits: from 32 to 64, {self.half} has steps of {step:.2g}",
        ]


def _result(case: SoftmaxCase, row: int, scaled: NDArray[np.floating]) -> float:
    """The log-prob of a distinct row's token, or its entropy, from logits that are scaled."""
    shifted = scaled.astype(np.float64) - scaled.max()
    log_probs = shifted - np.log(np.exp(shifted).sum())
    if case.tokens is not None:
        token = case.tokens[row]
        return 0.0 if token == IGNORED_LABEL else float(log_probs[token])
    finite = log_probs[np.isfinite(log_probs)]
    return float(-(np.exp(finite) * finite).sum())


def looks_wrong(case: SoftmaxCase, values: NDArray[np.float64] | None) -> bool:
    """A quick guess, which spares most right answers the calls on `similar_cases`."""
    if values is None or case.is_filtered:  # The mistakes below know nothing of the filters.
        return False
    with np.errstate(all="ignore"):
        right = np.array([_result(case, row, _scaled(case, row)) for row in range(case.distinct)])
        return not np.allclose(values, right[case.order], rtol=1e-6, atol=1e-6)


def _scaled(case: SoftmaxCase, row: int) -> NDArray[np.float64]:
    kept = np.where(case.mask[row], case.logits.array[row].astype(np.float64), -np.inf)
    return kept / (case.temperatures[row] or 1.0)


def similar_cases(case: SoftmaxCase, scope: Scope) -> Iterator[SoftmaxCase]:
    """Other rows, in the case's own dtype, form of parameters, group and amount of padding.

    Rows in half precision come once more in float32, to show whether the dtype is to blame.
    """
    ranks = len(members(case.sharding.group, scope.world_size)) if case.sharding else 1
    rows, width = len(_LEVELS), 12 * ranks + case.logits.width % ranks
    uneven = 2 * np.sin(np.arange(rows * width)).reshape(rows, width)
    values = rounded(uneven + np.array(_LEVELS)[:, None], case.logits.dtype)
    logits = Logits.of(values, case.logits.dtype)
    for temperature in (1.0,) if set(case.temperatures) == {1} else _TEMPERATURES:
        similar = SoftmaxCase(
            logits,
            case.tokens and tuple(range(rows)),
            (temperature,) * rows if isinstance(case.temperature, tuple) else temperature,
            case.keep and (Keep(stop=width - 3),) * rows,
            sequences=min(case.sequences, 1),
            sharding=case.sharding,
        )
        yield similar
    if "float32" in DTYPE.supported(scope) and logits.dtype != "float32":
        yield similar.but(logits=logits.but(dtype="float32"))


def _mistakes(
    case: SoftmaxCase, row: int, ranks: int
) -> Iterator[tuple[Cause, NDArray[np.floating]]]:
    """Each mistake, with the scaled logits that it leads to. Similar cases have the same list."""
    logits, temperature = case.logits.array[row].astype(np.float64), case.temperatures[row] or 1.0
    kept = np.where(case.mask[row], logits, -np.inf)
    yield Cause("ignoring the temperature"), kept
    yield Cause("dividing by the temperature twice"), kept / temperature**2
    yield Cause("multiplying by the temperature"), kept * temperature
    yield Cause("ignoring the keep mask"), logits / temperature
    if case.sharding:
        padding = np.full(ranks * case.shard_width(ranks) - len(kept), case.sharding.padding_holds)
        yield Cause("counting the padding"), np.append(kept, padding) / temperature

    dtype = case.logits.dtype
    for half in ("bfloat16", "float16") if dtype == "float32" else (dtype,):
        stored, coarse = rounded(kept, half), exact(temperature, half)
        yield Cause(f"rounding the logits to {half}", half), stored / temperature
        dividing = f"dividing by the temperature in {half}"
        yield Cause(dividing, half), rounded(stored / temperature, half)
        rounding = f"rounding the temperature to {half} ({number(coarse)})"
        yield Cause(rounding, half), stored / coarse
        yield Cause(f"{rounding}, and dividing in it", half), rounded(stored / coarse, half)


def _misses(expected: Expected, row: int, ranks: int, got: float, dtype: str) -> list[float]:
    """How far each mistake is from a row's result, in bands."""
    case, band = expected.case, expected.values(dtype)[1][row]
    row %= case.distinct
    with np.errstate(all="ignore"):
        return [abs(_result(case, row, x) - got) / band for _, x in _mistakes(case, row, ranks)]


def is_right_on_similar(run: Run, dtype: str, precision: str) -> bool:
    """False too if it has answered no similar case in this dtype."""
    answered = [one for one in run.similar if one.case.logits.dtype == dtype]
    wrong = (Expected(case, precision).wrong_values(got, stored) for case, got, stored in answered)
    return bool(answered) and not any(rows.any() for rows in wrong)


def cause(expected: Expected, run: Run, row: int, ranks: int) -> Cause | None:
    """The mistake that gives a wrong row of the batch, and every row of the similar cases."""
    assert run.values is not None
    case, dtype = expected.case, expected.case.logits.dtype
    if not run.similar or is_right_on_similar(run, dtype, expected.precision):
        return None
    if expected.is_right_but_for_its_dtype(run.values, run.dtype) and all(
        Expected(other, expected.precision).is_right_but_for_its_dtype(values, stored)
        for other, values, stored in run.similar
        if other.logits.dtype == dtype
    ):
        return Cause(f"rounding the result to {run.dtype}, which is coarser than the logits")
    misses = [_misses(expected, row, ranks, run.values[row], run.dtype)]
    for other, values, stored in run.similar:
        if other.logits.dtype == dtype:
            right = Expected(other, expected.precision)
            # A softmax in half precision rounds a few times, on top of the mistake before it.
            roundings = 4 if stored in ("bfloat16", "float16") else 1
            for at, got in enumerate(values):
                misses.append([miss / roundings for miss in _misses(right, at, ranks, got, stored)])
    holds = np.max(misses, axis=0) <= 1
    if holds.any():
        closest = int(np.where(holds, np.sum(misses, axis=0), np.inf).argmin())
        with np.errstate(all="ignore"):
            return list(_mistakes(case, row % case.distinct, ranks))[closest][0]
    # No one step explains it. Half precision does if it allows the errors, and float32 ends them.
    is_allowed = not Expected(case, "input").wrong_values(run.values, run.dtype)[row]
    if is_allowed and all(is_right_on_similar(run, one, "input") for one in (dtype, "float32")):
        return Cause(f"arithmetic in {dtype}", dtype)
    return None
