"""Runs each write-up's Python reproduction whose engine is installed, in a process of its own."""

import re
import signal
import subprocess
import sys

import pytest
from packaging.requirements import Requirement

from maskcheck import registry
from maskcheck.corpus import write_ups

IN_PYTHON = [
    pytest.param(vendor.program(one.reproduction), one.reproduction.needs, id=one.id)
    for vendor in write_ups.vendors()
    for one in vendor.write_ups
    if one.reproduction.needs
]


@pytest.mark.slow
@pytest.mark.parametrize(("program", "needs"), IN_PYTHON)
def test_snippet_prints_what_its_write_up_says(program, needs, tmp_path):
    needs = Requirement(needs)
    if not (version := registry.version_of(needs.name)) or version not in needs.specifier:
        pytest.skip(f"needs {needs}")
    # In a file, since Triton reads the source of a kernel.
    (tmp_path / "snippet.py").write_text(program, encoding="utf-8")
    command = [sys.executable, "-u", tmp_path / "snippet.py"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600)
    # vLLM logs to standard output.
    printed = [x for x in done.stdout.splitlines() if not re.match(r"(INFO|WARNING) \d", x)]
    if done.returncode:
        printed.append(signal.strsignal(-done.returncode) if done.returncode < 0 else done.stderr)
    assert printed == re.findall("# -> (.*)", program)
