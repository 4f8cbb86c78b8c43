"""Finds the file of a module, and imports nothing on the way."""

import importlib.util
import sys
from collections.abc import Sequence
from pathlib import Path

from maskcheck.errors import CannotCheck, Unavailable


def locate(module: str) -> Path:
    """A module's file. `find_spec` would import the packages above it."""
    top, *inner = module.split(".")
    found = file_of(Path.cwd().joinpath(top, *inner))
    if found and found.is_file():
        return found
    spec = importlib.util.find_spec(top) if top.isidentifier() else None
    if spec is None:
        raise Unavailable(f"{module} cannot be lifted: {top} is not installed")
    for folder in spec.submodule_search_locations or ():
        if found := file_of(Path(folder, *inner)):
            return found
    if inner or not (spec.origin or "").endswith(".py"):
        raise CannotCheck(f"{module} cannot be lifted: there is no such Python file")
    return Path(str(spec.origin))


def file_of(stem: Path) -> Path | None:
    """The source of the module at this path. A namespace package has only a folder."""
    for path in (stem / "__init__.py", stem.with_name(f"{stem.name}.py"), stem):
        if path.is_dir() if path == stem else path.is_file():
            return path
    return None


def folder_holding(target: Path, parts: Sequence[str]) -> Path | None:
    """Where an absolute import starts, if it is of a file to be lifted with the target's."""
    # The outermost, since engines have folders with no __init__.py inside their packages.
    packages = [folder for folder in target.parents if (folder / "__init__.py").is_file()]
    top = packages[-1] if packages else None
    if top and parts[0] == top.name:
        return top.parent
    root = top.parent if top else target.parent
    for folder in (root, *root.parents):
        is_our_namespace = folder.name == parts[0] and len(parts) > 1
        if is_our_namespace and file_of(folder.joinpath(*parts[1:])):
            return folder.parent
    installed = {"site-packages", "dist-packages"}.intersection(root.parts)
    if installed or parts[0] in sys.modules or parts[0] in sys.stdlib_module_names:
        return None
    for folder in (root, Path.cwd()):
        neighbour = file_of(folder.joinpath(*parts))
        if neighbour and neighbour.is_file():
            return folder
    return None
