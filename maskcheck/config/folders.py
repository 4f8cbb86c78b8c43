"""Finds verl's config folder, and the config of an entry point, without importing anything."""

import ast
import importlib.util
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from maskcheck.config import document
from maskcheck.errors import CannotCheck

STOCK_MODULE = "verl.trainer.main_ppo"
STOCK_FOLDER = "verl/trainer/config"


@dataclass(frozen=True)
class Folders:
    working: Path
    """Where the launch runs. Python looks for a module there first."""
    named: Path | None = None
    """`--verl-config`."""
    python_path: tuple[Path, ...] = ()
    """The launch's PYTHONPATH, where Python looks next."""

    def verl_config(self) -> Path | None:
        return self.named or next(filter(os.path.isdir, self._candidates(STOCK_FOLDER)), None)

    def _candidates(self, relative: str) -> Iterator[Path]:
        if self.named and self.named.match(STOCK_FOLDER):
            yield self.named.parents[2] / relative
        for folder in self.working, *self.python_path:
            yield folder / relative
        package, _, rest = relative.partition("/")
        # A name without dots is only looked for, not imported.
        spec = importlib.util.find_spec(package) if package.isidentifier() else None
        for location in (spec and spec.submodule_search_locations) or ():
            yield Path(location, rest)

    def search_path(self, entry: str) -> Path | None:
        """The folder of an entry in `hydra.searchpath`."""
        scheme, _, path = entry.rpartition("://")
        relative = path.replace(".", "/") if scheme == "pkg" else path
        if relative.rstrip("/") == STOCK_FOLDER:
            return self.verl_config()
        candidates = self._candidates(relative) if scheme == "pkg" else [self.working / path]
        return next(filter(os.path.isdir, candidates), None)

    def source_of(self, entry_point: str) -> Path | None:
        """The file of a module, or of a path that ends in .py."""
        is_path = entry_point.endswith(".py")
        relative = entry_point if is_path else entry_point.replace(".", "/") + ".py"
        return next(filter(os.path.isfile, self._candidates(relative)), None)


def named_folder(given: str) -> Path:
    """`--verl-config`, which may be the config folder itself or a checkout."""
    for folder in Path(given, STOCK_FOLDER), Path(given, "trainer/config"), Path(given):
        if os.path.isdir(folder) and any(folder.glob("*.yaml")):
            return Path(os.path.abspath(folder))
    raise CannotCheck(f"--verl-config {given}: no folder of YAML files; give verl/trainer/config")


def hydra_main(source: Path) -> dict[str, str]:
    """The `config_path` and `config_name` of a program's `@hydra.main`."""
    try:
        tree = ast.parse(document.read_text(source))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise CannotCheck(f"{source} is not valid Python") from None
    calls = [
        node
        for node in ast.walk(tree)
        if isinstance(node, ast.Call) and ast.unparse(node.func) == "hydra.main"
    ]
    if len(calls) != 1:
        raise CannotCheck(f"{source} has no single @hydra.main, so its config is not known")
    given = dict(zip(("config_path", "config_name"), calls[0].args, strict=False))
    given |= {str(keyword.arg): keyword.value for keyword in calls[0].keywords}
    return {
        name: value.value
        for name, value in given.items()
        if isinstance(value, ast.Constant) and isinstance(value.value, str)
    }
