"""Loads one function or class from a file that does not import here. See docs/forms.md.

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
import importlib.util
import itertools
import sys
import traceback
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, cast

from maskcheck.errors import CannotCheck, Unavailable, explain
from maskcheck.targets.lifting.imports import Import, unused_imports
from maskcheck.targets.lifting.nodes import is_star_import
from maskcheck.targets.lifting.statements import Statement, Statements, names_for_decorators

_lift_numbers = itertools.count(1)
_missed_in_calls: list[_Missing] = []
"""The globals that running code asked for in vain, even if it then caught the error."""
LIFTED: list[tuple[object, _Builtins, str]] = []
"""What `lift` has returned, each with its file and its global there."""
_for_an_adapter = ContextVar("for_an_adapter", default=False)


class _Missing(Unavailable, ImportError):
    """It is an ImportError, so that a file's own fallback for a missing import still runs."""


def lift(target: str, replacing: Mapping[str, Any] | None = None) -> Any:
    """What `package.module:name` or `path/to/file.py:name` names, without importing the module.

    Only the statements that it needs are run, each when it is first needed. Raises `Unavailable`
    with the name of whatever cannot be had. Each call reads the files afresh. `replacing` gives
    values for globals of that file, such as those that only a GPU machine can import.
    """
    place, _, name = target.rpartition(":")
    path = (Path(place) if place.endswith(".py") else _locate(place)).resolve()
    if not path.is_file():
        raise CannotCheck(f"there is no file {place}")
    package = _Package(path)
    module = package.module(path)
    vars(module)["__builtins__"].replace(replacing or {})
    for folder in reversed(path.parents):  # An import would run these first.
        if package.runs_effects and (folder / "__init__.py").is_file():
            package.home(folder / "__init__.py").run_effects()
    try:
        found = functools.reduce(getattr, name.split("."), module)
    except AttributeError:
        raise CannotCheck(f"{place} has no {name!r}") from None
    except _Missing as error:
        raise Unavailable(f"{target} cannot be lifted: {error}") from None
    LIFTED.append((found, vars(module)["__builtins__"], name.partition(".")[0]))
    return found


@contextlib.contextmanager
def for_an_adapter() -> Iterator[None]:
    """A bundled adapter sets up what its engine's function needs, so no import runs for effect."""
    token = _for_an_adapter.set(True)
    try:
        yield
    finally:
        _for_an_adapter.reset(token)


@contextlib.contextmanager
def missing_is_not_run() -> Iterator[None]:
    """Around a call of a target: a global that could not be lifted is never its fault."""
    _missed_in_calls.clear()
    try:
        yield
    finally:
        if _missed_in_calls:
            raise Unavailable(f"the lifted target lacks something: {_missed_in_calls[0]}") from None


def lacks_a_name(error: BaseException) -> bool:
    """Whether lifted code failed to find a global, or a part of a module such as `torch.ops.x`."""
    in_a_module = isinstance(error, AttributeError) and isinstance(error.obj, ModuleType)
    if not in_a_module and type(error) not in (NameError, ImportError):
        return False
    frames = traceback.walk_tb(error.__traceback__)
    return any(isinstance(frame.f_builtins, _Builtins) for frame, _ in frames)


def _cause(error: BaseException) -> str:
    return str(error) if isinstance(error, _Missing) else explain(error)


def _locate(module: str) -> Path:
    """A module's file. `find_spec` would import the packages above it."""
    top, *inner = module.split(".")
    found = _file_of(Path.cwd().joinpath(top, *inner))
    if found and found.is_file():
        return found
    spec = importlib.util.find_spec(top) if top.isidentifier() else None
    if spec is None:
        raise Unavailable(f"{module} cannot be lifted: {top} is not installed")
    for folder in spec.submodule_search_locations or ():
        if found := _file_of(Path(folder, *inner)):
            return found
    if inner or not (spec.origin or "").endswith(".py"):
        raise CannotCheck(f"{module} cannot be lifted: there is no such Python file")
    return Path(str(spec.origin))


def _file_of(stem: Path) -> Path | None:
    """The source of the module at this path. A namespace package has only a folder."""
    for path in (stem / "__init__.py", stem.with_name(f"{stem.name}.py"), stem):
        if path.is_dir() if path == stem else path.is_file():
            return path
    return None


