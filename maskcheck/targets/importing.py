"""Imports the target that a TARGET string names. It runs in a worker, once."""

import contextlib
import functools
import importlib
import importlib.util
import os
import sys
from collections.abc import Iterator
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, cast

from maskcheck.errors import CannotCheck, Unavailable, explain, origin
from maskcheck.model.engine import Adapter
from maskcheck.model.scope import Target
from maskcheck.targets import toolchain
from maskcheck.targets.lifting import lifting


def load_adapter(adapter: Adapter) -> Target:
    with _import_errors(adapter.name):
        target = adapter.load()
        if adapter.triton:
            # A lifted kernel imports it only when it is called. Until then, nothing would show
            # that the target runs in the interpreter.
            importlib.import_module("triton")
        return target


def load_path(spec: str, lift: bool = False) -> Target:
    """Takes `package.module:name` or `path/to/file.py:name`."""
    found = lifting.lift(spec) if lift else _import_target(spec)
    if not callable(found):
        raise CannotCheck(f"{spec} is not callable: it is a {type(found).__name__}")
    return cast(Target, found)


def _import_target(spec: str) -> Any:
    place, _, name = spec.rpartition(":")
    try:
        module = _import_place(place, spec)
    except CannotCheck as error:
        if _can_be_lifted(spec):
            raise type(error)(f"{error}. Add --lift, which loads just {name}") from None
        raise
    return _attribute(module, place, name)


def import_named(spec: str) -> Any:
    """Whatever is named in the way that a target is, such as a Pydantic model."""
    place, _, name = spec.rpartition(":")
    return _attribute(_import_place(place, spec), place, name)


def _import_place(place: str, spec: str) -> ModuleType:
    with _import_errors(spec):
        return _import_file(Path(place)) if place.endswith(".py") else _import_module(place)


def _attribute(module: ModuleType, place: str, name: str) -> Any:
    try:
        return functools.reduce(getattr, name.split("."), module)
    except AttributeError:
        raise CannotCheck(f"{place} has no {name!r}") from None


def _can_be_lifted(spec: str) -> bool:
    try:
        return callable(lifting.lift(spec))
    except CannotCheck:
        return False


def distrust_stale_bytecode() -> None:
    """Python tells an edited file by its size and its time in whole seconds.

    So a quick edit that keeps the size, such as < to >, would run the code as it was before.
    """
    cached_code = SourceFileLoader.get_code

    def get_code(loader: SourceFileLoader, name: str) -> CodeType | None:
        with contextlib.suppress(OSError):
            edited = os.stat(loader.path).st_mtime
            compiled = os.stat(importlib.util.cache_from_source(loader.path)).st_mtime
            edited_just_after = compiled <= edited < compiled + 1
            if edited_just_after and "site-packages" not in loader.path:
                return loader.source_to_code(loader.get_data(loader.path), loader.path)
        return cached_code(loader, name)

    SourceFileLoader.get_code = get_code  # type: ignore[method-assign, assignment]


@contextlib.contextmanager
def _import_errors(spec: str) -> Iterator[None]:
    try:
        yield
    except CannotCheck:
        raise
    except (Exception, SystemExit) as error:
        lacking = toolchain.lacks_package(error) or toolchain.missing_tool(error, "cuda")
        kind = Unavailable if lacking else CannotCheck
        raise kind(f"{spec} does not import: {explain(error)}{origin(error)}") from None


def _import_module(name: str) -> ModuleType:
    # As under `python -m`, so that the console script finds the same modules.
    if os.getcwd() not in sys.path:
        sys.path.insert(0, os.getcwd())
    return importlib.import_module(name)


def root_and_name(path: Path) -> tuple[Path, str]:
    """The folder from which a file can be imported, and its dotted name there."""
    root, parts = path.parent, [] if path.stem == "__init__" else [path.stem]
    while (root / "__init__.py").is_file():
        root, parts = root.parent, [root.name, *parts]
    return root, ".".join(parts)


def _import_file(path: Path) -> ModuleType:
    """Import a file by its dotted name where it has one, so that relative imports work."""
    if not path.is_file():
        raise CannotCheck(f"there is no file {path}")
    path = path.resolve()
    root, name = root_and_name(path)
    sys.path[:0] = [str(root), os.getcwd()]
    if root != path.parent and all(part.isidentifier() for part in name.split(".")):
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
