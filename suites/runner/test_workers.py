"""A forked worker behaves as one that was started afresh."""

import contextlib
import os
import sys
import time
from pathlib import Path

import pytest

from maskcheck.runner.workers import forks
from maskcheck.runner.workers.processes import Processes
from maskcheck.targets.naming import Naming

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks its workers")

PROBE = """
import random, numpy, torch
with open("seen", "a") as file:
    print(random.random(), numpy.random.rand(), torch.rand(1).item(), hash("a"), file=file)
def valid(row, vocab_size): ...
"""
IDENTIFY = ("identify", ("probe.py:valid", ["bitmask-valid"], False, Naming()))


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (tmp_path / "probe.py").write_text(PROBE)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.slow
@pytest.mark.ci
@pytest.mark.parametrize("template_starts", [True, False])
def test_ranks_run_in_the_callers_folder_with_their_own_random_numbers_and_hashes(
    folder, monkeypatch, template_starts
):
    env = {name: value for name, value in os.environ.items() if name != "PYTHONHASHSEED"}
    if not template_starts:
        monkeypatch.setattr(forks, "_SERVE", "sys:exit")
        env["ANOTHER_TEMPLATE"] = "1"
    with contextlib.closing(Processes({0: 0, 1: 1}, env)) as ranks:
        assert {isinstance(p.popen, forks.Forked) for p in ranks._all} == {template_starts}
        assert ranks.ask(IDENTIFY, 180) == ["bitmask-valid"] * 2
    assert len(set((folder / "seen").read_text().split())) == 8


@pytest.mark.slow
@pytest.mark.ci
def test_a_worker_whose_template_was_killed_is_lost_and_the_next_one_starts(folder):
    with contextlib.closing(Processes({0: 0}, os.environ)) as worker:
        worker.ask(IDENTIFY, 180)
        template = worker._all[0].popen._template._popen
        template.kill()
        template.wait()
        assert worker.ask(IDENTIFY, 180)[0].died == "died of SIGKILL"
    with contextlib.closing(Processes({0: 0}, os.environ)) as worker:
        assert worker.ask(IDENTIFY, 180) == ["bitmask-valid"]


FORKING_CALLER = """
import multiprocessing, maskcheck
def check():
    maskcheck.check("bitmask-valid", "fast", examples=40, device="cpu")
check()
children = [multiprocessing.get_context("fork").Process(target=check) for _ in range(2)]
for child in children:
    child.start()
for child in children:
    child.join()
check()
print([child.exitcode for child in children])
"""


@pytest.mark.slow
@pytest.mark.ci
def test_forks_of_the_caller_do_not_share_its_idle_worker(spawn):
    out, err = spawn("-c", FORKING_CALLER).communicate()
    assert out.endswith("[0, 0]\n"), err


def running(pid):
    with contextlib.suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    return False


def test_a_hung_worker_and_its_template_end_when_the_caller_is_killed(spawn, tmp_path):
    (tmp_path / "stuck.py").write_text(
        "import os, pathlib, time\n"
        "pathlib.Path('part').write_text(f'{os.getpid()} {os.getppid()}')\n"
        "os.rename('part', 'pids')\n"
        "time.sleep(600)\n"
    )
    caller = spawn("-m", "maskcheck", "check", "bitmask-valid", "stuck.py:valid")
    while not (tmp_path / "pids").exists():
        assert caller.poll() is None
        time.sleep(0.05)
    caller.kill()
    pids, deadline = (tmp_path / "pids").read_text().split(), time.monotonic() + 60
    while any(map(running, pids)):
        assert time.monotonic() < deadline
        time.sleep(0.05)
