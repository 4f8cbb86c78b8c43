"""Results as plain text, for a terminal, a log or an exception."""

from collections.abc import Iterator, Sequence

from maskcheck import contracts
from maskcheck.errors import printable as printable
from maskcheck.runner.diff import Diff, Difference, Survey
from maskcheck.runner.results import Finding, KnownResult, Result

_WORDS = {"pass": "PASS", "fail": "FAIL", "known": "KNOWN", "not-run": "NOT RUN"}


def _block(lines: Sequence[str]) -> str:
    return "\n".join(map(printable, lines))


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def place(result: Result) -> str:
    return result.where + (f", {result.world_size} ranks" if result.world_size > 1 else "")


def _body(finding: Finding) -> Iterator[str]:
    for line in (finding.sentence, *finding.details, *finding.notes, finding.replay):
        yield from (f"  {part}" for part in line.splitlines())


def finding_text(result: Result, finding: Finding) -> str:
    return _block([f"FAIL {finding.property}  {result.target}  ({place(result)})", *_body(finding)])


def _known_text(result: Result, known: KnownResult) -> str:
    if not known.reproduces:
        gone = "Its stored case no longer fails in the known way. If it is fixed, remove it."
        return _block([f"STALE {known.id}  {result.target}", f"  {gone}"])
    head = f"KNOWN {known.id}  {result.target}  ({_count(known.excused, 'case')} excused)"
    found = ["  Smallest found by this search:", *_body(known.smallest)] if known.smallest else []
    return _block([head, f"  {known.reason}", *found])


def _conventions(result: Result) -> Iterator[str]:
    every = contracts.load(result.contract).conventions if result.inferred else {}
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


def summary(result: Result) -> str:
    """The verdict on one line, then what qualifies it."""
    head = f"{_WORDS[result.status]} {result.contract}  {result.target}"
    if result.not_run:
        return _block([f"{head}  {result.not_run.splitlines()[0]}"])
    if result.interrupted and not result.findings:
        head = f"INTERRUPTED {result.contract}  {result.target}"
    tally = f"{_count(len(result.findings), 'finding')} in " if result.findings else ""
    searched = f", seed {result.seed}" if result.cases > result.stored_cases else ""
    lines = [f"{head}  ({place(result)})  {tally}{_count(result.cases, 'case')}"]
    lines[0] += f", {result.seconds:.1f} s{searched}"
    lines += _conventions(result)
    reasons: dict[str, list[str]] = {}
    for p in result.properties:
        if p.status == "not-run":
            reasons.setdefault(p.reason, []).append(p.id.partition("/")[2])
    lines += [f"  not run: {', '.join(names)} ({why})" for why, names in reasons.items()]
    if result.reached:
        lines.append("  reached: " + ", ".join(f"{tag} {n}" for tag, n in result.reached.items()))
    lines += [f"  substituted: {what}" for what in result.substitutions]
    lines += [f"  note: {note}" for note in result.notes]
    lines += ["  note: interrupted before the end"] * bool(result.interrupted and result.findings)
    return _block(lines)


def full(result: Result) -> str:
    """The summary and each finding. A failure ends with a command that replays it."""
    known = [_known_text(result, known) for known in result.known]
    findings = [finding_text(result, finding) for finding in result.findings]
    return "\n\n".join([summary(result), *known, *findings])


def table(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return _block(["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows])


def matrix(results: Sequence[Result]) -> str:
    rows = [("contract", "target", "version", "ran on", "cases", "result")]
    for r in results:
        names = [p.id.partition("/")[2] for p in r.properties if p.status == r.status != "pass"]
        why = r.not_run.splitlines()[0] if r.not_run else ", ".join(names)
        status = "interrupted" if r.interrupted else _WORDS[r.status].lower()
        cases = "" if r.not_run else f"{r.cases:,}"
        verdict = f"{'FAIL' if r.findings else status}{': ' if why else ''}{why}"
        rows.append((r.contract, r.target, r.version, place(r), cases, verdict))
    return table(rows)


def _difference_text(diff: Diff, difference: Difference) -> str:
    kind, about = difference.kind, difference.about
    if kind == "fault":
        head = f"a fault in {about} ({difference.finding.property})"
    elif kind == "convention":
        held = (f"{s.target} is {' or '.join(s.conventions[about])}" for s in diff.sides)
        head = f"the convention {about} ({', '.join(held)})"
    else:
        head = "the choice among tied tokens" if kind == "ties" else "rounding"
    return _block([f"DIFFER by {head}", *_body(difference.finding)])


def _survey_row(survey: Survey) -> tuple[str, ...]:
    rows, masses = max(1, survey.rows), survey.masses
    return (
        " ".join(f"{name}={value:g}" for name, value in survey.setting.items()),
        f"{len(masses):,} of {survey.rows:,} ({len(masses) / rows:.1%})",
        f"{sum(masses) / rows:.2g}",
        f"{max(masses, default=0):.2g}",
    )


def diff_text(diff: Diff) -> str:
    sides = [line for s in diff.sides for line in (f"{s.target}  ({place(s)})", *_conventions(s))]
    blocks = [_block(sides), *(_difference_text(diff, one) for one in diff.differences)]
    if diff.surveys:
        head = ("setting", "rows that differ", "mean mass", "largest mass")
        blocks.append(table([head, *map(_survey_row, diff.surveys)]))
    kinds = dict.fromkeys(difference.kind for difference in diff.differences)
    verdict = f"They differ by: {', '.join(kinds)}" if kinds else "No difference found"
    notes = [*diff.notes, *["interrupted before the end"] * diff.interrupted]
    return "\n\n".join([*blocks, f"{verdict} ({'; '.join([_count(diff.cases, 'case'), *notes])})."])
