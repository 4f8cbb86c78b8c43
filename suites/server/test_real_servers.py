"""The real programs. `.ci/servers` installs them, and runs these tests."""

import contextlib
import os
import re
import subprocess

import pytest

from maskcheck import registry
from maskcheck.contracts.servers.launching import Launched
from maskcheck.runner import shrinking
from maskcheck.runner.check import run_check
from maskcheck.runner.options import Options
from suites.conftest import ROOT

pytestmark = [pytest.mark.slow, pytest.mark.servers]

_SECTION = (ROOT / "docs/findings.md").read_text().partition("\n## Servers\n")[2]
FUNCTIONS, *_BLOCKS = re.findall(r"```sh\n(.*?)```", _SECTION.partition("\n## ")[0], re.DOTALL)
SNIPPETS = {re.match(r"# Needs (.*)", block)[1]: block for block in _BLOCKS}


def bundled(name):
    target = registry.bundled("server")[name]
    if reason := target.why_unavailable():
        (pytest.fail if "MASKCHECK_REQUIRE_SERVERS" in os.environ else pytest.skip)(reason)
    return target


@pytest.mark.parametrize(
    ("name", "examples", "conventions"),
    [
        ("transformers-serve", 1, {"temperature": ("first",)}),
        ("llama-server", None, {"temperature": ("last",), "log-probs": ("raw",)}),
        ("ollama", None, {"temperature": ("last",), "prompt": ("every-penalty",)}),
        ("llama-server-draft", 20, {}),
        ("ollama-new-engine", 20, {"temperature": ("first",)}),
    ],
)
def test_a_server_has_its_known_findings_and_no_other(name, examples, conventions, monkeypatch):
    bundled(name)
    monkeypatch.setattr(shrinking, "_SECONDS", 0)
    options = Options(examples=examples, known=registry.known_files(), shipped=examples != 1)
    result = run_check("server", name, options)
    assert [(one.sentence, one.details) for one in result.findings] == []
    assert not result.problems
    assert result.known
    assert [known.id for known in result.known if not known.reproduces] == []
    assert conventions.items() <= result.conventions.items()


@pytest.mark.parametrize("name", SNIPPETS)
def test_curl_shows_what_the_page_says(name):
    lines = SNIPPETS[name].splitlines()
    commands = [line.split("  # -> ") for line in lines if "  # -> " in line]
    functions = FUNCTIONS + "".join(f"{line}\n" for line in lines if "  # -> " not in line)
    server = Launched(bundled(name).adapter.launch)
    with contextlib.ExitStack() as stack:
        stack.callback(server.stop)
        server.start()
        functions = functions.replace("http://127.0.0.1:8080", server.address)
        env = {**os.environ, "no_proxy": "*"}
        printed = [
            subprocess.run(["bash", "-c", functions + command], capture_output=True, env=env).stdout
            for command, _ in commands
        ]
    shown = zip(commands, map(bytes.decode, printed), strict=True)
    assert [(wanted, came) for (_, wanted), came in shown if wanted not in came] == []
