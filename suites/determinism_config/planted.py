"""Wrong and right merges of a compilation config."""

import copy
import json

from suites.planted import Planted

SECTION = "inductor_compile_config"
SAFE = {"combo_kernels": True, "benchmark_combo_kernel": False}


def needs_defaults(config, full_determinism=True):
    return full_determinism and SAFE.keys().isdisjoint(config.get(SECTION, {}))


def in_place(config, *, full_determinism=True):
    if needs_defaults(config, full_determinism):
        config.setdefault(SECTION, {}).update(SAFE)


def returns_a_copy(compilation_config):
    result = copy.deepcopy(compilation_config)
    options = result.setdefault(SECTION, {})
    if not ("combo_kernels" in options or "benchmark_combo_kernel" in options):
        options["combo_kernels"], options["benchmark_combo_kernel"] = True, False
    return result


def follows_the_override(config):
    """As vLLM does from 0.32, with a default of its own beside the two."""
    options = {"enable_auto_functionalized_v2": False} | config.get(SECTION, {})
    if needs_defaults(config):
        options |= SAFE | {"benchmark_combo_kernel": not options.get("deterministic", True)}
    return config | {SECTION: options}


def no_merge(config, full_determinism):
    """verl before its fix: the config reaches vLLM with neither key."""


def overwrites_the_user(config, full_determinism):
    if full_determinism:
        config.setdefault(SECTION, {}).update(SAFE)


def replaces_the_section(config, full_determinism):
    if needs_defaults(config, full_determinism):
        config[SECTION] = dict(SAFE)


def defaults_each_key(config, full_determinism):
    if full_determinism:
        config[SECTION] = SAFE | config.get(SECTION, {})


def ignores_the_switch(config, full_determinism):
    in_place(config)


def always_adds_a_cudagraph_mode(config, full_determinism):
    config.setdefault("cudagraph_mode", "FULL_AND_PIECEWISE")
    in_place(config, full_determinism=full_determinism)


def off_adds_an_empty_section(config, full_determinism):
    config.setdefault(SECTION, {})
    in_place(config, full_determinism=full_determinism)


def off_overwrites_the_cudagraph_mode(config, full_determinism):
    if not full_determinism:
        config["cudagraph_mode"] = "FULL_AND_PIECEWISE"
    in_place(config, full_determinism=full_determinism)


def shares_its_defaults(config, full_determinism):
    if full_determinism and SECTION not in config:
        config[SECTION] = SAFE
    in_place(config, full_determinism=full_determinism)


def null_counts_as_unset(config):
    options = config.setdefault(SECTION, {})
    if all(options.get(key) is None for key in SAFE):
        options.update(SAFE)


def only_stops_benchmarking(config):
    """vLLM then adds neither key, and combo kernels stay off."""
    if needs_defaults(config):
        config.setdefault(SECTION, {})["benchmark_combo_kernel"] = False


def after_the_engine_defaults(config):
    """Runs too late, and takes the engine's default for the user's choice."""
    if needs_defaults(config):
        config.setdefault(SECTION, {}).update(dict.fromkeys(SAFE, True))
    in_place(config)


def empty_section_is_lost(config):
    if needs_defaults(config):
        (config.setdefault(SECTION, {}) or {}).update(SAFE)


def drops_falsy_options(config):
    in_place(config)
    return {key: value for key, value in config.items() if value}


def turns_determinism_off(config):
    in_place(config)
    config[SECTION].setdefault("deterministic", False)


def turns_compilation_off(config):
    in_place(config)
    config.setdefault("mode", 0)


def benchmarks_fusions_instead(config):
    if needs_defaults(config):
        config[SECTION] = {"benchmark_fusion": True} | config.get(SECTION, {}) | SAFE


def appends_each_time(config):
    in_place(config)
    config.setdefault("splitting_ops", []).append("vllm::unified_attention")


def returns_the_section(config):
    in_place(config)
    return config[SECTION]


def returns_json(config):
    return json.dumps(returns_a_copy(config))


def needs_a_section(config):
    if needs_defaults(config):
        config[SECTION].update(SAFE)


def sorts_lists(config):
    in_place(config)
    return {k: sorted(value) if isinstance(value, list) else value for k, value in config.items()}


def whole_floats_become_ints(config):
    in_place(config)
    for key, value in config[SECTION].items():
        if isinstance(value, float) and value.is_integer():
            config[SECTION][key] = int(value)


def drops_what_is_not_ascii(config):
    in_place(config)
    return json.loads(json.dumps(config, ensure_ascii=False).encode("ascii", "ignore"))


def fault(target, fails, kind=""):
    return Planted("determinism-config", target, fails, kind)


PLANTED = [
    Planted("determinism-config", in_place, conventions={"override": "ignored"}),
    Planted("determinism-config", returns_a_copy, conventions={"override": "ignored"}),
    Planted("determinism-config", follows_the_override, conventions={"override": "followed"}),
    Planted("determinism-config", always_adds_a_cudagraph_mode),
    fault(no_merge, "starts", "defaults against determinism"),
    fault(after_the_engine_defaults, "starts", "defaults against determinism"),
    fault(benchmarks_fusions_instead, "starts", "defaults against determinism"),
    fault(overwrites_the_user, "user-keys"),
    fault(defaults_each_key, "user-keys"),
    fault(null_counts_as_unset, "user-keys"),
    fault(replaces_the_section, "other-options"),
    fault(drops_falsy_options, "other-options"),
    fault(turns_determinism_off, "other-options"),
    fault(turns_compilation_off, "other-options"),
    *(
        Planted("determinism-config", target, "other-options", aimed=True)
        for target in (sorts_lists, whole_floats_become_ints, drops_what_is_not_ascii)
    ),
    fault(returns_the_section, "defaults"),
    fault(only_stops_benchmarking, "defaults"),
    fault(empty_section_is_lost, "defaults"),
    fault(ignores_the_switch, "off"),
    fault(off_overwrites_the_cudagraph_mode, "off"),
    Planted(
        "determinism-config",
        off_adds_an_empty_section,
        "off-adds-nothing",
        options={"properties": ["off-adds-nothing"]},
    ),
    fault(shares_its_defaults, "no-sharing"),
    fault(appends_each_time, "idempotent"),
    fault(returns_json, "result"),
    fault(needs_a_section, "runs"),
]
