"""What each command does. Each returns its exit status."""

import dataclasses
import sys
from argparse import Namespace
from collections.abc import Callable, Iterable, Mapping

from maskcheck import contracts
from maskcheck.corpus import files
from maskcheck.errors import CannotCheck
from maskcheck.report import terminal, text
from maskcheck.report.listing import listing
from maskcheck.runner.check import run_check
from maskcheck.runner.diff import KINDS, run_diff
from maskcheck.runner.matrix import run_matrix
from maskcheck.runner.options import DEFAULT_REPORT, Options
from maskcheck.runner.replay import run_replay
from maskcheck.runner.results import Result, exit_status


def _options(args: Namespace) -> Options:
    given = {f.name: getattr(args, f.name) for f in dataclasses.fields(Options) if f.name in args}
    for name in given.keys() & {"conventions", "domain", "at"}:
        pairs, given[name] = given[name], dict(given[name])
        for key, value in pairs:
            if given[name][key] != value:
                raise CannotCheck(f"{key} is given twice: as {value} and as {given[name][key]}")
    if "report" in args and args.report.exists() and not args.report.is_dir():
        raise CannotCheck(f"--report takes a folder, and {args.report} is a file")
    return Options(**{"report": DEFAULT_REPORT, **given})


def _gather(stream: Iterable[Result]) -> list[Result]:
    """Print results as they come. Ctrl-C keeps those so far."""
    results: list[Result] = []
    try:
        for result in stream:
            if not result.not_run:
                gap = "\n" if any(not earlier.not_run for earlier in results) else ""
                terminal.say(gap + text.full(result))
            results.append(result)
            if result.interrupted:
                break
    except KeyboardInterrupt:
        if not results:
            raise
        results[-1] = dataclasses.replace(results[-1], interrupted=True)
    return results


def _conclude(results: list[Result], args: Namespace, problems: Iterable[str] = ()) -> int:
    troubles = list(dict.fromkeys([*problems, *(p for r in results for p in r.problems)]))
    if "report" in args:
        from maskcheck.report.files import write_reports

        try:
            write_reports(results, args.report, troubles)
        except OSError as error:
            troubles.append(f"the report could not be written to {args.report}: {error.strerror}")
    for trouble in troubles:
        print(f"maskcheck: {text.printable(trouble)}", file=sys.stderr)
    return exit_status(results) or (2 if troubles else 0)


def _check(args: Namespace) -> int:
    with terminal.progress() as start:
        progress = start(args.contract, args.target)
        result = run_check(args.contract, args.target, _options(args), progress)
    terminal.say(text.full(result))
    return _conclude([result], args)


def _run(args: Namespace) -> int:
    with terminal.progress() as start:
        results = _gather(run_matrix(args.contract, args.target, _options(args), start))
    terminal.say("\n" + text.matrix(results))
    return _conclude(results, args)


def _replay(args: Namespace) -> int:
    wanted = [contracts.load(name).name for name in args.contract] or contracts.NAMES
    cases, problems = files.read_all(args.paths or [files.SHIPPED])
    cases = {path: stored for path, stored in cases.items() if stored.contract in wanted}
    if not cases:
        where = ", ".join(map(str, args.paths)) or "the shipped corpus"
        return _conclude([], args, problems or [f"there is no case to run in {where}"])
    results = _gather(run_replay(cases, args.target, _options(args)))
    if len(results) > 1:
        terminal.say("\n" + text.matrix(results))
    return _conclude(results, args, problems)


def _diff(args: Namespace) -> int:
    first, second = args.targets
    with terminal.progress() as start:
        progress = start(args.contract, f"{first} and {second}")
        diff = run_diff(args.contract, first, second, _options(args), progress)
    terminal.say(text.diff_text(diff))
    if any(one.kind in (KINDS if args.exact else KINDS[:2]) for one in diff.differences):
        return 1
    return 2 if diff.interrupted else 0


def _list(args: Namespace) -> int:
    terminal.say(listing(args.contracts))
    return 0


COMMANDS: Mapping[str, Callable[[Namespace], int]] = {
    "run": _run,
    "check": _check,
    "replay": _replay,
    "diff": _diff,
    "list": _list,
}
