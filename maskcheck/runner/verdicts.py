"""The verdict on one case, and the tally of all the verdicts of a check."""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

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
    evidence: Iterable[Any] = ()


@dataclass
class Tally:
    """Counts the cases of a check, but not those that were tried while shrinking."""

    cases: int = 0
    tested: set[str] = field(default_factory=set)
    tags: Counter[str] = field(default_factory=Counter)
    excused: Counter[str] = field(default_factory=Counter)
    """The number of cases that each known finding excused."""
    excused_properties: set[str] = field(default_factory=set)
    powers: dict[tuple[str, str], dict[int, Power]] = field(default_factory=dict)
    """For each statistical property and each of its notes, the best power at each count."""
    evidence: list[Any] = field(default_factory=list)
    """See `OwnInput`."""

    def add(self, verdict: Verdict) -> None:
        self.cases += 1
        self.evidence += verdict.evidence
        self.tested |= verdict.tested
        self.tags.update(set(verdict.tags))
        self.excused.update(fault_id.known for fault_id in verdict.faults if fault_id.known)
        self.excused_properties |= verdict.excused_properties
        for name, power in verdict.powers:
            best = self.powers.setdefault((name, power.sentence if power.at else ""), {})
            best[power.at] = min(power, best.get(power.at, power))

    def power_notes(self) -> Iterator[tuple[str, str]]:
        """Each note on a property's power, after the property's name."""
        for (name, heading), best in sorted(self.powers.items()):
            if not heading:
                yield name, best[0].sentence
                continue
            runs = itertools.groupby(sorted(best), key=lambda count: f"{best[count].size:.2g}")
            sizes = (f"{size} at {', '.join(map(str, counts))}" for size, counts in runs)
            yield name, f"{heading}: {'; '.join(sizes)}"

    @property
    def judged_nothing(self) -> bool:
        """That a target returned says nothing of its answers."""
        return self.tested <= {RUNS.name}
