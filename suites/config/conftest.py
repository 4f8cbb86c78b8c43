import argparse
import json
import re
import sys

import pytest
import yaml

from maskcheck.config import command, environment


@pytest.fixture
def judge(tmp_path, capsys, monkeypatch, request):
    """Runs the command in an empty folder. Gives its status, and its output with single spaces."""
    monkeypatch.chdir(tmp_path)
    if not request.path.name.startswith("test_engines"):
        monkeypatch.setitem(sys.modules, "verl", None)  # Hides a verl that is installed.
    for name in environment.WATCHED:
        monkeypatch.delenv(name, raising=False)

    def run(*words, engine="vllm==0.30.0"):
        parser = argparse.ArgumentParser()
        command.add_arguments(parser)
        options = ["--engine", engine] if engine else []
        status = command.run(parser.parse_args([*options, *map(str, words)]))
        return status, re.sub(" +", " ", capsys.readouterr().out)

    return run


@pytest.fixture
def check(judge, tmp_path):
    """The same, on a file with the given content."""

    def run(content, *options, name="config.yaml", **settings):
        if not isinstance(content, str | bytes):
            content = json.dumps(content) if name.endswith(".json") else yaml.safe_dump(content)
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return judge(tmp_path / name, *options, **settings)

    return run


@pytest.fixture
def script(check):
    return lambda text, *options, **settings: check(text, *options, name="run.sh", **settings)
