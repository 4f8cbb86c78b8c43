"""Runs several checks at once, each in a fork of this process.

Drawing and judging are plain Python, so threads would not use a second core.
"""

import contextlib
import multiprocessing
import os
import signal
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait

from maskcheck.errors import CannotCheck
from maskcheck.runner.check import Progress
from maskcheck.runner.results import Result, not_run
from maskcheck.runner.workers import devices
from maskcheck.runner.workers.spawning import die_with_parent

_MOST_BY_DEFAULT = 8
"""Each job keeps up to five processes that have imported torch."""
_PROGRESS_EVERY_SECONDS = 0.25
_SECONDS_TO_WIND_UP = 10.0


@dataclass(frozen=True)
class Task:
    contract: str
    target: str
    run: Callable[[Progress], Result]


def default_count(device: str) -> int:
    """One job for each core. Checks that use a GPU take turns, since each may fill its memory."""
    if sys.platform != "linux" or device not in ("auto", "cpu"):
        return 1
    if device == "auto" and devices.count(device):
        return 1
    return min(len(os.sched_getaffinity(0)), _MOST_BY_DEFAULT)


def run_all(
    tasks: Sequence[Task], at_once: int, progress_of: Callable[[str, str], Progress]
) -> Iterator[Result]:
    """The results in the tasks' order. After Ctrl-C, those of the tasks that had started."""
    if at_once > 1 and sys.platform == "linux":  # Only there is a fork safe.
        yield from _in_jobs(tasks, at_once, progress_of)
        return
    for task in tasks:
        result = task.run(progress_of(task.contract, task.target))
        yield result
        if result.interrupted:
            return


class _Job:
    """A process that is sent the index of a task, and sends back its progress and its result."""

    def __init__(self, tasks: Sequence[Task]) -> None:
        self.connection, theirs = multiprocessing.Pipe()
        self.process = multiprocessing.get_context("fork").Process(
            target=_serve, args=(tasks, theirs)
        )
        self.process.start()
        theirs.close()
        self.index = 0
        self.progress: Progress = lambda done, planned: None

    def interrupt(self) -> None:
        if self.process.pid and self.process.is_alive():
            os.kill(self.process.pid, signal.SIGINT)

    def end(self) -> None:
        self.process.kill()
        self.process.join()
        self.connection.close()


def _in_jobs(
    tasks: Sequence[Task], at_once: int, progress_of: Callable[[str, str], Progress]
) -> Iterator[Result]:
    waiting = deque(range(len(tasks)))
    results: dict[int, Result] = {}
    idle: list[_Job] = []
    busy: list[_Job] = []

    def hand_out() -> None:
        while waiting and len(busy) < at_once:
            job = idle.pop() if idle else _Job(tasks)
            busy.append(job)
            job.index = waiting.popleft()
            job.progress = progress_of(tasks[job.index].contract, tasks[job.index].target)
            job.connection.send(job.index)

    def receive(timeout: float | None) -> None:
        ready = wait([job.connection for job in busy], timeout)
        for job in [job for job in busy if job.connection in ready]:
            try:
                message = job.connection.recv()
            except (EOFError, OSError):
                task, died = tasks[job.index], CannotCheck("the process that checked it died")
                results[job.index] = not_run(task.contract, task.target, died, must_run=True)
                busy.remove(job)
                job.end()
                continue
            if isinstance(message, Result):
                results[job.index] = message
                busy.remove(job)
                idle.append(job)
            else:
                job.progress(*message)

    interrupted = False
    try:
        while waiting or busy:
            hand_out()
            receive(timeout=None)
    except KeyboardInterrupt:
        # Each check stores what it has found and answers, as it would in this process.
        interrupted = True
        for job in busy:
            job.interrupt()
        deadline = time.monotonic() + _SECONDS_TO_WIND_UP
        with contextlib.suppress(KeyboardInterrupt):
            while busy and time.monotonic() < deadline:
                receive(timeout=1)
    finally:
        for job in (*idle, *busy):
            job.end()
    yield from (results[index] for index in sorted(results))
    if interrupted:
        raise KeyboardInterrupt


def _serve(tasks: Sequence[Task], connection: Connection) -> None:
    die_with_parent()
    # Out of the terminal's reach, Ctrl-C arrives once: from the parent.
    os.setpgid(0, 0)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    os.environ.setdefault("OMP_NUM_THREADS", "1")  # The jobs already fill the cores.
    last_sent = 0.0

    def progress(done: int, planned: int) -> None:
        nonlocal last_sent
        if time.monotonic() - last_sent > _PROGRESS_EVERY_SECONDS:
            last_sent = time.monotonic()
            connection.send((done, planned))

    while True:
        try:
            task = tasks[connection.recv()]
        except (KeyboardInterrupt, EOFError):
            return
        try:
            result = task.run(progress)
        except KeyboardInterrupt:  # It came before the first case.
            result = Result(contract=task.contract, target=task.target, not_run="interrupted")
        connection.send(result)
