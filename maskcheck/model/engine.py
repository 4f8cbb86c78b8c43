"""How an engine is declared: its adapters, the versions that they support, and its known faults."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from maskcheck.model.faults import Fault
from maskcheck.model.launch import Launch
from maskcheck.model.scope import Target

Symptom = Callable[[Any, Any, Fault], bool]
"""Whether (case, outcome, fault) shows a certain known finding. The outcome is None if the call
did not return."""


def _nothing_to_load() -> Target:
    raise TypeError("the adapter has no `load`")


@dataclass(frozen=True)
class Adapter:
    """Makes one part of an engine a target that is known by a short name."""

    name: str
    contract: str
    load: Callable[[], Target] = _nothing_to_load
    """Imports the engine and returns the target. If it raises, the target shows as not run."""
    conventions: Mapping[str, str] = field(default_factory=dict)
    """Every convention of the contract, pinned."""
    domain: Mapping[str, str] = field(default_factory=dict)
    needs: Mapping[str, str] = field(default_factory=dict)
    """Other packages that it needs, each with a version range such as ">=3.6", or "" for any."""
    tools: tuple[str, ...] = ()
    """Programs that it needs on PATH, such as a compiler."""
    devices: tuple[str, ...] = ("cuda", "cpu")
    """Where it can run. Unless a device is asked for, the first that exists is taken."""
    triton: bool = False
    """On a CPU it runs in Triton's interpreter."""
    cpu_env: Mapping[str, str] = field(default_factory=dict)
    """Environment variables that it needs in order to run on a CPU."""
    cpu_domain: Mapping[str, str] = field(default_factory=dict)
    """Domain values that hold on a CPU only, such as those for a kernel that is slow there."""
    cpu_substitutions: tuple[str, ...] = ()
    """What is replaced in order to run it on a CPU. Shown beside its result."""
    effort: float = 1.0
    """Scales the default number of examples, for a target that is slow on a CPU."""
    nightly_only: str = ""
    """Why a quick `maskcheck run` leaves it out, if it does."""
    default: bool = False
    """`maskcheck replay` takes it when no target is named and maskcheck.fast has none."""
    path: str = ""
    """Which of the engine's code paths it runs, where there are several. Shown with its result."""
    launch: Launch | None = None
    """In place of `load`, for a contract that connects: the program to start. Its conventions are
    inferred, since they change with its release and its flags."""


@dataclass(frozen=True, kw_only=True)
class Engine:
    """One vendor's code. Its module must import without the engine, and without torch."""

    package: str
    """The distribution whose version is checked and reported."""
    versions: str = ""
    """The range that the adapters support, such as ">=1.7,<2". Outside it they are not run."""
    module: str = ""
    """Its import name, if a checkout on the path may stand in for the package, at any version."""
    version_command: Sequence[str] = ()
    """For an engine that is a program, and no Python package: what prints its version."""
    adapters: Sequence[Adapter]
    known: Sequence[Path] = ()
    """Known-findings files. `maskcheck run` excuses what they hold."""
    symptoms: Mapping[str, Symptom] = field(default_factory=dict)
    """The predicates that those files name."""
    ways_round: Mapping[str, str] = field(default_factory=dict)
    """By a known finding's id: how a user avoids it. A check of their own input shows this."""
