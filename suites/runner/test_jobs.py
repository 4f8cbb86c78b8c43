"""`maskcheck run --jobs` gives the same results as one check after another."""

import dataclasses
import os
import signal
import sys
import time

import pytest

from maskcheck.runner import jobs
from maskcheck.runner.matrix import run_matrix
from maskcheck.runner.options import Options
from maskcheck.runner.results import Result

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux runs jobs")


def no_progress(contract, target):
    return lambda done, planned: None


def task(name, work):
    def run(progress):
        try:
            work()
        except KeyboardInterrupt:
            return Result(contract="c", target=name, interrupted=True)
        return Result(contract="c", target=name)

    return jobs.Task("c", name, run)


@pytest.mark.slow
@pytest.mark.ci
def test_two_jobs_give_the_results_of_one():
    def results(count):
        options = Options(examples=30, jobs=count, device="cpu")
        contracts = ["keep-mask", "bitmask-valid", "determinism-config"]
        found = run_matrix(contracts, ["fast"], options, no_progress)
        return [dataclasses.replace(result, seconds=0) for result in found]

    alone = results(1)
    assert [result.status for result in alone] == ["pass"] * 3
    assert results(2) == alone


def test_results_keep_their_order_and_a_job_that_dies_loses_only_its_task():
    tasks = [
        task("slow", lambda: time.sleep(0.2)),
        task("dies", lambda: os._exit(1)),
        task("quick", lambda: None),
    ]
    slow, dies, quick = jobs.run_all(tasks, 2, no_progress)
    assert (slow.target, slow.status, quick.target, quick.status) == (
        "slow",
        "pass",
        "quick",
        "pass",
    )
    assert dies.problems == ("c dies: the process that checked it died",)


def test_ctrl_c_keeps_what_had_started(tmp_path):
    def stuck():
        (tmp_path / "started").touch()
        time.sleep(600)

    def interrupts_the_run():
        while not (tmp_path / "started").exists():
            time.sleep(0.01)
        os.kill(os.getppid(), signal.SIGINT)
        time.sleep(600)

    tasks = [task("a", stuck), task("b", interrupts_the_run), task("never", stuck)]
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        results = jobs.run_all(tasks, 2, no_progress)
        assert [next(results).interrupted for _ in "ab"] == [True, True]
        with pytest.raises(KeyboardInterrupt):
            next(results)
    finally:
        signal.signal(signal.SIGINT, before)


@pytest.mark.parametrize(
    ("device", "gpus", "count"), [("auto", 1, 1), ("auto", 0, 8), ("cpu", 1, 8)]
)
def test_by_default_checks_take_turns_on_a_gpu(monkeypatch, device, gpus, count):
    monkeypatch.setattr("os.sched_getaffinity", lambda pid: range(64))
    monkeypatch.setattr("torch.cuda.device_count", lambda: gpus)
    assert jobs.default_count(device) == count
