"""Results as plain text, for a terminal, a log or an exception."""

from collections.abc import Iterator, Sequence

from maskcheck import registry
from maskcheck.errors import printable as printable
from maskcheck.runner.findings import worst_first
from maskcheck.runner.matrix import why_left_to_nightly
from maskcheck.runner.results import Finding, KnownResult, Result
from maskcheck.runner.targets import is_import_path

_WORDS = {"pass": "PASS", "fail": "FAIL", "known": "KNOWN", "not-run": "NOT RUN"}


def block(lines: Sequence[str]) -> str:
    return "\n".join(map(printable, lines))


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def place(result: Result) -> str:
    return result.where + (f", {result.world_size} ranks" if result.world_size > 1 else "")


def finding_lines(finding: Finding) -> Iterator[str]:
    program = [f"  {line}" for line in finding.program]
    commands = (finding.replay, finding.command)
    for line in (finding.sentence, *finding.details, *program, *finding.notes, *commands):
        yield from (f"  {part}" for part in line.splitlines())


def finding_text(result: Result, finding: Finding) -> str:
    head = f"FAIL {finding.property}  {result.target}  ({place(result)})"
    if finding.impact:
        head += f"  {finding.impact.words}"
    return block([head, *finding_lines(finding)])


def _known_line(result: Result, known: KnownResult) -> str:
    if not known.reproduces:
        gone = "its stored case no longer fails in the known way; if it is fixed, remove it"
        return f"STALE {known.id}  {result.target}  ({gone})"
    if known.way_round:
        return f"KNOWN {known.id}  {result.target}  {known.reason} {known.way_round}"
    return f"KNOWN {known.id}  {result.target}  ({count(known.excused, 'case')} excused)"


def _known_text(result: Result, known: KnownResult) -> str:
    lines = [_known_line(result, known), f"  {known.reason}"]
    if known.smallest:
        lines += ["  Smallest found by this search:", *finding_lines(known.smallest)]
    return block(lines)


def _settled(result: Result) -> dict[str, tuple[str, ...]]:
    """The conventions that were pinned, or that the probes narrowed."""
    every = registry.contract(result.contract).conventions.options if result.inferred else {}
    return {
        key: values
        for key, values in result.conventions.items()
        if key not in result.inferred or values != every[key].values
    }


def convention_lines(result: Result, *, verbose: bool = True) -> Iterator[str]:
    settled = _settled(result)
    if settled:
        yield "  conventions: " + ", ".join(f"{k}={' or '.join(v)}" for k, v in settled.items())
    unsettled = [key for key in result.conventions if key not in settled]
    if unsettled and verbose:
        yield f"  any value is accepted for: {', '.join(unsettled)}"


def _pins(result: Result) -> Iterator[str]:
    # Of several values that remain, any will do: they differ only in what the target lacks.
    settled = _settled(result)
    pins = [f"--convention {key}={settled[key][0]}" for key in result.inferred if key in settled]
    if pins:
        yield f"  inferred; to hold the target to them: {' '.join(pins)}"


def _not_run(result: Result) -> list[str]:
    by_reason: dict[str, list[str]] = {}
    for claim in result.properties:
        if claim.status == "not-run":
            by_reason.setdefault(claim.reason, []).append(claim.id.partition("/")[2])
    return [f"{', '.join(names)} ({why})" for why, names in by_reason.items()]


def _verdict_word(result: Result) -> str:
    """A check that was cut short, or that missed a part of what was asked, is no pass."""
    if result.status in ("pass", "known"):
        if result.interrupted:
            return "INTERRUPTED"
        if result.problems:
            return "INCOMPLETE"
    return _WORDS[result.status]


def _headline(result: Result) -> str:
    head = f"{_verdict_word(result)} {result.contract}  {result.target}"
    if result.not_run:
        return f"{head}  {result.not_run.splitlines()[0]}"
    tally = count(result.cases, "case")
    if result.findings:
        tally = f"{count(len(result.findings), 'finding')} in {tally}"
    seed = f", seed {result.seed}" if result.cases > result.stored_cases else ""
    return f"{head}  ({place(result)})  {tally}, {result.seconds:.1f} s{seed}"


def summary(result: Result, *, verbose: bool = False) -> str:
    """The verdict on one line, then what qualifies it. Unless verbose, that is at most 5 more."""
    lines = [_headline(result), *(f"  {line}" for line in result.conclusion)]
    notes = list(result.notes)
    if result.interrupted and result.findings:
        notes.append("interrupted before the end")
    if verbose or result.findings:
        lines += convention_lines(result, verbose=verbose)
    for label, items in {
        "not run": _not_run(result),
        "not tested": result.untested,
        "substituted": result.substitutions,
        "note": notes,
    }.items():
        if verbose:
            lines += [f"  {label}: {item}" for item in items]
        elif items:
            lines.append(f"  {label}: {'; '.join(items)}")
    if verbose and result.reached:
        lines.append("  reached: " + ", ".join(f"{tag} {n}" for tag, n in result.reached.items()))
    if not result.findings:
        lines += _pins(result)
    return block(lines)


