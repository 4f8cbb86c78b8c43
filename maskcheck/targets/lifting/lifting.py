"""Loads one function or class from a file that does not import here.

See docs/reference/forms.md.
"""

import contextlib
import functools
import traceback
from collections.abc import Iterator, Mapping
from contextvars import ContextVar
from pathlib import Path
from types import ModuleType
from typing import Any

from maskcheck.errors import CannotCheck, Unavailable
from maskcheck.targets.lifting.files import locate
from maskcheck.targets.lifting.missing import Missing
from maskcheck.targets.lifting.modules import Builtins, Package

LIFTED: list[tuple[object, Builtins, str]] = []
"""What `lift` has returned, each with its file and its global there."""
_for_an_adapter = ContextVar("for_an_adapter", default=False)


def lift(target: str, replacing: Mapping[str, Any] | None = None) -> Any:
    """What `package.module:name` or `path/to/file.py:name` names, without importing the module.

    Only the statements that it needs are run, each when it is first needed. Raises `Unavailable`
    with the name of whatever cannot be had. Each call reads the files afresh. `replacing` gives
    values for globals of that file, such as those that only a GPU machine can import.
    """
    place, _, name = target.rpartition(":")
    path = (Path(place) if place.endswith(".py") else locate(place)).resolve()
    if not path.is_file():
        raise CannotCheck(f"there is no file {place}")
    package = Package(path, runs_effects=not _for_an_adapter.get())
    module = package.module(path)
    vars(module)["__builtins__"].replace(replacing or {})
    for folder in reversed(path.parents):  # An import would run these first.
        if package.runs_effects and (folder / "__init__.py").is_file():
            package.home(folder / "__init__.py").run_effects()
    try:
        found = functools.reduce(getattr, name.split("."), module)
    except AttributeError:
        raise CannotCheck(f"{place} has no {name!r}") from None
    except Missing as error:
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


def lacks_a_name(error: BaseException) -> bool:
    """Whether lifted code failed to find a global, or a part of a module such as `torch.ops.x`."""
    in_a_module = isinstance(error, AttributeError) and isinstance(error.obj, ModuleType)
    if not in_a_module and type(error) not in (NameError, ImportError):
        return False
    frames = traceback.walk_tb(error.__traceback__)
    return any(isinstance(frame.f_builtins, Builtins) for frame, _ in frames)
