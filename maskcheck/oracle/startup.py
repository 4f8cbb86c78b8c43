"""From a user's config to whether vLLM starts on a GPU.

Each option takes the first value on offer: the user's, the merge's, vLLM's default, the
launcher's `full_determinism`, the environment's, Inductor's default.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from maskcheck.oracle.determinism import (
    BENCHMARK,
    COMBO,
    OVERRIDE,
    additions,
    section,
    sets_combo_key,
)

Origin = Literal["user", "merge", "vllm", "full_determinism", "environment", "inductor"]

FIXED_IN = (0, 32)
"""The first vLLM release whose default looks at Inductor's `deterministic`."""

MODES = ("NONE", "STOCK_TORCH_COMPILE", "DYNAMO_TRACE_ONCE", "VLLM_COMPILE")
"""vLLM's compilation modes. A config gives the name or the position."""

INDUCTOR_DEFAULTS: Mapping[str, Any] = {
    OVERRIDE: False,
    COMBO: False,
    BENCHMARK: False,
    "benchmark_fusion": False,
    "triton.multi_kernel": 0,
    "profile_bandwidth": False,
    "profile_bandwidth_with_do_bench_using_profiling": False,
    "autoheuristic_collect.pad_mm": False,
    "max_autotune": False,
    "max_autotune_gemm": False,
    "coordinate_descent_tuning": False,
    "shape_padding": True,
    "dynamic_scale_rblock": True,
    "reorder_for_compute_comm_overlap": False,
}


def _is_one(text: str) -> bool:
    return text == "1"


INDUCTOR_VARIABLES: Mapping[str, tuple[str, Callable[[str], Any]]] = {
    "TORCHINDUCTOR_DETERMINISTIC": (OVERRIDE, _is_one),
    "TORCHINDUCTOR_BENCHMARK_FUSION": ("benchmark_fusion", _is_one),
    "TORCHINDUCTOR_MULTI_KERNEL": ("triton.multi_kernel", int),
    "TORCHINDUCTOR_PROFILE": ("profile_bandwidth", bool),
    "TORCHINDUCTOR_PROFILE_WITH_DO_BENCH_USING_PROFILING": (
        "profile_bandwidth_with_do_bench_using_profiling",
        _is_one,
    ),
    "TORCHINDUCTOR_AUTOHEURISTIC_COLLECT": (
        "autoheuristic_collect.pad_mm",
        lambda text: "pad_mm" in text.split(","),
    ),
    "TORCHINDUCTOR_MAX_AUTOTUNE": ("max_autotune", _is_one),
    "TORCHINDUCTOR_MAX_AUTOTUNE_GEMM": ("max_autotune_gemm", _is_one),
    "TORCHINDUCTOR_COORDINATE_DESCENT_TUNING": ("coordinate_descent_tuning", _is_one),
    "TORCHINDUCTOR_SHAPE_PADDING": ("shape_padding", _is_one),
    "TORCHINDUCTOR_DYNAMIC_SCALE_RBLOCK": ("dynamic_scale_rblock", _is_one),
}
"""The option whose default each environment variable replaces, and how Inductor reads it."""

NO_COMPILE_VARIABLES = ("TORCH_COMPILE_DISABLE", "VLLM_USE_BREAKABLE_CUDAGRAPH")
"""With one of these set to 1, vLLM sets the mode to 0."""


@dataclass(frozen=True)
class Conflict:
    """Options that, all on together, make Inductor benchmark. Turning the last off ends it."""

    options: tuple[str, ...]
    times: str
    """What Inductor would time."""
    is_on: Callable[[Any], bool] = bool


CONFLICTS = (
    Conflict((COMBO, BENCHMARK), "each combo kernel"),
    Conflict(("benchmark_fusion",), "each fusion"),
    # 2 and 3 name the variant to use, so nothing is timed.
    Conflict(("triton.multi_kernel",), "the variants of each reduction", lambda value: value == 1),
    Conflict(
        ("profile_bandwidth", "profile_bandwidth_with_do_bench_using_profiling"), "each kernel"
    ),
    Conflict(("autoheuristic_collect.pad_mm",), "each padded matrix product"),
)

