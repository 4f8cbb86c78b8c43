"""Where a target runs: in this process, in a worker, or on the ranks of a process group."""

import atexit
import contextlib
import fcntl
import os
import sys
import tempfile
from collections.abc import Hashable, Iterator, Sequence
from pathlib import Path
from typing import Any

from maskcheck.contracts.base import Contract, Mishap, Scope, Target
from maskcheck.errors import CannotCheck
from maskcheck.runner import launcher, session, targets
from maskcheck.runner.options import Options
from maskcheck.runner.processes import INSIDE_WORKER, Lost, Processes

_IMPORT_SECONDS = 180.0
_ANY_DEVICE = ("cuda", "cpu")
_LOOPBACK = "lo0" if sys.platform == "darwin" else "lo"

# Starting a group takes seconds, so the next check in this process may take over the last one's.
_idle: dict[Hashable, Processes] = {}


@atexit.register
def close_idle() -> None:
    while _idle:
        _idle.popitem()[1].close()


# A fork of this process must neither use nor end them. They stay referenced, to keep their files.
_inherited: list[Processes] = []


def _disown_idle() -> None:
    _inherited.extend(_idle.values())
    _idle.clear()


os.register_at_fork(after_in_child=_disown_idle)


def _defaults(ranked: bool) -> dict[str, str]:
    return {"OMP_NUM_THREADS": "1"} if ranked else {"OMP_WAIT_POLICY": "PASSIVE"}


def _environment(ranked: bool) -> dict[str, str]:
    local = dict.fromkeys(("GLOO_SOCKET_IFNAME", "NCCL_SOCKET_IFNAME"), _LOOPBACK)
    return {**_defaults(ranked), **os.environ, **local}


class InProcess:
    """Calls the target directly, so that closures and debuggers work."""

    world_size = 1
    lost = 0.0

    def __init__(self, contract: Contract[Any], target: Target, options: Options) -> None:
        import torch

        self._contract, self._target = contract, target
        device = session.pick_device(options.device, _ANY_DEVICE, torch.cuda.device_count(), 1)
        self.loaded = session.prepare(contract, target, targets.name_of(target), device)

    def call(self, case: Any, scope: Scope) -> Any:
        outcome = session.call(self._contract, self._target, case, scope, self.loaded.device)
        return [outcome] if self._contract.ranked and not isinstance(outcome, Mishap) else outcome

    def forget(self) -> bool:
        """Start the target afresh, if that can be done."""
        return False

    def close(self) -> None:
        pass


