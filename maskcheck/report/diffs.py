"""What `maskcheck diff` says: on a terminal, and as a row of a report."""

import dataclasses

from maskcheck.report import figures
from maskcheck.report.text import block, convention_lines, count, finding_lines, place, table
from maskcheck.runner.diff import CONVENTION, FAULT, Diff, Difference
from maskcheck.runner.results import Distance, Finding, Measurement, PropertyResult, Result
from maskcheck.runner.surveys import Survey


def diff_text(diff: Diff, next_command: str = "") -> str:
    sides = []
    for side in diff.sides:
        sides += [f"{side.target}  ({place(side)})", *convention_lines(side)]
    blocks = [block(sides), *(_difference_text(diff, one) for one in diff.differences)]
    if diff.surveys:
        blocks.append(f"On {diff.surveyed}:")
    if any(survey.masses is not None for survey in diff.surveys):
        head = ("setting", "rows that differ", "mean mass", "largest mass")
        blocks.append(table([head, *map(_survey_row, diff.surveys)]))
    if measurements := _measurements(diff):
        blocks += [table(figures.rows(measurements)), block(figures.legend(measurements))]
    over = [f"OVER THE LIMIT  {sentence}" for sentence in _exceeded(diff)]
    untested = [f"not tested: {words}" for words in _untested(diff)]
    blocks.append(block([*_not_compared(diff), *untested, *over, _verdict(diff)]))
    if next_command:
        hints = [f"HINT {hint}" for hint in diff.hints.sentences]
        blocks.append(block([*hints, "If it is meant to be so, compare them with:", next_command]))
    return "\n\n".join(blocks)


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
    statuses = [PropertyResult(agree, "fail" if findings else "pass"), *not_run]
    measurements, limits = _measurements(diff), f"{first.contract}/limits"
    unmeasured = [limit for limit in diff.limits if not limit.among(measurements)]
    if exceeded := _exceeded(diff):
        findings += tuple(Finding(limits, sentence) for sentence in exceeded)
        statuses.append(PropertyResult(limits, "fail"))
    elif diff.limits and not unmeasured:
        statuses.append(PropertyResult(limits, "pass"))
    causes = tuple(
        (_headline(diff, one), one.finding.sentence, *one.finding.details)
        for one in diff.differences
    )
    return Result(
        contract=first.contract,
        target=f"{first.target} and {second.target}",
        where=" and ".join(dict.fromkeys((first.where, second.where))),
        world_size=first.world_size,
        environment=first.environment,
        profile=first.profile,
        seed=first.seed,
        cases=diff.cases,
        properties=tuple(statuses),
        findings=findings,
        untested=_untested(diff),
        notes=(_verdict(diff),),
        hints=diff.hints.sentences,
        problems=tuple(f"--limit {limit.name}: nothing was measured" for limit in unmeasured),
        interrupted=diff.interrupted,
        distance=Distance(diff.surveyed, measurements, causes) if measurements else None,
    )


def _measurements(diff: Diff) -> tuple[Measurement, ...]:
    names = {"first": diff.sides[0].target, "second": diff.sides[1].target}
    return tuple(
        dataclasses.replace(one, words=one.words.format(**names))
        for survey in diff.surveys
        for one in survey.measurements
    )


def _exceeded(diff: Diff) -> list[str]:
    """A sentence for each limit that is broken, at the setting that breaks it most."""
    sentences, measurements = [], _measurements(diff)
    for limit in diff.limits:
        highest = max(limit.among(measurements), key=limit.figure, default=None)
        if highest is not None and limit.figure(highest) > limit.most:
            got, most = (figures.amount(highest, x) for x in (limit.figure(highest), limit.most))
            at = figures.setting(highest.setting)
            sentences.append(f"{limit.name} is {got} at {at}, above the limit of {most}.")
    return sentences


def _not_compared(diff: Diff) -> list[str]:
    by_reason: dict[str, list[str]] = {}
    for name, reason in diff.not_compared.items():
        by_reason.setdefault(reason, []).append(name)
    return [f"not compared: {', '.join(names)} ({why})" for why, names in by_reason.items()]


def _untested(diff: Diff) -> tuple[str, ...]:
    by_target = {side.target: side.untested for side in diff.sides if side.untested}
    return tuple(f"in {target}, {'; '.join(words)}" for target, words in by_target.items())


def _is_with_itself(diff: Diff) -> bool:
    return diff.sides[0].target == diff.sides[1].target


def _verdict(diff: Diff) -> str:
    kinds = dict.fromkeys(difference.kind.name for difference in diff.differences)
    if FAULT.name in kinds and _is_with_itself(diff):
        verdict = "Both are the same target, and it has a fault"
    elif kinds:
        verdict = f"They differ by: {', '.join(kinds)}"
    elif diff.not_compared or _untested(diff):
        verdict = "No difference found in what was compared"
    else:
        verdict = "No difference found"
    notes = [count(diff.cases, "case"), *diff.notes]
    measurements = _measurements(diff)
    if diff.limits and not _exceeded(diff) and all(one.among(measurements) for one in diff.limits):
        notes.append("within the limits")
    if diff.interrupted:
        notes.append("interrupted before the end")
    return f"{verdict} ({'; '.join(notes)})."


def _headline(diff: Diff, difference: Difference) -> str:
    about = difference.about
    if difference.kind == FAULT and _is_with_itself(diff):
        return f"FAULT in {about} ({difference.finding.property})"
    if difference.kind == FAULT:
        return f"DIFFER by a fault in {about} ({difference.finding.property})"
    if difference.kind == CONVENTION:
        held = (f"{side.target} is {' or '.join(side.conventions[about])}" for side in diff.sides)
        return f"DIFFER by the convention {about} ({', '.join(held)})"
    return f"DIFFER by {difference.kind.words}"


def _difference_text(diff: Diff, difference: Difference) -> str:
    return block([_headline(diff, difference), *finding_lines(difference.finding)])


def _survey_row(survey: Survey) -> tuple[str, ...]:
    rows, masses = max(1, survey.rows), survey.masses or ()
    return (
        figures.setting(survey.setting),
        f"{len(masses):,} of {survey.rows:,} ({len(masses) / rows:.1%})",
        f"{sum(masses) / rows:.2g}",
        f"{max(masses, default=0):.2g}",
    )
