"""The modules of lifted files, whose globals are filled in as they are needed.

A lifted module starts empty. Python looks among the builtins for a global that is not there, so
the module has builtins of its own, and these run the statements that define the global. They
also hold its `__import__`, which lifts the other files of its package in the same way.
"""

from __future__ import annotations
import __future__

import ast
import builtins
import contextlib
import functools
import itertools
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, cast

from maskcheck.errors import CannotCheck, explain
from maskcheck.targets.lifting import on_cpu
from maskcheck.targets.lifting.files import file_of
from maskcheck.targets.lifting.importer import Importer
from maskcheck.targets.lifting.imports import unused_imports
from maskcheck.targets.lifting.missing import Missing, cause_of, missed_in_calls
from maskcheck.targets.lifting.nodes import is_star_import
from maskcheck.targets.lifting.statements import Statement, Statements, names_looked_for

_lift_numbers = itertools.count(1)


class Package:
    """The files that are lifted together: the target's own, and those around it."""

    def __init__(self, path: Path, runs_effects: bool) -> None:
        self.path = path
        self._prefix = f"_lifted{next(_lift_numbers)}"
        self._modules: dict[Path, Module] = {}
        self.running = 0
        """How many top-level statements are under way. With none, the target is being called."""
        self.later: deque[Callable[[], object]] = deque()
        """What has to wait until none is."""
        self.runs_effects = runs_effects
        self.failed_imports: list[str] = []
        """Those made for their effect, each with the cause."""

    def home(self, path: Path) -> Builtins:
        return cast(Builtins, vars(self.module(path))["__builtins__"])

    def run_whole(self, path: Path) -> None:
        self.home(path).run_whole()

    def module(self, path: Path) -> Module:
        if path not in self._modules:
            name = f"{self._prefix}_{len(self._modules)}_{path.stem}"
            # Dataclasses look their module up. The real name is left to the real module.
            self._modules[path] = sys.modules[name] = Module(name, path, self)
        return self._modules[path]


class Module(ModuleType):
    def __init__(self, name: str, path: Path, package: Package) -> None:
        super().__init__(name)
        self.__file__ = str(path)
        vars(self)["__builtins__"] = Builtins(vars(self), path, package)

    def __getattr__(self, name: str) -> Any:
        own: Builtins = vars(self)["__builtins__"]
        with contextlib.suppress(KeyError):
            return own.attribute(name)
        raise AttributeError(f"{own.path.name} does not define {name}", name=name, obj=self)

    def __setattr__(self, name: str, value: Any) -> None:
        # Another file patches it. The file's own definition must come first, and not later.
        if not name.startswith("__"):
            with contextlib.suppress(AttributeError, Missing):
                getattr(self, name)
        super().__setattr__(name, value)


