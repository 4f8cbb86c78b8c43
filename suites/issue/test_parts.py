"""The parts of a report that need no process of their own."""

import ast
import builtins
import math
import os
import subprocess

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from maskcheck import registry
from maskcheck.corpus import files
from maskcheck.report.issue import scrub
from maskcheck.reproduction import helpers, inlining, literals
from maskcheck.reproduction.program import Origin, assemble
from maskcheck.reproduction.script import Script
from maskcheck.reproduction.steps import Literal, Shown, Step
from maskcheck.targets.callees import Building
from suites.issue.reports import blocks, shipped
from suites.server.reference import Reference
from suites.server.serving import error, serve

NAMES = {"inf": math.inf, "nan": math.nan}
SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.binary()


@settings(max_examples=40, deadline=None, database=None)
@given(st.lists(st.tuples(st.lists(SCALARS, max_size=3), st.integers(1, 12)), max_size=4))
def test_data_comes_back_from_its_source(runs):
    value = [item for items, times in runs for item in items * times]
    assert repr(eval(literals.source(value, 10**6), NAMES)) == repr(value)


@pytest.mark.parametrize(
    ("array", "text"),
    [
        (np.arange(5, 5000, 5), "list(range(5, 5000, 5))"),
        (np.float32([0.1] + [-np.inf] * 9999), "[0.1] + [-inf] * 9999"),
        (np.float32([0.0] * 6 + [-0.0] * 6), "[0.0] * 6 + [-0.0] * 6"),
        (np.tile([[1], [2]], (500, 1))[:-1], "([[1], [2]]) * 499 + [[1]]"),
    ],
)
def test_a_long_array_is_written_by_its_pattern(array, text):
    assert literals.source(array, 100) == text


def calls_of(values):
    """The script of one call for each value, and what running it passes to the target."""
    steps = [Step((Shown(("target(", Literal(value, "x"), ")"), "digest"),)) for value in values]
    script, passed = Script([steps], None), []
    names = {**vars(helpers), "target": passed.append, "data": script.attached}
    exec("\n".join(script.lines), names | {"show": lambda value: None})
    return script, passed


def test_a_users_text_stays_data_in_the_program():
    texts = ["'); import os; os._exit(3) #", "```\n\N{RIGHT-TO-LEFT OVERRIDE}{x}", '"""\\']
    script, passed = calls_of(texts)
    assert passed == texts
    assert all(line.isprintable() for line in script.lines)


def test_calls_that_repeat_become_a_loop():
    script, passed = calls_of(range(1000))
    assert passed == list(range(1000))
    assert script.lines[1] == "for next_x in list(range(0, 1000)):"
    assert len(script.expected[0]) == 1001


def test_data_that_is_too_long_to_paste_is_attached():
    noise = np.random.default_rng(0).random(5000)
    script, passed = calls_of([noise])
    assert script.lines == ["show(target(data[0]))"]
    assert passed == [noise.tolist()]


def test_a_long_answer_is_shown_as_runs_or_as_counts():
    assert helpers.describe([0] * 40 + [1]) == "[0 (40 times), 1]"
    assert helpers.describe([0, 1, 1] * 40) == "[of 120 in any order, 1 (80 times), 0 (40 times)]"
    assert helpers.allowed_tokens(np.int32([[-(2**31) + 5, 1]])) == ["0 2 31-32"]


@pytest.mark.slow
@pytest.mark.ci
def test_every_adapter_can_be_copied_with_all_that_it_uses():
    for engine in registry.engines():
        for adapter in engine.adapters:
            if engine.package == "maskcheck" or adapter.launch:
                continue
            where = {"device": "cpu", "backend": "", "interpreted": adapter.triton}
            origin = Origin(
                adapter=adapter, spec="", lifted=False, building=Building.NOTHING, **where
            )
            text = assemble(origin, Script([[]], None), "", faithful=True).text()
            tree = ast.parse(text)
            defined = helpers.defined_by(tree) | vars(builtins).keys()
            assert inlining._globals_in(text) - defined == set(), adapter
            imports = [n for n in ast.walk(tree) if isinstance(n, ast.Import | ast.ImportFrom)]
            assert "maskcheck" not in " ".join(map(ast.unparse, imports)), adapter


@pytest.mark.parametrize(
    ("private", "public"),
    [
        ("/data/me/models/x and /data/men", "~/models/x and /data/men"),
        ('"/Users/someone/a" /home/someone', '"~/a" ~'),
        ("(/data/me/env/lib/site-packages/vllm/x.py:3)", "(vllm/x.py:3)"),
        ("Bearer sk-0123456789", "Bearer [hidden]"),
        ("curl https://Inside.example:8000/t/v1/chat", "curl http://127.0.0.1:8080/v1/chat"),
    ],
)
def test_private_text_is_taken_out(monkeypatch, private, public):
    monkeypatch.setenv("HOME", "/data/me")
    monkeypatch.setenv("SOME_API_KEY", "sk-0123456789")
    assert scrub(private, "https://inside.example:8000/t/v1/") == public


@pytest.mark.parametrize(
    ("words", "message"),
    [((), "takes one case file"), ((".",), "takes one case file"), (("no.json",), "No such file")],
)
def test_it_takes_one_case_file(cli, words, message):
    run = cli("replay", *words, "--issue")
    assert (run.status, run.out) == (2, "")
    assert message in run.err


def test_the_target_that_a_file_names_is_never_imported(cli, tmp_path):
    text = shipped("vllm-top-p-drops-lowest").read_text()
    stored = files.read(shipped("vllm-top-p-drops-lowest"))
    (tmp_path / "case.json").write_text(text.replace(f'"{stored.catches}"', '"evil.py:f"'))
    run = cli("replay", "case.json", "--issue")
    assert run.status == 2
    assert "say with --target" in run.err


@pytest.mark.slow
@pytest.mark.ci
def test_a_servers_report_sends_every_round_and_hides_the_key(cli, monkeypatch):
    key, reference = "0123-4567-89ab", Reference()
    case = shipped("server-dot-in-pattern")
    stored = files.read(case).case
    guided = []

    def answer(call):
        if call.headers.get("Authorization") != f"Bearer {key}":
            return error(401)
        if "pattern" in str(call.body):  # Only the last round fails.
            guided.append(call)
            if len(guided) == stored.rounds:
                return error(500, f"``` broken for {key}")
        return reference(call)

    monkeypatch.setenv("MINE", key)
    with serve(answer) as address:
        run = cli("replay", case, "--issue", "--target", address, "--api-key-env", "MINE")
        assert run.status == 1
        assert key not in run.out + run.err
        assert address not in run.out
        guided.clear()
        (commands,) = blocks(run.out, "sh")
        commands = commands.replace("http://127.0.0.1:8080", address)
        env = {**os.environ, "no_proxy": "*"}
        done = subprocess.run(["bash", "-c", commands], env=env, capture_output=True, text=True)
    assert stored.rounds > 1
    assert "broken for" in done.stdout
