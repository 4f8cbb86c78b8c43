"""Turns a fault and its case into a finding: a case file, and a command that replays it."""

import contextlib
import dataclasses
import shlex
import tempfile
import uuid
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from maskcheck.corpus import codec, files
from maskcheck.kit import Ending, Fault, Picture
from maskcheck.runner.commands import as_argument, flags
from maskcheck.runner.examiner import Examiner
from maskcheck.runner.options import Options
from maskcheck.runner.programs import whole_program
from maskcheck.runner.results import Finding
from maskcheck.runner.shrinking import Counterexample
from maskcheck.runner.verdicts import FaultId


def from_counterexample(
    examiner: Examiner, found: Counterexample, after: tuple[Any, ...] = (), note: str = ""
) -> Finding:
    """Writes its case file. `after` holds the earlier calls that the fault needs."""
    stored = _to_store(examiner, found, after)
    path, trouble = _save(stored, examiner.options.output.report)
    finding = from_stored(examiner, stored, found.fault, path)
    shrunk = "" if found.fully_shrunk else "Not fully shrunk."
    return dataclasses.replace(
        finding,
        notes=tuple(filter(None, (note, shrunk, trouble))),
        origin=found.first_seen.origin,
        after_cases=found.first_seen.cases,
        after_seconds=found.first_seen.seconds,
    )


def from_stored(
    examiner: Examiner, stored: files.Stored, fault: Fault, path: Path | None
) -> Finding:
    contract = examiner.contract
    impacts = (claim.impact for claim in contract.properties if claim.name == fault.property)
    return Finding(
        property=contract.property_id(fault.property),
        sentence=fault.sentence,
        details=(*contract.cases.show(stored.case), *fault.details),
        kind=fault.kind.value if isinstance(fault.kind, Ending) else fault.kind,
        row=None if fault.row is None else int(fault.row),
        picture=picture_as_data(fault.picture) if fault.picture else None,
        program=whole_program(examiner, fault.program),
        impact=fault.impact or next(impacts, None),
        command=fault.command,
        case=files.to_json(stored),
        path=str(path or ""),
        replay=_replay_command(examiner, path, fault) if path else "",
    )


def worst_first(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    return tuple(sorted(findings, key=lambda one: -one.impact.severity if one.impact else 0))


class Drafts:
    """Stores each counterexample as soon as it is found, for a run that is killed before its end.

    A draft has a name of its own, so removing it never takes a file from another run.
    """

    def __init__(self) -> None:
        self._paths: dict[FaultId, Path] = {}

    def keep(self, examiner: Examiner, fault_id: FaultId, found: Counterexample) -> None:
        report = examiner.options.output.report
        if report is None or fault_id.known:
            return
        earlier = self._paths.get(fault_id)
        name = (
            earlier.stem if earlier else f"{examiner.contract.name}-draft-{uuid.uuid4().hex[:10]}"
        )
        stored = dataclasses.replace(_to_store(examiner, found), id=name)
        with contextlib.suppress(OSError):  # The finding will say that the folder is unwritable.
            self._paths[fault_id] = files.write(stored, report / "cases")

    def discard(self) -> None:
        """Call it once the findings' own files are written."""
        while self._paths:
            with contextlib.suppress(OSError):
                self._paths.popitem()[1].unlink()


def _to_store(
    examiner: Examiner, found: Counterexample, after: tuple[Any, ...] = ()
) -> files.Stored:
    fault = found.fault
    recognised = examiner.recognised.domain.keys() - examiner.options.target.domain.keys()
    stored = files.Stored(
        id="",
        contract=examiner.contract.name,
        property=examiner.contract.property_id(fault.property) if fault.property else "",
        reason=fault.sentence,
        catches=examiner.target.name,
        conventions=examiner.conventions,
        inferred=examiner.inferred,
        # A replay recognises the form afresh, since it may be of another target.
        domain={k: v for k, v in examiner.scope.domain.items() if k not in recognised},
        world_size=examiner.host.world_size,
        after=after,
        case=found.case,
    )
    return dataclasses.replace(stored, id=files.name_for(stored))


def _save(stored: files.Stored, report: Path | None) -> tuple[Path | None, str]:
    """Write a case, in the temporary folder if need be: a finding is worth more than its place."""
    if report is None:
        return None, ""
    try:
        return files.write(stored, report / "cases"), ""
    except OSError as error:
        trouble = f"The case could not be written to {report / 'cases'}: {error.strerror}."
    try:
        return files.write(stored, Path(tempfile.mkdtemp(prefix="maskcheck-cases-"))), trouble
    except OSError:
        return None, trouble


def picture_as_data(picture: Picture) -> dict[str, Any]:
    return {"type": type(picture).__name__, **codec.encode(picture)}


def _replay_command(examiner: Examiner, path: Path, fault: Fault) -> str:
    options, target = examiner.options, examiner.target
    naming = options.target.naming.among(examiner.nameable)
    # A case holds the inputs that it was made from, but not those that reach its target.
    replayed = examiner.contract.inputs.replayed if examiner.contract.inputs else ()
    inputs = {name: value for name, value in options.inputs.items() if name in replayed}
    if target.spec is None:  # No command line can name it.
        keywords = {
            "corpus": str(path),
            "world_size": options.target.world_size,
            "conventions": options.target.conventions,
            "domain": options.target.domain,
            **naming.arguments,
            **inputs,
        }
        given = ", ".join(f"{name}={value!r}" for name, value in keywords.items() if value)
        return f"maskcheck.check({examiner.contract.name!r}, target, {given})"
    words = ["maskcheck", "replay", as_argument(str(path)), "--target", target.spec, *naming.flags]
    words += flags(Options(**inputs))
    if options.target.lift:
        words.append("--lift")
    if target.bundled:  # Its own pins would win over the file's.
        words += [
            f"--convention={key}={value}" for key, value in options.target.conventions.items()
        ]
        words += [f"--domain={key}={value}" for key, value in options.target.domain.items()]
    if options.target.device != "auto":
        words += ["--device", options.target.device]
    if fault.kind == Ending.HUNG and options.target.timeout:
        words += ["--timeout", f"{options.target.timeout:g}"]
    return shlex.join(words)
