"""Write-ups: what a maintainer needs to know of each fault in a released engine.

A known finding only excuses a fault, and one fault may need several of them. Its write-up rates
it, explains it, and shows it without maskcheck. Each is a file `findings/ID.yaml` in its engine's
folder. `findings/_vendor.yaml` holds what they share.
"""

import dataclasses
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TypeVar, get_args

import yaml

from maskcheck import registry
from maskcheck.corpus import codec
from maskcheck.errors import CannotCheck

T = TypeVar("T")

Severity = Literal["default", "option", "corner"]
"""What it takes to meet the fault, worst first: an ordinary request at the engine's default
settings, an ordinary request once an option is on, or a rare input."""
Rating = Literal["fix", "duplicate", "deliberate", "marginal"]
"""Whether a maintainer would fix it. If not: it has the cause of another write-up, the engine's
authors chose it, or it does too little harm."""

_VENDOR_FILE = "_vendor.yaml"
_THREAD = re.compile(r"https://github\.com/[\w.-]+/[\w.-]+/(issues|pull)/\d+")


@dataclass(frozen=True, kw_only=True)
class Reproduction:
    """Code that shows a fault without maskcheck. A `# -> ` comment gives each line it prints."""

    needs: str = ""
    """For Python: the releases that it runs on, as a pip requirement."""
    server: str = ""
    """For shell commands: the bundled server target that they ask, at 127.0.0.1:8080."""
    setup: tuple[str, ...] = ()
    """The names of the vendor's set-up blocks that run first."""
    code: str

    def __post_init__(self) -> None:
        if bool(self.needs) == bool(self.server):
            raise ValueError('it should have "needs" or "server", and not both')
        if "# -> " not in self.code:
            raise ValueError('its code should say what it prints, in a "# -> " comment')


@dataclass(frozen=True, kw_only=True)
class WriteUp:
    id: str
    """The name of its file."""
    title: str
    known: tuple[str, ...]
    """The ids of the known findings that excuse it. By default that is its own id."""
    versions: str
    """The releases in which it was seen."""
    severity: Severity
    default_path: bool
    """Whether the faulty code runs for a user who changes no setting of the engine."""
    reached_by: str
    """Who reaches that code, as read in the engine's source."""
    rating: Rating
    duplicate_of: str = ""
    why: str = ""
    """The reason for a rating of deliberate or marginal."""
    upstream: tuple[str, ...] = ()
    """The issues and pull requests that report this very fault."""
    text: str
    """In Markdown: the cause, and what the reproduction should have printed."""
    reproduction: Reproduction

    def __post_init__(self) -> None:
        if (self.rating == "duplicate") != bool(self.duplicate_of):
            raise ValueError('a duplicate, and nothing else, should have "duplicate_of"')
        if self.rating in ("deliberate", "marginal") and not self.why:
            raise ValueError(f'it should say "why" it is {self.rating}')
        if self.severity == "default" and not self.default_path:
            raise ValueError("a fault at default settings is on the default path")
        for thread in self.upstream:
            if not _THREAD.fullmatch(thread):
                raise ValueError(f"{thread!r} is not the address of an issue or a pull request")

    @property
    def rank(self) -> tuple[int, int, bool, str]:
        """Sorts the worst first, and those that a maintainer would fix before all others."""
        severity = get_args(Severity).index(self.severity)
        return self.rating != "fix", severity, not self.default_path, self.id


@dataclass(frozen=True, kw_only=True)
class Vendor:
    name: str
    tracker: str
    """Where its faults are reported."""
    text: str = ""
    """In Markdown: what holds for all of its write-ups."""
    setups: Mapping[str, str] = field(default_factory=dict)
    """Blocks of code that several reproductions start with."""
    folder: str = ""
    """The name of the engine's folder."""
    write_ups: tuple[WriteUp, ...] = ()
    """Worst first."""

    def __post_init__(self) -> None:
        for write_up in self.write_ups:
            for name in write_up.reproduction.setup:
                if name not in self.setups:
                    raise ValueError(f"{write_up.id} needs a set-up {name!r}, which it lacks")

    def program(self, reproduction: Reproduction) -> str:
        """The reproduction whole, after its set-up."""
        return "\n\n".join([*(self.setups[name] for name in reproduction.setup), reproduction.code])


def vendors() -> list[Vendor]:
    """Every engine that has write-ups, by name."""
    folders = (folder / "findings" for folder in registry.engine_folders())
    found = [read_vendor(folder) for folder in folders if (folder / _VENDOR_FILE).exists()]
    return sorted(found, key=lambda vendor: vendor.name.lower())


def of_known(known_id: str) -> tuple[Vendor, WriteUp] | None:
    """None for a known finding of a plugin's."""
    every = ((vendor, one) for vendor in vendors() for one in vendor.write_ups)
    return next(((vendor, one) for vendor, one in every if known_id in one.known), None)


def read_vendor(folder: Path) -> Vendor:
    write_ups = [
        _read(path, WriteUp, id=path.stem, known=[path.stem])
        for path in folder.glob("*.yaml")
        if path.name != _VENDOR_FILE
    ]
    vendor = _read(folder / _VENDOR_FILE, Vendor, folder=folder.parent.name)
    try:
        return dataclasses.replace(vendor, write_ups=tuple(sorted(write_ups, key=lambda w: w.rank)))
    except ValueError as error:
        raise CannotCheck(f"{folder / _VENDOR_FILE}: {error}") from None


def _read(path: Path, kind: type[T], **defaults: Any) -> T:
    try:
        return codec.decode(defaults | yaml.safe_load(path.read_bytes()), kind, codec.WHOLE_FILE)
    except (yaml.YAMLError, TypeError, ValueError) as error:
        raise CannotCheck(f"{path}: {error}") from None
