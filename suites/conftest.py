import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from maskcheck import registry
from maskcheck.cli import main

ROOT = Path(__file__).parent.parent
EXAMPLE = ROOT / "examples" / "plugin"


@dataclass(frozen=True)
class Run:
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Runs a command in this process, in an empty folder. Its targets still run in workers."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(ROOT)

    def run(*words):
        try:
            status = main(list(map(str, words)))
        except SystemExit as leaving:
            status = leaving.code
        result = Run(status, *capsys.readouterr())
        assert "Traceback" not in result.out + result.err
        return result

    return run


@pytest.fixture
def spawn(tmp_path):
    """Starts `python ...` in an empty folder, and ends it after the test if need be."""
    started = []

    def start(*words, **settings):
        env = {**os.environ, "PYTHONPATH": os.pathsep.join([str(ROOT), *sys.path[1:]])}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        command = [sys.executable, *map(str, words)]
        env |= settings.pop("env", {})
        started.append(subprocess.Popen(command, cwd=tmp_path, env=env, **pipes, **settings))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


def forget_what_was_found():
    for cached in (registry._entry_points, registry.contract, registry.engines):
        cached.cache_clear()


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Leaves what pip would. `.ci/wheel` installs the example with pip itself."""

    def install(entry_points, version="1.0"):
        info = tmp_path / "site" / f"maskcheck_example-{version}.dist-info"
        info.mkdir(parents=True)
        (info / "METADATA").write_text(f"Name: maskcheck-example\nVersion: {version}\n")
        (info / "entry_points.txt").write_text(entry_points)
        monkeypatch.syspath_prepend(info.parent)
        monkeypatch.syspath_prepend(EXAMPLE)
        forget_what_was_found()

    yield install
    forget_what_was_found()
