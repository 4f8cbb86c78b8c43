"""Holds the start-up oracle to the installed torch.

On a GPU, torch.compile runs as it is. On a CPU it runs with three substitutions: CPU nodes are
grouped for combo kernels, the C++ back end gets a `benchmark_fused_nodes` that calls the real
benchmarker, and compilation stops before code generation, which has no combo kernels for a CPU.
"""

import contextlib
import functools
import itertools
import math
from unittest import mock

import pytest
import torch
from torch._inductor import config as inductor

from maskcheck.fast import apply_deterministic_inductor_defaults
from maskcheck.oracle import startup

pytestmark = pytest.mark.skipif(
    not torch.__version__ >= "2.10", reason="Inductor's deterministic mode needs torch 2.10"
)

SECTION = "inductor_compile_config"
KEYS = ("combo_kernels", "benchmark_combo_kernel")
REFUSAL = "In the deterministic mode of Inductor"
KEY_STATES = [
    {key: value for key, value in zip(KEYS, values, strict=True) if value != "unset"}
    for values in itertools.product(("unset", True, False), repeat=2)
]
DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)]


def global_state():
    return (
        torch.are_deterministic_algorithms_enabled(),
        torch.is_deterministic_algorithms_warn_only_enabled(),
        *(getattr(inductor, name) for name in ("deterministic", "force_disable_caches", *KEYS)),
    )


@pytest.fixture(autouse=True)
def _global_state_is_left_alone():
    before = global_state()
    yield
    assert global_state() == before


@contextlib.contextmanager
def determinism(on):
    enabled, warn_only, flag = global_state()[:3]
    torch.use_deterministic_algorithms(on, warn_only=True)  # As verl calls it.
    try:
        yield
    finally:
        torch.use_deterministic_algorithms(enabled, warn_only=warn_only)
        inductor.deterministic = flag


@contextlib.contextmanager
def combo_kernels_on_a_cpu():
    from torch._inductor import scheduler
    from torch._inductor.codegen.cpp import CppScheduling
    from torch._inductor.runtime.benchmarking import InductorBenchmarker

    def benchmark(self, nodes):
        try:
            InductorBenchmarker().benchmark_gpu(lambda: None)
        except (RuntimeError, AssertionError) as error:
            # Past the guard, the benchmarker finds that there is no GPU.
            if REFUSAL in str(error):
                raise
        return math.inf, ""

    with (
        mock.patch.object(
            scheduler.ForeachKernelSchedulerNode,
            "group_algorithm_for_combo_kernels",
            lambda scheduled: scheduled._topological_sort_nodes(),
        ),
        mock.patch.object(CppScheduling, "benchmark_fused_nodes", benchmark, create=True),
        mock.patch.object(scheduler.Scheduler, "codegen", side_effect=RuntimeError("scheduled")),
        # Inductor would otherwise build test programs to pick an instruction set.
        inductor.patch({"cpp.vec_isa_ok": False}),
    ):
        yield


@functools.cache
def refuses(options, full_determinism, device):
    """Whether a real compilation, with cold caches, ends in Inductor's refusal."""

    def independent_kernels(a, b):
        return a.sin(), b.cos()

    inputs = torch.ones(8, 8, device=device), torch.ones(5, 3, device=device)
    route = combo_kernels_on_a_cpu() if device == "cpu" else contextlib.nullcontext()
    try:
        with determinism(full_determinism), inductor.patch(force_disable_caches=True), route:
            torch.compile(independent_kernels, options=dict(options), fullgraph=True)(*inputs)
    except torch._inductor.exc.InductorError as error:
        if REFUSAL not in str(error) and str(error.inner_exception) != "scheduled":
            raise
        return REFUSAL in str(error)
    finally:
        torch._dynamo.reset()
    return False


def agree(user, full_determinism, vllm, merged, device):
    config = {SECTION: dict(user)}
    predicted = startup.resolve(config, vllm=vllm, full_determinism=full_determinism, merged=merged)
    if merged:
        apply_deterministic_inductor_defaults(config, full_determinism=full_determinism)
    options = config[SECTION]
    # test_engines.py holds these defaults to the real vLLM.
    options |= startup.vllm_defaults(options, vllm, full_determinism)
    return predicted.starts != refuses(tuple(sorted(options.items())), full_determinism, device)


@pytest.mark.slow
@pytest.mark.ci
@pytest.mark.parametrize("device", DEVICES)
def test_oracle_agrees_with_inductor_on_all_72_combinations(device):
    grid = list(itertools.product(KEY_STATES, (True, False), ((0, 29), (0, 35)), (True, False)))
    assert len(grid) == 72
    assert [point for point in grid if not agree(*point, device)] == []
    assert refuses(tuple((key, True) for key in sorted(KEYS)), True, device)


@pytest.mark.parametrize("device", DEVICES)
def test_deterministic_option_overrides_the_flag_either_way(device):
    for override, vllm in itertools.product((True, False), ((0, 29), (0, 35))):
        assert agree({"deterministic": override}, not override, vllm, False, device)


def test_use_deterministic_algorithms_sets_inductors_flag():
    for on in (True, False):
        with determinism(on):
            assert inductor.deterministic is on


def test_real_guard_refuses_each_way_of_benchmarking():
    from torch._inductor.fx_passes import pad_mm
    from torch._inductor.runtime.benchmarking import InductorBenchmarker
    from torch._inductor.utils import do_bench_using_profiling

    for time in (
        InductorBenchmarker().benchmark_gpu,
        do_bench_using_profiling,
        pad_mm.get_do_bench(),
    ):
        with determinism(True), pytest.raises(RuntimeError, match=REFUSAL):
            time(lambda: None)


@pytest.mark.parametrize("name", startup.INDUCTOR_DEFAULTS)
def test_option_exists_with_the_default_we_state(name):
    if name.startswith("autoheuristic_collect.") and not torch.__version__ >= "2.13":
        pytest.skip("this option is checked from torch 2.13")
    assert inductor.get_config_copy()[name] == startup.INDUCTOR_DEFAULTS[name]


def test_no_real_option_is_taken_for_a_misspelling():
    from maskcheck.config.launches import find

    options = {name: None for name in inductor.get_config_copy() if "autoheuristic" not in name}
    assert find({SECTION: options})[0].config == {SECTION: options}


def test_torch_compile_rejects_a_flag_that_is_not_a_bool():
    for value in None, 1:
        with pytest.raises(RuntimeError, match="Unexpected type"):
            torch.compile(abs, options={"combo_kernels": value})
