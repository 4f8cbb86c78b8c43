"""Planted faults, and correct controls, all model-written.

Each contract has a folder here, whose planted.py holds a list `PLANTED`. Each target is a
module-level name, so that `maskcheck check CONTRACT suites.FOLDER.planted:NAME` runs it.
"""

import importlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from maskcheck import registry


@dataclass(frozen=True)
class Planted:
    contract: str
    target: Callable
    fails: str | None = None
    """The property that must catch it. None marks a control, which must pass."""
    kind: str = ""
    """The kind of publicly reported fault that it stands for, if any."""
    conventions: Mapping[str, str] = field(default_factory=dict)
    """For a control: the conventions that must be inferred."""
    options: Mapping = field(default_factory=dict)
    """Keywords for the check, such as a domain. Most have none."""
    isolate: bool = False
    """It crashes or hangs, so it must run in a worker."""
    aimed: bool = False
    """An aimed case must catch it, so that no seed can miss it."""
    costly: bool = False
    """Its search takes a second or more, so CI runs it and `make test` does not."""
    slow: bool = False
    """Its search is left out of `make test`, where the contract's own tests catch it for less."""

    @property
    def spec(self):
        return f"{self.target.__module__}:{self.target.__name__}"

    @property
    def id(self):
        return f"{self.contract}:{self.target.__name__}"


def barely_drawing(name):
    """The contract with one drawn case in each stage. Any seed's default check includes these."""
    contract = registry.contract(name)
    return replace(contract, cases=replace(contract.cases, examples=1))


def of(contract):
    return importlib.import_module(f"suites.{contract.replace('-', '_')}.planted").PLANTED


def everything():
    return [planted for contract in registry.contracts() for planted in of(contract.name)]