class Isolated:
    """Calls the target in workers, and replaces them when they die or hang."""

    loaded: session.Loaded

    def __init__(self, contract: Contract[Any], spec: str, options: Options, size: int) -> None:
        self._contract, self._spec, self._options = contract, spec, options
        self._bundled = targets.bundled(contract.name, spec)
        self._timeout = options.call_limit(self._bundled)
        self._group: Processes | launcher.Launched | None = None
        self._held = contextlib.ExitStack()
        self._busy = False
        self.world_size = size
        self.lost = 0.0
        """The time lost to crashes and hangs so far, counted in restarts."""
        b = self._bundled
        needs = b and (b.package, b.devices, b.triton, tuple(b.cpu_env.items()))
        env = tuple(item for item in os.environ.items() if item[0] != "PYTEST_CURRENT_TEST")
        self._key = (contract.ranked, size, options.device, needs, env, os.getcwd(), *sys.path)

    def start(self) -> None:
        self._group = idle = _idle.pop(self._key, None)
        close_idle()
        if idle is None or not idle.alive():
            self.forget()
            self._start_group()
        self.loaded = self._prepare("load", self._contract.name, self._spec)[0]

    def _start_group(self) -> None:
        ranked, bundled = self._contract.ranked, self._bundled
        if ranked and launcher.size():
            self._group = launcher.Launched(_defaults(ranked))
        else:
            ranks = {rank: rank for rank in range(self.world_size)}
            self._group = Processes(ranks, _environment(ranked))
        supported = bundled.devices if bundled else _ANY_DEVICE
        gpus = min(self._prepare("gpus"))
        device = session.pick_device(self._options.device, supported, gpus, self._group.local_size)
        env = {}
        if bundled and device == "cpu":
            env = {**bundled.cpu_env, **({"TRITON_INTERPRET": "1"} if bundled.triton else {})}
        if ranked and device != "cpu":
            self._held.enter_context(gpu_lock())
        self._prepare("settle", device, env, self.world_size, self._group.store if ranked else None)

    def _ask(self, method: str, arguments: tuple[Any, ...], timeout: float) -> list[Any]:
        assert self._group is not None
        self._busy = True
        replies = self._group.ask((method, arguments), timeout)
        self._busy = False
        return replies

    def _prepare(self, method: str, *arguments: Any) -> list[Any]:
        timeout = max(_IMPORT_SECONDS, self._timeout)
        replies = self._ask(method, arguments, timeout)
        mishap = self._mishap(replies, timeout)
        errors = [reply for reply in replies if isinstance(reply, CannotCheck)]
        if mishap or errors:
            self.forget()
        if mishap:
            cause = " ".join((mishap.sentence, *mishap.details))
            raise CannotCheck(f"{self._spec} does not import. {cause}")
        if errors:
            raise errors[0]
        return replies

    def call(self, case: Any, scope: Scope) -> Any:
        if self._group is None:
            self.start()
        timeout = self._timeout
        replies = self._ask("call", (case, scope), timeout)
        mishap = self._mishap(replies, timeout)
        if mishap is None:
            return replies if self._contract.ranked else replies[0]
        # After an exception that one rank did not see coming, the others may be mid-collective.
        if mishap.kind != "raised" or self._contract.ranked:
            self.lost += 1 + (timeout / 10 if mishap.kind == "hung" else 0)
            self.forget()
        return mishap

    def _mishap(self, replies: list[Any], timeout: float) -> Mishap | None:
        """What went wrong, laid at the door of the rank that caused it."""
        ranked = self._contract.ranked
        lost = [(rank, reply) for rank, reply in enumerate(replies) if isinstance(reply, Lost)]
        if lost:
            rank, first = min(lost, key=lambda item: (not item[1].died, item[1].waiting))
            who = f"Rank {rank}" if ranked else "The target"
            at = f" at {first.at}" if first.at else ""
            said = (f"its last output: {first.said}",) if first.said else ()
            if first.died:
                return Mishap("crashed", f"{who} {first.died}{at}.", said)
            advice = "if it was only slow, or compiling, raise --timeout"
            return Mishap("hung", f"{who} hung{at}: no answer in {timeout:g} s.", (*said, advice))
        for rank, reply in enumerate(replies):
            if isinstance(reply, Mishap):
                who = f"Rank {rank}" if ranked else "The target"
                return Mishap(reply.kind, reply.sentence.replace("The target", who, 1))
        return None

    def forget(self) -> bool:
        if self._group is not None:
            self._group.close()
            self._group = None
        self._held.close()
        return True

    def close(self) -> None:
        group = self._group
        # A group on GPUs is not kept, since other processes may be waiting for them.
        on_cpu = hasattr(self, "loaded") and self.loaded.device == "cpu"
        if isinstance(group, Processes) and on_cpu and not self._busy:
            close_idle()
            _idle[self._key], self._group = group, None
        self.forget()


Host = InProcess | Isolated


@contextlib.contextmanager
def gpu_lock() -> Iterator[None]:
    """Keeps two NCCL groups of one user, from pytest-xdist workers say, off the GPUs at once."""
    with Path(tempfile.gettempdir(), f"maskcheck-gpus-{os.getuid()}.lock").open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def identify(spec: str, names: Sequence[str]) -> str:
    """Which of these contracts a user's target is written for."""
    with contextlib.closing(Processes({0: 0}, _environment(ranked=False))) as worker:
        (reply,) = worker.ask(("identify", (spec, names)), _IMPORT_SECONDS)
    if isinstance(reply, Lost):
        raise CannotCheck(f"{spec} does not import: it {reply.died or 'hung'}")
    if isinstance(reply, CannotCheck):
        raise reply
    return str(reply)


@contextlib.contextmanager
def open_host(contract: Contract[Any], target: str | Target, options: Options) -> Iterator[Host]:
    size = 1
    if contract.ranked:
        size = launcher.size() or options.world_size or 2
        if options.world_size not in (None, size):
            raise CannotCheck(f"the world size is {options.world_size}, but torchrun's is {size}")
    if not isinstance(target, str) and not callable(target):
        raise CannotCheck(f"the target must be a callable or a string, not {target!r}")
    spec = target if isinstance(target, str) else targets.spec_of(target)
    # A lone rank gets a group too where it can, as it will when its case is replayed.
    grouped = contract.ranked and (size > 1 or spec is not None)
    if not isinstance(target, str) and not grouped and not options.isolate:
        yield InProcess(contract, target, options)
        return
    if spec is None:
        raise CannotCheck(
            f"{targets.name_of(target)} runs in other processes, which must import it: "
            "define it at the top level of a file"
        )
    if INSIDE_WORKER in os.environ:
        raise CannotCheck(
            f"importing {spec} starts a check; put that call under `if __name__ == '__main__':`"
        )
    with contextlib.closing(Isolated(contract, spec, options, size)) as host:
        host.start()
        yield host
