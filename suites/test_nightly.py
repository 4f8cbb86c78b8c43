""".ci/nightly: its control flow, with a Python that only records each step; and then for real, on
the stand-in for GPUs."""

import importlib
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from maskcheck import registry
from maskcheck.report.files import read_report
from maskcheck.runner.results import Result
from suites import standin

SCRIPT = Path(__file__).parents[1] / ".ci" / "nightly"
PYTHON = """#!/bin/sh
case "$*" in
  *device_count*) [ "$GPUS" -ge 1 ] && echo "$GPUS a card" ;;
  *one.ranked*) echo --contract=alone; echo --contract=ranked ;;
  *environments.py\\ list) echo one other ;;
  *expected.py\\ targets*) echo 2 --target=a --target=b ;;
  *) echo "$*" >>"$CALLS"; case "$*" in *"$FAILING"*) exit 1 ;; esac ;;
esac
"""


@pytest.fixture
def nightly(tmp_path):
    (tmp_path / "python3").write_text(PYTHON)
    (tmp_path / "python3").chmod(0o755)
    for engine in ("one", "other"):
        (tmp_path / engine / "bin").mkdir(parents=True)
        (tmp_path / engine / "bin/python").symlink_to(tmp_path / "python3")
    (calls := tmp_path / "calls").touch()

    def run(**variables):
        env = {
            "PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}",
            "REPORT": tmp_path / "the report",
            "EXAMPLES": tmp_path / "examples",
            "ENVIRONMENTS": tmp_path,
            "CALLS": calls,
            "GPUS": "8",
            "FAILING": "no step",
            **variables,
        }
        done = subprocess.run(["bash", SCRIPT], env=env, capture_output=True, text=True)
        return done, calls.read_text().splitlines()

    return run


def test_it_asks_for_two_ranks_and_for_all_gpus_and_allows_no_skips(nightly):
    done, calls = nightly(SEED="7", BUDGET="100")
    assert done.returncode == 0
    assert "seed 7" in done.stdout
    for wanted in ("--world-size 2 ", "--world-size 8 ", "--budget 70 ", "--require-gpus"):
        assert sum(wanted in call for call in calls) == 1
    checks = [call for call in calls if call.startswith("-m maskcheck ")]
    assert [call.split("--device ")[1].split()[0] for call in checks] == ["cuda"] * 4 + ["auto"] * 2


def test_each_engine_is_installed_searched_and_asked_whether_its_targets_ran(nightly):
    done, calls = nightly(ENGINES="other", ENGINE_BUDGET="7", CASES="5")
    install, search, ran = (
        call for call in calls if "other" in call and "report.files" not in call
    )
    assert install.startswith(".ci/environments.py install other ")
    assert "run --target=a --target=b " in search
    assert "--examples 5 --budget 14 " in search
    assert ran.startswith(".ci/expected.py ran other cuda ")
    assert "- one: not run, since ENGINES leaves it out" in done.stdout


def test_an_environment_that_is_gone_fails_the_job(nightly, tmp_path):
    (tmp_path / "one/bin/python").unlink()
    done, _ = nightly(SKIP="install-*")
    assert done.returncode == 1
    assert "- one: FAILED" in done.stdout
    assert "- other-ran: passed" in done.stdout


def test_no_report_is_expected_of_a_search_that_is_skipped(nightly):
    _, calls = nightly(SKIP="ranks-8")
    (ran,) = (call for call in calls if "expected.py ran main" in call)
    assert "ranks-2" in ran
    assert "ranks-8" not in ran


def test_on_one_gpu_it_says_that_the_tests_for_two_did_not_run(nightly):
    done, calls = nightly(GPUS="1")
    assert done.returncode == 0
    assert sum("-m gpu and not nccl" in call for call in calls) == 1
    assert "nccl-tests: not run" in done.stdout


def test_every_step_runs_after_a_failure_and_then_it_fails(nightly, tmp_path):
    done, calls = nightly(FAILING="maskcheck replay")
    assert (done.returncode, len(calls)) == (1, 14)
    summary = (tmp_path / "the report" / "summary.md").read_text()
    assert "- corpus: FAILED (exit status 1)" in summary
    assert summary.count(": passed") == 13


