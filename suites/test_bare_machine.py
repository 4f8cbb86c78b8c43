"""A bare GPU image lacks the packages that only one contract or command needs."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
# shfmt-py has no module. It is a program that is found through the package's metadata.
HIDE = """
import sys
from importlib.metadata import Distribution

hidden = ("jsonschema", "referencing", "regex", "xgrammar", "shfmt-py")
sys.modules.update(dict.fromkeys(hidden))
find = Distribution.from_name
Distribution.from_name = lambda name: find(f"{name}-hidden" if name in hidden else name)
"""


@pytest.fixture
def python(tmp_path):
    """Runs Python with those packages missing, in its workers too."""
    (tmp_path / "sitecustomize.py").write_text(HIDE)
    env = {**os.environ, "PYTHONPATH": f"{tmp_path}{os.pathsep}{ROOT}"}

    def run(words):
        command = [sys.executable, "-m", *words.split()]
        return subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)

    return run


@pytest.mark.parametrize(
    ("words", "shown"),
    [
        ("maskcheck list", "json-schema/sound"),
        ("maskcheck check keep-mask fast --examples 1 --no-corpus", "PASS keep-mask"),
        pytest.param("benchmarks.gpu --list", "kernels", marks=[pytest.mark.slow, pytest.mark.ci]),
    ],
)
def test_other_commands_work(python, words, shown):
    run = python(words)
    assert run.returncode == 0, run.stderr
    assert shown in run.stdout


@pytest.mark.parametrize(
    "more", ['--schema {"type":"null"}', pytest.param("", marks=[pytest.mark.slow, pytest.mark.ci])]
)
def test_json_schema_names_what_it_lacks(python, more):
    run = python(f"maskcheck check json-schema suites.json_schema.planted:careful {more}")
    assert (run.returncode, run.stdout) == (2, "")
    assert "pip install jsonschema referencing regex" in run.stderr
