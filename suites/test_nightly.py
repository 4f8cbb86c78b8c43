""".ci/nightly: its control flow, with a Python that only records each step; and then for real, on
the stand-in for GPUs."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from maskcheck.report.files import read_report
from suites import standin

SCRIPT = Path(__file__).parents[1] / ".ci" / "nightly"
PYTHON = """#!/bin/sh
case "$*" in
  *device_count*) [ "$GPUS" -ge 1 ] && echo "$GPUS a card" ;;
  *one.ranked*) echo --contract=alone; echo --contract=ranked ;;
  *) echo "$*" >>"$CALLS"; case "$*" in *"$FAILING"*) exit 1 ;; esac ;;
esac
"""


@pytest.fixture
def nightly(tmp_path):
    (tmp_path / "python3").write_text(PYTHON)
    (tmp_path / "python3").chmod(0o755)
    (calls := tmp_path / "calls").touch()

    def run(**variables):
        env = {
            "PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}",
            "REPORT": tmp_path / "the report",
            "EXAMPLES": tmp_path / "examples",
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
    assert all("--device cuda" in call for call in calls if call.startswith("-m maskcheck "))


def test_on_one_gpu_it_says_that_the_tests_for_two_did_not_run(nightly):
    done, calls = nightly(GPUS="1")
    assert done.returncode == 0
    assert sum("-m gpu and not nccl" in call for call in calls) == 1
    assert "nccl-tests: not run" in done.stdout


def test_every_step_runs_after_a_failure_and_then_it_fails(nightly, tmp_path):
    done, calls = nightly(FAILING="maskcheck replay")
    assert (done.returncode, len(calls)) == (1, 8)
    summary = (tmp_path / "the report" / "summary.md").read_text()
    assert "- corpus: FAILED (exit status 1)" in summary
    assert summary.count(": passed") == 7


@pytest.mark.parametrize(
    "variables", [{"GPUS": "0"}, {"DEVICE": "tpu"}, {"BUDGET": "1h"}, {"SEED": "a b"}], ids=str
)
def test_it_refuses_to_start_without_gpus_or_with_a_bad_setting(nightly, variables):
    done, calls = nightly(**variables)
    assert (done.returncode, calls) == (2, [])
    assert done.stderr.startswith("nightly: ")


@pytest.mark.slow
@pytest.mark.ci
@pytest.mark.parametrize(
    ("gpus", "groups"),
    [(1, {(1, "nccl"), (2, "gloo with CUDA tensors")}), (2, {(2, "nccl")})],
    ids=["one stand-in GPU", "two stand-in GPUs"],
)
def test_the_device_logic_on_the_stand_in(tmp_path, gpus, groups):
    settings = {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "DEVICE": "cuda",
        "BUDGET": "1",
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
