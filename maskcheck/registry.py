"""The one place that finds contracts and engines, maskcheck's own and other packages' alike.

Ours are the folders of `maskcheck.contracts` and `maskcheck.engines`, so that they are found in a
checkout that was never installed. Other packages declare entry points in groups of those names.
"""

import contextlib
import functools
import importlib
import importlib.metadata
import importlib.util
import pkgutil
import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import EntryPoint
from pathlib import Path
from typing import TypeVar

from packaging.specifiers import SpecifierSet

from maskcheck._version import __version__
from maskcheck.errors import CannotCheck, Unavailable, explain, printable, unknown
from maskcheck.kit import Adapter, Contract, Engine, Symptom
from maskcheck.model.contract import AnyContract
from maskcheck.targets import programs, toolchain

T = TypeVar("T")

_CONTRACTS, _ENGINES = "maskcheck.contracts", "maskcheck.engines"


@dataclass(frozen=True)
class Bundled:
    """An adapter, with the engine that it belongs to."""

    engine: Engine
    adapter: Adapter

    @property
    def ours(self) -> bool:
        """Whether it is a part of maskcheck.fast, which is held to the strict properties too."""
        return self.engine.package == "maskcheck"

    @property
    def checkout(self) -> Path | None:
        """The folder that the engine would be imported from, if pip did not put it there."""
        spec = importlib.util.find_spec(self.engine.module) if self.engine.module else None
        if spec is None or spec.origin is None:
            return None
        folder = Path(spec.origin).parents[1]
        return None if any(folder.glob("*.dist-info")) else folder

    @property
    def version(self) -> str:
        if self.ours:  # An editable install's metadata keeps the version that it was made with.
            return f"maskcheck {__version__}"
        if self.engine.version_command:
            return f"{self.engine.package} {_printed_version(*self.engine.version_command)}".strip()
        if checkout := self.checkout:
            return f"{self.engine.package} checkout {_commit_of(checkout)}".strip()
        return f"{self.engine.package} {version_of(self.engine.package)}".strip()

    def why_unavailable(self) -> str:
        """Why it cannot run here, as far as can be told without importing it. Empty if it can."""
        is_package = not (self.ours or self.engine.version_command)
        own = {self.engine.package: self.engine.versions} if is_package else {}
        needs = [*own.items(), *self.adapter.needs.items()]
        if self.checkout:
            needs = [need for need in needs if need[0] != self.engine.package]
        for package, versions in needs:
            installed = version_of(package)
            if not installed:
                return f"{package} is not installed"
            if not in_range(installed, versions):
                return f"{package} {installed} is installed, and the adapter supports {versions}"
        for tool in self.adapter.tools:
            if not toolchain.is_installed(tool):
                return f"{tool} is not installed"
        if self.adapter.launch and not programs.find(program := self.adapter.launch.command[0]):
            return f"{program} is not on PATH"
        return ""


@functools.cache
def _printed_version(*command: str) -> str:
    with contextlib.suppress(Unavailable):
        if found := re.search(r"version(?::| is) (.+)", programs.run(command, {}, seconds=30)):
            return printable(found[1].strip()[:40])
    return ""


def _commit_of(checkout: Path) -> str:
    with contextlib.suppress(OSError):  # There may be no git.
        command = ["git", "-C", str(checkout), "rev-parse", "--short", "HEAD"]
        return subprocess.run(command, capture_output=True, text=True).stdout.strip()
    return ""


def version_of(package: str) -> str:
    """The installed version, or an empty string."""
    try:
        return importlib.metadata.version(package)
    except importlib.metadata.PackageNotFoundError:
        return ""


def in_range(version: str, versions: str) -> bool:
    return SpecifierSet(versions).contains(version, prereleases=True)


def has_contract(name: str) -> bool:
    return name in _entry_points(_CONTRACTS)


@functools.cache
def contract(name: str) -> AnyContract:
    """One contract. No other is imported."""
    if not has_contract(name):
        raise unknown("contract", name, sorted(_entry_points(_CONTRACTS)))
    found = _load(_entry_points(_CONTRACTS)[name], Contract)
    if found.name != name:
        raise CannotCheck(f"the entry point {name!r} holds a contract named {found.name!r}")
    return found


