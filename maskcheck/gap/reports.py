"""The report folder: the files that every command writes, with a page of charts and `gap.json`."""

import dataclasses
import math
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from maskcheck.corpus import jsonfile
from maskcheck.gap import summary
from maskcheck.gap.causes import Cause
from maskcheck.gap.charts import charts
from maskcheck.report import files, page
from maskcheck.runner.results import Finding, PropertyResult, Result

if TYPE_CHECKING:
    from maskcheck.gap.analysis import Gap

FORMAT, VERSION = "maskcheck-gap", 1
_PAGE = Path(__file__).with_name("gap.html")


def finish(gap: "Gap", folder: Path) -> list[str]:
    """Gives a message if the report could not be written."""
    if os.path.isabs(gap.source):  # A report may be published.
        gap = dataclasses.replace(gap, source=os.path.relpath(gap.source))
    if troubles := files.finish([_as_result(gap)], folder):
        return troubles
    html = page.template(_PAGE).render(gap=gap, words=summary, charts=charts(gap.batch))
    try:
        jsonfile.write_text(folder / files.GAP_FIGURES, jsonfile.dumps(_as_json(gap)) + "\n")
        jsonfile.write_text(folder / "report.html", html)
    except OSError as error:
        return [f"the report could not be written to {folder}: {error.strerror}"]
    return []


def _as_result(gap: "Gap") -> Result:
    """For JUnit, the Markdown summary, and merging with the reports of other commands."""
    explanation = (*gap.evidence, f"fix: {gap.fix}")
    findings = [Finding("gap/limits", sentence) for sentence in gap.exceeded]
    if gap.cause is not Cause.ROUNDING:
        findings.insert(0, Finding("gap/cause", f"cause: {gap.cause}", details=explanation))
    failed = {finding.property for finding in findings}
    judged = ["gap/cause", "gap/limits"] if gap.limits else ["gap/cause"]
    return Result(
        contract="gap",
        target=gap.source,
        where="a dump",
        cases=gap.sequences,
        properties=tuple(PropertyResult(id, "fail" if id in failed else "pass") for id in judged),
        findings=tuple(findings),
        notes=(summary.verdict(gap), *gap.notes),
    )


def _as_json(gap: "Gap") -> dict[str, Any]:
    return {
        "format": FORMAT,
        "version": VERSION,
        "source": gap.source,
        "arrays": dict(summary.arrays(gap)),
        "tokens": gap.tokens,
        "sequences": gap.sequences,
        "passed": gap.passed,
        "cause": gap.cause.value,
        "evidence": list(gap.evidence),
        "fix": gap.fix,
        "clip": gap.clip,
        "figures": _finite(dict(gap.figures)),
        "limits": _finite(dict(gap.limits)),
        "exceeded": list(gap.exceeded),
        "worst": [_finite(dataclasses.asdict(token)) for token in gap.worst],
        "notes": list(gap.notes),
    }


def _finite(numbers: dict[str, Any]) -> dict[str, Any]:
    """JSON has neither NaN nor infinity."""
    return {key: x if x is not None and math.isfinite(x) else None for key, x in numbers.items()}
