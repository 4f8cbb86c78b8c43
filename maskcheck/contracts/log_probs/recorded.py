"""Cases of log-probs and entropy from logits that a user recorded."""

import hashlib
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from maskcheck.batch.logits import Logits
from maskcheck.batch.numbers import exact
from maskcheck.contracts.log_probs.axes import axes_of
from maskcheck.contracts.log_probs.case import MIN_TEMPERATURE, Keep, Kind, SoftmaxCase
from maskcheck.kit import Scope

SETTINGS: tuple[Mapping[str, float], ...] = (
    {},
    {"temperature": 0.7},
    {"temperature": 0.7, "top_p": 0.9},
)
FILTERS = ("top_k", "top_p", "min_p")
SAMPLED_TOKENS = 4
"""How many tokens are drawn from each recorded row."""


def recorded_case(
    kind: Kind, row: tuple[float, ...], dtype: Any, setting: Mapping[str, float], scope: Scope
) -> SoftmaxCase:
    """A row as a rollout uses it: scaled, filtered, and with tokens sampled from it."""
    logits = Logits(len(row), (row,), dtype)
    temperature = exact(setting.get("temperature", 1.0))
    values = logits.array[0].astype(np.float64)
    weights = np.exp((values - values.max()) / temperature)
    keep = None
    if not setting.keys().isdisjoint(FILTERS):
        keep = (Keep(floor=_lowest_kept(values, weights, setting)),)
        weights[values < keep[0].floor] = 0
    case = SoftmaxCase(logits, None, temperature, keep)
    if kind.with_tokens:
        case = case.with_rows([0] * SAMPLED_TOKENS).but(tokens=_sample(weights, logits))
    fitted = axes_of(kind).fit(case, scope)
    if fitted is None:
        raise ValueError(
            f"it is outside the target's domain, by its dtype ({dtype}), a logit of -inf, a "
            "logit too large for --domain values=ordinary, or a width that needs padding"
        )
    return fitted


def check_setting(setting: Mapping[str, float]) -> None:
    for name, holds, rule in (
        ("temperature", lambda t: MIN_TEMPERATURE <= t < 1e38, f"from {MIN_TEMPERATURE} up"),
        ("top_k", lambda k: k % 1 == 0, "a whole number"),
        ("top_p", lambda p: 0 < p <= 1, "in (0, 1]"),
        ("min_p", lambda p: 0 <= p <= 1, "in [0, 1]"),
    ):
        if name in setting and not holds(setting[name]):  # type: ignore[no-untyped-call]
            raise ValueError(f"{name} should be {rule}")


def _lowest_kept(values: Any, weights: Any, setting: Mapping[str, float]) -> float:
    """Top-k, then top-p, then min-p. Both targets get this one mask, so ties stay whole."""
    descending = np.argsort(-values)
    if setting.get("top_k", 0) > 0:
        descending = descending[: int(setting["top_k"])]
    mass = np.cumsum(weights[descending])
    descending = descending[: np.searchsorted(mass, setting.get("top_p", math.inf) * mass[-1]) + 1]
    descending = descending[weights[descending] >= setting.get("min_p", 0)]
    return float(values[descending[-1]])


def _sample(weights: Any, logits: Logits) -> tuple[int, ...]:
    """One token from each equal part of the mass. The row is the seed, so a diff repeats."""
    digest = hashlib.sha256(logits.array.astype("<f4").tobytes()).digest()
    offset = (int.from_bytes(digest[:4], "little") + 0.5) / 2**32
    mass = np.cumsum(weights)
    points = (np.arange(SAMPLED_TOKENS) + offset) / SAMPLED_TOKENS * mass[-1]
    return tuple(np.searchsorted(mass, points).tolist())
