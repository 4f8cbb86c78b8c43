"""Names the mistake behind a wrong value, by making each common one and comparing."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from maskcheck.cases.log_probs import IGNORED_LABEL, SoftmaxCase
from maskcheck.cases.logits import exact, number, rounded
from maskcheck.oracle.keep_mask import PRECISIONS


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


def _result(scaled: NDArray[np.floating], token: int | None) -> float:
    """The log-prob of a token, or with None the entropy, of logits that are already scaled."""
    shifted = scaled.astype(np.float64) - scaled.max()
    log_probs = shifted - np.log(np.exp(shifted).sum())
    if token is not None:
        return float(log_probs[token])
    finite = log_probs[np.isfinite(log_probs)]
    return float(-(np.exp(finite) * finite).sum())


def _mistakes(
    case: SoftmaxCase, row: int, ranks: int
) -> Iterator[tuple[Cause, NDArray[np.floating]]]:
    """Each mistake, with the scaled logits that it leads to."""
    logits, temperature = case.logits.array[row].astype(np.float64), case.temperatures[row] or 1.0
    kept = np.where(case.mask[row], logits, -np.inf)
    if temperature != 1:
        yield Cause("ignoring the temperature"), kept
        yield Cause("dividing by the temperature twice"), kept / temperature**2
        yield Cause("multiplying by the temperature"), kept * temperature
    if case.keep:
        yield Cause("ignoring the keep mask"), logits / temperature
    if case.sharding:
        padding = np.full(ranks * case.shard_width(ranks) - len(kept), case.sharding.padding_holds)
        yield Cause("counting the padding"), np.append(kept, padding) / temperature

    dtype = case.logits.dtype
    for half in ("bfloat16", "float16") if dtype == "float32" else (dtype,):
        stored, coarse = rounded(kept, half), exact(temperature, half)
        if temperature == 1:
            yield Cause(f"rounding the logits to {half}", half), stored
            continue
        dividing = f"dividing by the temperature in {half}"
        yield Cause(dividing, half), rounded(stored / temperature, half)
        rounding = f"rounding the temperature to {half} ({number(coarse)})"
        yield Cause(rounding, half), stored / coarse
        yield Cause(f"{rounding}, and dividing in it", half), rounded(stored / coarse, half)


def cause(case: SoftmaxCase, row: int, ranks: int, got: float, band: float) -> Cause | None:
    """The mistake that comes closest to `got` on a distinct row, if it comes within the band."""
    token = None if case.tokens is None else case.tokens[row]
    if token == IGNORED_LABEL:
        return None
    with np.errstate(all="ignore"):
        misses = [(abs(_result(x, token) - got), what) for what, x in _mistakes(case, row, ranks)]
    close = [(miss, what) for miss, what in misses if miss <= band]
    return min(close, key=lambda pair: pair[0])[1] if close else None
