"""Which device a check runs on, and who may use the GPUs."""

import contextlib
import fcntl
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from maskcheck.errors import CannotCheck, Unavailable

ANY = ("cuda", "cpu")


def pick(asked: str, supported: tuple[str, ...], gpus: int, ranks: int) -> str:
    """The device to use, when `ranks` processes on one machine each need their own."""
    kind, _, index = asked.partition(":")
    if asked == "auto":
        usable = [device for device in supported if device == "cpu" or gpus >= ranks]
        if not usable:
            raise Unavailable("it needs a CUDA device, and torch sees none")
        return usable[0]
    if kind not in supported:
        raise Unavailable(f"it runs only on {' or '.join(supported)}, not on {asked}")
    if kind == "cuda" and ranks > 1 and index:
        raise CannotCheck("each rank takes its own GPU; choose them with CUDA_VISIBLE_DEVICES")
    if kind == "cuda" and ranks > max(gpus, 1):
        raise CannotCheck(f"NCCL needs a GPU for each of {ranks} ranks, and torch sees {gpus}")
    if kind == "cuda" and int(index or 0) >= gpus:
        raise CannotCheck(f"there is no device {asked}: torch sees {gpus} CUDA devices")
    return asked


@contextlib.contextmanager
def gpu_lock() -> Iterator[None]:
    """Keeps two NCCL groups of one user, from pytest-xdist workers say, off the GPUs at once."""
    with Path(tempfile.gettempdir(), f"maskcheck-gpus-{os.getuid()}.lock").open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield
