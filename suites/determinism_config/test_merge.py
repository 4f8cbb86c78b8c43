"""Our merge and the start-up oracle."""

import copy
import subprocess
import sys

import pytest
from hypothesis import given

from maskcheck.contracts.determinism.case import ConfigCase
from maskcheck.contracts.determinism.strategy import config_cases
from maskcheck.corpus import codec
from maskcheck.fast import apply_deterministic_inductor_defaults
from maskcheck.oracle import startup
from maskcheck.oracle.determinism import same
from maskcheck.oracle.startup import Value, resolve

SECTION = "inductor_compile_config"
SAFE = {"combo_kernels": True, "benchmark_combo_kernel": False}
CASES = config_cases(null_section=True)


def resolved(case, **changes):
    settings = {"vllm": case.vllm, "full_determinism": case.full_determinism} | changes
    return resolve(case.config, enforce_eager=case.enforce_eager, **settings)


def plain(state):
    return {name: each.value for name, each in state.values.items()}


@pytest.mark.parametrize("vllm", [(0, 29), (0, 30), (0, 31)])
def test_original_failure_is_predicted_and_the_merge_ends_it(vllm):
    before = resolve({}, vllm=vllm, full_determinism=True)
    assert not before.starts
    assert before.values["benchmark_combo_kernel"] == Value(True, "vllm")
    assert before.values["deterministic"] == Value(True, "full_determinism")
    after = resolve({}, vllm=vllm, full_determinism=True, merged=True)
    assert after.starts
    assert after.values["benchmark_combo_kernel"] == Value(False, "merge")


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ({"mode": 0}, "mode"),
        ({"mode": "none"}, "mode"),
        ({"backend": "eager"}, "backend"),
        ({"mode": None, "backend": ""}, None),
        ({"mode": "STOCK_TORCH_COMPILE", "backend": "inductor"}, None),
    ],
)
def test_engine_starts_only_where_inductor_is_not_used(config, cause):
    state = resolve(config, vllm=(0, 29), full_determinism=True)
    assert state.conflicts
    assert (state.not_compiled, state.starts) == (cause, cause is not None)


@given(CASES)
def test_merge_never_causes_a_conflict(case):
    assert set(resolved(case, merged=True).conflicts) <= set(resolved(case).conflicts)


@given(CASES)
def test_from_the_fixed_release_only_an_override_gives_the_merge_an_effect(case):
    with_merge, without = (resolved(case, vllm=startup.FIXED_IN, merged=m) for m in (True, False))
    assert plain(with_merge) == plain(without) or without.values["deterministic"].origin == "user"


@given(CASES)
def test_oracle_chain_matches_running_our_merge_first(case):
    config = copy.deepcopy(case.config)
    apply_deterministic_inductor_defaults(config, full_determinism=case.full_determinism)
    ours = resolve(config, vllm=case.vllm, full_determinism=case.full_determinism)
    assert plain(ours) == plain(resolved(case, merged=True))
    assert same(codec.decode(codec.encode(case), ConfigCase).config, case.config)


def test_merge_keeps_the_callers_section_object():
    options = {"max_autotune": True}
    assert apply_deterministic_inductor_defaults({SECTION: options}) is None
    assert options == {"max_autotune": True, **SAFE}


@pytest.mark.parametrize(
    ("config", "switch", "message"),
    [
        ("{}", True, "parse a JSON string first"),
        (None, True, "not NoneType"),
        (3, True, "not int"),
        ({SECTION: []}, True, f"{SECTION} must be a dict"),
        ({}, "false", "not the string 'false'"),
    ],
)
def test_merge_names_bad_input(config, switch, message):
    with pytest.raises(ValueError, match=message):
        apply_deterministic_inductor_defaults(config, full_determinism=switch)


@pytest.mark.parametrize(
    "config", [{SECTION: 1}, {"a": [0] * 2000}, {"a": [[[[[[[[[0]]]]]]]]]}, {"a": float("nan")}]
)
def test_case_refuses_what_it_cannot_store(config):
    with pytest.raises(ValueError, match="config"):
        ConfigCase(config)


def test_merge_and_config_command_do_not_import_torch():
    program = (
        "import sys, maskcheck.fast.determinism, maskcheck.config.verdict;"
        "sys.exit(bool({'torch', 'hypothesis'} & sys.modules.keys()))"
    )
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
