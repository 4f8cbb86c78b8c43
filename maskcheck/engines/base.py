"""How a bundled target is declared."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from maskcheck.contracts.base import Target


@dataclass(frozen=True)
class Bundled:
    """A target that is known by a short name."""

    name: str
    contract: str
    load: Callable[[], Target]
    """Imports the engine and returns the target. If it raises, the target shows as not run."""
    package: str = "maskcheck"
    """The distribution whose version is reported. Our own targets get the strict properties."""
    conventions: Mapping[str, str] = field(default_factory=dict)
    """Every convention of the contract, pinned."""
    domain: Mapping[str, str] = field(default_factory=dict)
    devices: tuple[str, ...] = ("cuda", "cpu")
    """Where it can run. Unless a device is asked for, the first that exists is taken."""
    triton: bool = False
    """On a CPU it runs in Triton's interpreter."""
    cpu_env: Mapping[str, str] = field(default_factory=dict)
    """Environment variables that it needs in order to run on a CPU."""
    cpu_substitutions: tuple[str, ...] = ()
    """What is replaced in order to run it on a CPU. Shown beside its result."""
    effort: float = 1.0
    """Scales the default number of examples, for a target that is slow on a CPU."""
    nightly_only: str = ""
    """Why a quick `maskcheck run` leaves it out, if it does."""

    @property
    def ours(self) -> bool:
        return self.package == "maskcheck"