def untested_lines(result: Result) -> list[str]:
    """What a pass left out, for a place where its summary is not shown."""
    if result.findings or not result.untested:
        return []
    return [f"{result.contract} {result.target}: not tested: {'; '.join(result.untested)}"]


def hints_text(result: Result) -> str:
    lines = [f"HINT {hint}" for hint in result.hints]
    if result.next_command:
        lines += ["If the target is meant to be so, check it with:", result.next_command]
    return block(lines)


def full(result: Result, *, verbose: bool = False) -> str:
    """The summary and each finding. A failure ends with the next command to run."""
    blocks = [summary(result, verbose=verbose)]
    if verbose:
        blocks += [_known_text(result, known) for known in result.known]
    elif result.known:
        blocks.append(block([_known_line(result, known) for known in result.known]))
    findings = [finding_text(result, finding) for finding in result.findings]
    hints = [hints_text(result)] if result.hints and result.findings else []
    # Without a command of their own, hints give way to the last finding's replay command.
    blocks += [*findings, *hints] if result.next_command else [*hints, *findings]
    return "\n\n".join(blocks)


def overview(results: Sequence[Result], *, verbose: bool = False) -> str:
    """Several checks: the matrix, one line for each known finding, and then the new findings."""
    ran = [result for result in results if not result.not_run]
    blocks = [matrix(results if verbose else ran)] if ran or verbose else []
    if verbose:
        return "\n\n".join([*blocks, *(full(result, verbose=True) for result in ran)])
    known = [_known_line(result, known) for result in ran for known in result.known]
    # Each adapter takes what its engine does, so the matrix says this only of a user's target.
    untested = [line for r in ran if is_import_path(r.target) for line in untested_lines(r)]
    blocks += [block([*_absent(results), *dict.fromkeys(untested)]), block(known)]
    owners = {id(finding): result for result in ran for finding in result.findings}
    for finding in worst_first(finding for result in ran for finding in result.findings):
        blocks.append(finding_text(owners[id(finding)], finding))
    return "\n\n".join(filter(None, blocks))


def _absent(results: Sequence[Result]) -> list[str]:
    """What did not run. The two usual reasons get a line each, however many checks they cover."""
    packages: list[str] = []
    left_to_nightly = 0
    by_reason: dict[str, list[str]] = {}
    for result in (result for result in results if result.not_run):
        bundled = registry.bundled(result.contract).get(result.target)
        package = bundled.engine.package if bundled else ""
        if bundled and bundled.why_unavailable() and not registry.version_of(package):
            packages.append(package)
        elif bundled and result.not_run == why_left_to_nightly(bundled.adapter):
            left_to_nightly += 1
        else:
            names = by_reason.setdefault(result.not_run.splitlines()[0], [])
            names.append(f"{result.contract} {result.target}")
    lines = [f"not run: {', '.join(names)} ({reason})" for reason, names in by_reason.items()]
    if packages:
        missing = ", ".join(sorted(set(packages)))
        lines.append(f"not run: {count(len(packages), 'check')} (not installed: {missing})")
    if left_to_nightly:
        lines.append(f"not run: {count(left_to_nightly, 'check')} (left to --profile nightly)")
    return lines


def table(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return block(["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows])


def matrix(results: Sequence[Result]) -> str:
    """Targets whose rows would be alike in all but the name share one."""
    targets: dict[tuple[str, ...], list[str]] = {}
    for contract, target, *rest in map(_matrix_row, results):
        targets.setdefault((contract, *rest), []).append(target)
    rows = [(contract, ", ".join(names), *rest) for (contract, *rest), names in targets.items()]
    return table([("contract", "target", "version", "ran on", "cases", "result"), *rows])


def _matrix_row(result: Result) -> tuple[str, ...]:
    word = "FAIL" if result.findings else _verdict_word(result).lower()
    if result.not_run:
        cases, verdict = "", f"{word}: {result.not_run.splitlines()[0]}"
    else:
        cases, verdict = f"{result.cases:,}", word
        if result.status != "pass":
            at_fault = (claim.id for claim in result.properties if claim.status == result.status)
            verdict += ": " + ", ".join(claim.partition("/")[2] for claim in at_fault)
    return result.contract, result.target, result.version, place(result), cases, verdict
