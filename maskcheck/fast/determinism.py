"""The config merge that lets vLLM compile when Inductor is deterministic."""

from collections.abc import MutableMapping
from typing import Any


def apply_deterministic_inductor_defaults(
    compilation_config: MutableMapping[str, Any], *, full_determinism: bool = True
) -> None:
    """Keep combo kernels on, but stop Inductor from benchmarking them. Works in place.

    Call it before the config reaches vLLM, whose own default before 0.32 is to benchmark, which
    deterministic Inductor refuses to do. If either combo key is already set, both are left alone.
    """
    # "false" is truthy, and a config read from the environment or a command line may hold it.
    if isinstance(full_determinism, str):
        raise ValueError(f"full_determinism must be a bool, not the string {full_determinism!r}")
    if not full_determinism:
        return
    if not isinstance(compilation_config, MutableMapping):
        raise ValueError(
            f"compilation_config must be a dict, not {type(compilation_config).__name__}: "
            "it is changed in place, so parse a JSON string first, and pass {} for None"
        )
    options = compilation_config.get("inductor_compile_config")
    if options is None:
        options = {}
    elif not isinstance(options, MutableMapping):
        raise ValueError(
            f"inductor_compile_config must be a dict or None, not {type(options).__name__}"
        )
    if "combo_kernels" in options or "benchmark_combo_kernel" in options:
        return
    options.update(combo_kernels=True, benchmark_combo_kernel=False)
    # Assigned last, because an OmegaConf node copies the dict that it is given.
    compilation_config["inductor_compile_config"] = options
