"""Runs a target in workers of its own, and replaces them when they die or hang.

No worker outlives its check. So a check sees the code as it is now, and nothing that an earlier
target left behind.
"""

import contextlib
import dataclasses
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from maskcheck.errors import CannotCheck, OwnError
from maskcheck.kit import RUNS, Ending, Fault, Scope
from maskcheck.model.contract import AnyContract
from maskcheck.runner.targets import ResolvedTarget
from maskcheck.runner.workers import calling, devices, launcher
from maskcheck.runner.workers.processes import Lost, Processes
from maskcheck.runner.workers.spawning import IMPORT_SECONDS
from maskcheck.targets.naming import Naming

_LOOPBACK = "lo0" if sys.platform == "darwin" else "lo"
_SECONDS_PER_RESTART = 10
"""A hang counts as one restart, and one more for each time that it wasted this long."""


def _thread_defaults(ranked: bool) -> dict[str, str]:
    """Ranks share the cores, and a lone worker must not spin while its caller judges."""
    return {"OMP_NUM_THREADS": "1"} if ranked else {"OMP_WAIT_POLICY": "PASSIVE"}


def worker_environment(ranked: bool) -> dict[str, str]:
    local = dict.fromkeys(("GLOO_SOCKET_IFNAME", "NCCL_SOCKET_IFNAME"), _LOOPBACK)
    return {**_thread_defaults(ranked), **os.environ, **local}