class _Package:
    """The files that are lifted together: the target's own, and those around it."""

    def __init__(self, path: Path) -> None:
        # The outermost, since engines have folders with no __init__.py inside their packages.
        packages = [folder for folder in path.parents if (folder / "__init__.py").is_file()]
        self._top = packages[-1] if packages else None
        self.path = path
        self._prefix = f"_lifted{next(_lift_numbers)}"
        self._modules: dict[Path, _Module] = {}
        self.running = 0
        """How many top-level statements are under way. With none, the target is being called."""
        self.later: deque[Callable[[], object]] = deque()
        """What has to wait until none is."""
        self.runs_effects = not _for_an_adapter.get()
        self.failed_imports: list[str] = []
        """Those made for their effect, each with the cause."""

    def home(self, path: Path) -> _Builtins:
        return cast(_Builtins, vars(self.module(path))["__builtins__"])

    def module(self, path: Path) -> _Module:
        if path not in self._modules:
            name = f"{self._prefix}_{len(self._modules)}_{path.stem}"
            # Dataclasses look their module up. The real name is left to the real module.
            self._modules[path] = sys.modules[name] = _Module(name, path, self)
        return self._modules[path]

    def folder_holding(self, parts: Sequence[str]) -> Path | None:
        """Where an absolute import starts, if it is of a file to be lifted."""
        if self._top and parts[0] == self._top.name:
            return self._top.parent
        root = self._top.parent if self._top else self.path.parent
        for folder in (root, *root.parents):
            is_our_namespace = folder.name == parts[0] and len(parts) > 1
            if is_our_namespace and _file_of(folder.joinpath(*parts[1:])):
                return folder.parent
        installed = {"site-packages", "dist-packages"}.intersection(root.parts)
        if installed or parts[0] in sys.modules or parts[0] in sys.stdlib_module_names:
            return None
        for folder in (root, Path.cwd()):
            neighbour = _file_of(folder.joinpath(*parts))
            if neighbour and neighbour.is_file():
                return folder
        return None


class _Module(ModuleType):
    def __init__(self, name: str, path: Path, package: _Package) -> None:
        super().__init__(name)
        self.__file__ = str(path)
        vars(self)["__builtins__"] = _Builtins(vars(self), path, package)

    def __getattr__(self, name: str) -> Any:
        own: _Builtins = vars(self)["__builtins__"]
        with contextlib.suppress(KeyError):
            return own.attribute(name)
        raise AttributeError(f"{own.path.name} does not define {name}", name=name, obj=self)

    def __setattr__(self, name: str, value: Any) -> None:
        # Another file patches it. The file's own definition must come first, and not later.
        if not name.startswith("__"):
            with contextlib.suppress(AttributeError, _Missing):
                getattr(self, name)
        super().__setattr__(name, value)


