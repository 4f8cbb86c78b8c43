"""Reads a report as a maintainer would, and runs its program."""

import os
import re
import subprocess
import sys
from pathlib import Path

from suites.conftest import ROOT

WRONG = Path(__file__).with_name("wrong.py")


def shipped(name):
    return next(ROOT.glob(f"maskcheck/contracts/*/corpus/*/{name}.json"))


def blocks(report, language):
    found = re.findall(rf"^(`{{3,}}){language}\n(.*?)\n\1$", report, re.DOTALL | re.MULTILINE)
    return [text for _, text in found]


def run_program(report, folder):
    """In a process in which importing maskcheck fails. Attachments lie beside the program."""
    barrier = folder / "barrier"
    barrier.mkdir(exist_ok=True)
    (barrier / "maskcheck.py").write_text("raise ImportError('maskcheck is not installed')")
    place = folder / "reports/latest/attachments"
    place.mkdir(parents=True, exist_ok=True)
    (program,) = blocks(report, "python") or [path.read_text() for path in place.glob("*.py")]
    assert not re.search(r"(import|from) maskcheck", program)
    (place / "repro.py").write_text(program, encoding="utf-8")

    launcher = []
    if ranks := re.search(r"torchrun --standalone --nproc-per-node (\d+)", report):
        launcher = ["-m", "torch.distributed.run", "--standalone", "--local-addr", "127.0.0.1"]
        launcher += ["--nproc-per-node", ranks[1]]
    paths = os.pathsep.join([str(barrier), str(ROOT), *sys.path[1:]])
    env = {**os.environ, "PYTHONPATH": paths, "GLOO_SOCKET_IFNAME": "lo"}
    command = [sys.executable, *launcher, "repro.py"]
    return subprocess.run(command, cwd=place, env=env, capture_output=True, text=True, timeout=600)


def assert_it_prints_what_it_says(report, folder):
    """Returns what the program printed."""
    done = run_program(report, folder)
    assert done.returncode == 0, done.stderr
    said = [line for line in blocks(report, "text")[-1].splitlines() if "more lines" not in line]
    assert said
    assert [line for line in said if line.removesuffix("...") not in done.stdout] == []
    return done.stdout
