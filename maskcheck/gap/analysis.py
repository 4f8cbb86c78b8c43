"""From four arrays to a `Gap`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from maskcheck.errors import CannotCheck
from maskcheck.gap import measures
from maskcheck.gap.batch import Batch, lengths_are_reordered, pair, require_same_shape
from maskcheck.gap.causes import Cause, diagnose
from maskcheck.gap.dump import read_columns
from maskcheck.gap.names import Arrays, Names, find_arrays
from maskcheck.gap.rows import as_rows


@dataclass(frozen=True, kw_only=True)
class Gap:
    """How far a trainer's log-probs are from the rollout's, and why. `str` gives the summary."""

    source: str
    tokens: int
    sequences: int
    cause: Cause
    """It equals its id as a string, such as "rounding"."""
    evidence: tuple[str, ...]
    fix: str
    figures: Mapping[str, float]
    """Each measure under the name that a limit uses, such as `nats.p99`, ready to be logged."""
    clip: float
    worst: tuple[measures.Token, ...]
    limits: Mapping[str, float]
    exceeded: tuple[str, ...]
    """A sentence for each limit that is broken."""
    notes: tuple[str, ...]
    batch: Batch = field(repr=False, compare=False)

    @property
    def passed(self) -> bool:
        return self.cause is Cause.ROUNDING and not self.exceeded

    def __str__(self) -> str:
        from maskcheck.gap.summary import summary

        return summary(self)

    def write_report(self, folder: str | Path) -> None:
        """Writes what `--report` does."""
        from maskcheck.gap import reports

        if troubles := reports.finish(self, Path(folder)):
            raise CannotCheck(troubles[0])


def explain_gap(
    *,
    rollout: Any,
    trainer: Any,
    mask: Any = None,
    tokens: Any = None,
    limits: Mapping[str, float] | None = None,
    clip: float = measures.DEFAULT_CLIP,
) -> Gap:
    """Measures the gap between two sets of log-probs for the same tokens, and names its cause.

    Each array is a `[sequences, positions]` tensor on any device, a NumPy array, or a list of rows
    of any lengths. None of them is changed. Raises CannotCheck if they do not belong together.
    """
    measures.require_limits(limits or {})
    arrays = Arrays(
        as_rows("rollout", rollout),
        as_rows("trainer", trainer),
        masks=() if mask is None else (as_rows("mask", mask),),
        tokens=None if tokens is None else as_rows("tokens", tokens),
    )
    return _explain("the batch", arrays, limits or {}, clip)


def explain_file(path: Path, names: Names, limits: Mapping[str, float], clip: float) -> Gap:
    measures.require_limits(limits)
    try:
        return _explain(str(path), find_arrays(read_columns(path), names), limits, clip)
    except CannotCheck as error:
        raise CannotCheck(f"{path}: {error}") from None


def _explain(source: str, arrays: Arrays, limits: Mapping[str, float], clip: float) -> Gap:
    batch = pair(arrays)
    figures = measures.measure(batch, clip)
    diagnosis = diagnose(batch)
    if lengths_are_reordered(arrays) and diagnosis.cause is not Cause.ORDER:
        require_same_shape(arrays.rollout, arrays.trainer)
    return Gap(
        source=source,
        tokens=len(batch.gap),
        sequences=int(np.count_nonzero(np.bincount(batch.row))),
        cause=diagnosis.cause,
        evidence=diagnosis.evidence,
        fix=diagnosis.fix,
        figures=figures,
        clip=clip,
        worst=measures.worst_tokens(batch),
        limits=dict(limits),
        exceeded=measures.exceeded(figures, limits),
        notes=batch.notes,
        batch=batch,
    )
