"""The pytest plugin, in pytest runs of its own."""

import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

import maskcheck
from maskcheck import registry
from maskcheck.report.files import read_report

CHECKS = """
import os, pytest, maskcheck

def counts_tail_bits(row, vocab_size):
    return bool(row.any())

@maskcheck.parametrize("bitmask-valid", counts_tail_bits, examples=20)
def test_each(check):
    check()

def test_whole(tmp_path, monkeypatch):
    import maskcheck.fast
    monkeypatch.chdir(tmp_path)
    maskcheck.check("bitmask-valid", maskcheck.fast.row_has_valid_token, examples=5)
"""
IDS = [f"bitmask-valid/{p.name}" for p in registry.contract("bitmask-valid").properties]


@pytest.fixture
def run(pytester, monkeypatch):
    """Runs pytest with this plugin and none that was not named, installed or not."""
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setenv("PYTHONPATH", str(Path(maskcheck.__file__).parents[1]), prepend=os.pathsep)
    monkeypatch.delenv("PYTEST_XDIST_WORKER", raising=False)
    # pytester would unload what a run imports, and torch cannot be imported twice.
    monkeypatch.setattr("_pytest.pytester.SysModulesSnapshot.restore", lambda self: None)

    def run(source, *args):
        name = f"test_{pytester.path.name}"
        pytester.makepyfile(**{name: source})
        if "-n" in args:
            return pytester.runpytest_subprocess("-p", "maskcheck.plugin", "-p", "xdist", *args)
        try:
            return pytester.runpytest_inprocess("-p", "maskcheck.plugin", *args)
        finally:
            sys.modules.pop(name, None)

    return run


def statuses(result):
    return {p.id.partition("/")[2]: p.status for p in result.properties}


def test_loading_it_imports_nothing_heavy():
    code = "import sys, maskcheck.plugin; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert not loaded & {"torch", "numpy", "hypothesis", "jinja2", "xdist"}
    ours = {name for name in loaded if name.startswith("maskcheck")}
    assert ours <= {"maskcheck", "maskcheck._version", "maskcheck.errors", "maskcheck.plugin"}


def test_without_the_option_it_writes_and_says_nothing(run, pytester):
    outcome = run(CHECKS, "-k", "whole")
    outcome.assert_outcomes(passed=1)
    outcome.stdout.no_fnmatch_line("maskcheck report*")
    assert not list(pytester.path.rglob("report.json"))


def test_the_tests_of_one_parametrize_are_one_row(run, pytester):
    outcome = run(CHECKS, "--maskcheck-report=out")
    outcome.assert_outcomes(passed=len(IDS), failed=1)
    outcome.stdout.fnmatch_lines(["maskcheck report: *out/report.html"])
    each, whole = read_report(pytester.path / "out").results
    assert [p.id for p in each.properties] == IDS
    assert [name for name, status in statuses(each).items() if status != "pass"] == ["dead-row"]
    assert 20 <= each.cases < 20 * len(IDS), "the tests share one search"
    assert whole.status == "pass"
    (finding,) = each.findings
    assert finding.path.startswith("out/cases/")
    assert (pytester.path / finding.path).is_file()


@pytest.mark.slow
@pytest.mark.ci
def test_workers_are_merged_and_one_that_dies_loses_only_its_test(run, pytester):
    dies = "\ndef test_dies():\n    os._exit(1)\n"
    outcome = run(CHECKS + dies, "-n", "2", "--maskcheck-report=out")
    outcome.assert_outcomes(passed=len(IDS), failed=2)
    report = read_report(pytester.path / "out")
    assert [result.status for result in report.results] == ["fail", "pass"]
    assert list(statuses(report.results[0]).values()).count("pass") == len(IDS) - 1
    (problem,) = report.problems
    assert problem.endswith("::test_dies: its worker died")
    junit = ElementTree.parse(pytester.path / "out/junit.xml").getroot()
    assert [junit.get(name) for name in ("failures", "errors")] == ["1", "1"]


