"""The size of the gap, in the figures that RL engineers watch, and limits on them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from maskcheck.errors import CannotCheck, unknown
from maskcheck.gap.batch import Batch, Side
from maskcheck.gap.rows import Bools, Floats

DEFAULT_CLIP = 0.2
SPREADS = ("nats", "ratio", "sequence-ratio", "geometric-ratio")
"""The measures that have a value for each token or sequence. The others are one number."""
STATISTICS = ("mean", "p99", "worst")
SHARES = ("clipped", "lost", "lost-reverse")
LIMITS = (*(f"{name}.{one}" for name in SPREADS for one in STATISTICS), "kl.k2", "kl.k3", *SHARES)
_LARGEST_LOG_RATIO = 600.0
"""Its exponential, summed over any batch, still fits in a float64."""
_WORST_SHOWN = 5


@dataclass(frozen=True)
class Token:
    row: int
    position: int
    """The index in its row, as it was saved."""
    id: int | None
    rollout: float
    trainer: float


def measure(batch: Batch, clip: float) -> dict[str, float]:
    """A figure that no token bears on is NaN."""
    if not 0 < clip < math.inf:
        raise CannotCheck(f"the clip range must be above 0, not {clip:g}")
    gap, rows = batch.gap[batch.finite], batch.row[batch.finite]
    lengths = np.bincount(rows)
    totals = np.bincount(rows, gap)[lengths > 0].astype(np.float64)
    excess = _ratio_less_one(gap)
    return {
        **_spread("nats", np.abs(gap)),
        "nats.signed": _mean(gap),
        **_ratios("ratio", gap),
        **_ratios("sequence-ratio", totals),
        **_ratios("geometric-ratio", totals / lengths[lengths > 0]),
        "kl.k1": -_mean(gap),
        "kl.k2": _mean(gap**2) / 2,
        "kl.k3": _mean(excess - gap),
        "clipped": 1 - np.count_nonzero(np.abs(excess) <= clip) / len(batch.gap),
        "lost": _mean(batch.lost(Side.TRAINER)),
        "lost-reverse": _mean(batch.lost(Side.ROLLOUT)),
    }


def _mean(values: Floats | Bools) -> float:
    return float(values.mean()) if len(values) else math.nan


def _ratio_less_one(log_ratios: Floats) -> Floats:
    excess: Floats = np.expm1(np.minimum(log_ratios, _LARGEST_LOG_RATIO))
    return excess


def _spread(name: str, sizes: Floats) -> dict[str, float]:
    sizes = sizes if len(sizes) else np.array([math.nan])
    values = (sizes.mean(), np.quantile(sizes, 0.99), sizes.max())
    return {f"{name}.{one}": float(value) for one, value in zip(STATISTICS, values, strict=True)}


def _ratios(name: str, log_ratios: Floats) -> dict[str, float]:
    """The statistics are those of the ratio's distance from 1, as in `maskcheck diff`."""
    ends = (log_ratios.min(), log_ratios.max()) if len(log_ratios) else (math.nan, math.nan)
    lowest, highest = (math.exp(min(end, _LARGEST_LOG_RATIO)) for end in ends)
    distances = np.abs(_ratio_less_one(log_ratios))
    return {**_spread(name, distances), f"{name}.lowest": lowest, f"{name}.highest": highest}


def worst_tokens(batch: Batch) -> tuple[Token, ...]:
    """Those with probability 0 on one side come first."""
    sizes = np.where(batch.finite, np.abs(batch.gap), np.inf)
    cutoff = np.partition(sizes, -_WORST_SHOWN)[-_WORST_SHOWN] if len(sizes) > _WORST_SHOWN else 0
    candidates = np.flatnonzero((sizes >= cutoff) & (sizes > 0))
    return tuple(
        Token(
            row=int(batch.row[index]),
            position=int(batch.column[index]),
            id=None if batch.tokens is None else int(batch.tokens[index]),
            rollout=float(batch.rollout[index]),
            trainer=float(batch.trainer[index]),
        )
        for index in candidates[np.argsort(-sizes[candidates], kind="stable")[:_WORST_SHOWN]]
    )


def amount(name: str, value: float) -> str:
    """A figure in its unit."""
    if math.isnan(value):
        return "-"
    measure_name = name.partition(".")[0]
    if measure_name in ("nats", "kl"):
        return f"{value + 0.0:.3g}"  # Adding 0 turns -0 into 0.
    return f"{100 * value:.0f}%" if 1 <= value < 1000 else f"{100 * value:.3g}%"


def require_limits(limits: Mapping[str, float]) -> None:
    for name, most in limits.items():
        if name not in LIMITS:
            raise unknown("limit", name, LIMITS)
        if not most >= 0:
            raise CannotCheck(f"the limit on {name} must be 0 or more, not {most:g}")


def exceeded(figures: Mapping[str, float], limits: Mapping[str, float]) -> tuple[str, ...]:
    """A sentence for each limit that is broken."""
    return tuple(
        f"{name} is {amount(name, figures[name])}, above the limit of {amount(name, most)}."
        for name, most in sorted(limits.items())
        if figures[name] > most
    )
