"""What a contract supplies. The runner, corpus, report and CLI know contracts only through this.

`Contract` is the core. `Cases` is its one required part, and the other parts are optional.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from maskcheck.model.comparison import Comparison
from maskcheck.model.connection import Connect
from maskcheck.model.faults import RUNS, Fault, Property, Tested
from maskcheck.model.forms import Ask, Recognised
from maskcheck.model.hints import Allowance, Form
from maskcheck.model.pictures import Picture
from maskcheck.model.scope import Scope, Target

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

Case = TypeVar("Case")
Outcome = TypeVar("Outcome")


@dataclass(frozen=True, kw_only=True)
class Contract(Generic[Case, Outcome]):
    """One job. Its module must import without torch, so that `maskcheck list` is quick."""

    name: str
    summary: str
    signature: Signature
    properties: tuple[Property, ...]
    """Starts with `RUNS`."""
    cases: Cases[Case]
    call: Callable[[Target, Case, Scope, str], Outcome]
    """Runs beside the target, given a torch device name. The outcome is picklable data with no
    tensors. An exception of the target's fails `runs`, but `CannotCheck` ends the check."""
    judge: Callable[[Case, Outcome, Scope, Mapping[str, str]], Iterable[Fault | Tested]]
    """Judges an outcome under one value of each convention, and says what it tested."""

    tags: Callable[[Case, Outcome], Iterable[str]] = lambda case, outcome: ()
    """What a case and its outcome reached, such as "tie-at-cut". Reports count them."""
    pictures: tuple[type[Picture], ...] = ()
    """The classes of the pictures that its faults carry."""
    conventions: Conventions[Case] = field(default_factory=lambda: Conventions({}, ()))
    domain: Domain[Case] = field(default_factory=lambda: Domain({}))
    inputs: Inputs[Case] | None = None
    recorded: Recorded[Case] | None = None
    comparison: Comparison[Case, Outcome] | None = None
    connect: Connect | None = None
    """For a target that is no function, but runs elsewhere and has an address."""
    position: int = 1000
    """Lists and reports show contracts in this order, and then by name."""

    def __post_init__(self) -> None:
        names = [claim.name for claim in self.properties]
        if names[:1] != [RUNS.name] or len(set(names)) < len(names):
            raise ValueError(f"the properties of {self.name} must start with RUNS, and not repeat")

    @property
    def ranked(self) -> bool:
        """Whether the target is called on every rank of a process group."""
        return isinstance(self.call, _OnEveryRank)

    def property_id(self, name: str) -> str:
        return f"{self.name}/{name}"


AnyContract = Contract[Any, Any]


@dataclass(frozen=True)
class Signature:
    """How the target is called. A keyword that the target lacks is left out."""

    positional: tuple[str, ...]
    keywords: tuple[str, ...] = ()
    required: tuple[tuple[str, ...], ...] = ()
    """Of each group of keywords, the target must take at least one."""
    uses_device: bool = True
    """False if no argument is ever on a GPU. It then runs on the CPU, whatever `--device` says."""
    builds_object: bool = False
    """The target returns an object, whose methods are under test too."""
    methods: Methods | None = None
    """For such an object, if one of its methods takes some of `keywords` in the target's place."""
    fills_bitmask: bool = False
    """The tensors that such an object is given are bitmasks. A reproduction prints their tokens."""
    only_by_name: tuple[str, ...] = ()
    """The keywords that a target gets only if it names them, and never in its `**kwargs`."""


@dataclass(frozen=True, kw_only=True)
class Methods:
    """What is asked of the object that a target builds. One that falls short is refused."""

    positional: Mapping[str, tuple[str, ...]]
    """The positional arguments of each method."""
    with_keywords: str
    """The method that takes `keywords`. A call may leave any of them out."""
    keywords: tuple[str, ...]
    build: Callable[[Target, Collection[str], str], Any]
    """Builds any one object, given the target, the keywords that it takes, and a device."""
    protocol: tuple[str, ...]
    """Lines that show the calls, for a refusal."""


@dataclass(frozen=True)
class Stage(Generic[Case]):
    """One family of cases. Stages run in order, so put the one with the smallest cases first."""

    name: str
    cases: SearchStrategy[Case]
    share: float
    """Its part of the examples. Each stage gets at least one."""


@dataclass(frozen=True, kw_only=True)
class Cases(Generic[Case]):
    """Where the inputs come from, and how they are shown and shrunk."""

    type: type[Case]
    """A frozen dataclass of plain data. It raises ValueError for an invalid or oversized case."""
    stages: Callable[[Scope], Sequence[Stage[Case]]]
    examples: int
    """The number of cases that a quick check draws."""
    show: Callable[[Case], Iterable[str]]
    """A few short lines that state a case."""
    aimed: Callable[[Scope], Iterable[Case]] = lambda scope: ()
    """Fixed cases at boundaries that chance might miss. They run on every seed, after the drawn
    ones. A check of fewer examples than usual, N, runs those that cost at most 1 + N / 10."""
    shipped: Path | None = None
    """A folder of case files. They run before each search, unless `--no-corpus` is given."""
    simpler: Callable[[Case], Iterable[Case]] = lambda case: ()
    """Strictly simpler cases, boldest first. This shrinks the cases that Hypothesis did not draw
    (stored, recorded, excused), and finishes those that it did."""
    readable: Callable[[Case, str], Iterable[Case]] = lambda case, broken: (case,)
    """Given a case and the property that it broke: the cases to try for a report upstream, where
    the reader must see the fault in the target's answers."""
    cost: Callable[[Case], int] = lambda case: 1
    """The work in calling and judging a case, where a small one is 1. It paces shrinking."""
    digest: Callable[[Case], str | None] = lambda case: None
    """A hash of what the case's recipes expand to, if it has any."""
    finds_while_shrinking: bool = True
    """Whether a fault counts that only a simpler case shows. Not so where the check is of the
    user's own input, which may not have that fault."""
    conclude: Callable[[Mapping[str, int]], Conclusion] = lambda reached: Conclusion()
    """What the check as a whole showed, given the number of cases that reached each tag."""
    own_input: OwnInput[Case] | None = None
    """Set where the cases come from the user's own schema or grammar."""


