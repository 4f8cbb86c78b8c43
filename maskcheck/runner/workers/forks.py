"""Starts workers by forking a template process, which has imported torch and done nothing else.

That import takes seconds, and a check starts a worker for each rank and after each crash.
multiprocessing's fork server would not do: it runs the user's main module again in each child, and
there is only one of it, whereas torch reads some of the environment on import.
"""

import atexit
import contextlib
import gc
import importlib
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Hashable, Iterable, Mapping, Sequence
from multiprocessing import Pipe, reduction
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from maskcheck.runner.workers.spawning import IMPORT_SECONDS, start_python

_SERVE = f"{__name__}:serve"
# What every worker needs. A target's own imports are never among them, so none outlives a check.
_PRELOADED = ("torch", "hypothesis.strategies", "maskcheck.runner.workers.worker")
_SPARE_TEMPLATES = 3
_GPU_FILES = ("/dev/nvidia", "/dev/kfd", "/dev/dri")


class _Template:
    def __init__(self, env: Mapping[str, str]) -> None:
        self.children: set[int] = set()
        self._lock = threading.Lock()
        self._connection, theirs = Pipe()
        with theirs:
            self._popen = start_python(_SERVE, theirs.fileno(), env=env)

    def ask(self, request: Any, descriptors: Sequence[int] = ()) -> int | None:
        """Raises OSError or EOFError once the template is gone."""
        with self._lock:
            try:
                self._connection.send(request)
                for descriptor in descriptors:
                    reduction.send_handle(self._connection, descriptor, self._popen.pid)
                if not self._connection.poll(IMPORT_SECONDS):
                    raise TimeoutError
                reply: int | None = self._connection.recv()
            except BaseException:  # Ctrl-C too: a late reply would answer the next request.
                self.close()
                raise
        return reply

    def alive(self) -> bool:
        return self._popen.poll() is None

    def disown(self) -> None:
        self._connection.close()

    def close(self) -> None:
        self._popen.kill()
        self._popen.wait()
        self._connection.close()


class Forked:
    """As much of `subprocess.Popen` as a worker needs."""

    def __init__(self, template: _Template, pid: int) -> None:
        self._template, self.pid = template, pid
        self._status: int | None = None
        template.children.add(pid)

    def poll(self) -> int | None:
        if self._status is None:
            try:
                self._status = self._template.ask(self.pid)
            except (OSError, EOFError):
                self._status = -signal.SIGKILL  # A worker dies with its parent.
        if self._status is not None:
            self._template.children.discard(self.pid)
        return self._status

    def wait(self, timeout: float = float("inf")) -> int:
        deadline = time.monotonic() + timeout
        while (status := self.poll()) is None:
            if time.monotonic() > deadline:
                raise subprocess.TimeoutExpired("worker", timeout)
            time.sleep(0.005)
        return status

    def send_signal(self, number: int) -> None:
        if self.poll() is None:
            os.kill(self.pid, number)


_templates: dict[Hashable, _Template] = {}
"""The least recently used come first."""


@atexit.register
def _close_templates() -> None:
    while _templates:
        _templates.popitem()[1].close()


def _disown_templates() -> None:
    """To a fork of the caller, the caller's workers look dead, so it starts its own."""
    while _templates:
        _templates.popitem()[1].disown()


os.register_at_fork(after_in_child=_disown_templates)


def _template_for(rank: int, env: Mapping[str, str]) -> _Template:
    # Forks share a seed for string hashes. Real ranks disagree on the order of a set, so ours must.
    is_first_rank = rank == 0
    settings = frozenset(item for item in env.items() if item[0] != "PYTEST_CURRENT_TEST")
    key = is_first_rank, settings
    template = _templates.pop(key, None)
    unused = [other_key for other_key, other in _templates.items() if not other.children]
    for oldest in unused[:-_SPARE_TEMPLATES]:
        _templates.pop(oldest).close()
    _templates[key] = template if template and template.alive() else _Template(env)
    return _templates[key]


def warm_up(ranks: Iterable[int], env: Mapping[str, str]) -> None:
    """Lets the templates of these ranks import torch side by side."""
    if sys.platform == "linux":
        for rank in ranks:
            _template_for(rank, env)


def fork_worker(
    rank: int, local_rank: int, env: Mapping[str, str], connection: int, log: int
) -> Forked | None:
    """A worker, or None where it must be started afresh. Only on Linux is a fork safe."""
    if sys.platform == "linux":
        with contextlib.suppress(OSError, EOFError):
            template = _template_for(rank, env)
            request = (rank, local_rank, dict(env), os.getcwd(), sys.path)
            if pid := template.ask(request, [connection, log]):
                return Forked(template, pid)
    return None


def serve(descriptor: int) -> None:
    """The template. A process id asks for an exit status, and anything else for a worker."""
    gc.disable()
    for module in _PRELOADED:
        importlib.import_module(module)
    # A collection would write to every object, and so copy the pages that the forks share.
    gc.freeze()
    gc.enable()
    # A GPU driver does not survive a fork. torch opens none on import, but a plug-in of it may.
    if any(os.path.realpath(f).startswith(_GPU_FILES) for f in Path("/proc/self/fd").iterdir()):
        os._exit(1)
    requests = Connection(descriptor)
    while True:
        try:
            request = requests.recv()
        except (OSError, EOFError):
            os._exit(0)
        if isinstance(request, int):
            pid, status = os.waitpid(request, os.WNOHANG)
            requests.send(os.waitstatus_to_exitcode(status) if pid else None)
            continue
        connection, log = reduction.recv_handle(requests), reduction.recv_handle(requests)
        if not (pid := os.fork()):
            requests.close()
            _become_worker(connection, log, *request)
        os.close(connection)
        os.close(log)
        # The caller ends a worker through its process group, which must exist by then.
        with contextlib.suppress(OSError):
            os.setpgid(pid, pid)
        requests.send(pid)


def _become_worker(
    connection: int,
    log: int,
    rank: int,
    local_rank: int,
    env: Mapping[str, str],
    folder: str,
    path: Sequence[str],
) -> None:
    import numpy as np
    import torch

    from maskcheck.runner.workers.worker import main

    os.dup2(log, 1)
    os.dup2(log, 2)
    os.close(log)
    os.chdir(folder)
    if "PYTEST_CURRENT_TEST" not in env:
        os.environ.pop("PYTEST_CURRENT_TEST", None)
    os.environ.update(env)
    sys.path[:] = path
    importlib.invalidate_caches()
    # Ranks that were started afresh would not agree on unseeded random numbers.
    np.random.seed()
    torch.default_generator.seed()
    main(connection, rank, local_rank)
