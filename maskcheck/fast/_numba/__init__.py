"""The compiled CPU kernels. Import this package only where `_cpu.available()` is true.

No kernel uses fast-math, so each float operation is rounded on its own, as torch's are.
"""

import contextlib
import functools
import hashlib
import inspect
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def _with_imports(module: ModuleType, found: set[ModuleType]) -> set[ModuleType]:
    """A module, and those of maskcheck.fast from which it takes a module or a function."""
    found.add(module)
    for value in list(vars(module).values()):
        name = value.__name__ if inspect.ismodule(value) else getattr(value, "__module__", "")
        if str(name).startswith("maskcheck.fast.") and sys.modules[name] not in found:
            _with_imports(sys.modules[name], found)
    return found


def _name_after_sources(function: Callable[..., Any]) -> None:
    """Numba notices a change to a kernel's own file, but not to one that it calls into.

    It names the cache after the function, so a digest in the name covers those too.
    """
    modules = _with_imports(sys.modules[function.__module__], {sys.modules[__name__]})
    sources = sorted(Path(inspect.getfile(module)).read_bytes() for module in modules)
    function.__qualname__ += "_" + hashlib.sha256(b"".join(sources)).hexdigest()[:12]


def kernel(function: Function) -> Function:
    """Compiles a function that Python calls. It releases the GIL, and is cached on disk."""
    _name_after_sources(function)
    compiled = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    # With no folder to write to, each process compiles for itself.
    with contextlib.suppress(RuntimeError):
        compiled.enable_caching()
    return cast(Function, compiled)


def task(function: Callable[[Any], None]) -> Any:
    """As `kernel`, but makes a C function of one pointer, which a thread can run without Python."""
    _name_after_sources(function)
    compiler = functools.partial(numba.cfunc, "void(voidptr)", error_model="numpy")
    try:
        return compiler(cache=True)(function)
    except RuntimeError:  # There is no folder to write to.
        return compiler()(function)


def helper(function: Function) -> Function:
    """Compiles a function that only kernels call. It is cached as a part of them."""
    options = {"error_model": "numpy", "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, numba.njit(**options)(function))


def inlined(function: Function) -> Function:
    """As `helper`, for one that is small or has one caller. It has no compilation of its own."""
    return cast(Function, numba.njit(error_model="numpy", inline="always")(function))
