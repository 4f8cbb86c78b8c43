"""What the caller asks of a check, and the scope that follows from it."""

import dataclasses
import math
import re
import secrets
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from maskcheck.corpus.files import MAX_WORLD_SIZE, check_conventions, check_domain
from maskcheck.errors import CannotCheck, NotApplicable, unknown
from maskcheck.kit import RUNS, Adapter, Profile, Scope
from maskcheck.model.contract import AnyContract
from maskcheck.targets.naming import Naming, read_naming

DEFAULT_REPORT = Path("reports/latest")
_NIGHTLY_FACTOR = 20
_SECONDS, _SLOW_SECONDS = 60.0, 300.0

OpenConventions = Mapping[str, tuple[str, ...]]
"""For each convention, the values that remain."""


@dataclass(frozen=True, kw_only=True)
class TargetOptions:
    """How the target is loaded and called, and what is declared of it."""

    device: str = "auto"
    world_size: int | None = None
    conventions: Mapping[str, str] = field(default_factory=dict)
    domain: Mapping[str, str] = field(default_factory=dict)
    keywords: Mapping[str, str] = field(default_factory=dict)
    """The target's own names for the contract's keywords."""
    unrelated: Sequence[str] = ()
    """Parameters of the target that are none of the contract's keywords."""
    timeout: float | None = None
    isolate: bool = False
    """Run a callable in a worker, as a target that is named by a string always is."""
    lift: bool = False
    """Load only what a TARGET string names, and not its whole module."""

    def __post_init__(self) -> None:
        # Which kinds there are is for torch to say, since a vendor's package adds its own.
        if not re.fullmatch(r"auto|cpu|(?!auto:|cpu:)[a-z_]+(:[0-9]+)?", self.device):
            raise unknown("device", self.device, ("auto", "cpu", "a kind such as cuda", "KIND:N"))
        _check_positive(world_size=self.world_size, timeout=self.timeout)
        if (self.world_size or 1) > MAX_WORLD_SIZE:
            raise CannotCheck(f"world size must be at most {MAX_WORLD_SIZE}")

    @property
    def naming(self) -> Naming:
        return read_naming(self.keywords, self.unrelated)

    def call_limit(self, adapter: Adapter | None) -> float:
        """The seconds that one call may take. A target that is known to be slow gets longer."""
        return self.timeout or (_SLOW_SECONDS if adapter and adapter.effort < 0.5 else _SECONDS)

    def pinned(self, contract: AnyContract, adapter: Adapter | None) -> OpenConventions:
        chosen = {**(adapter.conventions if adapter else {}), **self.conventions}
        pinned = {key: (value,) for key, value in chosen.items()}
        check_conventions(contract, pinned)
        return pinned

    def full_domain(self, contract: AnyContract, adapter: Adapter | None) -> dict[str, str]:
        chosen = {**(adapter.domain if adapter else {}), **self.domain}
        check_domain(contract, chosen)
        defaults = {key: option.values[0] for key, option in contract.domain.options.items()}
        return {**defaults, **chosen}


@dataclass(frozen=True, kw_only=True)
class SearchOptions:
    """Which cases are run, for which properties, and for how long."""

    examples: int | None = None
    seed: int | None = None
    profile: Profile = "quick"
    properties: Sequence[str] = ()
    known: Sequence[Path] = ()
    corpus: Sequence[Path] = ()
    shipped: bool = True
    """Whether the shipped corpus runs before the search."""
    logits: Path | None = None
    tensor: str | None = None
    at: Mapping[str, float] = field(default_factory=dict)
    """The parameter values at which recorded logits are run."""
    budget: float = math.inf
    """Seconds after which the search stops."""
    jobs: int | None = None
    """How many checks `maskcheck run` runs at once."""
    stop_at_first: bool = False
    """End the search at the first finding."""

    def __post_init__(self) -> None:
        if self.profile not in ("quick", "nightly"):
            raise unknown("profile", self.profile, ("quick", "nightly"))
        _check_positive(examples=self.examples, budget=self.budget, jobs=self.jobs)
        if self.seed is not None and not 0 <= self.seed < 2**63:
            raise CannotCheck(f"the seed must be from 0 to 2**63 - 1, not {self.seed}")
        if self.logits is None and self.tensor:
            raise CannotCheck("--tensor goes with --logits")

    def pick_seed(self) -> int:
        if self.seed is not None:
            return self.seed
        return secrets.randbelow(10**9) if self.profile == "nightly" else 0

    def count(self, contract: AnyContract, effort: float) -> int:
        """The number of cases to generate."""
        usual = contract.cases.examples * (_NIGHTLY_FACTOR if self.profile == "nightly" else 1)
        return self.examples or math.ceil(usual * effort)

    def named(self, contract: AnyContract) -> set[str]:
        """The names of the properties that were asked for."""
        names = [p.name for p in contract.properties]
        asked = {given.removeprefix(f"{contract.name}/") for given in self.properties}
        for name in sorted(asked.difference(names)):
            raise unknown("property", name, map(contract.property_id, names))
        return asked


@dataclass(frozen=True, kw_only=True)
class OutputOptions:
    report: Path | None = None
    """Each finding's case is written under it."""


class Options:
    """The three parts, made from the one flat list of names that flags and keywords have."""

    def __init__(self, **given: Any) -> None:
        def part(kind: Any) -> Any:
            names = [field.name for field in dataclasses.fields(kind) if field.name in given]
            return kind(**{name: given.pop(name) for name in names})

        self.target: TargetOptions = part(TargetOptions)
        self.search: SearchOptions = part(SearchOptions)
        self.output: OutputOptions = part(OutputOptions)
        self.inputs: Mapping[str, str] = {k: v for k, v in given.items() if v is not None}
        """Every other name is an input that the contract must have declared."""

    def items(self) -> Iterator[tuple[str, Any]]:
        for values in (vars(self.search), vars(self.target), self.inputs, vars(self.output)):
            yield from values.items()

    def but(self, **changes: Any) -> "Options":
        return Options(**dict(self.items()) | changes)


def _check_positive(**values: float | None) -> None:
    for name, value in values.items():
        if value is not None and not value > 0:
            raise CannotCheck(f"{name.replace('_', ' ')} must be above 0, not {value}")


def left_out(
    contract: AnyContract, named: set[str], keywords: frozenset[str], *, strict: bool
) -> dict[str, str]:
    """The properties that will not run, each with the reason."""
    reasons = {}
    for claim in contract.properties:
        if not claim.can_run(keywords):
            reasons[claim.name] = f"the target takes no {' or '.join(claim.needs)}"
        elif named and claim.name not in named and claim is not RUNS:
            reasons[claim.name] = "not asked for"
        elif not named and claim.strict and not strict:
            reasons[claim.name] = "strict; name it with --property"
    if named and named <= reasons.keys():
        raise NotApplicable(
            "; ".join(f"{name} cannot run: {reasons[name]}" for name in sorted(named))
        )
    return reasons


def without_strict(contract: AnyContract, scope: Scope) -> Scope:
    """The same scope, with every property that is not strict and whose keywords it has."""
    usual = (claim for claim in contract.properties if not claim.strict)
    names = frozenset(claim.name for claim in usual if claim.can_run(scope.keywords))
    return dataclasses.replace(scope, properties=names)
