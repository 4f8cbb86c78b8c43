"""What each command does. Each returns its exit status."""

import dataclasses
import functools
import shlex
from argparse import Namespace
from collections.abc import Callable, Iterable, Mapping

from maskcheck import registry
from maskcheck.cli import output
from maskcheck.corpus import files
from maskcheck.errors import CannotCheck
from maskcheck.model.launch import PORT_BY_HAND
from maskcheck.probe import folder as probe_folder
from maskcheck.report import diffs, terminal, text
from maskcheck.report import files as report_files
from maskcheck.report.listing import listing
from maskcheck.runner.check import run_check
from maskcheck.runner.commands import flags
from maskcheck.runner.diff import run_diff
from maskcheck.runner.matrix import run_matrix
from maskcheck.runner.options import DEFAULT_REPORT, Options
from maskcheck.runner.replay import run_replay
from maskcheck.runner.results import Result, exit_status


def _options(args: Namespace) -> Options:
    options = [*dict(Options().items()), *getattr(args, "inputs", ())]
    given = {name: getattr(args, name) for name in options if name in args}
    for name in given.keys() & {"conventions", "domain", "at"}:
        pairs, given[name] = given[name], dict(given[name])
        for key, value in pairs:
            if given[name][key] != value:
                raise CannotCheck(f"{key} is given twice: as {value} and as {given[name][key]}")
    if "keywords" in given:
        names: dict[str, list[str]] = {}
        for keyword, own in given["keywords"]:
            names.setdefault(keyword, []).append(own)
        given["keywords"] = {keyword: ",".join(owns) for keyword, owns in names.items()}
    return Options(**{"report": DEFAULT_REPORT, **given})


def _gather(stream: Iterable[Result]) -> list[Result]:
    """Ctrl-C keeps the results so far."""
    results: list[Result] = []
    try:
        for result in stream:
            results.append(result)
    except KeyboardInterrupt:
        if not results:
            raise
        if not any(result.interrupted for result in results):
            results[-1] = dataclasses.replace(results[-1], interrupted=True)
    return results


def _conclude(
    results: list[Result], words: str, args: Namespace, problems: Iterable[str] = ()
) -> int:
    """The report is written before anything is printed, since printing may fail."""
    troubles = list(dict.fromkeys([*problems, *(p for r in results for p in r.problems)]))
    folder = getattr(args, "report", None)
    troubles += report_files.finish(results, folder, troubles)
    shown = output.show(words)
    for trouble in troubles:
        output.complain(text.printable(trouble))
    return exit_status(results) or (2 if troubles or not shown else 0)


def _check(args: Namespace) -> int:
    with terminal.progress() as start:
        progress = start(args.contract, args.target)
        result = run_check(args.contract, args.target, _options(args), progress)
    return _conclude([result], text.full(result, verbose=args.verbose), args)


def _run(args: Namespace) -> int:
    with terminal.progress() as start:
        results = _gather(run_matrix(args.contract, args.target, _options(args), start))
    return _conclude(results, text.overview(results, verbose=args.verbose), args)


def _replay(args: Namespace) -> int:
    if args.issue:
        return _issue(args)
    wanted = [registry.contract(name) for name in args.contract]
    cases, problems = files.read_all(args.paths or files.shipped(wanted or registry.contracts()))
    if wanted:
        cases = {path: one for path, one in cases.items() if one.contract in args.contract}
    if not cases:
        where = ", ".join(map(str, args.paths)) or "the shipped corpus"
        return _conclude([], "", args, problems or [f"there is no case to run in {where}"])
    results = _gather(run_replay(cases, args.target, _options(args), args.paths))
    if len(results) == 1:
        return _conclude(results, text.full(results[0], verbose=args.verbose), args, problems)
    return _conclude(results, text.overview(results, verbose=args.verbose), args, problems)


def _issue(args: Namespace) -> int:
    """Only the report goes to standard output, so that it can be piped."""
    from maskcheck.report import issue as issue_text
    from maskcheck.runner import issue

    if len(args.paths) != 1 or args.paths[0].is_dir():
        raise CannotCheck("--issue takes one case file, such as the one that a failure names")
    stored = files.read(args.paths[0])
    scrub = functools.partial(issue_text.scrub, target=args.target)
    found = issue.prepare(stored, args.target, _options(args), scrub)
    if found is None:
        output.complain("the case passes, so there is nothing to report")
        return 0
    shown = output.show_as_it_is(issue_text.render(found, args.target))
    for line in issue_text.advice(found):
        output.complain(line)
    return 1 if shown else 2


def _diff(args: Namespace) -> int:
    first, second = args.targets
    with terminal.progress() as start:
        progress = start(args.contract, f"{first} and {second}")
        # Of two limits on one figure, the tighter is the one that counts.
        limits = dict(sorted(getattr(args, "limits", []), reverse=True))
        diff = run_diff(args.contract, first, second, _options(args), progress, limits)
    again = _diff_again(args, diff.hints.domain, limits) if diff.hints.domain else ""
    result = dataclasses.replace(diffs.as_result(diff, exact=args.exact), next_command=again)
    return _conclude([result], diffs.diff_text(diff, again), args)


def _diff_again(args: Namespace, domain: Mapping[str, str], limits: Mapping[str, float]) -> str:
    """The same command, with these domain keys too."""
    options = _options(args)
    words = ["maskcheck", "diff", args.contract, *args.targets]
    words += flags(options.but(domain={**options.target.domain, **domain}))
    words += [f"--limit={name}={most}" for name, most in limits.items()]
    return shlex.join([*words, "--exact"] if args.exact else words)


def _probe(args: Namespace) -> int:
    adapters = (adapter for engine in registry.engines() for adapter in engine.adapters)
    usable = [
        (adapter, launch)
        for adapter in adapters
        if (launch := adapter.launch) and not launch.vocabulary and (args.draft or not launch.draft)
    ]
    launches = [launch for _, launch in usable]
    probe_folder.write(
        args.folder, launches, vocabulary=args.vocabulary, draft=args.draft, echo=args.echo
    )
    place = str(args.folder.resolve())
    lines = ["# Start a server on the probe:"]
    for adapter, launch in usable:
        lines += ["", f"# {adapter.name}", launch.by_hand(place)]
    address = f"http://127.0.0.1:{PORT_BY_HAND}"
    own = " --schema FILE" if args.echo else ""
    names = {adapter.contract for adapter, _ in usable}
    checks = [f"maskcheck check {name} {address}{own}" for name in names]
    return 0 if output.show(text.block([*lines, "", "# Then check it:", *checks])) else 2


def _list(args: Namespace) -> int:
    return 0 if output.show(listing(args.contracts)) else 2


COMMANDS: Mapping[str, Callable[[Namespace], int]] = {
    "run": _run,
    "check": _check,
    "replay": _replay,
    "diff": _diff,
    "probe": _probe,
    "list": _list,
}
