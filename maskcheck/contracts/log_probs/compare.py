"""How two targets' log-probs or entropies differ, for `maskcheck diff`."""

from collections.abc import Sequence

import numpy as np

from maskcheck.contracts.log_probs.call.outcome import Answer, results, runs_of
from maskcheck.contracts.log_probs.case import SoftmaxCase
from maskcheck.contracts.log_probs.judge.causes import cause, is_right_on_similar
from maskcheck.contracts.log_probs.judge.expected import IMPOSSIBLE
from maskcheck.contracts.log_probs.judge.values import expected_of
from maskcheck.kit import DifferenceKind, Fault, Measure, Readings

PRECISION = DifferenceKind("precision", "half precision")
ROUNDING = DifferenceKind("rounding", "rounding")
KINDS = (PRECISION, ROUNDING)
ENTROPY_MEASURES = (Measure("nats", "the difference in entropy"),)
LOG_PROBS_MEASURES = (
    Measure("nats", "the difference in the log-prob of a sampled token"),
    Measure("ratio", "how far the importance ratio, {first} over {second}, is from 1", "ratio"),
    Measure("lost", "sampled tokens to which {first} gives -inf or NaN", "share"),
)


def differ(case: SoftmaxCase, a: Sequence[Answer], b: Sequence[Answer]) -> Fault | None:
    """Two right results differ by float32 rounding, or by half precision that is allowed."""
    first, second = results(a), results(b)
    if first is None or second is None:
        return None
    possible = (first > IMPOSSIBLE) | (second > IMPOSSIBLE)
    gaps = np.abs(np.subtract(first, second, where=possible, out=np.zeros_like(first)))
    if not gaps.any():
        return None
    exact, band = expected_of(case, "float32", "unscaled").values("float32")
    beyond_float32 = (gaps > 2 * band) & (np.array(case.temperatures)[case.order] > 0)
    row = int((np.where(beyond_float32, gaps, 0) if beyond_float32.any() else gaps).argmax())
    where = f"In row {row}, they" if case.rows > 1 else "They"
    sentence = f"{where} are {gaps[row]:.3g} nats apart."
    details = [f"first {first[row]:.7g}   second {second[row]:.7g}   exact {exact[row]:.7g}"]
    if not beyond_float32.any():
        return Fault("", sentence, tuple(details), ROUNDING.name)
    for side, answers, got in (("first", a, first[row]), ("second", b, second[row])):
        if abs(got - exact[row]) > band[row] and (why := _why(case, answers, row)):
            details.append(f"cause, in the {side}: {why}")
    return Fault("", sentence, tuple(details), PRECISION.name)


def _why(case: SoftmaxCase, answers: Sequence[Answer], row: int) -> str | None:
    runs, expected = runs_of(answers, "inference"), expected_of(case, "float32", "unscaled")
    run = next(iter(runs.values()))
    assert run.values is not None
    is_right = not expected.wrong_values(run.values, run.dtype)[row]
    if is_right and is_right_on_similar(run, case.logits.dtype, "float32"):
        return f"the result is rounded to {run.dtype}"
    mistake = cause(expected, run, row, len(runs))
    return mistake.words if mistake else None


def measure(case: SoftmaxCase, a: Sequence[Answer], b: Sequence[Answer]) -> Readings:
    first, second = results(a), results(b)
    if first is None or second is None:
        return {}
    # A sampled token is never as unlikely as this, so it is -inf or stands for that.
    lost = ~(first > IMPOSSIBLE) if case.tokens else np.zeros(len(first), np.bool_)
    with np.errstate(all="ignore"):
        gaps = (first - second)[~lost]
        if case.tokens is None:
            return {"nats": gaps.tolist()}
        return {
            "nats": gaps.tolist(),
            "ratio": np.exp(gaps).tolist(),
            "lost": (1.0 * lost).tolist(),
        }
