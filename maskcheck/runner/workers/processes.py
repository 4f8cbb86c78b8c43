"""Worker processes on this machine: start them, ask them all one thing, and end them."""

import contextlib
import os
import re
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from multiprocessing import Pipe
from multiprocessing.connection import wait
from pathlib import Path
from typing import Any

from maskcheck.runner.workers import build_locks
from maskcheck.runner.workers.forks import fork_worker, warm_up
from maskcheck.runner.workers.spawning import start_python
from maskcheck.targets import toolchain

INSIDE_WORKER = "_MASKCHECK_WORKER"
_MAIN = "maskcheck.runner.workers.worker:main"
_FRAME = re.compile(r'File "(.+)", line (\d+) in (.+)')


@dataclass(frozen=True)
class Lost:
    """Stands for the reply of a worker that gave none."""

    died: str = ""
    """How it ended, if it did."""
    at: str = ""
    """Where it was, if that is known."""
    waiting: bool = False
    """It was only waiting for another rank."""
    building: bool = False
    """It was compiling a kernel, or waiting for another process to."""
    said: str = ""
    """The last line that it printed."""


class _Process:
    def __init__(self, rank: int, local_rank: int, env: Mapping[str, str]) -> None:
        self.connection, theirs = Pipe()
        self.log = tempfile.TemporaryFile("a+b", buffering=0)  # noqa: SIM115
        socket = theirs.fileno()
        forked = fork_worker(rank, local_rank, env, socket, self.log.fileno())
        self.popen = forked or start_python(
            _MAIN, socket, rank, local_rank, env=env, output=self.log
        )
        theirs.close()

    def lost(self) -> Lost:
        status = self.popen.poll()
        self.log.seek(max(0, self.log.seek(0, os.SEEK_END) - 65536))
        text = self.log.read().decode(errors="replace")
        before = re.split(r"Fatal Python error|(?:Current t|T)hread 0x", text)[0]
        # Stacks are listed innermost frame first, and the main thread last.
        main_thread = re.split(r"(?:Current t|T)hread 0x", text[len(before) :])[-1]
        stack = _FRAME.findall(main_thread)
        frames = [frame for frame in stack if "/torch/" not in frame[0]]
        path, line, function = frames[0] if frames else ("", "", "")
        return Lost(
            died="" if status is None else _ending(status),
            at=f"{Path(path).name}:{line} in {function}" if frames else "",
            waiting=path.endswith(("maskcheck/ranks/collectives.py", "maskcheck/ranks/gloo.py")),
            building=toolchain.is_building(frame[0] for frame in stack),
            said=(before.strip().splitlines() or [""])[-1][:200],
        )

    def end(self) -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self.popen.pid, signal.SIGKILL)
        self.popen.wait()
        self.connection.close()
        self.log.close()


def _ending(status: int) -> str:
    if status >= 0:
        return f"exited with status {status}"
    names = {member.value: member.name for member in signal.Signals}
    return f"died of {names.get(-status, f'signal {-status}')}"


def get_ready(ranks: Iterable[int], env: Mapping[str, str]) -> dict[str, str]:
    """Starts what the workers of these ranks are forked from, and returns their environment."""
    env = {**env, INSIDE_WORKER: "1"}
    warm_up(ranks, env)
    return env


class Processes:
    """Some ranks of a group, or one lone worker. `ranks` maps each rank to its local rank."""

    def __init__(self, ranks: Mapping[int, int], env: Mapping[str, str]) -> None:
        self.local_size = len(ranks)
        self._folder = tempfile.TemporaryDirectory(prefix="maskcheck-")
        self.store = str(Path(self._folder.name, "store"))
        env = get_ready(ranks, env)
        self._all = [_Process(rank, local, env) for rank, local in ranks.items()]
        for process in self._all:
            with contextlib.suppress(OSError):  # `ask` reports a worker that has died.
                process.connection.send(Path(self._folder.name))

    def alive(self) -> bool:
        return bool(self._all) and all(p.popen.poll() is None for p in self._all)

    def ask(self, request: tuple[str, tuple[Any, ...]], timeout: float) -> list[Any]:
        self.send(request)
        return self.receive(timeout)

    def send(self, request: tuple[str, tuple[Any, ...]]) -> None:
        for process in self._all:
            process.log.truncate(0)
            with contextlib.suppress(OSError):
                process.connection.send(request)

    def receive(self, timeout: float) -> list[Any]:
        """Each worker's reply, or `Lost`. Returns as soon as one has died."""
        replies: dict[_Process, Any] = {}
        deadline = time.monotonic() + timeout
        while pending := [p for p in self._all if p not in replies]:
            ready = wait([p.connection for p in pending], min(0.5, timeout))
            for process in pending:
                try:
                    if process.connection in ready:
                        replies[process] = process.connection.recv()
                except (EOFError, OSError):
                    with contextlib.suppress(subprocess.TimeoutExpired):
                        process.popen.wait(10)
                    deadline = 0
            # A dead worker's socket stays open if a child of it lives on.
            if time.monotonic() > deadline or (not ready and not self.alive()):
                break
        if len(replies) < len(self._all) and self.alive():
            for process in self._all:
                process.popen.send_signal(signal.SIGUSR1)
            time.sleep(0.2)  # For their stacks to reach the logs.
        return [replies[p] if p in replies else p.lost() for p in self._all]

    def close(self) -> None:
        while self._all:
            self._all.pop().end()
        build_locks.remove_noted(Path(self._folder.name))
        self._folder.cleanup()