@pytest.mark.parametrize(
    "variables",
    [
        {"GPUS": "0"},
        {"DEVICE": "tpu"},
        {"BUDGET": "1h"},
        {"SEED": "a b"},
        {"ENGINES": "on"},
        {"CASES": "0"},
    ],
    ids=str,
)
def test_it_refuses_to_start_without_gpus_or_with_a_bad_setting(nightly, variables):
    done, calls = nightly(**variables)
    assert (done.returncode, calls) == (2, [])
    assert done.stderr.startswith("nightly: ")


@pytest.fixture
def expected(monkeypatch):
    """`.ci/expected.py`, on a machine with a CPU build of torch."""
    monkeypatch.syspath_prepend(SCRIPT.parent)
    monkeypatch.delenv("CONTRACTS", raising=False)
    monkeypatch.setattr("torch.version.cuda", None)
    return importlib.import_module("expected")


@pytest.mark.parametrize(
    ("installed", "split", "input_batch"),
    [("0.35.0", True, False), ("0.24.0", False, True), ("", True, True), ("9.0", True, True)],
)
def test_only_a_supported_release_excuses_a_target(
    expected, monkeypatch, installed, split, input_batch
):
    monkeypatch.setattr(registry, "version_of", lambda package: installed)
    names = {adapter.name for adapter in expected.expected("vllm-for-verl", "cpu")}
    assert "vllm-sort" in names
    assert ("vllm-triton-split" in names, "vllm-input-batch" in names) == (split, input_batch)


def test_with_real_cuda_the_servers_and_flashinfer_are_expected_too(expected, monkeypatch):
    def names():
        return {adapter.name for adapter in expected.expected("vllm", "cuda")}

    on_the_stand_in = names()
    monkeypatch.setattr("torch.version.cuda", "13.0")
    assert {"vllm-serve", "flashinfer-logits"} <= names() - on_the_stand_in


def test_a_target_that_is_absent_or_did_not_run_each_time_is_named(expected, monkeypatch):
    ran, half, absent = adapters = expected.expected("verl", "cpu")[:3]
    results = [
        Result(contract=adapter.contract, target=adapter.name, not_run=reason)
        for adapter, reason in ((ran, ""), (half, ""), (half, "it moved"))
    ]
    monkeypatch.setattr(expected, "read_report", lambda path: SimpleNamespace(results=results))
    assert expected.not_run(adapters, ["report"]) == [
        f"{half.contract} {half.name} did not run: it moved",
        f"{absent.contract} {absent.name} did not run: it is not in the report",
    ]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("gpus", "groups"),
    [
        pytest.param(1, {(1, "nccl"), (2, "gloo with CUDA tensors")}, marks=pytest.mark.ci),
        (2, {(2, "nccl")}),
    ],
    ids=["one stand-in GPU", "two stand-in GPUs"],
)
def test_the_device_logic_on_the_stand_in(tmp_path, gpus, groups):
    settings = {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "DEVICE": "cuda",
        "BUDGET": "1",
        "CASES": "10",
        "ENGINES": "none",
        "SEED": "0",
        "REPORT": tmp_path / "report",
        "EXAMPLES": tmp_path / "examples",
        # One on a device, one that never uses a device, and one with ranks.
        "CONTRACTS": "bitmask-valid determinism-config sharded-keep-mask",
        "SKIP": "gpu-tests benchmarks",  # Those need a real GPU.
    }
    env = os.environ | standin.environment(gpus) | settings
    done = subprocess.run(["bash", SCRIPT], env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert f"on {gpus} x {standin.NAME}" in (tmp_path / "report/summary.md").read_text()

    def ours(steps):
        folders = [path.parent for path in tmp_path.glob(f"report/steps/{steps}/report.json")]
        results = [result for folder in folders for result in read_report(folder).results]
        return [result for result in results if result.target == "fast"]

    for step in ("corpus", "matrix"):
        where = {result.contract: result.where for result in ours(step)}
        assert (where["bitmask-valid"], where["determinism-config"]) == ("cuda", "cpu")
    assert {(result.world_size, result.where) for result in ours("ranks-*")} == groups
