"""The real programs. `.ci/servers` installs them, and runs these tests."""

import contextlib
import os
import subprocess

import pytest

from maskcheck import registry
from maskcheck.contracts.servers.launching import Launched
from maskcheck.corpus import write_ups
from maskcheck.runner import shrinking
from maskcheck.runner.check import run_check
from maskcheck.runner.options import Options
from suites.server import echoing
from suites.server.serving import forward_to, serve

pytestmark = [pytest.mark.slow, pytest.mark.servers]

IN_A_SHELL = [
    (vendor, one)
    for vendor in write_ups.vendors()
    for one in vendor.write_ups
    if one.reproduction.server
]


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


@pytest.mark.parametrize("name", sorted({one.reproduction.server for _, one in IN_A_SHELL}))
def test_curl_shows_what_each_write_up_says(name):
    server, missed = Launched(bundled(name).adapter.launch), []
    with contextlib.ExitStack() as stack:
        stack.callback(server.stop)
        server.start()
        for vendor, one in IN_A_SHELL:
            if one.reproduction.server == name:
                script = vendor.program(one.reproduction)
                script = script.replace("http://127.0.0.1:8080", server.address)
                missed += [(one.id, *pair) for pair in replies(script) if pair[0] not in pair[1]]
    assert missed == []


def replies(script):
    """What each command should print a part of, and what it printed."""
    lines = script.splitlines()
    functions = "".join(f"{line}\n" for line in lines if "  # -> " not in line)
    for command, wanted in (line.split("  # -> ") for line in lines if "  # -> " in line):
        env = {**os.environ, "no_proxy": "*"}
        done = subprocess.run(["bash", "-c", functions + command], capture_output=True, env=env)
        yield wanted, done.stdout.decode()


@pytest.fixture(scope="module")
def llama_server_on_the_echo():
    server = Launched(bundled("llama-server").adapter.launch, echo=True)
    with contextlib.ExitStack() as stack:
        stack.callback(server.stop)
        server.start()
        yield forward_to(server.address)


def test_llama_server_enforces_a_schema_and_a_grammar(llama_server_on_the_echo):
    options = Options(schema=echoing.EVERY_INPUT["schema"], grammar=echoing.GRAMMAR)
    with serve(llama_server_on_the_echo) as address:
        result = run_check("server", address, options)
    assert (result.findings, result.problems) == ((), ())


@pytest.mark.parametrize("name", ["own-max-length-dropped", "own-grammar-ignored"])
def test_a_fault_in_front_of_llama_server_is_caught(name, llama_server_on_the_echo):
    fault = echoing.FAULTS[name]
    with serve(fault.in_front_of(llama_server_on_the_echo)) as address:
        result = run_check("server", address, Options(**fault.inputs))
    assert {finding.property for finding in result.findings} == {f"server/{fault.breaks}"}
