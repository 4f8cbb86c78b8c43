"""Strategies for nested compilation configs. Every option is one that vLLM or Inductor has."""

import copy
import itertools
from collections.abc import Mapping, Sequence
from typing import Any

from hypothesis import strategies as st

from maskcheck.batch.choices import Chooser, chooser, one_in, several
from maskcheck.contracts.determinism.axes import NULLABLE
from maskcheck.contracts.determinism.case import ConfigCase
from maskcheck.kit import Scope, Stage
from maskcheck.oracle.determinism import BENCHMARK, COMBO, OVERRIDE, SECTION

Options = Mapping[str, Sequence[Any]]
"""The values that each option may take."""

_FLAG = (True, False, None)
COMBO_SETTINGS = [
    {key: value for key, value in zip((COMBO, BENCHMARK), pair, strict=True) if value is not ...}
    for pair in itertools.product((..., *_FLAG), repeat=2)
]
"""Each of the two combo keys unset, True, False or None."""

# Falsy and empty values are here because a merge that filters on truth loses them. Lists are out
# of order, and a float is whole, because a merge that tidies values changes those.
INDUCTOR_OPTIONS: Options = {
    OVERRIDE: _FLAG,
    "max_autotune": (False, True),
    "benchmark_fusion": (False, True),
    "benchmark_kernel": (False, True),
    "combo_kernels_autotune": (0, 1, 2),
    "triton.multi_kernel": (0, 1, 2, 3),
    "cpp.threads": (-1, 4),
    "triton.cudagraph_capture_sizes": (None,),
    "max_autotune_subproc_result_timeout_seconds": (0.0, 60.0, 0.5),
    "max_autotune_gemm_backends": ("", "ATEN,TRITON"),
    "post_grad_fusion_options": ({}, {"group_linear": {}}, {"group_linear": {"rank": 2}}),
}
ENGINE_OPTIONS: Options = {
    "mode": (3, 0, "NONE", "VLLM_COMPILE", None),
    "backend": ("inductor", "eager", ""),
    "cudagraph_mode": ("FULL_AND_PIECEWISE", "PIECEWISE", "NONE"),
    "cudagraph_capture_sizes": ([], [1], [1, 2, 8], [8, 1, 2]),
    "custom_ops": ([], ["all"], ["+rms_norm"], ["all", "+rms_norm"]),
    "pass_config": ({}, {"eliminate_noops": False}, {"eliminate_noops": True}),
    "cache_dir": ("", "/caché/编译 1"),
}
_VLLM_RELEASES = ((0, 29), (0, 30), (0, 31), (0, 32), (0, 35), (1, 0))


def _some(choose: Chooser, options: Options) -> dict[str, Any]:
    count = choose((0, 0, 0, 1, 1, 2, 2, 3, 4, len(options)))
    names = several(choose, list(options), count)
    return {name: copy.deepcopy(choose(options[name])) for name in names}


def _config(choose: Chooser, null_section: bool) -> dict[str, Any]:
    # The merge acts only when neither key is set, so that gets half of the draws.
    combo_keys = choose(COMBO_SETTINGS) if one_in(choose, 2) else {}
    options = combo_keys | _some(choose, INDUCTOR_OPTIONS)
    forms: list[dict[str, Any]] = [{SECTION: options}]
    if not options:
        forms.insert(0, {})
        if null_section:
            forms.append({SECTION: None})
    return _some(choose, ENGINE_OPTIONS) | choose(forms)


@st.composite
def compilation_configs(draw: st.DrawFn, *, null_section: bool = False) -> dict[str, Any]:
    """Configs with each combo key unset, True, False or None, among other options.

    The section of Inductor's options may be absent or empty, and with `null_section`, None.
    """
    return _config(chooser(draw), null_section)


@st.composite
def config_cases(
    draw: st.DrawFn, *, determinism_off: bool = True, null_section: bool = False
) -> ConfigCase:
    """Cases on both sides of vLLM 0.32, compiled and eager."""
    choose = chooser(draw)
    return ConfigCase(
        full_determinism=not (determinism_off and one_in(choose, 3)),
        enforce_eager=one_in(choose, 3),
        vllm=choose(_VLLM_RELEASES),
        config=_config(choose, null_section),
    )


def stages(scope: Scope) -> list[Stage[ConfigCase]]:
    cases = config_cases(
        determinism_off="full_determinism" in scope.keywords,
        null_section=NULLABLE.may_be_none(scope),
    )
    return [Stage("configs", cases, 1.0)]