class Builtins(dict[str, Any]):
    """The builtins of one lifted module, which fill in its globals."""

    def __init__(self, namespace: dict[str, Any], path: Path, package: Package) -> None:
        self.path, self._globals, self.package = path, namespace, package
        self._folder = path if path.is_dir() else path.parent
        try:
            tree = ast.parse(b"" if path.is_dir() else path.read_bytes(), path)
        except (OSError, SyntaxError, ValueError) as error:
            raise CannotCheck(f"{path} cannot be read: {explain(error)}") from None
        self.statements = Statements(tree)
        self._started: set[Statement] = set()
        self._under_way: list[int] = []
        self._replaced: dict[str, Any] = {}
        self._failures: dict[str, str] = {}
        self._errors: dict[Statement, str] = {}
        unused = unused_imports(tree) if package.runs_effects else set()
        self._import = Importer(path, package, unused)
        for name, value in vars(builtins).items():
            may_be_shadowed = name in self.statements.changing or self.statements.star_imports
            if name.startswith("__") or not may_be_shadowed:
                self[name] = value
        self["__import__"] = self._import

    def __missing__(self, name: str) -> Any:
        try:
            return self._global(name)
        except KeyError:
            return vars(builtins)[name]
        except Missing as error:
            if not self.package.running:
                missed_in_calls.append(error)
            raise

    def replace(self, values: Mapping[str, Any]) -> None:
        self._replaced.update(values)
        self._globals.update(values)

    def attribute(self, name: str) -> Any:
        """`module.name`, as another file sees it. Raises KeyError if there is none."""
        is_special = name.startswith("__")  # Tools ask every module for such names.
        if is_special and name not in self.statements.changing:
            raise KeyError(name)
        with contextlib.suppress(KeyError):
            return self._global(name)
        is_package = self.path.is_dir() or self.path.name == "__init__.py"
        if is_package and (file := file_of(self._folder / name)):
            return self.package.module(file)
        if not is_special and "__getattr__" in self.statements.changing:
            return self._global("__getattr__")(name)
        raise KeyError(name)

    @functools.cached_property
    def _effects(self) -> list[Statement]:
        return self.statements.making(self._import.for_effect())

    def run_effects(self) -> None:
        with contextlib.suppress(KeyError):
            self._global("")

    def run_whole(self) -> None:
        """As an import does, it stops at the first statement that fails."""
        self._import.runs_whole = True
        for statement in self.statements.all:
            self._run(statement)
            if statement in self._errors:
                raise Missing(self._errors[statement])

    def run_registrations(self) -> None:
        """Runs each statement that may alter another module, as importing the file would."""
        if self._import.runs_whole or not self.package.runs_effects:
            return
        for statement in self.statements.all:
            is_decorated = bool(getattr(statement.node, "decorator_list", ()))
            if statement.may_do_more or is_decorated:
                self._run(statement)
        self.run_effects()

    def left_out(self, reached: set[Statement]) -> list[int]:
        """The lines of the statements that may matter, and have not run, or could not."""
        return self.statements.doubtful_lines(reached | (self._started - self._errors.keys()))

    def imported_by(
        self, reached: set[Statement], wanted: set[str]
    ) -> Iterator[tuple[Builtins, set[str]]]:
        """The other lifted files that these statements may use, each with the names taken."""
        files = self._import.files_of(self.statements.imports_in(reached, wanted))
        return ((self.package.home(file), names) for file, names in files)

    def _global(self, name: str) -> Any:
        if name in self._replaced:
            return self._replaced[name]
        # A file that runs whole comes to its imports in their turn.
        for statement in self.statements.needed_for(
            name, () if self._import.runs_whole else self._effects
        ):
            # As in an import, a statement sees nothing of those below it.
            if self._under_way and statement.position > self._under_way[-1]:
                self.package.later.append(functools.partial(self._run, statement))
            else:
                self._run(statement)
        while self.package.later and not self.package.running:
            self.package.later.popleft()()
        if name in self._globals:
            return self._globals[name]
        if name in self._failures:
            raise Missing(self._failures[name])
        for star in reversed(self.statements.star_imports):
            with contextlib.suppress(ImportError, AttributeError):
                self._take(name, star)
                return self._globals[name]
        raise KeyError(name)

    def _take(self, name: str, star: ast.ImportFrom) -> None:
        """Binds one name of a star import, or raises ImportError or AttributeError."""
        source = self._import(star.module or "", fromlist=("*",), level=star.level)
        if name not in getattr(source, "__all__", () if name.startswith("_") else (name,)):
            raise AttributeError(name)
        self._globals[name] = getattr(source, name)

    def _run(self, statement: Statement) -> None:
        if statement in self._started:
            return
        self._started.add(statement)
        # An annotation may name a type that cannot be had here, so none is evaluated.
        flags = __future__.annotations.compiler_flag
        looked_for = names_looked_for(statement.node)
        self._under_way.append(statement.position)
        self.package.running += 1
        try:
            if is_star_import(statement.node):
                for name in statement.changes:
                    with contextlib.suppress(ImportError, AttributeError):
                        self._take(name, statement.node)
                return
            self._fetch(looked_for, set())
            code = compile(ast.Module([statement.node], []), self.path, "exec", flags)
            with on_cpu.while_loading(statement.node):
                exec(code, self._globals)
            self.package.later.append(lambda: self._fetch(looked_for, set()))
        except (Exception, SystemExit) as error:
            self._note_failure(statement, error)
        finally:
            self.package.running -= 1
            self._under_way.pop()
            self._globals.update(self._replaced)  # An import of several names may have set one.

    def _note_failure(self, statement: Statement, error: BaseException) -> None:
        link = "needs" if isinstance(error, Missing) else "fails with"
        self._errors[statement] = (
            f"{self.path.name}:{statement.node.lineno} {link} {cause_of(error)}"
        )
        for name in statement.changes:
            place = f"{name} ({self.path.name}:{statement.node.lineno})"
            self._failures.setdefault(name, f"{place} {link} {cause_of(error)}")
            # Half a table would give false findings. But `import a.b` does not spoil `import a`.
            if not isinstance(statement.node, ast.Import):
                self.package.later.append(functools.partial(self._globals.pop, name, None))

    def _fetch(self, names: Iterable[str], seen: set[CodeType]) -> None:
        """Compilers such as Triton and TorchScript read a function's globals without running it."""
        for name in sorted(self.statements.changing.keys() & names):
            with contextlib.suppress(KeyError, Missing):
                value = self._global(name)
                if isinstance(value, FunctionType) and value.__code__ not in seen:
                    seen.add(value.__code__)
                    if isinstance(home := value.__globals__.get("__builtins__"), Builtins):
                        home._fetch(value.__code__.co_names, seen)
