"""Which device a check runs on, and who may use the GPUs."""

import contextlib
import fcntl
import os
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from maskcheck.errors import CannotCheck, Unavailable, explain, unknown

ANY: tuple[str, ...] = ()
"""What a user's target supports: no kind of device is ruled out."""
DEVICE_NAMES = ("auto", "cpu", "cuda", "cuda:N", "another that torch has, such as xpu, npu or mps")
_POLL_SECONDS = 0.005


@dataclass(frozen=True)
class Placement:
    """Where the workers of one check run."""

    device: str
    """cpu, or a kind such as cuda, with or without an index."""
    cards: int
    backend: str
    """That of their process group, if they form one: gloo, nccl or a vendor's own."""

    def device_of(self, local_rank: int) -> str:
        is_settled = self.device == "cpu" or ":" in self.device
        return self.device if is_settled else f"{self.device}:{local_rank % self.cards}"


def _module(device: str) -> Any:
    """`torch.cuda`, or its like. A vendor's package registers its own as torch is imported."""
    import torch

    try:
        return torch.get_device_module(device.partition(":")[0])
    except RuntimeError:
        raise unknown("device", device, DEVICE_NAMES) from None


def count(asked: str) -> int:
    """How many cards there are of the kind that was asked for."""
    return int(_module("cuda" if asked in ("auto", "cpu") else asked).device_count())


def name_of(device: str) -> str:
    module = _module(device)
    return str(module.get_device_name(device)) if hasattr(module, "get_device_name") else device


def make_current(device: str) -> None:
    if device != "cpu" and hasattr(module := _module(device), "set_device"):
        module.set_device(device)


def as_current(device: str) -> contextlib.AbstractContextManager[object]:
    """Kernels launch on the current card, and `device="cuda"` allocates there."""
    if device == "cpu" or not hasattr(module := _module(device), "device"):  # mps has one card.
        return contextlib.nullcontext()
    current: contextlib.AbstractContextManager[object] = module.device(device)
    return current


def pick(asked: str, supported: tuple[str, ...], gpus: int) -> str:
    """The device to use on a machine with this many GPUs."""
    kind, _, index = asked.partition(":")
    if asked == "auto":
        usable = [device for device in supported or ("cuda", "cpu") if device == "cpu" or gpus]
        if not usable:
            raise Unavailable("it needs a CUDA device, and torch sees none")
        return usable[0]
    if supported and kind not in supported:
        raise Unavailable(f"it runs only on {' or '.join(supported)}, not on {asked}")
    if kind != "cpu" and int(index or 0) >= gpus:
        raise CannotCheck(f"there is no device {asked}: torch sees {gpus} {kind.upper()} devices")
    return asked


def place(asked: str, supported: tuple[str, ...], gpus: int, ranks: int) -> Placement:
    """`ranks` processes on one machine each get a card of their own, if there are enough."""
    device = pick(asked, supported, gpus)
    if device == "cpu":
        return Placement(device, 0, "gloo")
    cards = 1 if ":" in device else gpus
    if device.partition(":")[0] != "cuda":
        return Placement(device, cards, _own_backend(device) if ranks <= cards else "gloo")
    # NCCL refuses two ranks on one card, except under this experimental setting of 2.30.
    may_share = os.environ.get("NCCL_MULTI_RANK_GPU_ENABLE") == "1"
    return Placement(device, cards, "nccl" if ranks <= cards or may_share else "gloo")


def _own_backend(device: str) -> str:
    """Such as xccl or hccl."""
    from torch.distributed import Backend

    return Backend.default_device_backend_map.get(device.partition(":")[0], "gloo")


def breakage(device: str) -> str:
    """The error that a device keeps raising in this process, as after a device assert, or ""."""
    if device == "cpu":
        return ""
    module = _module(device)
    if hasattr(module, "is_initialized") and not module.is_initialized():
        return ""
    try:
        with as_current(device):
            module.synchronize()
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
