"""What a report says, worked out once for all of its formats."""

import dataclasses
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from maskcheck import registry
from maskcheck.report.text import count as count
from maskcheck.report.text import place
from maskcheck.runner.results import Finding, PropertyResult, Result, Status, exit_status

OTHER_CASES = (
    "Other runs stored these files in cases/. This report does not say whether they still fail; "
    "maskcheck replay does."
)
MARKS: dict[Status, str] = {"pass": "✓", "fail": "✗", "known": "!", "not-run": "\N{EN DASH}"}
MEANINGS: dict[Status, str] = {
    "pass": "passed",
    "fail": "new finding",
    "known": "known finding",
    "not-run": "not run",
}


@dataclass(frozen=True)
class Grid:
    """The matrix of one contract: a row for each check that ran, a column for each property."""

    contract: str
    properties: tuple[str, ...]
    rows: tuple[tuple[Result, tuple[PropertyResult, ...]], ...]


@dataclass(frozen=True)
class Gap:
    """Things of one contract that did not run, for one reason."""

    contract: str
    targets: tuple[str, ...]
    properties: tuple[str, ...]
    """Empty when nothing ran on these targets."""
    reason: str


@dataclass(frozen=True)
class Report:
    """report.json is this class, encoded."""

    results: tuple[Result, ...]
    problems: tuple[str, ...] = ()
    """Those that belong to no result."""
    other_cases: tuple[str, ...] = ()
    """The files in cases/ that other runs wrote. This report says nothing about them."""

    @property
    def ran(self) -> list[Result]:
        """By contract, in the order of `maskcheck list`."""
        ran = (result for result in self.results if not result.not_run)
        return sorted(ran, key=lambda result: _position(result.contract))

    @property
    def troubles(self) -> list[str]:
        """All that makes the run less than whole."""
        stopped = [f"{r.contract} on {r.target} was interrupted" for r in self.ran if r.interrupted]
        problems = (problem for result in self.results for problem in result.problems)
        return list(dict.fromkeys([*self.problems, *problems, *stopped]))

    @property
    def status(self) -> Status:
        status = exit_status(self.results)
        if status == 1:
            return "fail"
        return "not-run" if status or self.problems else "pass"

    @property
    def verdict(self) -> str:
        if self.status == "fail":
            return count(sum(len(result.findings) for result in self.results), "new finding")
        if self.status == "pass":
            return "No new findings"
        return "The run is incomplete" if self.ran else "Nothing was checked"

    @property
    def tally(self) -> str:
        ran = self.ran
        known = {known.id for result in ran for known in result.known if known.excused}
        parts = [f"{count(sum(r.cases for r in ran), 'case')} in {count(len(ran), 'check')}"]
        if known:
            parts.append(f"{count(len(known), 'known finding')} excused")
        if absent := len(self.results) - len(ran):
            parts.append(f"{count(absent, 'more check')} did not run")
        if self.other_cases:
            parts.append(f"cases/ also holds {count(len(self.other_cases), 'file')} of other runs")
        return "; ".join(parts) + "."

    @property
    def environments(self) -> list[str]:
        return list(dict.fromkeys(filter(None, map(environment, self.ran))))

    @property
    def grids(self) -> Iterator[Grid]:
        for contract in dict.fromkeys(result.contract for result in self.ran):
            results = [result for result in self.ran if result.contract == contract]
            ids = tuple(dict.fromkeys(p.id for result in results for p in result.properties))
            yield Grid(contract, ids, tuple((result, _cells(result, ids)) for result in results))

    @property
    def gaps(self) -> list[Gap]:
        targets: dict[tuple[str, tuple[str, ...], str], dict[str, None]] = {}
        for result in self.results:
            reasons: dict[str, list[str]] = {result.not_run: []} if result.not_run else {}
            for p in result.properties:
                if p.status == "not-run":
                    reasons.setdefault(p.reason, []).append(short(p.id))
            for reason, names in reasons.items():
                key = (result.contract, tuple(names), reason)
                targets.setdefault(key, {})[result.target] = None
        gaps = [Gap(key[0], tuple(names), *key[1:]) for key, names in targets.items()]
        return sorted(gaps, key=lambda gap: bool(gap.properties))


def _position(name: str) -> tuple[float, str]:
    """A report may hold contracts that are not installed here. They come last."""
    return registry.contract(name).position if registry.has_contract(name) else math.inf, name


def _cells(result: Result, ids: tuple[str, ...]) -> tuple[PropertyResult, ...]:
    own = {p.id: p for p in result.properties}
    return tuple(own.get(id_, PropertyResult(id_, "not-run", "not asked for")) for id_ in ids)


def short(property_id: str) -> str:
    return property_id.rpartition("/")[2]


def setting(result: Result) -> str:
    """What tells two checks of one target apart."""
    stored = "stored cases" if 0 < result.cases <= result.stored_cases else ""
    return ", ".join(filter(None, (result.version, place(result), stored)))


def search(result: Result) -> str:
    if result.cases <= result.stored_cases:
        return "stored cases only"
    return f"{result.profile} profile, seed {result.seed}"


def environment(result: Result) -> str:
    return "; ".join(v if k == "hardware" else f"{k} {v}" for k, v in result.environment.items())


def conventions(result: Result) -> list[str]:
    return [
        f"{key}={' or '.join(values)}{' (inferred)' if key in result.inferred else ''}"
        for key, values in result.conventions.items()
    ]


def with_findings(result: Result, change: Callable[[Finding], Finding]) -> Result:
    """The result with `change` applied to each finding, new or known."""
    known = (
        dataclasses.replace(k, smallest=k.smallest and change(k.smallest)) for k in result.known
    )
    findings = tuple(map(change, result.findings))
    return dataclasses.replace(result, findings=findings, known=tuple(known))
