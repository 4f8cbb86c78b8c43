"""Makes the paths in a report relative to the working folder, so that it can be published."""

import dataclasses
import os
import re

from maskcheck.report.content import Report, with_findings
from maskcheck.runner.results import Finding, Result

_START = r"(?<![^\s'\"(\[=,])"
_INSTALLED = re.compile(_START + r"/[^\s'\"]{0,400}/(?:site|dist)-packages/")
_FOLDER = re.compile(_START + r"/[^\s'\"/]+/")


def without_absolute_paths(report: Report) -> Report:
    return dataclasses.replace(
        report,
        results=tuple(map(_result, report.results)),
        problems=tuple(map(_message, report.problems)),
    )


def _relative(text: str) -> str:
    """The same files are named, so a command still works."""
    here = os.getcwd()
    text = re.sub(_START + re.escape(os.path.join(here, "")) + "(?=-)", "./", text)
    parts = here.rstrip("/").split("/")
    for up in range(len(parts) - 1):
        folder = "/".join(parts[: len(parts) - up])
        text = re.sub(_START + re.escape(f"{folder}/"), "../" * up, text)
    root = "../" * (len(parts) - 1)
    # Only what is a folder here: a target's words may hold slashes too.
    return _FOLDER.sub(lambda m: root + m[0][1:] if os.path.isdir(m[0]) else m[0], text)


def _message(text: str) -> str:
    return _relative(_INSTALLED.sub("", text))


def _result(result: Result) -> Result:
    return dataclasses.replace(
        with_findings(result, _finding),
        target=_relative(result.target),
        not_run=_message(result.not_run),
        properties=tuple(
            dataclasses.replace(p, reason=_message(p.reason)) for p in result.properties
        ),
        notes=tuple(map(_message, result.notes)),
        next_command=_relative(result.next_command),
        problems=tuple(map(_message, result.problems)),
    )


def _finding(finding: Finding) -> Finding:
    case = finding.case
    if isinstance(case, dict):
        labels = (key for key in ("reason", "catches") if isinstance(case.get(key), str))
        case = {**case, **{key: _message(case[key]) for key in labels}}
    return dataclasses.replace(
        finding,
        sentence=_message(finding.sentence),
        details=tuple(map(_message, finding.details)),
        program=tuple(map(_message, finding.program)),
        notes=tuple(map(_message, finding.notes)),
        case=case,
        path=_relative(finding.path),
        replay=_relative(finding.replay),
    )
