"""Tells what the machine lacks from what the target does wrong.

Kernels are often built inside their first call, and builders report a missing compiler with
ordinary exceptions. So an error is judged by the code that it passed through, and by looking for
that code's tools.
"""

import os
import shutil
import traceback
from collections.abc import Iterable, Iterator
from pathlib import Path

from maskcheck.errors import Unavailable, explain, origin
from maskcheck.targets.blame import raise_if_ours
from maskcheck.targets.lifting.lifting import lacks_a_name

# A part of each builder's path, with the tools that it runs.
_BUILDERS = {
    "/torch/utils/cpp_extension.py": ("ninja", "c++", "nvcc"),
    "/torch/_inductor/cpp_builder.py": ("c++",),
    "/triton/runtime/build.py": ("cc",),
    "/flashinfer/jit/": ("ninja", "c++", "nvcc"),
    # Numba has its own compiler. A kernel that is running has no Python frame here.
    "/numba/core/": (),
}
_COMPILER_VARIABLES = {"cc": "CC", "c++": "CXX"}
_TOOLS = {"ninja", "nvcc", "hipcc", "cmake", "make", "cc", "c++", "gcc", "g++", "clang", "clang++"}


def raise_if_unavailable(error: BaseException, device: str) -> None:
    """Raises `Unavailable` if a missing package or tool explains a target's exception, and
    `CannotCheck` if the exception is maskcheck's own.

    The runner does this for an exception that leaves a contract's `call`. A contract that catches
    the target's exceptions should do it too.
    """
    if isinstance(error, Unavailable):
        raise error
    what = explain(error) + origin(error)
    if lacks_a_name(error):
        raise Unavailable(f"the lifted target lacks something: {what}") from None
    if lacks_package(error):
        raise Unavailable(f"the target needs a package that is missing: {what}") from None
    if tool := missing_tool(error, device):
        raise Unavailable(f"the target needs {tool}, which is not installed: {what}") from None
    if device == "cpu" and _failed_to_start_cuda(error):
        raise Unavailable(
            f"the target needs CUDA: {what}. If it only puts tensors there, --lift runs it on a CPU"
        ) from None
    raise_if_ours(error)


def _failed_to_start_cuda(error: BaseException) -> bool:
    last = traceback.extract_tb(error.__traceback__)[-1:]
    return any(frame.filename.endswith("/torch/cuda/__init__.py") for frame in last)


def lacks_package(error: BaseException) -> bool:
    """Whether an import failed for want of a package. A part of maskcheck is never optional."""
    if isinstance(error, ModuleNotFoundError):
        return (error.name or "").partition(".")[0] != "maskcheck"
    # One with no name is a package's own word that it cannot work here. One with the path of an
    # extension is a shared library that is missing. The rest are wrong names in an import.
    return isinstance(error, ImportError) and (not error.name or str(error.path).endswith(".so"))


def missing_tool(error: BaseException, device: str) -> str | None:
    for cause in _causes(error):
        files = [frame.filename for frame in traceback.extract_tb(cause.__traceback__)]
        if isinstance(cause, FileNotFoundError) and Path(str(cause.filename)).name in _TOOLS:
            return str(cause.filename)
        for tool in _tools_of(files):
            if (tool != "nvcc" or device != "cpu") and not is_installed(tool):
                return tool
    return None


def is_building(files: Iterable[str]) -> bool:
    """Whether a stack, given by its frames' files, is inside a builder."""
    return any(builder in file for file in files for builder in _BUILDERS)


def is_installed(tool: str) -> bool:
    """Looks where the builders do."""
    places = [os.environ.get(_COMPILER_VARIABLES.get(tool, ""), tool)]
    if tool == "nvcc":
        home = os.environ.get("CUDA_HOME") or os.environ.get("CUDA_PATH") or "/usr/local/cuda"
        places.append(f"{home}/bin/nvcc")
    return any(map(shutil.which, places))


def _tools_of(files: Iterable[str]) -> list[str]:
    needed: list[str] = []
    for file in files:
        for builder, tools in _BUILDERS.items():
            if builder in file:
                needed += tools
    return needed


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    """The error, and those that led to it. torch.compile wraps what its builder raised."""
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__
