"""The merge and start-up oracles against the tables of the manual's determinism-config page."""

import pytest

from maskcheck.oracle import startup
from maskcheck.oracle.determinism import additions, same

SECTION = "inductor_compile_config"
PROFILING = "profile_bandwidth_with_do_bench_using_profiling"


def resolve(options, **settings):
    settings = {"vllm": (0, 32), "full_determinism": True} | settings
    return startup.resolve({SECTION: options}, **settings)


@pytest.mark.parametrize(
    ("options", "followed"),
    [({}, False), ({"deterministic": True}, False), ({"deterministic": False}, True)],
)
def test_benchmarking_returns_only_where_an_override_is_off_and_followed(options, followed):
    safe = {"combo_kernels": True, "benchmark_combo_kernel": False}
    assert additions({SECTION: options}, True) == safe
    assert additions({SECTION: options}, True, follow_override=True) == safe | {
        "benchmark_combo_kernel": followed
    }


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (True, 1),
        (1, 2),
        ({"a": True}, {"a": 1}),
        ({"a": 1}, {"a": 1, "b": 1}),
        ({}, None),
        ([True], [1]),
        ([1], [1, 1]),
        ([], None),
    ],
)
def test_configs_that_differ_in_type_value_or_size_are_not_the_same(one, other):
    assert not same(one, other)
    assert not same(other, one)


@pytest.mark.parametrize("override", [True, False])
def test_from_the_fixed_release_vllm_follows_the_override(override):
    state = resolve({"deterministic": override}, full_determinism=not override)
    assert state.values["benchmark_combo_kernel"] == startup.Value(not override, "vllm")
    assert state.starts


@pytest.mark.parametrize(
    "options",
    [
        {"combo_kernels": True, "benchmark_combo_kernel": True},
        {"benchmark_fusion": True},
        {"triton.multi_kernel": 1},
        {"profile_bandwidth": True, PROFILING: True},
        {"autoheuristic_collect.pad_mm": True},
    ],
)
def test_each_refusal_needs_all_of_its_options(options):
    assert [set(conflict.options) for conflict in resolve(options).conflicts] == [set(options)]
    for missing in options:
        assert resolve({name: options[name] for name in options.keys() - {missing}}).starts


def test_only_options_that_are_on_are_noted_as_disregarded():
    on_by_default = {"shape_padding", "dynamic_scale_rblock"}
    assert set(resolve({}).silenced) == on_by_default
    for name in (
        "max_autotune",
        "max_autotune_gemm",
        "coordinate_descent_tuning",
        "reorder_for_compute_comm_overlap",
    ):
        assert set(resolve({name: True}).silenced) == on_by_default | {name}


def test_modes_have_vllms_names_and_numbers():
    names = ["NONE", "STOCK_TORCH_COMPILE", "DYNAMO_TRACE_ONCE", "VLLM_COMPILE"]
    assert [startup.mode({"mode": name}) for name in names] == [0, 1, 2, 3]
    assert startup.mode({}) == 3


def test_enforce_eager_is_named_as_the_reason_that_nothing_compiles():
    assert resolve({}, enforce_eager=True).not_compiled == "enforce_eager"
