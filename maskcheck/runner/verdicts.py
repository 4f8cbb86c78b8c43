"""The verdict on one case, and the tally of all the verdicts of a check."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from maskcheck.kit import RUNS, Fault, Power


class FaultId(NamedTuple):
    """What makes two faults one finding."""

    property: str = ""
    kind: str = ""
    known: str = ""
    """The id of the known finding that excuses it. All that it excuses count as one."""
    about: str = ""
    """In a diff: the target at fault, or the convention that explains the difference."""


@dataclass(frozen=True)
class Verdict:
    faults: Mapping[FaultId, Fault]
    tested: frozenset[str] = frozenset()
    """The properties that the case could have broken."""
    tags: Iterable[str] = ()
    excused_properties: frozenset[str] = frozenset()
    powers: Iterable[tuple[str, Power]] = ()


@dataclass
class Tally:
    """Counts the cases of a check, but not those that were tried while shrinking."""

    cases: int = 0
    tested: set[str] = field(default_factory=set)
    tags: Counter[str] = field(default_factory=Counter)
    excused: Counter[str] = field(default_factory=Counter)
    """The number of cases that each known finding excused."""
    excused_properties: set[str] = field(default_factory=set)
    powers: dict[str, Power] = field(default_factory=dict)
    """For each statistical property, the best that any case had."""

    def add(self, verdict: Verdict) -> None:
        self.cases += 1
        self.tested |= verdict.tested
        self.tags.update(set(verdict.tags))
        self.excused.update(fault_id.known for fault_id in verdict.faults if fault_id.known)
        self.excused_properties |= verdict.excused_properties
        for name, power in verdict.powers:
            self.powers[name] = min(power, self.powers.get(name, power))

    @property
    def judged_nothing(self) -> bool:
        """That a target returned says nothing of its answers."""
        return self.tested <= {RUNS.name}
