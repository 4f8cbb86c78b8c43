"""flash-attn's cross-entropy kernel, which trainers call wherever that package is installed."""

import contextlib
import sys
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

from maskcheck.engines._host_code import for_the_interpreter
from maskcheck.kit import Target, lift

MODULE = "flash_attn.ops.triton.cross_entropy"
NEEDS = {"flash-attn": ">=2.7,<3"}


def cross_entropy_loss() -> Target:
    """It is lifted because the package imports its CUDA extension, which this kernel never uses."""
    function = for_the_interpreter(lift(f"{MODULE}:CrossEntropyLoss"))
    loss: Target = lift(f"{MODULE}:cross_entropy_loss", {"CrossEntropyLoss": function})
    return loss


@contextlib.contextmanager
def imported_as(loss: Target | None) -> Iterator[None]:
    """For code that imports the kernel in each call. With None, that import fails."""
    modules: dict[str, Any] = sys.modules
    real = modules.get(MODULE)
    modules[MODULE] = loss and SimpleNamespace(cross_entropy_loss=loss)
    try:
        yield
    finally:
        del modules[MODULE]
        if real:
            modules[MODULE] = real
