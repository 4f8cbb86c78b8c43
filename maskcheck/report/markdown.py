"""summary.md: for a GitHub job summary, or a page in a repository."""

import re
from collections.abc import Iterable, Iterator, Sequence

from maskcheck.report import content, text
from maskcheck.report.content import MARKS, MEANINGS, Report
from maskcheck.runner.results import Finding, Result

# GitHub refuses a job summary over 1 MiB.
_MOST_FINDINGS, _MOST_CHARACTERS = 50, 4000
_MARKS = {**MARKS, "fail": "**FAIL**", "known": "known"}


def render(report: Report) -> str:
    return "\n\n".join(_blocks(report)) + "\n"


def prose(words: str) -> str:
    """Text that starts no markup, link, mention or formula."""
    markup = r"[\\`*_\[\]<>&|~$#@]|:(?=\S)|(?<=www)\.|^[-+]|(?<=\d)[.)](?= )"
    return re.sub(markup, r"\\\g<0>", text.printable(words[:_MOST_CHARACTERS].strip()))


def fence(words: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", words))])


def code_span(words: str) -> str:
    words = text.printable(words[:_MOST_CHARACTERS])
    ticks = fence(words, 1)
    pad = " " if "`" in words else ""  # A backtick at the edge would join the fence.
    return f"{ticks}{pad}{words}{pad}{ticks}" if words else ""


def _code_cell(names: Iterable[str]) -> str:
    return ", ".join(map(code_span, names)).replace("|", r"\|")


def _table(head: Sequence[str], rows: Iterable[Sequence[str]], centred: int = 0) -> str:
    rule = ["---"] * (len(head) - centred) + [":-:"] * centred
    return "\n".join(f"| {' | '.join(row)} |" for row in (head, rule, *rows))


def _finding(result: Result, finding: Finding, word: str = "FAIL") -> str:
    body = word + text.finding_text(result, finding).removeprefix("FAIL")
    if len(body) > _MOST_CHARACTERS:
        body = f"{body[:_MOST_CHARACTERS]}\n  ... the rest is in report.html"
    return f"{fence(body, 3)}text\n{body}\n{fence(body, 3)}"


def _blocks(report: Report) -> Iterator[str]:
    yield f"# maskcheck: {report.verdict.lower()}"
    yield report.tally
    if report.troubles:
        yield "## Problems"
        yield "\n".join(f"- {prose(trouble)}" for trouble in report.troubles)
    if report.ran:
        yield from _matrix(report)
    if findings := [(result, finding) for result in report.ran for finding in result.findings]:
        yield "## New findings"
        yield from (_finding(*pair) for pair in findings[:_MOST_FINDINGS])
        if len(findings) > _MOST_FINDINGS:
            yield f"{len(findings) - _MOST_FINDINGS} more are in report.html."
        for hints in (text.hints_text(result) for result in report.ran if result.hints):
            yield f"{fence(hints, 3)}text\n{hints}\n{fence(hints, 3)}"
    if any(result.known for result in report.ran):
        yield "## Known findings"
        yield from _known(report)
    if report.other_cases:
        yield "## Cases of other runs"
        yield content.OTHER_CASES
        yield "\n".join(f"- {code_span(name)}" for name in report.other_cases[:_MOST_FINDINGS])
    if report.gaps:
        yield "## Not run"
        rows = (
            (
                prose(gap.contract),
                _code_cell(gap.targets),
                prose(", ".join(gap.properties) or "all"),
                prose(gap.reason.partition("\n")[0]),
            )
            for gap in report.gaps
        )
        yield _table(("contract", "targets", "properties", "why"), rows)
    if report.ran:
        yield "## How each check ran"
        head = ("contract", "target", "cases", "search", "conventions", "notes")
        yield _table(head, map(_how, report.ran))
        yield "\n".join(f"- {prose(environment)}" for environment in report.environments)


def _matrix(report: Report) -> Iterator[str]:
    yield "## Conformance"
    yield "; ".join(f"{_MARKS[status]}: {meaning}" for status, meaning in MEANINGS.items()) + "."
    for grid in report.grids:
        yield f"### {prose(grid.contract)}"
        head = ("target", "ran on", *(prose(content.short(name)) for name in grid.properties))
        rows = (
            (_code_cell([r.target]), prose(content.setting(r)), *(_MARKS[c.status] for c in cells))
            for r, cells in grid.rows
        )
        yield _table(head, rows, centred=len(grid.properties))


def _known(report: Report) -> Iterator[str]:
    pairs = [(result, known) for result in report.ran for known in result.known]
    for name, reason in {known.id: known.reason for _, known in pairs}.items():
        lines = [f"{code_span(name)}: {prose(reason)}", ""]
        same = [(result, known) for result, known in pairs if known.id == name]
        for result, known in same:
            stale = "" if known.reproduces else ". **Stale**: its stored case no longer shows it"
            excused = f"{content.count(known.excused, 'case')} excused{stale}"
            lines.append(
                f"- {code_span(result.target)} ({prose(content.setting(result))}): {excused}"
            )
        yield "\n".join(lines)
        yield from [_finding(r, known.smallest, "KNOWN") for r, known in same if known.smallest][:1]


def _how(result: Result) -> tuple[str, ...]:
    notes = [*(f"substituted: {what}" for what in result.substitutions), *result.notes]
    notes += [*result.conclusion, *(f"not tested: {what}" for what in result.untested)]
    return (
        prose(result.contract),
        f"{_code_cell([result.target])} ({prose(content.setting(result))})",
        f"{result.cases:,}",
        prose(content.search(result)),
        prose(", ".join(content.conventions(result))),
        prose("; ".join(notes)),
    )
