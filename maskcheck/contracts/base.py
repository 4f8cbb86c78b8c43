"""What a contract supplies. The runner, corpus, report and CLI know contracts only through this."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeVar

from maskcheck.errors import CannotCheck, unknown

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

C = TypeVar("C")
Target = Callable[..., Any]
Profile = Literal["quick", "nightly"]


@dataclass(frozen=True)
class Property:
    """One named claim. Its id is `contract/name`, and never changes."""

    name: str
    summary: str
    needs: tuple[str, ...] = ()
    """It can run only if the target takes one of these keywords."""
    strict: bool = False
    """Correct code may break it, so it is off unless asked for."""


RUNS = Property("runs", "The target returns: no exception, crash or hang.")


@dataclass(frozen=True)
class Option:
    """A convention or a domain key."""

    values: tuple[str, ...]
    """For a convention, ours comes first. For a domain key, the default does."""
    summary: str
    many: bool = False
    """Several values may be given, with commas."""
    widens: bool = False
    """The other values add to the default's input, where most keys' take from it."""


@dataclass(frozen=True)
class Signature:
    """How the target is called. A keyword that the target lacks is left out."""

    positional: tuple[str, ...]
    keywords: tuple[str, ...] = ()
    required: tuple[tuple[str, ...], ...] = ()
    """Of each group of keywords, the target must take at least one."""


@dataclass(frozen=True)
class Scope:
    """What one check covers. Every domain key is present."""

    domain: Mapping[str, str]
    keywords: frozenset[str]
    """The keywords of the signature that the target takes."""
    properties: frozenset[str]
    """The names of the properties being checked. Failures of others are ignored."""
    profile: Profile = "quick"
    world_size: int = 1


@dataclass(frozen=True)
class Stage(Generic[C]):
    """One family of cases. Stages run in order, so put the one with the smallest cases first."""

    name: str
    cases: SearchStrategy[C]
    share: float
    """Its part of the examples. Each stage gets at least one."""


@dataclass(frozen=True)
class MassPicture:
    """The tokens of a row around a cut, most likely first."""

    first_rank: int
    tokens: tuple[int, ...]
    mass: tuple[float, ...]
    kept: tuple[bool, ...]
    wrong: tuple[bool, ...]
    cut: tuple[int, int]
    """The fewest and the most tokens that a right answer keeps."""


@dataclass(frozen=True)
class BitsPicture:
    """A stretch of one bitmask row."""

    first_token: int
    bits: tuple[bool, ...]
    wrong: tuple[bool, ...]
    vocab_size: int


@dataclass(frozen=True)
class Failure:
    """One way in which one outcome is wrong."""

    property: str
    sentence: str
    details: tuple[str, ...] = ()
    """Lines on what was seen and what is required. The case is shown by `Contract.show`."""
    kind: str = ""
    """Failures of one property with different kinds are separate findings."""
    row: int | None = None
    picture: MassPicture | BitsPicture | None = None


@dataclass(frozen=True)
class Mishap:
    """The outcome of a call that did not return. It fails `runs`, and is never judged."""

    kind: Literal["raised", "crashed", "hung"]
    sentence: str
    details: tuple[str, ...] = ()


Symptom = Callable[[Any, Any, Failure], bool]
"""Whether (case, outcome, failure) is a certain known fault. The outcome may be a `Mishap`."""


@dataclass(frozen=True)
class Recorded(Generic[C]):
    """How a contract takes its rows from recorded logits."""

    case: Callable[[tuple[float, ...], str, Mapping[str, float], Scope], C]
    """The case for one row of a dtype at one setting. Raises ValueError if there is none."""
    settings: tuple[Mapping[str, float], ...]
    """Parameter values in common use."""
    mass_between: Callable[[C, Any, Any], float | None]
    """The probability mass on which two outcomes differ; None if they agree."""
    check: Callable[[Mapping[str, float]], object]
    """Raises ValueError for a setting that no case can have."""


@dataclass(frozen=True)
class Contract(Generic[C]):
    """One job. Its module must import without torch, so that `maskcheck list` is quick."""

    name: str
    summary: str
    case_type: type[C]
    """A frozen dataclass that `cases.codec` can store. It refuses oversized cases when built."""
    signature: Signature
    properties: tuple[Property, ...]
    """Starts with `RUNS`."""
    examples: int
    """The cases in a quick check."""
    stages: Callable[[Scope], Sequence[Stage[C]]]
    call: Callable[[Target, C, Scope, str], Any]
    """Runs beside the target, given a torch device name. Returns the outcome: picklable data with
    no tensors. An exception that escapes is the target's, and fails `runs`."""
    judge: Callable[[C, Any, Scope, Mapping[str, str]], Iterable[Failure]]
    """Judges an outcome under one value of each convention."""
    show: Callable[[C], Iterable[str]]
    """A few short lines that state a case."""
    conventions: Mapping[str, Option] = field(default_factory=dict)
    probes: Sequence[C] = ()
    """Cases whose right answers differ between conventions."""
    moot: Callable[[C], Container[str]] = lambda case: ()
    """Conventions that make no difference to a case. A wrong answer is judged under every
    combination of the others."""
    domain: Mapping[str, Option] = field(default_factory=dict)
    adapt: Callable[[C, Scope], C | None] = lambda case, scope: case
    """Restates a probe, a stored case or a simpler case within the scope; None if it cannot be."""
    simpler: Callable[[C], Iterable[C]] = lambda case: ()
    """Strictly simpler cases, boldest first. This shrinks the cases that Hypothesis did not draw
    (stored, recorded, excused), and finishes those that it did."""
    reached: Callable[[C, Any], Iterable[str]] = lambda case, outcome: ()
    """Tags for what a case and its outcome reached, such as "tie-at-cut". Reports count them."""
    judged: Callable[[C, Any], Iterable[str]] | None = None
    """The properties that an outcome put to the test, if not all. One that no case did shows as
    not run."""
    advice: Callable[[C, Failure, Scope], Iterable[str]] = lambda case, failure, scope: ()
    """How to leave a failing case out of the domain, for a target that never claimed it."""
    cost: Callable[[C], int] = lambda case: 1
    """The work in calling and judging a case, where a small one is 1. It paces shrinking."""
    digest: Callable[[C], str | None] = lambda case: None
    """A hash of what the case's recipes expand to, if it has any."""
    differ: Callable[[C, Any, Any], Failure | None] | None = None
    """For two right outcomes that are unequal: how, with the kind "ties" or "rounding"."""
    recorded: Recorded[C] | None = None
    ranked: bool = False
    """`call` runs on every rank of a process group, and the outcome lists their returns."""

    def check_options(self, what: str, chosen: Mapping[str, Sequence[str]]) -> None:
        """Refuse unknown keys and values. `what` is "convention" or "domain key"."""
        options = self.conventions if what == "convention" else self.domain
        for key, values in chosen.items():
            if key not in options:
                raise unknown(f"{self.name} {what}", key, options)
            for value in values or ("",):
                if value not in options[key].values:
                    raise unknown(f"{key} value", value, options[key].values)
            if what != "convention" and len(values) > 1 and not options[key].many:
                raise CannotCheck(f"{key} takes one value, not {len(values)}")
