"""What a check found. All of it is plain data: the JSON report is these classes, encoded."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from maskcheck.errors import CannotCheck, CutShort, Unavailable
from maskcheck.kit import Fault

Status = Literal["pass", "fail", "known", "not-run"]

SEARCH, PROBE = "search", "probe"
"""The origins of a case that did not come from a file."""
NOT_EXERCISED = "no case exercised it"


@dataclass(frozen=True, kw_only=True)
class Finding(Fault):
    """A fault with its case. Its `property` is the full id, such as `keep-mask/top-p`, and its
    `details` start with the case."""

    picture: Any = None
    """As plain data, like `case`, so that a report opens where its contract is not installed."""
    notes: tuple[str, ...] = ()
    origin: str = SEARCH
    """"search", "probe", "recorded logits", or the id of the stored case that showed it."""
    after_cases: int = 0
    after_seconds: float = 0.0
    """How far the check had come when the fault first showed."""
    case: Any = None
    """The content of its case file."""
    path: str = ""
    replay: str = ""
    """A command that runs the case again."""


@dataclass(frozen=True, kw_only=True)
class KnownResult:
    id: str
    reason: str
    reproduces: bool
    """Whether its stored case still fails in the known way."""
    excused: int
    smallest: Finding | None = None
    """The smallest instance that the search itself found."""
    way_round: str = ""
    """How to avoid it, in a check of the user's own input."""


@dataclass(frozen=True)
class PropertyResult:
    id: str
    status: Status
    reason: str = ""
    """Why it did not run."""


@dataclass(frozen=True, kw_only=True)
class Measurement:
    """How far two targets are apart, by one measure at one setting."""

    name: str
    words: str
    scale: str
    """"size", "ratio" or "share". A ratio's statistics are those of its distance from 1."""
    setting: Mapping[str, float]
    count: int
    mean: float
    p99: float
    worst: float
    span: tuple[float, float]
    """The lowest and the highest amount."""
    histogram: tuple[tuple[float, float, int], ...]
    """(above, up to, count). The first bin may hold the zeros alone, as (0, 0, count)."""


@dataclass(frozen=True)
class Distance:
    """What `maskcheck diff` measured, and the causes that it found."""

    rows: str
    """What it was measured on."""
    measurements: tuple[Measurement, ...]
    causes: tuple[tuple[str, ...], ...] = ()
    """For each difference, a headline and some lines."""


@dataclass(frozen=True, kw_only=True)
class Result:
    """One contract on one target."""

    contract: str
    target: str
    version: str = ""
    """The engine and its version, for a bundled target."""
    not_run: str = ""
    """Why nothing ran, if nothing did."""
    where: str = ""
    """cpu, triton-interpreter, gloo, cuda, nccl, or "gloo with CUDA tensors"."""
    world_size: int = 1
    environment: Mapping[str, str] = field(default_factory=dict)
    """The hardware and the library versions."""
    substitutions: tuple[str, ...] = ()
    profile: str = "quick"
    seed: int = 0
    conventions: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    inferred: tuple[str, ...] = ()
    """The conventions that were not pinned."""
    domain: Mapping[str, str] = field(default_factory=dict)
    cases: int = 0
    """The cases that were run, not counting those tried while shrinking."""
    stored_cases: int = 0
    """How many of those came from a corpus."""
    seconds: float = 0.0
    properties: tuple[PropertyResult, ...] = ()
    findings: tuple[Finding, ...] = ()
    known: tuple[KnownResult, ...] = ()
    reached: Mapping[str, int] = field(default_factory=dict)
    """The number of cases that reached each tag."""
    conclusion: tuple[str, ...] = ()
    """What the contract says of the user's input, such as the keywords that are enforced."""
    untested: tuple[str, ...] = ()
    """The contract's keywords that the target did not take, and its parameters that were left
    at their default."""
    notes: tuple[str, ...] = ()
    hints: tuple[str, ...] = ()
    """What the target seems not to support. Each was tried on it."""
    next_command: str = ""
    """The same check, with the domain keys of all the hints."""
    problems: tuple[str, ...] = ()
    """What makes the check less than whole, such as a file that could not be read."""
    interrupted: bool = False
    distance: Distance | None = None

    @property
    def status(self) -> Status:
        if self.findings:
            return "fail"
        if self.not_run:
            return "not-run"
        return "known" if any(known.excused for known in self.known) else "pass"


def not_run(contract: str, target: str, error: CannotCheck, *, must_run: bool) -> Result:
    """Even a target that must run may lack a package, a toolchain or a device. A search
    that was cut short is a problem for every target."""
    is_problem = isinstance(error, CutShort) or (must_run and not isinstance(error, Unavailable))
    problems = (f"{contract} {target}: {error}",) if is_problem else ()
    return Result(contract=contract, target=target, not_run=str(error), problems=problems)


def exit_status(results: Sequence[Result]) -> int:
    """1 for a finding; 2 if nothing ran, or the run was not whole; otherwise 0."""
    if any(result.findings for result in results):
        return 1
    if all(r.not_run for r in results) or any(r.problems or r.interrupted for r in results):
        return 2
    return 0
