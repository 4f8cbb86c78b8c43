"""Under torchrun: rank 0 runs the check, and every rank minds one worker for it.

The launched processes never run the target, so they outlive its crashes and can rebuild the
workers' group. They talk over gloo; the workers meet through the launcher's store.
"""

import datetime
import itertools
import os
from collections.abc import Mapping
from typing import Any

from maskcheck.runner.workers.processes import Processes

_generations = itertools.count()
_mine: list[Processes] = []
_size: int | None = None


def size() -> int | None:
    """The launcher's world size, once `join` has found one."""
    return _size


def join() -> int | None:
    """Join the launcher's group, if there is one, and return this process's rank."""
    global _size
    if not all(name in os.environ for name in ("TORCHELASTIC_RUN_ID", "RANK", "WORLD_SIZE")):
        return None
    import torch.distributed as dist

    dist.init_process_group("gloo", timeout=datetime.timedelta(days=1))
    _size = dist.get_world_size()
    return dist.get_rank()


def follow() -> int:
    """Do as rank 0 says, and return its exit status."""
    while (order := _broadcast(None))[0] != "exit":
        _obey(*order)
    return _leave(order[1])


def dismiss(status: int) -> int:
    """Give every rank the exit status. A node that succeeded would wait for those that failed."""
    _broadcast(("exit", status))
    return _leave(status)


def _leave(status: int) -> int:
    import torch.distributed as dist

    dist.barrier()
    dist.destroy_process_group()
    return status


def _broadcast(order: Any) -> Any:
    import torch.distributed as dist

    box = [order]
    dist.broadcast_object_list(box, src=0)
    return box[0]


def _obey(order: str, *arguments: Any) -> list[Any]:
    import torch.distributed as dist

    reply = None
    if order == "start":
        ranks = {dist.get_rank(): int(os.environ.get("LOCAL_RANK", 0))}
        _mine.append(Processes(ranks, {**arguments[0], **os.environ}))
        reply = int(os.environ.get("LOCAL_WORLD_SIZE", 1))
    elif order == "ask":
        (reply,) = _mine[-1].ask(*arguments)
    else:
        _mine.pop().close()
    replies: list[Any] = [None] * dist.get_world_size()
    dist.all_gather_object(replies, reply)
    return replies


class Launched:
    """One worker beside each launched rank, with the interface of `Processes`."""

    def __init__(self, defaults: Mapping[str, str]) -> None:
        restarts = os.environ.get("TORCHELASTIC_RESTART_COUNT", "0")
        self.store = f"maskcheck/{restarts}/{next(_generations)}"
        self.local_size: int = max(_obey(*_broadcast(("start", defaults))))

    def ask(self, request: tuple[str, tuple[Any, ...]], timeout: float) -> list[Any]:
        return _obey(*_broadcast(("ask", request, timeout)))

    def close(self) -> None:
        _obey(*_broadcast(("close",)))
