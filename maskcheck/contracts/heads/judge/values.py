"""Judges the results and the gradients of a call that returned."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from maskcheck.contracts.heads.call.outcome import Result, Run, Runs
from maskcheck.contracts.heads.case import HeadCase, Input
from maskcheck.contracts.heads.judge.expected import Band, ExpectedOfHead
from maskcheck.contracts.heads.properties import GRADIENT_OF
from maskcheck.kit import Fault


def result_faults(expected: ExpectedOfHead, run: Run, where: str) -> Iterator[Fault]:
    """`where` says which rank and which run, if that needs saying."""
    case = expected.case
    if result := run.log_probs:
        yield from _faults(
            case, "value", "log-prob", result, expected.log_probs(result.dtype), where
        )
    if result := run.entropy:
        yield from _faults(
            case, "entropy", "entropy", result, expected.entropy(result.dtype), where
        )


def _faults(
    case: HeadCase, claim: str, noun: str, result: Result, right: Band, where: str
) -> Iterator[Fault]:
    def subject(row: int) -> str:
        return f"The {noun} of row {row}" if case.rows > 1 else f"The {noun}"

    got, (exact, band) = result.values, right
    wrong = right.excludes(got)
    for row in np.flatnonzero(wrong & ~np.isfinite(got))[:1].tolist():
        sentence = f"{subject(row)} is {got[row]}{where}, but should be {exact[row]:.7g}."
        yield Fault("finite", sentence, row=row)
    wrong &= np.isfinite(got)
    if not wrong.any():
        return
    errors = np.where(wrong, np.abs(got - exact), -1)
    row = int(errors.argmax())
    details = [f"got {got[row]:.7g} ({result.dtype})   required {exact[row]:.7g} ± {band[row]:.2g}"]
    if not right.excludes(-got).any():
        details.append("it is right but for its sign")
    sentence = f"{subject(row)} is off by {errors[row]:.3g} nats{where}."
    yield Fault(claim, sentence, tuple(details), row=row)


def gradient_faults(
    expected: ExpectedOfHead, name: Input, runs: Runs, caller_reduces: bool
) -> Iterator[Fault]:
    case, right = expected.case, expected.gradient(name)
    parts = {rank: run.gradients[name] for rank, run in runs.items()}
    if name != "hidden":
        joined = np.vstack(list(parts.values()))
        for token, column in np.argwhere(joined[case.vocab :] != 0)[:1].tolist():
            padding = case.vocab + token
            sentence = (
                f"Row {padding} of {name} is padding, "
                f"but its gradient is {joined[padding, column]:.7g}."
            )
            yield Fault(GRADIENT_OF[name], sentence)
        yield from _wrong_entry(name, joined[: case.vocab], right, "")
    elif caller_reduces:
        summed = np.sum(list(parts.values()), axis=0)
        yield from _wrong_entry(name, summed, right, " when the ranks' parts are added up")
    else:
        for rank, part in parts.items():
            yield from _wrong_entry(name, part, right, f" on rank {rank}" if case.sharding else "")


def _wrong_entry(name: Input, got: NDArray[np.float32], right: Band, where: str) -> Iterator[Fault]:
    wrong, (exact, band) = right.excludes(got), right
    if not wrong.any():
        return
    # A NaN comes first, and then the largest error.
    errors = np.nan_to_num(np.abs(got - exact), nan=np.inf, posinf=np.inf)
    row, column = map(int, np.unravel_index(np.where(wrong, errors, -1).argmax(), errors.shape))
    entry = f"bias[{row}]" if name == "bias" else f"{name}[{row}, {column}]"
    sentence = (
        f"The gradient of {entry} is {got[row, column]:.7g}{where}, "
        f"but should be {exact[row, column]:.7g}."
    )
    detail = f"rounding allows ± {band[row, column]:.2g}"
    if np.isfinite(errors).all() and exact.any():
        share = np.linalg.norm(errors) / np.linalg.norm(exact)
        detail += f"   the whole gradient is off by {100 * share:.3g}% of its length"
    yield Fault(GRADIENT_OF[name], sentence, (detail,), row=row)
