"""The control flow of .ci/nightly. A stand-in for Python records each step and runs none."""

import os
import subprocess
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[1] / ".ci" / "nightly"
PYTHON = """#!/bin/sh
case "$*" in
  *device_count*) [ "$GPUS" -ge 2 ] && echo "$GPUS" ;;
  *registry.contracts*) echo --contract=keep-mask ;;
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


def test_every_step_runs_after_a_failure_and_then_it_fails(nightly, tmp_path):
    done, calls = nightly(FAILING="maskcheck replay")
    assert (done.returncode, len(calls)) == (1, 8)
    summary = (tmp_path / "the report" / "summary.md").read_text()
    assert "- corpus: FAILED (exit status 1)" in summary
    assert summary.count(": passed") == 7


@pytest.mark.parametrize(
    "variables", [{"GPUS": "1"}, {"DEVICE": "tpu"}, {"BUDGET": "1h"}, {"SEED": "a b"}], ids=str
)
def test_it_refuses_to_start_without_gpus_or_with_a_bad_setting(nightly, variables):
    done, calls = nightly(**variables)
    assert (done.returncode, calls) == (2, [])
    assert done.stderr.startswith("nightly: ")
