"""Gathers what a report to a target's maintainers needs, for one failing case."""

import dataclasses
import gzip
import importlib.metadata
import json
import os
import shutil
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from maskcheck import registry
from maskcheck.corpus import files, jsonfile, known, write_ups
from maskcheck.errors import CannotCheck
from maskcheck.kit import RUNS, Ending, Fault, Launch, Property
from maskcheck.probe import folder as probe_folder
from maskcheck.reproduction import steps, trial
from maskcheck.reproduction.program import Origin, assemble
from maskcheck.reproduction.script import Script
from maskcheck.reproduction.steps import NoReproduction
from maskcheck.runner import replay, targets
from maskcheck.runner.examiner import Examiner, open_examiner
from maskcheck.runner.options import DEFAULT_REPORT, Options
from maskcheck.runner.results import Result
from maskcheck.runner.workers.isolated import Isolated, worker_environment
from maskcheck.runner.workers.spawning import IMPORT_SECONDS

PROBE_FOLDER = "/tmp/probe"
"""Where the reader of a report is told to unpack the probe."""
_LONGEST_PASTED = 40_000
"""GitHub takes 65,536 characters for a whole issue."""


@dataclass(frozen=True, kw_only=True)
class Reproduction:
    program: str = ""
    """In Python. Empty if it is among the attachments, or if there are `commands`."""
    printed: Sequence[str] = ()
    commands: Sequence[str] = ()
    """For a server: the line that starts it, if it is bundled, and then the requests."""
    ranks: int = 0
    """How many processes torchrun is to start. 0 for a program that needs none."""
    module: str = ""
    """The user's own module, which the program imports."""
    attachments: Sequence[Path] = ()


@dataclass(frozen=True, kw_only=True)
class Issue:
    result: Result
    """For the target, the versions and the conventions."""
    packages: Mapping[str, str]
    """The versions of the other packages that the target is made of."""
    claim: Property
    fault: Fault
    input: Sequence[str]
    reproduction: Reproduction | NoReproduction
    write_up: tuple[write_ups.Vendor, write_ups.WriteUp] | None
    """That of the known finding which it matches."""


def prepare(
    stored: files.Stored, target: str | None, options: Options, scrub: Callable[[str], str]
) -> Issue | None:
    """None if the case passes. `scrub` takes private text out of whatever is to be published."""
    contract = registry.contract(stored.contract)
    # A file never makes us import its own label. But a bundled name is a choice among our own.
    if not target and stored.catches not in registry.bundled(contract.name):
        raise CannotCheck("say with --target which code the report is about")
    resolved = targets.resolve(contract.name, target or stored.catches, options.target.lift)
    excuses = known.read_all(registry.known_files() if resolved.bundled else ())
    sized = replay.at_world_size(options, stored.world_size)
    with open_examiner(contract, resolved, sized, excuses, infer=False) as base:
        examiner = replay.as_stored(base, stored)
        if contract.connect:  # Its reproduction is the fault's own command.
            scope = dataclasses.replace(examiner.scope, for_a_report=True)
            examiner = dataclasses.replace(examiner, scope=scope)
        case = examiner.fit(stored.case)
        if case is None:
            raise CannotCheck(f"{stored.id} did not run: it is outside the target's domain")
        faults = replay.examine_stored(examiner, stored, case, []).faults
        if not faults:
            return None
        # The fault that the file was stored for, if it still has that one.
        fault_id, fault = min(
            faults.items(), key=lambda one: contract.property_id(one[1].property) != stored.property
        )
        claim = next(one for one in contract.properties if one.name == fault.property)
        reproduction: Reproduction | NoReproduction
        try:
            case, fault = _readable(examiner, case, fault)
            reproduction = _Writer(examiner, stored, case, fault, scrub).write(claim)
        except NoReproduction as reason:
            reproduction = reason
        except OSError as error:
            raise CannotCheck(f"cannot write {error.filename}: {error.strerror}") from None
        return Issue(
            result=examiner.blank_result(),
            packages=_packages_of(resolved),
            claim=claim,
            fault=fault,
            input=tuple(contract.cases.show(case)),
            reproduction=reproduction,
            write_up=write_ups.of_known(fault_id.known) if fault_id.known else None,
        )


def _readable(examiner: Examiner, case: Any, fault: Fault) -> tuple[Any, Fault]:
    for other in examiner.contract.cases.readable(case, fault.property):
        if other is case:
            return case, fault
        for found in examiner.examine(other).faults.values():
            if found.property == fault.property:
                return other, found
    raise NoReproduction("the fault is too small to be seen in the target's answers")


def _packages_of(target: targets.ResolvedTarget) -> dict[str, str]:
    if target.bundled:
        names = target.bundled.adapter.needs.keys() - {target.bundled.engine.package}
    else:
        top = target.name.rpartition(":")[0].partition(".")[0]
        names = set(importlib.metadata.packages_distributions().get(top, ()))
    return {name: registry.version_of(name) for name in sorted(names)}