@dataclass(frozen=True, kw_only=True)
class OwnInput(Generic[Case]):
    """A check of the user's own input excuses the known findings of a bundled target."""

    properties: tuple[str, ...] = ()
    """If the input has properties of its own: the check has only these, and no keyword or
    convention."""
    excusable: Callable[[Case, Any, Fault], bool] = lambda case, outcome, fault: True
    """False for a fault that answers the user's question, and so fails the check, known or not."""
    evidence: Callable[[Case, Any], Iterable[Any]] = lambda case, outcome: ()
    """What a case and its outcome show about the input."""
    conclude: Callable[[Sequence[Any], Callable[[Case], Any]], Conclusion] | None = None
    """In place of `Cases.conclude`. It is given all the evidence, and a function that calls the
    target on a further case and returns the outcome, or None if the call did not return."""


@dataclass(frozen=True)
class Conclusion:
    lines: tuple[str, ...] = ()
    """Shown under the verdict."""
    problems: tuple[str, ...] = ()
    """Why the check is no pass, even if it has no finding."""


@dataclass(frozen=True)
class Inputs(Generic[Case]):
    """How a contract makes its cases from what the user brings."""

    names: tuple[str, ...]
    """Each is a keyword of `maskcheck.check`, and with dashes a flag of `maskcheck check`."""
    cases: Callable[[Mapping[str, str]], Cases[Case]] | None = None
    """From the options that were given, to what replaces `Contract.cases`. Raises `CannotCheck`
    for one that cannot be read. Each case holds all that it needs, so that it replays alone.
    None for inputs that only `Contract.connect` reads, which a replay takes too."""
    help: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    """For each name, the word that stands for its value in `--help`, and a sentence."""
    from_python: Mapping[str, Callable[[Any], str]] = field(default_factory=dict)
    """For a name whose keyword takes more than a string or a path: how that becomes its text."""
    for_connect: tuple[str, ...] = ()
    """Where there is `cases` too: the names that a replay needs in order to reach the target."""

    @property
    def replayed(self) -> tuple[str, ...]:
        return self.names if self.cases is None else self.for_connect


@dataclass(frozen=True)
class Option:
    """A convention or a domain key."""

    values: tuple[str, ...]
    """For a domain key, the default comes first."""
    summary: str
    many: bool = False
    """Several values may be given, with commas."""
    widens: bool = False
    """The other values add to the default's input. Those of most keys take from it."""
    is_form: bool = False
    """It says only how a target is called or read, which an adapter has settled for its own."""


@dataclass(frozen=True)
class Conventions(Generic[Case]):
    """The legitimate differences between engines."""

    options: Mapping[str, Option]
    probes: Sequence[Case]
    """Cases whose right answers differ between the values. The values are inferred from them."""
    irrelevant: Callable[[Case], Container[str]] = lambda case: ()
    """The conventions that make no difference to a case. A wrong answer is judged under every
    combination of the others, so naming them saves time."""


@dataclass(frozen=True)
class Domain(Generic[Case]):
    """The input that a target may declare that it supports."""

    options: Mapping[str, Option]
    fit: Callable[[Case, Scope], Case | None] = lambda case, scope: case
    """Restates a case that no stage drew within the scope. None if that cannot be done."""
    hints: Callable[[Scope], Iterable[Form[Case] | Allowance[Case]]] = lambda scope: ()
    """The keys that a correct target may need."""
    recognise: Callable[[Ask, Scope], Recognised] = lambda ask, scope: Recognised()
    """Settles the keys that are at `AUTO`: the form of a user's target."""


@dataclass(frozen=True)
class Recorded(Generic[Case]):
    """How a contract takes its rows from recorded logits."""

    case: Callable[[tuple[float, ...], str, Mapping[str, float], Scope], Case]
    """The case for one row of a dtype at one setting. Raises ValueError if there is none."""
    settings: tuple[Mapping[str, float], ...]
    """Parameter values in common use."""
    check: Callable[[Mapping[str, float]], object]
    """Raises ValueError for a setting that no case can have."""
    passed_as: Mapping[str, str] = field(default_factory=dict)
    """For a parameter that is not passed itself: the keyword that carries its effect."""


@dataclass(frozen=True)
class _OnEveryRank:
    call: Callable[..., Any]

    def __call__(self, target: Target, case: Any, scope: Scope, device: str) -> Any:
        return self.call(target, case, scope, device)


def on_every_rank(
    call: Callable[[Target, Case, Scope, str], Outcome],
) -> Callable[[Target, Case, Scope, str], Sequence[Outcome]]:
    """Makes a `call` run on every rank of a process group. The judge gets the ranks' returns."""
    return _OnEveryRank(call)
