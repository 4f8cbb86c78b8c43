"""The pytest plugin. It loads in every pytest run, so it imports neither torch nor the checker.

Results ride on pytest's own test reports, which xdist sends to the controller one by one. So a
worker that dies loses only the test that it was running.
"""

from __future__ import annotations

import functools
import json
from collections.abc import Generator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from maskcheck.errors import CannotCheck

if TYPE_CHECKING:
    from maskcheck.runner.results import Result

_sessions: list[_Session] = []
"""One for each pytest session under way, since a test may start another."""


def record(result: Result) -> None:
    """Called with the result of each check."""
    if not _sessions:
        return
    from maskcheck.corpus import codec
    from maskcheck.report import text

    _sessions[-1].unsent += map(text.printable, text.untested_lines(result))
    if gatherer := _sessions[-1].gatherer:
        gatherer.unsent.append(json.dumps(codec.encode(result)))


def report_folder() -> Path | None:
    gatherer = _sessions[-1].gatherer if _sessions else None
    return gatherer.folder if gatherer else None


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("maskcheck").addoption(
        "--maskcheck-report",
        metavar="DIR",
        help="write one report of all maskcheck checks there, and each finding's case to DIR/cases",
    )


def pytest_configure(config: pytest.Config) -> None:
    gatherer = None
    if (given := config.getoption("maskcheck_report")) is not None:
        # Absolute, since a test may change the working folder.
        folder = config.invocation_params.dir / Path(given).expanduser()
        if folder.exists() and not folder.is_dir():
            raise pytest.UsageError(f"--maskcheck-report takes a folder, and {given} is a file")
        gatherer = _Gatherer(folder)
        config.pluginmanager.register(gatherer)
        if _writes_the_report(config):
            from maskcheck.report.files import mark_unfinished

            mark_unfinished(folder)
    session = _Session(gatherer)
    config.pluginmanager.register(session)
    _sessions.append(session)
    config.add_cleanup(functools.partial(_sessions.remove, session))


def _writes_the_report(config: pytest.Config) -> bool:
    """Under xdist, only the controller does."""
    return not hasattr(config, "workerinput") and not config.getoption("collectonly")


class _Session:
    """pytest hides the output of a test that passes, so this repeats what each pass left out."""

    def __init__(self, gatherer: _Gatherer | None) -> None:
        self.gatherer = gatherer
        self.unsent: list[str] = []
        self.received: set[str] = set()

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self) -> Generator[None, Any, Any]:
        report = yield
        if self.unsent:
            report.maskcheck_untested, self.unsent = self.unsent, []
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self.received.update(getattr(report, "maskcheck_untested", ()))

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        for line in sorted(self.received):
            terminalreporter.write_line(f"maskcheck: {line}")


class _Gatherer:
    """Writes the report that `--maskcheck-report` asks for."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.unsent: list[str] = []
        self.received: list[tuple[str, str]] = []
        self.skipped: dict[str, str] = {}
        self.failed: set[str] = set()
        self.problems: dict[str, str] = {}
        self.last_word = ""

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> Generator[None, Any, Any]:
        report = yield
        error = call.excinfo.value if call.excinfo else None
        report.maskcheck_results, self.unsent = self.unsent, []
        if isinstance(error, CannotCheck):
            report.maskcheck_problem = json.dumps(str(error))
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        test = report.nodeid
        self.received += [(test, data) for data in getattr(report, "maskcheck_results", ())]
        if report.skipped and isinstance(report.longrepr, tuple | list):
            self.skipped[test] = report.longrepr[2].removeprefix("Skipped: ")
        if report.failed:
            self.failed.add(test)
            if hasattr(report, "maskcheck_problem"):
                self.problems[test] = json.loads(report.maskcheck_problem)
            elif not hasattr(report, "maskcheck_results"):  # xdist made this report up.
                self.problems[test] = "its worker died"

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if not _writes_the_report(session.config):
            return
        from maskcheck.report.files import write_reports

        if session.exitstatus == pytest.ExitCode.INTERRUPTED:
            self.problems["pytest"] = "it stopped before the last test"
        results = self._results()
        problems = [f"{test}: {problem}" for test, problem in sorted(self.problems.items())]
        try:
            write_reports(results, self.folder, problems)
            self.last_word = f"maskcheck report: {self.folder / 'report.html'}"
        except OSError as error:
            self.last_word = f"maskcheck: {self.folder} could not be written: {error.strerror}"
            session.exitstatus = session.exitstatus or pytest.ExitCode.INTERNAL_ERROR

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self.last_word:
            terminalreporter.write_line(self.last_word)

    def _results(self) -> list[Result]:
        """In an order that does not depend on which worker was quicker."""
        from maskcheck.corpus import codec
        from maskcheck.report.pytest_rows import combine
        from maskcheck.runner.results import Result

        rows: list[tuple[str, Result]] = []
        parametrized: dict[tuple[str, str, str], list[Result]] = {}
        outside_tests = [("", data) for data in self.unsent]
        for test, data in [*self.received, *outside_tests]:
            result = codec.decode(json.loads(data), Result)
            # The tests of one `parametrize` have names that differ only in the property's id.
            name, _, parameters = test.partition("[")
            if len(result.properties) == 1 and result.properties[0].id in parameters:
                before, _, after = parameters.rpartition(result.properties[0].id)
                key = (f"{name}[{before}", after, result.contract)
                parametrized.setdefault(key, []).append(result)
            else:
                rows.append((test, result))
        for (before, after, _), parts in sorted(parametrized.items()):
            why_missing = functools.partial(self._why_missing, before, after)
            rows.append((before + after, combine(parts, why_missing)))
        return [result for _, result in sorted(rows, key=lambda row: row[0])]

    def _why_missing(self, before: str, after: str, property_id: str) -> str:
        test = before + property_id + after
        if test in self.failed:
            self.problems.setdefault(test, "it failed without a result")
            return "its test failed without a result"
        return self.skipped.get(test, "no test was selected for it")