def test_a_second_parameter_gives_rows_of_their_own(run, pytester):
    source = CHECKS.replace(
        "def test_each(check)", "@pytest.mark.parametrize('n', 'ab')\ndef test_each(check, n)"
    )
    run(source, "--maskcheck-report=out", "-k", "output or memory").assert_outcomes(passed=4)
    first, second = read_report(pytester.path / "out").results
    assert first.properties == second.properties
    assert (statuses(first)["memory"], statuses(first)["dead-row"]) == ("pass", "not-run")
    assert first.properties[-1].reason == "no test was selected for it"


def test_what_could_not_run_is_in_the_report(run, pytester):
    source = """
        import maskcheck

        @maskcheck.parametrize("determinism-config", lambda config: config, examples=1)
        def test_each(check):
            check()

        def test_unknown():
            maskcheck.check("bitmask-valid", "nobody")
    """
    run(source, "--maskcheck-report=out", "-k", "off or runs or unknown").assert_outcomes(
        passed=1, skipped=1, failed=1
    )
    report = read_report(pytester.path / "out")
    reasons = {p.id: p.reason for p in report.results[0].properties}
    assert "takes no full_determinism" in reasons["determinism-config/off"]
    assert "test_unknown: unknown target 'nobody'" in report.problems[0]
    assert report.verdict == "The run is incomplete"


def test_a_folder_that_cannot_be_written_fails_the_run(run, pytester):
    (pytester.path / "file").touch()
    outcome = run("def test_nothing(): pass", "--maskcheck-report=file")
    assert outcome.ret == pytest.ExitCode.USAGE_ERROR
    outcome = run("def test_nothing(): pass", "--maskcheck-report=file/below")
    assert outcome.ret == pytest.ExitCode.INTERNAL_ERROR
    outcome.stdout.fnmatch_lines(["maskcheck: *file/below could not be written: Not a directory"])


def test_a_test_that_never_calls_check_fails(run, pytester):
    source = """
        import maskcheck

        @maskcheck.parametrize("bitmask-valid", "fast")
        def test_forgets(check):
            check

        @maskcheck.parametrize("bitmask-valid", "fast")
        class TestForgets:
            def test_too(self, check):
                pass
    """
    run(source, "--maskcheck-report=out").assert_outcomes(failed=2 * len(IDS))
    problems = read_report(pytester.path / "out").problems
    assert sum("never called check()" in problem for problem in problems) == 2 * len(IDS)


def test_one_search_serves_every_property_but_not_another_parameter(run):
    source = """
        import maskcheck, pytest
        from maskcheck.fast import row_has_valid_token

        mode, calls = {}, []

        def valid(row, vocab_size):
            calls.append(mode["name"])
            return row_has_valid_token(row, vocab_size) and mode["name"] == "right"

        @pytest.mark.parametrize("name", ["right", "wrong"])
        @maskcheck.parametrize("bitmask-valid", valid, examples=50)
        def test_each(check, name):
            mode["name"] = name
            check()

        def test_there_was_one_search():
            assert 50 <= calls.count("right") < 150
    """
    outcome = run(source)
    outcome.assert_outcomes(passed=2 * len(IDS), failed=1)
    outcome.stdout.fnmatch_lines(["FAILED *live-row-wrong*"])


def test_a_run_that_never_finishes_leaves_no_earlier_report(run, pytester):
    run(CHECKS, "--maskcheck-report=out", "-k", "whole")
    source = """
        from pathlib import Path

        def test_meanwhile():
            assert "has not finished" in Path("out/junit.xml").read_text()
    """
    run(source, "--maskcheck-report=out").assert_outcomes(passed=1)


def test_the_summary_says_once_what_a_pass_left_out(run):
    source = """
import maskcheck, maskcheck.fast

def valid(row, vocab_size, eps=0):
    return maskcheck.fast.row_has_valid_token(row, vocab_size, backend="torch")

@maskcheck.parametrize("bitmask-valid", valid, examples=5)
def test_each(check):
    check()
"""
    (line,) = (line for line in run(source).outlines if line.startswith("maskcheck: "))
    assert line.endswith(":valid: not tested: eps (left at the default)")
