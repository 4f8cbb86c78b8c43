"""Results as plain text, for a terminal, a log or an exception."""

from collections.abc import Iterator, Sequence

from maskcheck import registry
from maskcheck.errors import printable as printable
from maskcheck.runner.results import Finding, KnownResult, Result

_WORDS = {"pass": "PASS", "fail": "FAIL", "known": "KNOWN", "not-run": "NOT RUN"}


def block(lines: Sequence[str]) -> str:
    return "\n".join(map(printable, lines))


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def place(result: Result) -> str:
    return result.where + (f", {result.world_size} ranks" if result.world_size > 1 else "")


def finding_lines(finding: Finding) -> Iterator[str]:
    for line in (finding.sentence, *finding.details, *finding.notes, finding.replay):
        yield from (f"  {part}" for part in line.splitlines())


def finding_text(result: Result, finding: Finding) -> str:
    return block(
        [f"FAIL {finding.property}  {result.target}  ({place(result)})", *finding_lines(finding)]
    )


def _known_text(result: Result, known: KnownResult) -> str:
    if not known.reproduces:
        gone = "Its stored case no longer fails in the known way. If it is fixed, remove it."
        return block([f"STALE {known.id}  {result.target}", f"  {gone}"])
    head = f"KNOWN {known.id}  {result.target}  ({count(known.excused, 'case')} excused)"
    found = (
        ["  Smallest found by this search:", *finding_lines(known.smallest)]
        if known.smallest
        else []
    )
    return block([head, f"  {known.reason}", *found])


def convention_lines(result: Result) -> Iterator[str]:
    every = registry.contract(result.contract).conventions.options if result.inferred else {}
    unsettled = [key for key in result.inferred if result.conventions[key] == every[key].values]
    held = {key: values for key, values in result.conventions.items() if key not in unsettled}
    if held:
        yield "  conventions: " + ", ".join(f"{k}={' or '.join(v)}" for k, v in held.items())
    if unsettled:
        yield f"  any value is accepted for: {', '.join(unsettled)}"
    # Of several values that remain, any will do: they differ only in what the target lacks.
    pins = [f"--convention {key}={held[key][0]}" for key in result.inferred if key in held]
    if pins and not result.findings:
        yield f"  They were inferred. To hold the target to them: {' '.join(pins)}"


def _verdict_word(result: Result) -> str:
    """A check that was cut short, or that missed a part of what was asked, is no pass."""
    if result.status in ("pass", "known"):
        if result.interrupted:
            return "INTERRUPTED"
        if result.problems:
            return "INCOMPLETE"
    return _WORDS[result.status]


def summary(result: Result) -> str:
    """The verdict on one line, then what qualifies it."""
    head = f"{_verdict_word(result)} {result.contract}  {result.target}"
    if result.not_run:
        return block([f"{head}  {result.not_run.splitlines()[0]}"])
    tally = f"{count(len(result.findings), 'finding')} in " if result.findings else ""
    searched = f", seed {result.seed}" if result.cases > result.stored_cases else ""
    lines = [f"{head}  ({place(result)})  {tally}{count(result.cases, 'case')}"]
    lines[0] += f", {result.seconds:.1f} s{searched}"
    lines += convention_lines(result)
    reasons: dict[str, list[str]] = {}
    for p in result.properties:
        if p.status == "not-run":
            reasons.setdefault(p.reason, []).append(p.id.partition("/")[2])
    lines += [f"  not run: {', '.join(names)} ({why})" for why, names in reasons.items()]
    if result.reached:
        lines.append("  reached: " + ", ".join(f"{tag} {n}" for tag, n in result.reached.items()))
    lines += [f"  substituted: {what}" for what in result.substitutions]
    lines += [f"  note: {note}" for note in result.notes]
    if result.interrupted and result.findings:
        lines.append("  note: interrupted before the end")
    return block(lines)


def full(result: Result) -> str:
    """The summary and each finding. A failure ends with a command that replays it."""
    known = [_known_text(result, known) for known in result.known]
    findings = [finding_text(result, finding) for finding in result.findings]
    return "\n\n".join([summary(result), *known, *findings])


def table(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return block(["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows])


def matrix(results: Sequence[Result]) -> str:
    rows = [("contract", "target", "version", "ran on", "cases", "result")]
    for r in results:
        names = [p.id.partition("/")[2] for p in r.properties if p.status == r.status != "pass"]
        why = r.not_run.splitlines()[0] if r.not_run else ", ".join(names)
        status = _verdict_word(r).lower()
        cases = "" if r.not_run else f"{r.cases:,}"
        verdict = f"{'FAIL' if r.findings else status}{': ' if why else ''}{why}"
        rows.append((r.contract, r.target, r.version, place(r), cases, verdict))
    return table(rows)