@dataclass(frozen=True)
class _Writer:
    examiner: Examiner
    stored: files.Stored
    case: Any
    fault: Fault
    scrub: Callable[[str], str]

    def write(self, claim: Property) -> Reproduction:
        """Raises `NoReproduction`."""
        if self.examiner.target.ours:
            raise NoReproduction("the target is a part of maskcheck")
        if not claim.in_answers:
            raise NoReproduction("the fault does not show in what the target answers")
        if self.examiner.contract.connect:
            return self._requests()
        try:
            return self._program(faithful=False)
        except NoReproduction:
            return self._program(faithful=True)

    @property
    def _folder(self) -> Path:
        return (self.examiner.options.output.report or DEFAULT_REPORT) / "attachments"

    @property
    def _name(self) -> str:
        """Made from the content, since a file's own id may be any text."""
        return files.name_for(self.stored)

    def _requests(self) -> Reproduction:
        if not self.fault.command:
            raise NoReproduction("its contract gives no command for this fault")
        adapter, command = self.examiner.target.adapter, self.scrub(self.fault.command)
        launch = adapter.launch if adapter else None
        attachments = [self._zipped_probe(launch)] if launch else []
        if len(command) > _LONGEST_PASTED:
            attachments.append(self._folder / f"{self._name}.sh")
            jsonfile.write_text(attachments[-1], f"{command}\n")
            command = f"bash {attachments[-1].name}"
        starting = [launch.by_hand(PROBE_FOLDER)] if launch else []
        return Reproduction(commands=[*starting, command], attachments=attachments)

    def _zipped_probe(self, launch: Launch) -> Path:
        with tempfile.TemporaryDirectory() as place:
            folder = Path(place, Path(PROBE_FOLDER).name)
            probe_folder.write(folder, [launch], vocabulary=launch.vocabulary, draft=launch.draft)
            stem = self._folder / f"{self._name}-probe"
            shutil.make_archive(str(stem), "zip", place, folder.name)
        return stem.with_name(f"{stem.name}.zip")

    def _program(self, faithful: bool) -> Reproduction:
        origin, options = self._origin(), self.examiner.options
        limit = options.target.call_limit(origin.adapter)
        ending = next((one for one in Ending if one == self.fault.kind), None)
        ending = ending if self.fault.property == RUNS.name else None
        data_file = f"{self._name}.json.gz"
        with tempfile.TemporaryDirectory(prefix="maskcheck-issue-") as place:
            folder = Path(place)
            script = Script(
                self._record(folder, faithful), limit if ending is Ending.HUNG else None
            )
            program = assemble(origin, script, data_file, faithful)
            # What is tried must be what is published.
            program = dataclasses.replace(program, body=[self.scrub(x) for x in program.body])
            data = gzip.compress(self.scrub(json.dumps(script.attached)).encode(), 6, mtime=0)
            (folder / data_file).write_bytes(data)

            env = worker_environment(bool(origin.backend))
            inherited = filter(None, env.get("PYTHONPATH", "").split(os.pathsep))
            paths = [*origin.folders, *(Path(one).resolve() for one in inherited)]
            env["PYTHONPATH"] = os.pathsep.join(map(str, paths))
            seconds = IMPORT_SECONDS + limit * (2 + len(self.stored.after))
            printed = trial.run(
                program, script.expected, ending, folder=folder, env=env, seconds=seconds
            )

        text, attachments = self.scrub(program.with_output(printed).text()), []
        if script.attached:
            attachments.append(self._folder / data_file)
            self._folder.mkdir(parents=True, exist_ok=True)
            attachments[-1].write_bytes(data)
        if len(text) > _LONGEST_PASTED:
            attachments.insert(0, self._folder / f"{self._name}.py")
            jsonfile.write_text(attachments[0], text)
        return Reproduction(
            program="" if len(text) > _LONGEST_PASTED else text,
            printed=[words for _, words in printed],
            ranks=self.examiner.host.world_size if origin.backend else 0,
            module="" if origin.adapter else origin.module,
            attachments=attachments,
        )

    def _origin(self) -> Origin:
        target, loaded = self.examiner.target, self.examiner.host.loaded
        backend = "nccl" if loaded.where == "nccl" else "gloo"
        return Origin(
            adapter=target.adapter,
            spec=target.name,
            lifted=target.lift,
            building=loaded.building,
            device=loaded.device,
            backend=backend if self.examiner.contract.ranked else "",
            interpreted=loaded.interpreted,
        )

    def _record(self, folder: Path, faithful: bool) -> list[list[steps.Step]]:
        """The steps of each rank, from a run that was judged to have the fault."""
        examiner, host = self.examiner, self.examiner.host
        assert isinstance(host, Isolated), "a target that is named by a string runs in workers"
        # Probes may have left state in a user's target. An engine has had none, and loads slowly.
        if not examiner.target.bundled:
            host.restart()
        # Other properties may need more calls, which would only lengthen the program.
        alone = frozenset({RUNS.name, self.fault.property})
        narrow = dataclasses.replace(examiner.scope, properties=alone, for_a_report=True)
        for attempt, scope in enumerate((narrow, examiner.scope)):
            recording = dataclasses.replace(examiner, scope=scope, known=())
            paths = [folder / f"{attempt}-{rank}.steps" for rank in range(host.world_size)]
            host.record(paths, faithful)
            for earlier in filter(None, map(recording.fit, self.stored.after)):
                recording.examine(earlier)
            found = recording.examine(self.case).faults.values()
            host.restart()
            if (self.fault.property, self.fault.kind) in [(f.property, f.kind) for f in found]:
                return [steps.read(path) for path in paths]
        raise NoReproduction("the fault did not show again in a fresh process")
