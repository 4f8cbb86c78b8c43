"""The report folder: writing it, reading it back, and merging several.

python -m maskcheck.report.files OUT DIR... [--new-cases FOLDER]
"""

import argparse
import dataclasses
import functools
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

from maskcheck.cases import codec
from maskcheck.corpus import files, jsonfile
from maskcheck.errors import CannotCheck
from maskcheck.report import junit, markdown, page
from maskcheck.report.content import Report, with_findings
from maskcheck.report.paths import without_absolute_paths
from maskcheck.report.text import printable
from maskcheck.runner.results import Finding, Result

FORMAT, VERSION = "maskcheck-report", 1
_MAX_BYTES = 1 << 30


def write_reports(results: Sequence[Result], folder: Path, problems: Sequence[str] = ()) -> None:
    """`problems` are those that belong to no result. Raises OSError if it cannot write."""
    report = without_absolute_paths(Report(tuple(results), tuple(problems)))
    data = {"format": FORMAT, "version": VERSION, **codec.encode(report)}
    jsonfile.write_text(folder / "report.json", jsonfile.dumps(data) + "\n")
    jsonfile.write_text(folder / "junit.xml", junit.render(report))
    jsonfile.write_text(folder / "summary.md", markdown.render(report))
    jsonfile.write_text(folder / "report.html", page.render(report))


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
        words = shlex.split(replay)
        replay = shlex.join([*words[:2], "./" * path.startswith("-") + path, *words[3:]])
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
