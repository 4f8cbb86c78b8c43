"""From a TARGET string to a callable, and from a callable to the keywords that it takes."""

import contextlib
import functools
import importlib
import importlib.util
import inspect
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

from maskcheck import engines
from maskcheck.contracts.base import Contract, Target
from maskcheck.engines.base import Bundled
from maskcheck.errors import CannotCheck, explain, origin


def bundled(contract: str, target: str | Target) -> Bundled | None:
    """The bundled target of that name; None for a user's own."""
    if not isinstance(target, str) or ":" in target:
        return None
    known = engines.targets(contract)
    if target not in known:
        raise CannotCheck(
            f"unknown target {target!r}; give package.module:name, path/to/file.py:name, "
            f"or a bundled {contract} target: {', '.join(known)}"
        )
    return known[target]


def load(contract: str, spec: str) -> Target:
    shipped = bundled(contract, spec)
    place, _, name = spec.rpartition(":")
    try:
        if shipped:
            return shipped.load()
        module = _import_file(Path(place)) if place.endswith(".py") else _import_module(place)
    except CannotCheck:
        raise
    except (Exception, SystemExit) as error:
        raise CannotCheck(f"{spec} does not import: {explain(error)}{origin(error)}") from None
    try:
        found: Any = functools.reduce(getattr, name.split("."), module)
    except AttributeError:
        raise CannotCheck(f"{place} has no {name!r}") from None
    if not callable(found):
        raise CannotCheck(f"{spec} is not callable: it is a {type(found).__name__}")
    return found  # type: ignore[no-any-return]


def _import_module(name: str) -> ModuleType:
    # As under `python -m`, so that the console script finds the same modules.
    if os.getcwd() not in sys.path:
        sys.path.insert(0, os.getcwd())
    return importlib.import_module(name)


@functools.cache
def _import_file(path: Path) -> ModuleType:
    """Import a file by its dotted name where it has one, so that relative imports work."""
    if not path.is_file():
        raise CannotCheck(f"there is no file {path}")
    path = path.resolve()
    root, parts = path.parent, [] if path.stem == "__init__" else [path.stem]
    while (root / "__init__.py").is_file():
        root, parts = root.parent, [root.name, *parts]
    sys.path[:0] = [str(root), os.getcwd()]
    name = ".".join(parts)
    if root != path.parent and all(part.isidentifier() for part in parts):
        module = importlib.import_module(name)
        if Path(module.__file__ or "").resolve() == path:
            return module
    # The file's own name may be taken, by `random` or `types` say.
    name = name if name not in sys.modules and name.isidentifier() else f"_target_{path.stem}"
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec is not None
    assert spec.loader is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def spec_of(target: Target) -> str | None:
    """A TARGET string that names this callable in another process, if there is one."""
    module = sys.modules.get(getattr(target, "__module__", None) or "")
    name = getattr(target, "__qualname__", "")
    found: Any = functools.reduce(
        lambda owner, part: getattr(owner, part, None), name.split("."), module
    )
    if module is None or found is not target or not getattr(module, "__file__", None):
        return None
    path = Path(str(module.__file__)).resolve()
    if "site-packages" in path.parts or module.__name__.startswith("maskcheck."):
        return f"{module.__name__}:{name}"
    return f"{path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path}:{name}"


def name_of(target: str | Target) -> str:
    if isinstance(target, str):
        return target
    return spec_of(target) or getattr(target, "__qualname__", None) or type(target).__name__


def _signature(target: Target) -> inspect.Signature:
    # A torch module's own `__call__` takes anything.
    is_module = not inspect.isclass(target) and hasattr(target, "_call_impl")
    return inspect.signature(getattr(target, "forward", target) if is_module else target)


def bind(contract: Contract[Any], target: Target, name: str) -> frozenset[str]:
    """The contract's keywords that the target takes. Refuses a target that cannot be called."""
    wanted = contract.signature
    try:
        signature = _signature(target)
    except (TypeError, ValueError):
        return frozenset(wanted.keywords)  # A builtin does not say. A call will.
    parameters = signature.parameters.values()
    named = {p.name for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)}
    takes_any = any(p.kind is p.VAR_KEYWORD for p in parameters)
    keywords = frozenset(k for k in wanted.keywords if takes_any or k in named)
    try:
        signature.bind(*wanted.positional, **dict.fromkeys(keywords))
        for group in wanted.required:
            if keywords.isdisjoint(group):
                raise TypeError(f"it takes no keyword named {' or '.join(group)}")
    except TypeError as error:
        raise CannotCheck(_wrapper_advice(contract, signature, name, str(error))) from None
    return keywords


def best_fit(candidates: Sequence[Contract[Any]], target: Target, name: str) -> str:
    """The contract that shares the most argument names with the target.

    That it can be called is not enough: `f(logits, top_p)` takes a row and a size just as well.
    """
    shared = {}
    for contract in candidates:
        with contextlib.suppress(CannotCheck, TypeError, ValueError):
            bind(contract, target, name)
            wanted = {*contract.signature.positional, *contract.signature.keywords}
            shared[contract.name] = len(wanted & _signature(target).parameters.keys())
    best = [contract for contract, count in shared.items() if count == max(shared.values())]
    if len(best) != 1:
        listed = ", ".join(best or (contract.name for contract in candidates))
        raise CannotCheck(f"say with --contract which of these {name} is for: {listed}")
    return best[0]


def _wrapper_advice(contract: Contract[Any], own: inspect.Signature, name: str, why: str) -> str:
    wanted = contract.signature
    ours = [*wanted.positional, *(("*", *wanted.keywords) if wanted.keywords else ())]
    arguments = list(wanted.positional[: len(own.parameters)])
    for p in list(own.parameters.values())[len(arguments) :]:
        if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD):
            guesses = [k for k in wanted.keywords if k == p.name or k.endswith(f"_{p.name}")]
            guesses += [k for k in wanted.keywords if p.name[:4] == k[:4] == "temp"]
            guesses += [k for k in wanted.keywords if p.name.rstrip("s") == k]
            if guesses or p.default is p.empty:
                arguments.append(f"{p.name}={guesses[0] if guesses else '...'}")
    used = {argument.partition("=")[2] for argument in arguments}
    if wanted.keywords and "..." not in used and all(used & set(g) for g in wanted.required):
        ours = [*wanted.positional, "*", *(k for k in wanted.keywords if k in used)]
    return (
        f"{name} cannot be called as a {contract.name} target: {why}.\n"
        "Check a wrapper instead, with only the keywords that your function supports:\n\n"
        f"    def wrapper({', '.join(ours).removesuffix(', *')}):\n"
        f"        return {name.rpartition(':')[2]}({', '.join(arguments)})"
    )
