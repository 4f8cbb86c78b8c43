"""Where the cases come from, for each of the four contracts."""

import dataclasses
import hashlib
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from maskcheck.cases.log_probs import MIN_TEMPERATURE, Keep, Sharding, SoftmaxCase, within
from maskcheck.cases.logits import Logits, exact
from maskcheck.cases.sharded_keep_mask import members
from maskcheck.contracts._softmax.aimed import aimed_cases
from maskcheck.kit import Scope, Stage
from maskcheck.strategies.log_probs import Size, softmax_cases

_SHARES: Mapping[Size, float] = {"small": 0.87, "medium": 0.08, "tall": 0.03, "wide": 0.02}
SETTINGS: tuple[Mapping[str, float], ...] = (
    {},
    {"temperature": 0.7},
    {"temperature": 0.7, "top_p": 0.9},
)
FILTERS = ("top_k", "top_p", "min_p")
SAMPLED_TOKENS = 4
"""How many tokens are drawn from each recorded row."""


@dataclass(frozen=True)
class Inputs:
    with_tokens: bool
    sharded: bool

    def stages(self, scope: Scope) -> list[Stage[SoftmaxCase]]:
        options: dict[str, Any] = {
            "with_tokens": self.with_tokens,
            "world_size": scope.world_size if self.sharded else None,
            "domain": scope.domain,
            "keywords": scope.keywords,
            "nightly": scope.profile == "nightly",
        }
        return [Stage(size, softmax_cases(size, **options), s) for size, s in _SHARES.items()]

    def aimed(self, scope: Scope) -> Iterator[SoftmaxCase]:
        dtypes: list[Any] = scope.domain["dtype"].split(",")
        for case in aimed_cases(self.sharded):
            # Its size or its shape is what a case aims at, and that holds in any dtype.
            if "all" not in dtypes and case.logits.dtype not in dtypes:
                case = case.but(logits=dataclasses.replace(case.logits, dtype=dtypes[0]))
            if fitted := self.fit(case, scope):
                yield fitted

    def fit(self, case: SoftmaxCase, scope: Scope) -> SoftmaxCase | None:
        if self.with_tokens and case.tokens is None:
            return None
        tokens = case.tokens if self.with_tokens else None
        sharding = (case.sharding or Sharding()) if self.sharded else None
        if sharding and "tp_group" not in scope.keywords:
            sharding = dataclasses.replace(sharding, group="default")
        if sharding and "real_vocab_size" not in scope.keywords:
            if case.logits.width % len(members(sharding.group, scope.world_size)):
                return None
            sharding = Sharding(group=sharding.group)
        # Identity comes first, as padding may hold NaN.
        if tokens != case.tokens or (sharding is not case.sharding and sharding != case.sharding):
            case = case.but(tokens=tokens, sharding=sharding)
        return within(case, scope.domain, scope.keywords)

    def recorded(
        self, row: tuple[float, ...], dtype: Any, setting: Mapping[str, float], scope: Scope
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
        if self.with_tokens:
            case = case.with_distinct([0] * SAMPLED_TOKENS).but(tokens=_sample(weights, logits))
        fitted = self.fit(case, scope)
        if fitted is None:
            raise ValueError(
                f"it is outside the target's domain, by its dtype ({dtype}), a logit of -inf, a "
                "logit too large for --domain values=ordinary, or a width that needs padding"
            )
        return fitted


def plainest(scope: Scope, like: SoftmaxCase) -> SoftmaxCase:
    """One case for a whole check, against which each other is held. `like` gives the contract."""
    width = 2 * scope.world_size
    logits = Logits(width, ((1.0,) + (0.0,) * (width - 1),))
    plain = SoftmaxCase(logits, like.tokens and (0,), sharding=like.sharding and Sharding())
    return within(plain, scope.domain, scope.keywords) or plain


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