SILENCED: Mapping[str, str] = {
    "max_autotune": "kernels are chosen by a fixed rule, and reductions are not tuned",
    "max_autotune_gemm": "matrix kernels are chosen by a fixed rule",
    "coordinate_descent_tuning": "reductions are not tuned",
    "shape_padding": "padding is not chosen by benchmark",
    "dynamic_scale_rblock": "reduction blocks are not rescaled",
    "reorder_for_compute_comm_overlap": "nothing is reordered",
}
"""Options that deterministic Inductor disregards, in whole or in part, without a word."""


@dataclass(frozen=True)
class Value:
    value: Any
    origin: Origin


@dataclass(frozen=True)
class Startup:
    values: Mapping[str, Value]
    """Every option of `INDUCTOR_DEFAULTS`, as Inductor would see it."""
    not_compiled: str | None
    """The setting that keeps the model away from Inductor, if there is one."""
    conflicts: tuple[Conflict, ...]
    """What Inductor would refuse, if it compiled."""
    silenced: tuple[str, ...]

    @property
    def starts(self) -> bool:
        return self.not_compiled is not None or not self.conflicts


def vllm_defaults(
    options: Mapping[str, Any], vllm: tuple[int, ...], deterministic: bool
) -> dict[str, bool]:
    """What vLLM adds to the section that it is given."""
    if sets_combo_key(options):
        return {}
    if vllm < FIXED_IN:
        return {COMBO: True, BENCHMARK: True}
    return {COMBO: True, BENCHMARK: not options.get(OVERRIDE, deterministic)}


def options_from(environment: Mapping[str, str]) -> dict[str, Any]:
    """The defaults that Inductor takes from these variables when it is imported."""
    return {
        option: read(environment[name])
        for name, (option, read) in INDUCTOR_VARIABLES.items()
        if name in environment
    }


def mode(config: Mapping[str, Any]) -> Any:
    """The compilation mode as a number."""
    given = config.get("mode")
    if isinstance(given, str) and given.upper() in MODES:
        return MODES.index(given.upper())
    return 3 if given is None else given


def not_compiled(config: Mapping[str, Any], enforce_eager: bool) -> str | None:
    if enforce_eager:
        return "enforce_eager"
    if mode(config) == 0:
        return "mode"
    if config.get("backend") not in (None, "", "inductor"):
        return "backend"
    return None


def resolve(
    config: Mapping[str, Any],
    *,
    vllm: tuple[int, ...],
    full_determinism: bool,
    enforce_eager: bool = False,
    merged: bool = False,
    environment: Mapping[str, str] | None = None,
    flag_is_hidden: bool = False,
) -> Startup:
    """What becomes of `config`. `merged` says that the merge is applied to it first.

    Inductor's flag is a ContextVar. `flag_is_hidden` says that the launcher turns it on where the
    model is compiled, but not in the thread or task that builds vLLM's config.
    """
    user, environment = section(config), environment or {}
    from_variables = options_from(environment)
    seen_by_vllm = (full_determinism and not flag_is_hidden) or from_variables.get(OVERRIDE, False)
    merge = additions(config, full_determinism) if merged else {}
    layers: list[tuple[Origin, Mapping[str, Any]]] = [
        ("user", user),
        ("merge", merge),
        ("vllm", vllm_defaults({**user, **merge}, vllm, seen_by_vllm)),
        ("full_determinism", {OVERRIDE: True} if full_determinism else {}),
        ("environment", from_variables),
        ("inductor", INDUCTOR_DEFAULTS),
    ]
    values = {
        name: next(Value(layer[name], origin) for origin, layer in layers if name in layer)
        for name in INDUCTOR_DEFAULTS
    }
    conflicts = tuple(
        conflict
        for conflict in CONFLICTS
        if all(conflict.is_on(values[name].value) for name in conflict.options)
    )
    silenced = tuple(name for name in SILENCED if values[name].value)
    if not values[OVERRIDE].value:
        conflicts, silenced = (), ()
    switched_off = (name for name in NO_COMPILE_VARIABLES if environment.get(name) == "1")
    avoided_by = not_compiled(config, enforce_eager) or next(switched_off, None)
    return Startup(values, avoided_by, conflicts, silenced)
