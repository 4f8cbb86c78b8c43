"""The `__import__` of a lifted file, which lifts the other files of its package in turn."""

from __future__ import annotations

import builtins
import contextlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any, Protocol

from maskcheck.errors import CannotCheck
from maskcheck.targets.lifting.files import file_of, folder_holding
from maskcheck.targets.lifting.imports import Import
from maskcheck.targets.lifting.missing import Missing, cause_of, missed_in_calls


class _Package(Protocol):
    """What an import needs of the files that are lifted together."""

    path: Path
    running: int
    failed_imports: list[str]

    def module(self, path: Path) -> ModuleType: ...
    def run_whole(self, path: Path) -> None: ...


class Importer:
    def __init__(self, path: Path, package: _Package, unused: set[Import]) -> None:
        self.path, self.package, self._unused = path, package, unused
        self._folder = path if path.is_dir() else path.parent
        self.runs_whole = False
        """Whether the file is itself imported for its effect."""

    def for_effect(self) -> set[Import]:
        return set(filter(self._is_for_effect, self._unused))

    def _file_for(self, made: Import) -> Path | None:
        """The lifted file that an import loads. None if it is of another package."""
        parts = made.module.split(".") if made.module else []
        start = self._start_of(parts, made.level)
        submodule = start and made.name and file_of(start.joinpath(*parts, made.name))
        return submodule or (start and file_of(start.joinpath(*parts)))

    def _is_for_effect(self, made: Import) -> bool:
        if made not in self._unused:
            return False
        if self.path.name != "__init__.py" or self.runs_whole or not made.name:
            return True
        # A package offers the names that it imports to others. Only a whole module counts there.
        file = self._file_for(made)
        return file is not None and made.name in (file.stem, file.parent.name)

    def __call__(
        self,
        name: str,
        globals: Any = None,
        locals: Any = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> ModuleType:
        imports = [Import(level, name, one) for one in fromlist or ("",)]
        for made in filter(self._is_for_effect, imports):
            try:
                self._import_for_effect(made)
            except (Exception, SystemExit):
                if all(map(self._is_for_effect, imports)):  # Otherwise the rest can still be had.
                    raise
        parts = name.split(".") if name else []
        start = self._start_of(parts, level)
        if start is None:
            return builtins.__import__(name, None, None, fromlist or ())
        file = file_of(start.joinpath(*parts))
        if file is None:
            raise ImportError(f"there is no Python file for {'.' * level}{name}")
        # `import a.b` binds a.
        return self.package.module(file if fromlist else file_of(start / parts[0]) or file)

    def _import_for_effect(self, made: Import) -> None:
        failed_before = len(self.package.failed_imports)
        try:
            file = self._file_for(made)
            if file is None and made.level:
                raise ImportError(f"there is no Python file for {'.' * made.level}{made.module}")
            if file is None:
                builtins.__import__(made.module, None, None, (made.name,) if made.name else ())
            elif not self._is_around_the_target(file):
                self.package.run_whole(file)
        except (Exception, SystemExit) as error:
            told = f"`{made}` in {self.path.name} ({cause_of(error)})"
            self.package.failed_imports[failed_before:] = [told]  # It holds their cause.
            if not self.package.running:
                missed_in_calls.append(Missing(told))
            raise

    def _is_around_the_target(self, file: Path) -> bool:
        """The target's file is lifted because it cannot run whole, and so are its packages."""
        target = self.package.path
        return file == target or (file.name == "__init__.py" and file.parent in target.parents)

    def _start_of(self, parts: Sequence[str], level: int) -> Path | None:
        if level:
            return (self._folder, *self._folder.parents)[level - 1]
        return folder_holding(self.package.path, parts)

    def files_of(
        self, imports: Iterable[tuple[str, int, set[str]]]
    ) -> Iterator[tuple[Path, set[str]]]:
        """The other lifted files that these imports may load, each with the names taken."""
        for module, level, names in imports:
            parts = module.split(".") if module else []
            with contextlib.suppress(CannotCheck, IndexError):  # It fails if it is ever used.
                start = self._start_of(parts, level)
                if start and (file := file_of(start.joinpath(*parts))):
                    self.package.module(file)  # It may be past reading.
                    yield file, names
