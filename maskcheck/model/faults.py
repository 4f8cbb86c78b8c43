"""What a judge says of an outcome: which properties it tested, and which it broke."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum

from maskcheck.model.impact import CRASH, WRONG_ANSWER, Impact
from maskcheck.model.pictures import Picture


@dataclass(frozen=True)
class Property:
    """One named claim. Its id is `contract/name`, and never changes."""

    name: str
    summary: str
    needs: tuple[str, ...] = ()
    """It can run only if the target takes one of these keywords."""
    strict: bool = False
    """Correct code may break it, so it is off unless asked for."""
    impact: Impact = WRONG_ANSWER
    """What breaking it does, unless the fault says."""
    if_untested: str = ""
    """Why no case would have tested it, where the report can say more than that none did."""
    in_answers: bool = True
    """False if a program that only calls the target, and prints what it gets, cannot show it."""

    def can_run(self, keywords: frozenset[str]) -> bool:
        return not self.needs or not keywords.isdisjoint(self.needs)


RUNS = Property("runs", "The target returns: no exception, crash or hang.", impact=CRASH)
"""The first property of every contract. The runner judges it."""


class Ending(str, Enum):
    """The kinds of fault of `runs`: how a call ended that did not return."""

    RAISED = "raised"
    CRASHED = "crashed"
    HUNG = "hung"


@dataclass(frozen=True)
class Fault:
    """One way in which one outcome is wrong."""

    property: str
    sentence: str
    details: tuple[str, ...] = ()
    """Lines on what was seen and what is required. The case is shown by `Cases.show`."""
    kind: str = ""
    """Faults of one property with different kinds are separate findings."""
    row: int | None = None
    """Where in the outcome it is, for the symptoms of known findings."""
    picture: Picture | None = None
    impact: Impact | None = None
    """Where the judge can say more than the property's own impact does."""
    program: tuple[str, ...] = ()
    """Lines of Python that show it, by calls of `target`. The runner adds those that import it."""
    command: str = ""
    """A shell command that shows it without maskcheck. The finding ends with it."""


@dataclass(frozen=True, order=True)
class Power:
    """The smallest fault that a statistical test would have caught."""

    size: float
    sentence: str
    """If the property passes, the sentence of its smallest size is shown as a note."""
    at: int = 0
    """For a power that depends on a count, such as of columns. The note is then the sentence,
    followed by the smallest size at each count."""


class Tested:
    """Says that this outcome could have broken these properties.

    A property passes only if the judge said so of some case. A `Fault` says so of its own.
    """

    __test__ = False  # pytest would take it for a class of tests.

    def __init__(self, *properties: str, power: Power | None = None) -> None:
        self.properties = properties
        self.power = power


Judgement = Iterator[Fault | Tested]
