"""What `maskcheck diff` says: on a terminal, and as a row of a report."""

import dataclasses

from maskcheck.report.text import block, convention_lines, count, finding_lines, place, table
from maskcheck.runner.diff import CONVENTION, FAULT, Diff, Difference, Survey
from maskcheck.runner.results import PropertyResult, Result


def diff_text(diff: Diff) -> str:
    sides = []
    for side in diff.sides:
        sides += [f"{side.target}  ({place(side)})", *convention_lines(side)]
    blocks = [block(sides), *(_difference_text(diff, one) for one in diff.differences)]
    if diff.surveys:
        head = ("setting", "rows that differ", "mean mass", "largest mass")
        blocks.append(table([head, *map(_survey_row, diff.surveys)]))
    return "\n\n".join([*blocks, block([*_not_compared(diff), _verdict(diff)])])


def as_result(diff: Diff, *, exact: bool) -> Result:
    """One row, whose one check is that the two agree. A harmless difference needs `exact`."""
    first, second = diff.sides
    agree = f"{first.contract}/agree"
    findings = tuple(
        dataclasses.replace(
            one.finding, property=agree, notes=(_headline(diff, one), *one.finding.notes)
        )
        for one in diff.differences
        if exact or not one.kind.harmless
    )
    not_run = [
        PropertyResult(f"{first.contract}/{name}", "not-run", reason)
        for name, reason in diff.not_compared.items()
    ]
    return Result(
        contract=first.contract,
        target=f"{first.target} and {second.target}",
        where=" and ".join(dict.fromkeys((first.where, second.where))),
        world_size=first.world_size,
        environment=first.environment,
        profile=first.profile,
        seed=first.seed,
        cases=diff.cases,
        properties=(PropertyResult(agree, "fail" if findings else "pass"), *not_run),
        findings=findings,
        notes=(_verdict(diff),),
        interrupted=diff.interrupted,
    )


def _not_compared(diff: Diff) -> list[str]:
    by_reason: dict[str, list[str]] = {}
    for name, reason in diff.not_compared.items():
        by_reason.setdefault(reason, []).append(name)
    return [f"not compared: {', '.join(names)} ({why})" for why, names in by_reason.items()]


def _verdict(diff: Diff) -> str:
    kinds = dict.fromkeys(difference.kind.name for difference in diff.differences)
    if kinds:
        verdict = f"They differ by: {', '.join(kinds)}"
    elif diff.not_compared:
        verdict = "No difference found in what was compared"
    else:
        verdict = "No difference found"
    notes = [count(diff.cases, "case"), *diff.notes]
    if diff.interrupted:
        notes.append("interrupted before the end")
    return f"{verdict} ({'; '.join(notes)})."


def _headline(diff: Diff, difference: Difference) -> str:
    about = difference.about
    if difference.kind == FAULT:
        return f"DIFFER by a fault in {about} ({difference.finding.property})"
    if difference.kind == CONVENTION:
        held = (f"{side.target} is {' or '.join(side.conventions[about])}" for side in diff.sides)
        return f"DIFFER by the convention {about} ({', '.join(held)})"
    return f"DIFFER by {difference.kind.words}"


def _difference_text(diff: Diff, difference: Difference) -> str:
    return block([_headline(diff, difference), *finding_lines(difference.finding)])


def _survey_row(survey: Survey) -> tuple[str, ...]:
    rows, masses = max(1, survey.rows), survey.masses
    return (
        " ".join(f"{name}={value:g}" for name, value in survey.setting.items()),
        f"{len(masses):,} of {survey.rows:,} ({len(masses) / rows:.1%})",
        f"{sum(masses) / rows:.2g}",
        f"{max(masses, default=0):.2g}",
    )