class _Builtins(dict[str, Any]):
    """The builtins of one lifted module, which fill in its globals."""

    def __init__(self, namespace: dict[str, Any], path: Path, package: _Package) -> None:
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
        self._unused = unused_imports(tree) if package.runs_effects else set()
        self._runs_whole = False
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
        except _Missing as error:
            if not self.package.running:
                _missed_in_calls.append(error)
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
        if is_package and (file := _file_of(self._folder / name)):
            return self.package.module(file)
        if not is_special and "__getattr__" in self.statements.changing:
            return self._global("__getattr__")(name)
        raise KeyError(name)

    def _file_for(self, made: Import) -> Path | None:
        """The lifted file that an import loads. None if it is of another package."""
        parts = made.module.split(".") if made.module else []
        start = self._start_of(parts, made.level)
        submodule = start and made.name and _file_of(start.joinpath(*parts, made.name))
        return submodule or (start and _file_of(start.joinpath(*parts)))

    def _is_for_effect(self, made: Import) -> bool:
        if made not in self._unused:
            return False
        if self.path.name != "__init__.py" or self._runs_whole or not made.name:
            return True
        # A package offers the names that it imports to others. Only a whole module counts there.
        file = self._file_for(made)
        return file is not None and made.name in (file.stem, file.parent.name)

    @functools.cached_property
    def _effects(self) -> list[Statement]:
        return self.statements.making(set(filter(self._is_for_effect, self._unused)))

    def run_effects(self) -> None:
        with contextlib.suppress(KeyError):
            self._global("")

    def run_whole(self) -> None:
        """As an import does, it stops at the first statement that fails."""
        self._runs_whole = True
        for statement in self.statements.all:
            self._run(statement)
            if statement in self._errors:
                raise _Missing(self._errors[statement])

    def left_out(self, reached: set[Statement]) -> list[int]:
        """The lines of the statements that may matter, and have not run."""
        return self.statements.doubtful_lines(reached | self._started)

    def _global(self, name: str) -> Any:
        if name in self._replaced:
            return self._replaced[name]
        # A file that runs whole comes to its imports in their turn.
        for statement in self.statements.needed_for(
            name, () if self._runs_whole else self._effects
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
            raise _Missing(self._failures[name])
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
        looked_for = names_for_decorators(statement.node)
        self._under_way.append(statement.position)
        self.package.running += 1
        try:
            if is_star_import(statement.node):
                for name in statement.changes:
                    with contextlib.suppress(ImportError, AttributeError):
                        self._take(name, statement.node)
                return
            self._fetch(looked_for, set())
            exec(compile(ast.Module([statement.node], []), self.path, "exec", flags), self._globals)
            self.package.later.append(lambda: self._fetch(looked_for, set()))
        except (Exception, SystemExit) as error:
            self._note_failure(statement, error)
        finally:
            self.package.running -= 1
            self._under_way.pop()
            self._globals.update(self._replaced)  # An import of several names may have set one.

    def _note_failure(self, statement: Statement, error: BaseException) -> None:
        link = "needs" if isinstance(error, _Missing) else "fails with"
        self._errors[statement] = f"{self.path.name}:{statement.node.lineno} {link} {_cause(error)}"
        for name in statement.changes:
            place = f"{name} ({self.path.name}:{statement.node.lineno})"
            self._failures.setdefault(name, f"{place} {link} {_cause(error)}")
            # Half a table would give false findings. But `import a.b` does not spoil `import a`.
            if not isinstance(statement.node, ast.Import):
                self.package.later.append(functools.partial(self._globals.pop, name, None))

    def _fetch(self, names: Iterable[str], seen: set[CodeType]) -> None:
        """Compilers such as Triton and TorchScript read a function's globals without running it."""
        for name in sorted(self.statements.changing.keys() & names):
            with contextlib.suppress(KeyError, _Missing):
                value = self._global(name)
                if isinstance(value, FunctionType) and value.__code__ not in seen:
                    seen.add(value.__code__)
                    if isinstance(home := value.__globals__.get("__builtins__"), _Builtins):
                        home._fetch(value.__code__.co_names, seen)

    def _import(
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
        file = _file_of(start.joinpath(*parts))
        if file is None:
            raise ImportError(f"there is no Python file for {'.' * level}{name}")
        # `import a.b` binds a.
        return self.package.module(file if fromlist else _file_of(start / parts[0]) or file)

    def _import_for_effect(self, made: Import) -> None:
        failed_before = len(self.package.failed_imports)
        try:
            file = self._file_for(made)
            if file is None and made.level:
                raise ImportError(f"there is no Python file for {'.' * made.level}{made.module}")
            if file is None:
                builtins.__import__(made.module, None, None, (made.name,) if made.name else ())
            elif not self._is_around_the_target(file):
                self.package.home(file).run_whole()
        except (Exception, SystemExit) as error:
            told = f"`{made}` in {self.path.name} ({_cause(error)})"
            self.package.failed_imports[failed_before:] = [told]  # It holds their cause.
            if not self.package.running:
                _missed_in_calls.append(_Missing(told))
            raise

    def _is_around_the_target(self, file: Path) -> bool:
        """The target's file is lifted because it cannot run whole, and so are its packages."""
        target = self.package.path
        return file == target or (file.name == "__init__.py" and file.parent in target.parents)

    def _start_of(self, parts: Sequence[str], level: int) -> Path | None:
        if level:
            return (self._folder, *self._folder.parents)[level - 1]
        return self.package.folder_holding(parts)

    def imported_by(
        self, reached: set[Statement], wanted: set[str]
    ) -> Iterator[tuple[_Builtins, set[str]]]:
        """The other lifted files that these statements may use, each with the names taken."""
        for module, level, names in self.statements.imports_in(reached, wanted):
            parts = module.split(".") if module else []
            with contextlib.suppress(CannotCheck, IndexError):  # It fails if it is ever used.
                start = self._start_of(parts, level)
                if start and (file := _file_of(start.joinpath(*parts))):
                    yield self.package.home(file), names
