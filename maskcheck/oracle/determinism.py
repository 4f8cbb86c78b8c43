"""The determinism merge: what a compilation config must hold afterwards."""

from collections.abc import Mapping
from typing import Any

SECTION = "inductor_compile_config"
COMBO = "combo_kernels"
BENCHMARK = "benchmark_combo_kernel"
OVERRIDE = "deterministic"


def section(config: Mapping[str, Any]) -> Mapping[str, Any]:
    """Inductor's options in a compilation config. A missing or null section is an empty one."""
    return config.get(SECTION) or {}


def sets_combo_key(options: Mapping[str, Any]) -> bool:
    """Either key, with any value, makes both the user's business."""
    return COMBO in options or BENCHMARK in options


def additions(
    config: Mapping[str, Any], full_determinism: bool, follow_override: bool = False
) -> dict[str, bool]:
    """The options that the merge adds to the section. It changes nothing else.

    With `follow_override`, a user who turns Inductor's `deterministic` off gets benchmarking back.
    """
    options = section(config)
    if not full_determinism or sets_combo_key(options):
        return {}
    return {COMBO: True, BENCHMARK: follow_override and not options.get(OVERRIDE, True)}


def same(left: Any, right: Any) -> bool:
    """Equality that tells True from 1, as torch.compile does."""
    if isinstance(left, Mapping) and isinstance(right, Mapping):
        return left.keys() == right.keys() and all(same(left[key], right[key]) for key in left)
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(same, left, right))
    return type(left) is type(right) and bool(left == right)
