"""Whether the compiled CPU kernels can run, and the threads that they run on.

Importing this module does not import Numba. The kernels themselves are in `_numba`.

Numba's own thread pools are not used. Its OpenMP pool ends a forked child, its work queue ends a
process that calls from two threads, and the choice between them is global to the user's program.
Instead a kernel runs without the GIL, and several threads each call it on some of the rows.
"""

import array
import contextlib
import ctypes
import functools
import importlib
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import torch

BYTES_PER_THREAD = 1 << 20
"""Waking a thread takes about as long as reading this much."""
_RUNS_PER_THREAD = 4
"""Rows are handed out in runs, so that a thread that starts late or is slow takes fewer."""
_FORKED_WITHOUT_EXEC = 0x40
"""Linux's PF_FORKNOEXEC, among the flags of a process."""
_Task = ctypes.CFUNCTYPE(None, ctypes.c_void_p)


@functools.cache
def available() -> bool:
    """Whether Numba imports, which it refuses to under a NumPy that is too new, and may compile."""
    try:
        numba = importlib.import_module("numba")
    except ImportError:
        return False
    return not numba.config.DISABLE_JIT


@functools.cache
def _torch_threads() -> Callable[..., None] | None:
    """The function that runs a task on torch's own OpenMP threads, where that is safe.

    After each torch operation those threads spin for some milliseconds, so any others would have
    to fight them for the cores. But in a forked child OpenMP waits for threads that are gone.
    """
    with contextlib.suppress(OSError, AttributeError):
        flags = int(Path("/proc/self/stat").read_bytes().rpartition(b")")[2].split()[6])
        if not flags & _FORKED_WITHOUT_EXEC:
            parallel = ctypes.CDLL(torch._C.__file__).GOMP_parallel
            parallel.argtypes = (_Task, ctypes.c_void_p, ctypes.c_uint, ctypes.c_uint)
            parallel.restype = None
            return parallel
    return None


@functools.cache
def _own_threads() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(os.cpu_count(), thread_name_prefix="maskcheck")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_torch_threads.cache_clear)
    os.register_at_fork(after_in_child=_own_threads.cache_clear)


def _threads_for(rows: int, row_bytes: int) -> int:
    worthwhile = min(rows, rows * row_bytes // BYTES_PER_THREAD)
    return 1 if worthwhile < 2 else min(worthwhile, torch.get_num_threads())


def _on_threads(task: Callable[[object], None], job: object, threads: int) -> None:
    """Runs a `_Task` on this thread and on others at once, and waits for all of them."""
    if parallel := _torch_threads():
        # A smaller team than torch's would end the spare threads, which torch must then start anew.
        parallel(task, job, torch.get_num_threads(), 0)
        return
    helpers = [_own_threads().submit(task, job) for _ in range(threads - 1)]
    try:
        task(job)
    finally:  # Even after Ctrl-C, the memory must outlive the threads that write to it.
        for helper in helpers:
            if not helper.cancel():
                helper.result()


def run_task(task: Callable[[object], None], rows: int, row_bytes: int, *arguments: int) -> None:
    """As `run_rows`, for a C function whose threads take the rows one by one themselves.

    It gets a pointer to int64s: the next row, `rows`, and the arguments. No thread enters Python,
    which spares about 0.2 ms where the caches are cold.
    """
    job = array.array("q", (0, rows, *arguments))
    if rows < 2 or (threads := _threads_for(rows, row_bytes)) < 2:
        task(job.buffer_info()[0])
    else:
        _on_threads(task, job.buffer_info()[0], threads)
    if job[0] < rows:  # A C function cannot raise, and only its allocation can fail.
        raise MemoryError("there is no memory for the kernel's working space")


def run_rows(kernel: Callable[..., None], rows: int, row_bytes: int, *arguments: Any) -> None:
    """Calls `kernel(start, stop, *arguments)` on runs of rows that together cover `range(rows)`.

    It uses at most `torch.get_num_threads()` threads. `row_bytes` is about how much a row reads.
    """
    if (threads := _threads_for(rows, row_bytes)) < 2:
        kernel(0, rows, *arguments)
        return
    step = -(-rows // (threads * _RUNS_PER_THREAD))
    starts = iter(range(0, rows, step))
    errors: list[BaseException] = []

    def take_runs(_: object) -> None:
        try:
            for start in starts:
                kernel(start, min(start + step, rows), *arguments)
        except BaseException as error:  # Ctrl-C too. Nothing can be raised through OpenMP.
            errors.append(error)

    _on_threads(_Task(take_runs), None, threads)
    if errors:
        raise errors[0]
