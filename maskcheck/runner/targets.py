"""What the user named as the target, resolved once into one value."""

import re
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from maskcheck import registry
from maskcheck.errors import CannotCheck
from maskcheck.kit import Adapter, Target


@dataclass(frozen=True)
class ResolvedTarget:
    name: str
    """What reports call it."""
    spec: str | None
    """The TARGET string that names it in another process. None for a lambda or a closure."""
    function: Target | None = None
    """The callable itself, if that is what the user gave."""
    bundled: registry.Bundled | None = None
    lift: bool = False
    """Whether a worker lifts it out of its file, and does not import the file."""

    @property
    def adapter(self) -> Adapter | None:
        return self.bundled.adapter if self.bundled else None

    @property
    def ours(self) -> bool:
        return self.bundled is not None and self.bundled.ours


def resolve(contract: str, given: str | Target, lift: bool = False) -> ResolvedTarget:
    """Nothing is imported yet: that is left to the process in which the target will run."""
    if not isinstance(given, str):
        if not callable(given):
            raise CannotCheck(f"the target must be a callable or a string, not {given!r}")
        spec = _spec_of(given)
        name = spec or getattr(given, "__qualname__", None) or type(given).__name__
        return ResolvedTarget(name, spec, function=given, lift=lift)
    connects = registry.has_contract(contract) and registry.contract(contract).connect is not None
    if is_address(given):
        return ResolvedTarget(_checked_address(given, contract, connects), given)
    if is_import_path(given):
        return ResolvedTarget(given, given, lift=lift)
    bundled = registry.bundled(contract)
    if given not in bundled:
        own = "a URL" if connects else "package.module:name, path/to/file.py:name"
        raise CannotCheck(
            f"unknown target {given!r}; give {own}, "
            f"or a bundled {contract} target: {', '.join(bundled)}"
        )
    return ResolvedTarget(given, given, bundled=bundled[given])


def is_address(spec: str) -> bool:
    """With or without its scheme. No import path has a number after its colon."""
    return "://" in spec or re.search(r":\d+([/?#]|$)", spec) is not None


def _checked_address(address: str, contract: str, connects: bool) -> str:
    """No error repeats it, since it may hold a secret."""
    if not connects:
        raise CannotCheck(f"{contract} checks a function, and takes no URL")
    if any(character in address for character in "@?#"):
        raise CannotCheck(
            "an address goes into reports, so it may have no user, password, query or fragment"
        )
    return address


def is_import_path(spec: str) -> bool:
    """Whether a TARGET string names the user's own code, and not a bundled target."""
    return ":" in spec and not is_address(spec)


def _spec_of(function: Target) -> str | None:
    module = sys.modules.get(getattr(function, "__module__", None) or "")
    if module is None or not getattr(module, "__file__", None):
        return None
    name = getattr(function, "__qualname__", "")
    found: Any = module
    for part in name.split("."):
        found = getattr(found, part, None)
    if found is not function:
        return None
    path = Path(str(module.__file__)).resolve()
    if "site-packages" in path.parts or module.__name__.startswith("maskcheck."):
        return f"{module.__name__}:{name}"
    if path.is_relative_to(Path.cwd()):
        path = path.relative_to(Path.cwd())
    return f"{path}:{name}"