class Isolated:
    def __init__(
        self,
        contract: AnyContract,
        target: ResolvedTarget,
        *,
        device: str,
        world_size: int,
        timeout: float,
        naming: Naming,
    ) -> None:
        self._contract, self._target, self._naming = contract, target, naming
        self._asked_device, self._timeout = device, timeout
        self._group: Processes | launcher.Launched | None = None
        self._on_nccl = False
        self._sent_ahead: tuple[Any, Scope] | None = None
        """The call that the workers are at, whose replies have not been read."""
        self.world_size = world_size
        self.restarts = 0.0
        """The time lost to crashes and hangs so far, counted in restarts."""
        self.loaded = self._start()

    def call(self, case: Any, scope: Scope, upcoming: Any = None) -> Any:
        """The outcome, or a fault of `runs` if the call did not return.

        The workers then start on the `upcoming` case, while the caller judges this one.
        """
        if self._sent_ahead and not (self._sent_ahead[0] is case and self._sent_ahead[1] is scope):
            # The caller changed its plan, to shrink a fault. That answer has to be cleared away.
            with contextlib.suppress(CannotCheck):
                self.call(*self._sent_ahead)
        if self._group is None:
            self._start()
        try:
            with self._turn():
                replies = self._ask("call", (case, scope), self._timeout)
        except CannotCheck:
            self.restart()  # A worker may still be at work.
            raise
        fault = self._fault_in(replies, self._timeout)
        if fault is None:
            # Ranks on NCCL take turns with other checks, and torchrun's are not ours to leave busy.
            if upcoming is not None and isinstance(self._group, Processes) and not self._on_nccl:
                self._sent_ahead = upcoming, scope
                self._group.send(("call", self._sent_ahead))
            return replies if self._contract.ranked else replies[0]
        # After an exception that one rank did not see coming, the others may be mid-collective.
        if fault.kind != Ending.RAISED or self._contract.ranked:
            self.restarts += 1
            if fault.kind == Ending.HUNG:
                self.restarts += self._timeout / _SECONDS_PER_RESTART
            self.restart()
        return fault

    def restart(self) -> None:
        """End the workers. The next call starts new ones."""
        if self._group is not None:
            self._group.close()
            self._group = self._sent_ahead = None

    close = restart

    def record(self, paths: Sequence[Path], faithful: bool) -> None:
        """Until the next restart, the workers write their calls down, each in its own file."""
        if self._group is None:
            self._start()
        self._prepare("record", paths, faithful)

    def _start(self) -> calling.Loaded:
        try:
            self._start_group()
            arguments = (self._contract.name, self._target.spec, self._target.lift, self._naming)
            loaded: calling.Loaded = self._prepare("load", *arguments)[0]
        except BaseException:  # Ctrl-C too.
            self.close()
            raise
        return loaded

    def _start_group(self) -> None:
        ranked, adapter = self._contract.ranked, self._target.adapter
        if ranked and launcher.size():
            self._group = launcher.Launched(_thread_defaults(ranked))
        else:
            ranks = {rank: rank for rank in range(self.world_size)}
            self._group = Processes(ranks, worker_environment(ranked))
        supported = adapter.devices if adapter else devices.ANY
        gpus = min(self._prepare("gpus", self._asked_device))
        placement = devices.place(self._asked_device, supported, gpus, self._group.local_size)
        env: dict[str, str] = {}
        if adapter and placement.device == "cpu":
            env.update(adapter.cpu_env)
            if adapter.triton:
                env["TRITON_INTERPRET"] = "1"
        self._on_nccl = ranked and placement.backend != "gloo"
        store = self._group.store if ranked else None
        with self._turn():
            self._prepare("settle", placement, env, self.world_size, store)

    def _turn(self) -> contextlib.AbstractContextManager[None]:
        # Another check's call may take a whole time-out, and is not the only one in line.
        return devices.nccl_turn(2 * self._timeout) if self._on_nccl else contextlib.nullcontext()

    def _prepare(self, method: str, *arguments: Any) -> list[Any]:
        """A step before the first call. A crash in it is no finding."""
        timeout = max(IMPORT_SECONDS, self._timeout)
        replies = self._ask(method, arguments, timeout)
        if fault := self._fault_in(replies, timeout):
            cause = " ".join((fault.sentence, *fault.details))
            raise CannotCheck(f"{self._target.name} does not import. {cause}")
        return replies

    def _ask(self, method: str, arguments: tuple[Any, ...], timeout: float) -> list[Any]:
        assert self._group is not None
        if self._sent_ahead:
            assert isinstance(self._group, Processes)
            self._sent_ahead = None
            replies = self._group.receive(timeout)
        else:
            replies = self._group.ask((method, arguments), timeout)
        # Where one rank has died or raised, our own collectives fail on the others.
        target_failed = any(
            isinstance(reply, Fault) or (isinstance(reply, Lost) and reply.died)
            for reply in replies
        )
        for reply in replies:
            is_an_echo = target_failed and isinstance(reply, OwnError)
            if isinstance(reply, CannotCheck) and not is_an_echo:
                raise reply
        if any(isinstance(reply, Lost) and reply.building and not reply.died for reply in replies):
            raise CannotCheck(
                f"{self._target.name} was still building a kernel after {timeout:g} s; "
                "raise --timeout"
            )
        return replies

    def _fault_in(self, replies: list[Any], timeout: float) -> Fault | None:
        """What went wrong, laid at the door of the rank that caused it."""
        lost = [(rank, reply) for rank, reply in enumerate(replies) if isinstance(reply, Lost)]
        if lost:
            # A rank that died explains those that hung, and one that hung those that waited.
            rank, cause = min(lost, key=lambda item: (not item[1].died, item[1].waiting))
            return _no_reply(self._who(rank), cause, timeout)
        for rank, reply in enumerate(replies):
            if isinstance(reply, Fault):
                sentence = reply.sentence.replace("The target", self._who(rank), 1)
                return dataclasses.replace(reply, sentence=sentence)
        return None

    def _who(self, rank: int) -> str:
        return f"Rank {rank}" if self._contract.ranked else "The target"


def _no_reply(who: str, lost: Lost, timeout: float) -> Fault:
    at = f" at {lost.at}" if lost.at else ""
    said = (f"its last output: {lost.said}",) if lost.said else ()
    if lost.died:
        return Fault(RUNS.name, f"{who} {lost.died}{at}.", said, Ending.CRASHED)
    advice = "if it was only slow, or compiling, raise --timeout"
    sentence = f"{who} hung{at}: no answer in {timeout:g} s."
    return Fault(RUNS.name, sentence, (*said, advice), Ending.HUNG)
