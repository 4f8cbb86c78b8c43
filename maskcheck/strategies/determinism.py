"""Strategies for nested compilation configs. Every option is one that vLLM or Inductor has."""

import itertools
from typing import Any

from hypothesis import strategies as st

from maskcheck.cases.determinism import ConfigCase
from maskcheck.oracle.determinism import BENCHMARK, COMBO, OVERRIDE, SECTION

_FLAG = (True, False, None)
_SETTINGS = [
    {key: value for key, value in zip((COMBO, BENCHMARK), pair, strict=True) if value is not ...}
    for pair in itertools.product((..., *_FLAG), repeat=2)
]

# Falsy and empty values are here because a merge that filters on truth loses them.
_INDUCTOR_OPTIONS: dict[str, st.SearchStrategy[Any]] = {
    OVERRIDE: st.sampled_from(_FLAG),
    "max_autotune": st.booleans(),
    "benchmark_fusion": st.booleans(),
    "benchmark_kernel": st.booleans(),
    "combo_kernels_autotune": st.integers(0, 2),
    "triton.multi_kernel": st.integers(0, 3),
    "cpp.threads": st.sampled_from([-1, 4]),
    "triton.cudagraph_capture_sizes": st.none(),
    "post_grad_fusion_options": st.fixed_dictionaries(
        {}, optional={"group_linear": st.fixed_dictionaries({}, optional={"rank": st.just(2)})}
    ),
}
_ENGINE_OPTIONS: dict[str, st.SearchStrategy[Any]] = {
    "mode": st.sampled_from([3, 0, "NONE", "VLLM_COMPILE", None]),
    "backend": st.sampled_from(["inductor", "eager", ""]),
    "cudagraph_mode": st.sampled_from(["FULL_AND_PIECEWISE", "PIECEWISE", "NONE"]),
    "cudagraph_capture_sizes": st.lists(st.sampled_from([1, 2, 8]), max_size=3, unique=True),
    "custom_ops": st.lists(st.sampled_from(["all", "+rms_norm"]), max_size=2, unique=True),
    "pass_config": st.fixed_dictionaries({}, optional={"eliminate_noops": st.booleans()}),
}


def _some(options: dict[str, st.SearchStrategy[Any]]) -> st.SearchStrategy[dict[str, Any]]:
    names = st.lists(st.sampled_from(list(options)), max_size=4, unique=True)
    return names.flatmap(lambda chosen: st.fixed_dictionaries({n: options[n] for n in chosen}))


@st.composite
def compilation_configs(draw: st.DrawFn, *, null_section: bool = False) -> dict[str, Any]:
    """Configs with each combo key unset, True, False or None, among other options.

    The section of Inductor's options may be absent or empty, and with `null_section`, None.
    """
    # The merge acts only when neither key is set, so that gets half of the draws.
    combo_keys = draw(st.sampled_from(_SETTINGS)) if draw(st.booleans()) else {}
    options = combo_keys | draw(_some(_INDUCTOR_OPTIONS))
    forms: list[dict[str, Any]] = [{SECTION: options}]
    if not options:
        forms = [{}, *forms, *([{SECTION: None}] if null_section else [])]
    return draw(_some(_ENGINE_OPTIONS)) | draw(st.sampled_from(forms))


def config_cases(
    *, determinism_off: bool = True, null_section: bool = False
) -> st.SearchStrategy[ConfigCase]:
    """Cases on both sides of vLLM 0.32, compiled and eager."""
    return st.builds(
        ConfigCase,
        config=compilation_configs(null_section=null_section),
        full_determinism=st.sampled_from([True, True, False] if determinism_off else [True]),
        enforce_eager=st.sampled_from([False, False, True]),
        vllm=st.sampled_from([(0, 29), (0, 30), (0, 31), (0, 32), (0, 35), (1, 0)]),
    )
