"""Puts the finding that may explain the others first. One bug often breaks several properties."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from maskcheck.kit import RUNS, impact
from maskcheck.runner import judging
from maskcheck.runner.examiner import Examiner
from maskcheck.runner.results import Finding
from maskcheck.runner.shrinking import Counterexample
from maskcheck.runner.verdicts import FaultId


def excusing_conventions(
    examiner: Examiner, found: Mapping[FaultId, Counterexample]
) -> dict[FaultId, str]:
    """For each fault that rests on an inferred convention, a value under which its answer is right.

    A target that keeps k + 1 tokens seems to keep ties, and then seems to drop one of three.
    """
    new = [key for key in found if not key.known and key.property != RUNS.name]
    options = examiner.contract.conventions.options
    ruled_out = [
        (key, value)
        for key in examiner.inferred
        for value in options[key].values
        if value not in examiner.conventions[key]
    ]
    excusing = {}
    for fault_id in new if len(new) > 1 and ruled_out else ():
        case = found[fault_id].case
        outcome = examiner.host.call(case, examiner.scope)
        if not examiner.judge(case, outcome).faults:
            continue  # It answered differently this time.
        for key, value in ruled_out:
            under = {**examiner.conventions, key: (value,)}
            ruling = judging.judge(examiner.contract, case, outcome, examiner.scope, under)
            if fault_id not in (FaultId(fault.property, fault.kind) for fault in ruling.faults):
                excusing[fault_id] = f"{key}={value}"
                break
    # If every fault rests on a convention, the target is only inconsistent, and none explains it.
    return excusing if len(excusing) < len(new) else {}


def causes_first(
    examiner: Examiner,
    findings: Mapping[FaultId, Finding],
    found: Mapping[FaultId, Counterexample],
    excusing: Mapping[FaultId, str],
) -> tuple[Finding, ...]:
    """Worst first, but a wrong answer that may follow from another finding comes after it."""
    uses = {key: _keywords_used(examiner, found[key].case) for key in findings}

    def rank(fault_id: FaultId) -> tuple[bool, bool, float]:
        harm = findings[fault_id].impact
        severity = harm.severity if harm else 0
        if severity > impact.WRONG_ANSWER.severity:
            return False, False, -severity
        # A wrong top-k is also wrong beside a top-p.
        has_a_wrong_part = any(
            uses[other] and uses[other] < uses[fault_id] and _is_a_wrong_answer(findings[other])
            for other in findings.keys() - excusing.keys()
        )
        return fault_id in excusing, has_a_wrong_part, -severity

    def noted(fault_id: FaultId) -> Finding:
        finding = findings[fault_id]
        if fault_id not in excusing:
            return finding
        note = (
            f"It would not be this finding under {excusing[fault_id]}. "
            "Another finding may have misled the inference, so fix that first."
        )
        return dataclasses.replace(finding, notes=(*finding.notes, note))

    return tuple(map(noted, sorted(findings, key=rank)))


def _is_a_wrong_answer(finding: Finding) -> bool:
    return finding.impact is not None and finding.impact.severity > impact.SIDE_EFFECT.severity


def _keywords_used(examiner: Examiner, case: Any) -> frozenset[str]:
    """Those without which the case cannot be stated."""
    scope, fit = examiner.scope, examiner.contract.domain.fit
    return frozenset(
        keyword
        for keyword in scope.keywords
        if fit(case, dataclasses.replace(scope, keywords=scope.keywords - {keyword})) is None
    )
