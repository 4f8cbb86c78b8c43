"""The report folder: writing it, reading it back, and merging several.

python -m maskcheck.report.files OUT DIR... [--new-cases FOLDER]
"""

import argparse
import contextlib
import dataclasses
import fcntl
import functools
import os
import shlex
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from maskcheck.corpus import codec, files, jsonfile
from maskcheck.errors import CannotCheck, printable
from maskcheck.report import junit, markdown, page
from maskcheck.report.content import Report, with_findings
from maskcheck.report.paths import without_absolute_paths
from maskcheck.runner.commands import as_argument
from maskcheck.runner.options import DEFAULT_REPORT
from maskcheck.runner.results import Finding, Result

FORMAT, VERSION = "maskcheck-report", 1
GAP_FIGURES = "gap.json"
"""`maskcheck gap` adds this file after the others. It must not outlive them."""
_MAX_BYTES = 1 << 30


def _as_json(report: Report) -> str:
    return jsonfile.dumps({"format": FORMAT, "version": VERSION, **codec.encode(report)}) + "\n"


_FILES: dict[str, Callable[[Report], str]] = {
    "report.json": _as_json,
    "junit.xml": junit.render,
    "summary.md": markdown.render,
    "report.html": page.render,
}


def write_reports(results: Sequence[Result], folder: Path, problems: Sequence[str] = ()) -> None:
    """`problems` are those that belong to no result. Raises OSError if it cannot write."""
    with _sole_writer(folder):
        _write(Report(tuple(results), tuple(problems)), folder)


@contextlib.contextmanager
def under_way(folder: Path | None) -> Iterator[None]:
    """Around a run that ends in `finish`. However it ends, no earlier report speaks for it."""
    if folder is not None:
        if folder.exists() and not folder.is_dir():
            raise CannotCheck(f"--report takes a folder, and {folder} is a file")
        mark_unfinished(folder)
    try:
        yield
    except CannotCheck as error:
        finish([], folder, [str(error)])
        raise


def mark_unfinished(folder: Path) -> None:
    """This is the report that a killed run leaves."""
    with contextlib.suppress(OSError):  # `finish` will meet the same error, and say so.
        write_reports([], folder, ["the run has not finished; its findings so far are in cases/"])


def finish(
    results: Sequence[Result], folder: Path | None, problems: Sequence[str] = ()
) -> list[str]:
    """Write the report, if one was asked for. Gives a message if that could not be done."""
    if folder is None:
        # The cases went to the default folder, where an earlier run's report may stand.
        if _case_paths(results) and (DEFAULT_REPORT / "report.json").exists():
            with contextlib.suppress(OSError, CannotCheck), _sole_writer(DEFAULT_REPORT):
                _write(read_report(DEFAULT_REPORT), DEFAULT_REPORT)
        return []
    try:
        write_reports(results, folder, problems)
    except OSError as error:
        for name in _FILES:  # Some may be this run's and some the last one's.
            with contextlib.suppress(OSError):
                (folder / name).unlink()
        return [f"the report could not be written to {folder}: {error.strerror}"]
    return []


@contextlib.contextmanager
def _sole_writer(folder: Path) -> Iterator[None]:
    """Two runs that end together must not leave some files from each."""
    folder.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with contextlib.suppress(OSError):  # Some network file systems cannot lock a folder.
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def _write(report: Report, folder: Path) -> None:
    own = {path.name for path in _case_paths(report.results)}
    others = sorted(path.name for path in folder.glob("cases/*.json") if path.name not in own)
    report = without_absolute_paths(dataclasses.replace(report, other_cases=tuple(others)))
    (folder / GAP_FIGURES).unlink(missing_ok=True)
    for name, render in _FILES.items():
        jsonfile.write_text(folder / name, render(report))


def _case_paths(results: Sequence[Result]) -> list[Path]:
    findings = [finding for result in results for finding in result.findings]
    findings += [known.smallest for r in results for known in r.known if known.smallest]
    return [Path(finding.path) for finding in findings if finding.path]


def read_report(path: Path) -> Report:
    """The report in a folder, or in a report.json."""
    path = path / "report.json" if path.is_dir() else path
    try:
        data = jsonfile.read(path, FORMAT, VERSION, _MAX_BYTES)
        return codec.decode(data, Report, codec.WHOLE_FILE)
    except ValueError as error:
        raise CannotCheck(f"{path}: {error}") from None


def merge_reports(sources: Sequence[Path], folder: Path) -> tuple[list[Result], list[str]]:
    """Write one report, with its cases. Gives its results, and why any source was left out."""
    results: list[Result] = []
    problems: list[str] = []
    unread = []
    for source in sources:
        try:
            report = read_report(source)
            moved = [with_findings(r, functools.partial(_moved, folder)) for r in report.results]
        except CannotCheck as error:
            unread.append(f"left out of the merged report: {error}")
            continue
        results += [result for result in moved if not (result.not_run and result in results)]
        problems += report.problems
    write_reports(results, folder, [*problems, *unread])
    return results, unread


def _store(finding: Finding, folder: Path) -> Path:
    try:
        data = jsonfile.without_header(finding.case, files.FORMAT, files.VERSION)
        return files.write(files.from_json(data), folder)
    except ValueError as error:
        raise CannotCheck(f"the case of {finding.property}: {error}") from None


def _moved(folder: Path, finding: Finding) -> Finding:
    """The finding with its case under `folder`, so that the sources may be thrown away."""
    if finding.case is None:
        return finding
    path, replay = str(_store(finding, folder / "cases")), finding.replay
    if replay.startswith("maskcheck replay "):
        program, command, _, *options = shlex.split(replay)
        replay = shlex.join([program, command, as_argument(path), *options])
    elif finding.path:
        replay = replay.replace(repr(finding.path), repr(path))
    return dataclasses.replace(finding, path=path, replay=replay)


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="python -m maskcheck.report.files",
        description="Merge report folders into one.",
        epilog="Exit status: 0 merged, whatever the reports hold; 2 something was left out.",
        allow_abbrev=False,
    )
    parser.add_argument("out", metavar="OUT", type=Path, help="the folder to write")
    parser.add_argument("sources", metavar="DIR", type=Path, nargs="+", help="a report folder")
    text = "also add to this corpus each new finding that a search made"
    parser.add_argument("--new-cases", metavar="FOLDER", type=Path, help=text)
    args = parser.parse_args(argv)
    try:
        results, troubles = merge_reports(args.sources, args.out)
        for finding in (finding for result in results for finding in result.findings):
            if args.new_cases and finding.origin == "search" and finding.case is not None:
                _store(finding, args.new_cases)
    except OSError as error:
        troubles = [f"{error.filename or args.out} could not be written: {error.strerror}"]
    for trouble in troubles:
        print(f"maskcheck: {printable(trouble)}", file=sys.stderr)
    return 2 if troubles else 0


if __name__ == "__main__":
    sys.exit(main())