def contracts() -> list[AnyContract]:
    """Every contract but those that are `unavailable`, in the order in which they are shown."""
    every = []
    for name in _entry_points(_CONTRACTS):
        with contextlib.suppress(Unavailable):
            every.append(contract(name))
    return sorted(every, key=lambda one: (one.position, one.name))


@functools.cache
def engines() -> list[Engine]:
    """Every engine but those that are `unavailable`."""
    every = []
    for entry in _entry_points(_ENGINES).values():
        with contextlib.suppress(Unavailable):
            every.append(_load(entry, Engine))
    return every


def unavailable() -> dict[str, Unavailable]:
    """The contracts and engines that lack a package, by name. They must not stop the others."""
    found = {}
    for group, kind in ((_CONTRACTS, Contract), (_ENGINES, Engine)):
        for name, entry in _entry_points(group).items():
            try:
                _load(entry, kind)
            except Unavailable as error:
                found[name] = error
    return found


def bundled(contract_name: str) -> dict[str, Bundled]:
    """The bundled targets of a contract by name, maskcheck.fast's first."""
    targets = [
        Bundled(engine, adapter)
        for engine in engines()
        for adapter in engine.adapters
        if adapter.contract == contract_name
    ]
    targets.sort(key=lambda target: (not target.ours, target.adapter.name))
    named = [(target.adapter.name, target.engine.package, target) for target in targets]
    return _by_name(f"{contract_name} target", named)


def symptoms() -> dict[str, Symptom]:
    named = [
        (name, engine.package, symptom)
        for engine in engines()
        for name, symptom in engine.symptoms.items()
    ]
    return _by_name("symptom", named)


def known_files() -> list[Path]:
    """The known-findings files of every engine, unless it serves only unavailable contracts."""
    lacking = unavailable().keys()
    served = ((engine, {one.contract for one in engine.adapters}) for engine in engines())
    usable = (engine for engine, names in served if not names or names - lacking)
    return [path for engine in usable for path in engine.known]


def engine_folders() -> list[Path]:
    """The folder of each engine that comes with maskcheck. None of them is imported."""
    (root,) = importlib.import_module(_ENGINES).__path__
    return [Path(root, vendor) for vendor in _folders(_ENGINES)]


@functools.cache
def _entry_points(group: str) -> dict[str, EntryPoint]:
    what, own = ("contract", _our_contracts) if group == _CONTRACTS else ("engine", _our_engines)
    entries = [EntryPoint(name, place, group) for name, place in own()]
    entries += importlib.metadata.entry_points(group=group)
    return _by_name(what, [(entry.name, entry.module, entry) for entry in entries])


def _our_contracts() -> Iterator[tuple[str, str]]:
    """A family's package only lists its contracts, so this imports none of them."""
    for family in _folders(_CONTRACTS):
        for name, place in importlib.import_module(f"{_CONTRACTS}.{family}").CONTRACTS.items():
            yield name, f"{_CONTRACTS}.{family}.{place}"


def _our_engines() -> Iterator[tuple[str, str]]:
    for vendor in _folders(_ENGINES):
        yield vendor.replace("_", "-"), f"{_ENGINES}.{vendor}:ENGINE"


def _folders(package: str) -> list[str]:
    found = pkgutil.iter_modules(importlib.import_module(package).__path__)
    return [folder.name for folder in found if folder.ispkg]


def _by_name(what: str, named: list[tuple[str, str, T]]) -> dict[str, T]:
    """Takes (name, owner, thing). Neither of two things with one name may silently win."""
    owners: dict[str, str] = {}
    for name, owner, _ in named:
        if name in owners:
            raise CannotCheck(f"{owners[name]} and {owner} both declare the {what} {name!r}")
        owners[name] = owner
    return {name: thing for name, _, thing in named}


def _load(entry: EntryPoint, kind: type[T]) -> T:
    try:
        found = entry.load()
    except Exception as error:
        ending = Unavailable if _is_a_missing_package(error, entry) else CannotCheck
        raise ending(f"{entry.value} does not load: {explain(error)}") from error
    if not isinstance(found, kind):
        raise CannotCheck(f"{entry.value} should be a maskcheck.kit.{kind.__name__}")
    return found


def _is_a_missing_package(error: Exception, entry: EntryPoint) -> bool:
    """An entry point that cannot import a part of its own package is broken instead."""
    if not isinstance(error, ImportError):
        return False
    return (error.name or "").partition(".")[0] != entry.module.partition(".")[0]
