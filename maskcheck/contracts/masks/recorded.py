"""Keep-mask cases from logits that a user recorded."""

from collections.abc import Mapping
from typing import Any, TypeVar

from maskcheck.batch.listing import Axes
from maskcheck.batch.logits import Logits
from maskcheck.contracts.masks.axes import AXES, SHARDED_AXES
from maskcheck.contracts.masks.case import KeepMaskCase, ShardedCase
from maskcheck.kit import Scope

Case = TypeVar("Case")
Setting = Mapping[str, float]

SETTINGS: tuple[Setting, ...] = (
    {"top_p": 0.9},
    {"top_p": 0.99},
    {"top_k": 50},
    {"min_p": 0.05},
    {"temperature": 0.7, "top_k": 50, "top_p": 0.9},
)


def at_setting(
    setting: Setting, row: tuple[float, ...] = (0.0,), dtype: Any = "float32"
) -> KeepMaskCase:
    """Raises ValueError for a setting that no case can have."""
    if setting.get("top_k", 0) % 1:
        raise ValueError("top_k should be a whole number")
    params: dict[str, Any] = {k: int(v) if k == "top_k" else float(v) for k, v in setting.items()}
    return KeepMaskCase(Logits(len(row), (row,), dtype), **params)


def within_the_domain(case: Case, axes: Axes[Case], dtype: str, scope: Scope) -> Case:
    fitted = axes.fit(case, scope)
    if fitted is None:
        raise ValueError(
            f"it is outside the target's domain, by its dtype ({dtype}), its temperature, or a "
            "logit too large for --domain values=ordinary"
        )
    return fitted


def recorded_case(row: tuple[float, ...], dtype: str, at: Setting, scope: Scope) -> KeepMaskCase:
    return within_the_domain(at_setting(at, row, dtype), AXES, dtype, scope)


def recorded_sharded_case(
    row: tuple[float, ...], dtype: str, at: Setting, scope: Scope
) -> ShardedCase:
    case = SHARDED_AXES.fit(ShardedCase(recorded_case(row, dtype, at, scope)), scope)
    if case is None:
        raise ValueError("it needs padding, and the target takes no real_vocab_size")
    return case
