"""A target that is ready to be judged: loaded, with its scope and conventions worked out."""

import contextlib
import dataclasses
import shlex
import tempfile
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from maskcheck.contracts.base import RUNS, Contract, Failure, Mishap, Scope, Target
from maskcheck.corpus import files
from maskcheck.corpus.known import Known, version_of
from maskcheck.engines.base import Bundled
from maskcheck.runner import judging, targets
from maskcheck.runner.hosts import Host, open_host
from maskcheck.runner.options import Conventions, Options, left_out
from maskcheck.runner.results import Finding, PropertyResult, Result
from maskcheck.runner.search import Key, Verdict


@dataclass(frozen=True)
class Subject:
    contract: Contract[Any]
    name: str
    spec: str | None
    """What names it on a command line, if anything does."""
    bundled: Bundled | None
    host: Host
    options: Options
    scope: Scope
    left_out: dict[str, str]
    pinned: Conventions
    conventions: Conventions

    @property
    def examples(self) -> int:
        on_cpu = self.host.loaded.device == "cpu"
        effort = self.bundled.effort if self.bundled and on_cpu else 1
        return self.options.count(self.contract, effort)

    @property
    def inferred(self) -> tuple[str, ...]:
        return tuple(key for key in self.conventions if key not in self.pinned)

    def judge(self, case: Any, outcome: Any) -> list[Failure]:
        return judging.judge(self.contract, case, outcome, self.scope, self.conventions)

    def examine(self, case: Any, known: Sequence[Known] = ()) -> Verdict:
        outcome = self.host.call(case, self.scope)
        failures: dict[Key, Failure] = {}
        excused: frozenset[str] = frozenset()
        for failure in self.judge(case, outcome):
            excuse = next((k.id for k in known if k.excuses(case, outcome, failure)), None)
            key = Key(known=excuse) if excuse else Key(failure.property, failure.kind)
            failures.setdefault(key, failure)
            if excuse:
                excused |= {failure.property}
        if isinstance(outcome, Mishap):
            return Verdict(failures, (), frozenset([RUNS.name]), excused)
        judged = self.scope.properties
        if self.contract.judged is not None:
            judged &= {RUNS.name, *self.contract.judged(case, outcome), *excused}
        return Verdict(failures, self.contract.reached(case, outcome), judged, excused)

    def blank_result(self) -> Result:
        """What is known before any case has run."""
        bundled, loaded = self.bundled, self.host.loaded
        return Result(
            contract=self.contract.name,
            target=self.name,
            version=f"{bundled.package} {version_of(bundled.package)}".strip() if bundled else "",
            where=loaded.where,
            world_size=self.host.world_size,
            environment=loaded.environment,
            substitutions=bundled.cpu_substitutions if bundled and loaded.device == "cpu" else (),
            profile=self.options.profile,
            conventions=self.conventions,
            inferred=self.inferred,
            domain=self.scope.domain,
        )

    def verdicts(
        self, checked: Container[str], failed: Container[str], excused: Container[str]
    ) -> tuple[PropertyResult, ...]:
        """The status of each property, given the names of those that met each fate."""

        def verdict(name: str) -> PropertyResult:
            full = f"{self.contract.name}/{name}"
            if name in failed:
                return PropertyResult(full, "fail")
            if name in checked:
                return PropertyResult(full, "known" if name in excused else "pass")
            reason = self.left_out.get(name, "no answer put it to the test")
            return PropertyResult(full, "not-run", reason)

        return tuple(verdict(p.name) for p in self.contract.properties)

    def store(self, case: Any, failure: Failure, after: tuple[Any, ...] = ()) -> files.Stored:
        stored = files.Stored(
            id="",
            contract=self.contract.name,
            property=failure.property and f"{self.contract.name}/{failure.property}",
            reason=failure.sentence,
            catches=self.name,
            conventions=self.conventions,
            inferred=self.inferred,
            domain=self.scope.domain,
            world_size=self.host.world_size,
            after=after,
            case=case,
        )
        return dataclasses.replace(stored, id=files.name_for(stored))

    def finding(self, stored: files.Stored, failure: Failure, path: Path | None = None) -> Finding:
        """The finding for a stored case. Without a `path`, it is written to the report."""
        notes: tuple[str, ...] = ()
        if path is None and self.options.report is not None:
            path, notes = _save(stored, self.options.report / "cases")
        return Finding(
            property=f"{self.contract.name}/{failure.property}",
            sentence=failure.sentence,
            details=(*self.contract.show(stored.case), *failure.details),
            notes=(*self.contract.advice(stored.case, failure, self.scope), *notes),
            picture=failure.picture,
            case=files.to_json(stored),
            path=str(path or ""),
            replay=self._replay_command(path, failure) if path else "",
        )

    def _replay_command(self, path: Path, failure: Failure) -> str:
        chosen = {"convention": self.options.conventions, "domain": self.options.domain}
        if self.spec is None:
            given = {"conventions": chosen["convention"], "domain": chosen["domain"]}
            more = {"corpus": str(path), "world_size": self.options.world_size, **given}
            keywords = ", ".join(f"{name}={value!r}" for name, value in more.items() if value)
            return f"maskcheck.check({self.contract.name!r}, target, {keywords})"
        place = f"./{path}" if str(path).startswith("-") else str(path)
        words = ["maskcheck", "replay", place, "--target", self.spec]
        if self.bundled:  # Its own pins would win over the file's.
            for flag, pairs in chosen.items():
                words += [f"--{flag}={key}={value}" for key, value in pairs.items()]
        if self.options.device != "auto":
            words += ["--device", self.options.device]
        if failure.kind == "hung" and self.options.timeout:
            words += ["--timeout", f"{self.options.timeout:g}"]
        return shlex.join(words)


def _save(stored: files.Stored, folder: Path) -> tuple[Path | None, tuple[str, ...]]:
    """Write a case, in the temporary folder if need be: a finding is worth more than its place."""
    try:
        return files.write(stored, folder), ()
    except OSError as error:
        notes = (f"The case could not be written to {folder}: {error.strerror}.",)
    with contextlib.suppress(OSError):
        return files.write(stored, Path(tempfile.mkdtemp(prefix="maskcheck-cases-"))), notes
    return None, notes


@contextlib.contextmanager
def open_subject(
    contract: Contract[Any], target: str | Target, options: Options, *, infer: bool = True
) -> Iterator[Subject]:
    # Options are checked before the seconds that a worker takes to start.
    bundled = targets.bundled(contract.name, target)
    domain, pinned = options.full_domain(contract, bundled), options.pinned(contract, bundled)
    named = options.named(contract)
    with open_host(contract, target, options) as host:
        keywords = host.loaded.keywords
        reasons = left_out(contract, named, keywords, ours=bool(bundled and bundled.ours))
        properties = frozenset(p.name for p in contract.properties if p.name not in reasons)
        scope = Scope(domain, keywords, properties, options.profile, host.world_size)
        yield Subject(
            contract=contract,
            name=targets.name_of(target),
            spec=target if isinstance(target, str) else targets.spec_of(target),
            bundled=bundled,
            host=host,
            options=options,
            scope=scope,
            left_out=reasons,
            pinned=pinned,
            conventions=judging.infer(contract, host, scope, pinned) if infer else pinned,
        )
