"""Chooses where a target runs: in this process, in a worker, or on the ranks of a group."""

import contextlib
import functools
import os
from collections.abc import Iterator, Sequence

from maskcheck.errors import CannotCheck, Unavailable
from maskcheck.model.contract import AnyContract
from maskcheck.runner.options import Options
from maskcheck.runner.targets import ResolvedTarget
from maskcheck.runner.workers import devices, launcher
from maskcheck.runner.workers.connected import Connected, open_connected
from maskcheck.runner.workers.in_process import InProcess, settings_restored
from maskcheck.runner.workers.isolated import Isolated, worker_environment
from maskcheck.runner.workers.processes import INSIDE_WORKER, Lost, Processes, get_ready
from maskcheck.runner.workers.spawning import IMPORT_SECONDS

Host = InProcess | Isolated | Connected
_USUAL_RANKS = 3
"""The fewest with a rank past 1, and with a subgroup whose ranks must work together. With fewer
GPUs than that, they share the cards over gloo."""


def start_early(contract: AnyContract, target: ResolvedTarget) -> None:
    """Lets a lone worker import torch while this process is still making its cases."""
    needs_worker = target.function is None and contract.connect is None
    if needs_worker and not contract.ranked and INSIDE_WORKER not in os.environ:
        get_ready([0], worker_environment(ranked=False))


@contextlib.contextmanager
def open_host(contract: AnyContract, target: ResolvedTarget, options: Options) -> Iterator[Host]:
    if target.bundled and (reason := target.bundled.why_unavailable()):
        raise Unavailable(reason)
    if contract.connect is not None:
        with open_connected(contract, target, options) as connected:
            yield connected
        return
    world_size = _world_size(contract, options)
    device = options.target.device if contract.signature.uses_device else "cpu"
    # A lone rank gets a group too where it can, as it will when its case is replayed.
    needs_group = contract.ranked and (world_size > 1 or target.spec is not None)
    isolate = functools.partial(_isolate, contract, target, device, world_size, options)
    if target.function is not None and not needs_group and not options.target.isolate:
        own_device = devices.pick(device, devices.ANY, devices.count(device))
        breakage = devices.breakage(own_device)
        if not breakage:
            replacement = isolate if target.spec else None
            host = InProcess(
                contract,
                target.function,
                target.name,
                own_device,
                options.target.naming,
                replacement,
            )
            with settings_restored(), contextlib.closing(host):
                yield host
            return
        if target.spec is None:
            raise Unavailable(f"earlier code in this process broke the device: {breakage}")
    with contextlib.closing(isolate()) as worker:
        yield worker


def _isolate(
    contract: AnyContract, target: ResolvedTarget, device: str, world_size: int, options: Options
) -> Isolated:
    if target.spec is None:
        raise CannotCheck(
            f"{target.name} runs in other processes, which must import it: "
            "define it at the top level of a file"
        )
    if INSIDE_WORKER in os.environ:
        raise CannotCheck(
            f"importing {target.spec} starts a check; "
            "put that call under `if __name__ == '__main__':`"
        )
    return Isolated(
        contract,
        target,
        device=device,
        world_size=world_size,
        timeout=options.target.call_limit(target.adapter),
        naming=options.target.naming,
    )


def _world_size(contract: AnyContract, options: Options) -> int:
    if not contract.ranked:
        return 1
    size = launcher.size() or options.target.world_size or _USUAL_RANKS
    if options.target.world_size not in (None, size):
        raise CannotCheck(
            f"the world size is {options.target.world_size}, but torchrun's is {size}"
        )
    return size


def identify(spec: str, names: Sequence[str], options: Options) -> str:
    """Which of these contracts a user's target is written for."""
    with contextlib.closing(Processes({0: 0}, worker_environment(ranked=False))) as worker:
        arguments = (spec, names, options.target.lift, options.target.naming)
        (reply,) = worker.ask(("identify", arguments), IMPORT_SECONDS)
    if isinstance(reply, Lost):
        raise CannotCheck(f"{spec} does not import: it {reply.died or 'hung'}")
    if isinstance(reply, CannotCheck):
        raise reply
    return str(reply)
