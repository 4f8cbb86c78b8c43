"""Patches that make Triton's interpreter act as its compiler does, and waste less time."""

from __future__ import annotations

import dataclasses
import functools
import os
from typing import Any

from packaging.version import Version

from maskcheck.errors import Unavailable

INTERPRETER_PATCHED = (
    "Triton's interpreter is patched to act as the compiler does: tl.range yields tensors, "
    "and a scalar comparison is broadcast as a bool"
)
# Before this release, the interpreter has no way to undo a patch when a kernel ends.
_OLDEST_INTERPRETER = (3, 6)


@functools.cache
def patch_loop_bounds() -> None:
    """Lets a kernel in the interpreter loop up to a scalar that it was given.

    A scalar is held as an array of one element. Before 3.7, Triton calls int() on that, which NumPy
    refuses from 2.4.
    """
    import triton
    from triton.runtime import interpreter

    if Version(triton.__version__).release >= (3, 7):
        return
    patch_tensor = interpreter._patch_lang_tensor

    def patch_with_index(tensor: Any, *scope: Any) -> None:
        patch_tensor(tensor, *scope)
        tensor.__index__ = lambda scalar: int(scalar.handle.data.item())

    interpreter._patch_lang_tensor = patch_with_index


@functools.cache
def patch_scalar_comparisons() -> None:
    """Lets a kernel in the interpreter use a comparison of two scalars in a mask.

    The interpreter broadcasts its result in the type of the operands, and Triton 3.9 refuses such
    a mask.
    """
    import numpy as np
    from triton.runtime import interpreter

    splat = interpreter.InterpreterBuilder.create_splat

    def splat_keeping_bool(builder: Any, block: Any, scalar: Any) -> Any:
        if scalar.data.dtype == np.bool_:
            scalar = interpreter.TensorHandle(scalar.data, interpreter.tl.int1)
        return splat(builder, block, scalar)

    interpreter.InterpreterBuilder.create_splat = splat_keeping_bool


@functools.cache
def patch_grids() -> None:
    """Lets a kernel in the interpreter be launched on a list as its grid, as when compiled."""
    from triton.runtime import interpreter

    launch = interpreter.GridExecutor.__call__

    def launch_on_a_tuple(executor: Any, /, *arguments: Any, **keywords: Any) -> Any:
        grid = executor.grid
        executor.grid = (lambda meta: tuple(grid(meta))) if callable(grid) else tuple(grid)
        return launch(executor, *arguments, **keywords)

    interpreter.GridExecutor.__call__ = launch_on_a_tuple


@functools.cache
def patch_nan_handling() -> None:
    """Makes tl.minimum, tl.maximum and tl.clamp pass over a NaN, as they do when compiled.

    Triton 3.7's interpreter gives NaN, whatever `propagate_nan` says.
    """
    import numpy as np
    from triton.runtime import interpreter

    def clamp(builder: Any, x: Any, low: Any, high: Any, propagate_nan: Any) -> Any:
        if propagate_nan == interpreter.tl.PropagateNan.ALL:
            return builder.create_minimumf(builder.create_maximumf(x, low), high)
        return builder.create_minnumf(builder.create_maxnumf(x, low), high)

    methods = interpreter.InterpreterBuilder
    methods.create_minnumf = lambda builder, x, y: builder.binary_op(x, y, np.fmin)
    methods.create_maxnumf = lambda builder, x, y: builder.binary_op(x, y, np.fmax)
    methods.create_clampf = clamp


@functools.cache
def patch_integer_sums() -> None:
    """Makes a tl.sum of integers wrap round, as it does when compiled.

    Triton 3.7's interpreter adds in 64 bits, and raises if the total does not fit the dtype.
    """
    import numpy as np
    from triton.runtime import interpreter

    def wrapping_sum(reduction: Any, block: Any) -> Any:
        values = block.handle.data
        dtype = values.dtype if np.issubdtype(values.dtype, np.integer) else None
        total = values.sum(reduction.axis, dtype, keepdims=reduction.keep_dims)
        return reduction.to_tensor(total, block.dtype)

    interpreter.ReduceOps.sum = wrapping_sum


FOR_EVERY_TARGET = (
    patch_loop_bounds,
    patch_scalar_comparisons,
    patch_grids,
    patch_nan_handling,
    patch_integer_sums,
)
"""The runner applies these to each target in the interpreter, and a reproduction copies them."""


@functools.cache
def skip_idle_work() -> None:
    """Spares the interpreter two chores that change no result, and take about half of its time."""
    import triton
    from triton.runtime import interpreter

    if Version(triton.__version__).release < _OLDEST_INTERPRETER:
        return

    # It repeats integer arithmetic in 64 bits, for an assertion that it makes only when debugging.
    builder = interpreter.interpreter_builder
    if not builder.options.debug:
        builder.options = dataclasses.replace(builder.options, sanitize_overflow=False)

    # Each time a kernel calls a helper, it patches all of the language modules that the helper can
    # see. They stay patched until the launch ends, so once in each launch is enough.
    launch, patch_language = interpreter.GridExecutor.__call__, interpreter._patch_lang
    language = (triton.language, triton.language.core)
    launches: list[set[frozenset[int]]] = []

    def launch_and_remember(executor: Any, /, *arguments: Any, **keywords: Any) -> Any:
        launches.append(set())
        try:
            return launch(executor, *arguments, **keywords)
        finally:
            launches.pop()

    def patch_language_once(function: Any) -> Any:
        patched = launches[-1] if launches else set()
        visible = frozenset(map(id, language)).intersection(map(id, function.__globals__.values()))
        if visible in patched:
            return None  # Only the first call of a launch uses what is returned.
        patched.add(visible)
        return patch_language(function)

    interpreter.GridExecutor.__call__ = launch_and_remember
    interpreter._patch_lang = patch_language_once


@functools.cache
def patch_interpreter() -> None:
    """Closes the two gaps of `INTERPRETER_PATCHED`."""
    import triton

    if Version(triton.__version__).release < _OLDEST_INTERPRETER:
        if os.environ.get("TRITON_INTERPRET") == "1":
            raise Unavailable(
                f"on a CPU it needs Triton 3.6 or later, and {triton.__version__} is installed"
            )
        return
    if not triton.knobs.runtime.interpret:
        return
    from triton.runtime import interpreter

    patch_scalar_comparisons()
    patch_core = interpreter._patch_lang_core

    def patch_with_tensor_range(lang: Any, scope: Any) -> None:
        patch_core(lang, scope)
        integers = lang.range
        scope.set_attr(
            lang, "range", lambda *a, **k: map(interpreter._implicit_cvt, integers(*a, **k))
        )

    interpreter._patch_lang_core = patch_with_tensor_range
