"""Which device a check runs on, and who may use the GPUs."""

import contextlib
import fcntl
import os
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from maskcheck.errors import CannotCheck, Unavailable, explain

ANY = ("cuda", "cpu")
_POLL_SECONDS = 0.005


@dataclass(frozen=True)
class Placement:
    """Where the workers of one check run."""

    device: str
    """cpu, cuda or cuda:N."""
    cards: int
    backend: str
    """That of their process group, if they form one: gloo or nccl."""

    def device_of(self, local_rank: int) -> str:
        return f"cuda:{local_rank % self.cards}" if self.device == "cuda" else self.device


def pick(asked: str, supported: tuple[str, ...], gpus: int) -> str:
    """The device to use on a machine with this many GPUs."""
    kind, _, index = asked.partition(":")
    if asked == "auto":
        usable = [device for device in supported if device == "cpu" or gpus]
        if not usable:
            raise Unavailable("it needs a CUDA device, and torch sees none")
        return usable[0]
    if kind not in supported:
        raise Unavailable(f"it runs only on {' or '.join(supported)}, not on {asked}")
    if kind == "cuda" and int(index or 0) >= gpus:
        raise CannotCheck(f"there is no device {asked}: torch sees {gpus} CUDA devices")
    return asked


def place(asked: str, supported: tuple[str, ...], gpus: int, ranks: int) -> Placement:
    """`ranks` processes on one machine each get a card of their own, if there are enough."""
    device = pick(asked, supported, gpus)
    if device == "cpu":
        return Placement(device, 0, "gloo")
    cards = gpus if device == "cuda" else 1
    # NCCL refuses two ranks on one card, except under this experimental setting of 2.30.
    may_share = os.environ.get("NCCL_MULTI_RANK_GPU_ENABLE") == "1"
    return Placement(device, cards, "nccl" if ranks <= cards or may_share else "gloo")


def breakage(device: str) -> str:
    """The error that a device keeps raising in this process, as after a device assert, or ""."""
    import torch

    if device == "cpu" or not torch.cuda.is_initialized():  # type: ignore[no-untyped-call]
        return ""
    try:
        torch.cuda.synchronize(device)
    except RuntimeError as error:
        return explain(error)
    return ""


@contextlib.contextmanager
def nccl_turn(patience: float) -> Iterator[None]:
    """Has one user's NCCL groups take turns, since two at work on the same GPUs can deadlock.

    A turn lasts for one call. So the two groups of a diff, or those of pytest-xdist's workers,
    never wait for a whole check.
    """
    deadline = time.monotonic() + patience
    with Path(tempfile.gettempdir(), f"maskcheck-gpus-{os.getuid()}.lock").open("w") as file:
        while True:
            with contextlib.suppress(BlockingIOError):
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            if time.monotonic() > deadline:
                raise CannotCheck(
                    f"another check has held the GPUs for {patience:g} s; "
                    "run this one later, or raise --timeout"
                )
            time.sleep(_POLL_SECONDS)
        yield
