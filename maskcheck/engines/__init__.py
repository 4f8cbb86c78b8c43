"""Bundled targets: ours, and thin adapters for third-party code.

A module here may define `TARGETS` (a tuple of `Bundled`) and `SYMPTOMS` (name to `Symptom`). It
imports its engine only inside `load`. The bundled known findings are in `known/*.json`.
"""

import functools
import importlib
import pkgutil
from types import ModuleType

from maskcheck.contracts.base import Symptom
from maskcheck.engines.base import Bundled


@functools.cache
def _modules() -> list[ModuleType]:
    names = [found.name for found in pkgutil.iter_modules(__path__) if found.name[0] != "_"]
    return [importlib.import_module(f"{__name__}.{name}") for name in names]


def targets(contract: str) -> dict[str, Bundled]:
    """The bundled targets of a contract by name, ours first."""
    every: list[Bundled] = [t for module in _modules() for t in getattr(module, "TARGETS", ())]
    every.sort(key=lambda target: (not target.ours, target.name))
    return {target.name: target for target in every if target.contract == contract}


def symptoms() -> dict[str, Symptom]:
    return {k: v for module in _modules() for k, v in getattr(module, "SYMPTOMS", {}).items()}
