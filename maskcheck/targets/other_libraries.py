"""Code for another array library cannot take tensors, and that is no fault of its own."""

import functools
from typing import Any

from maskcheck.errors import CannotCheck, explain
from maskcheck.model.scope import Target
from maskcheck.targets.wrappers import Conversion

_SEED = "numpy.random.randint(2**31)"
CONVERSIONS = {
    "jax": Conversion("jax.numpy", "asarray", key=f"jax.random.key({_SEED})"),
    "mlx": Conversion("mlx.core", "array", key=f"mlx.core.random.key({_SEED})"),
    "tensorflow": Conversion("tensorflow", "convert_to_tensor"),
    "paddle": Conversion("paddle", "to_tensor"),
    "cupy": Conversion("cupy", "asarray", "{}.get()"),
    "tinygrad": Conversion("tinygrad", "Tensor", "{}.numpy()"),
}


class OtherLibrary(CannotCheck):
    """The target was given tensors, and is written for another library."""


def library_among(packages: set[str]) -> str | None:
    """The one that code which names these packages is written for, if it is not torch."""
    return None if "torch" in packages else next(filter(packages.__contains__, CONVERSIONS), None)


def refusing_tensors(target: Target, library: str, name: str, advice: str, is_read: bool) -> Target:
    """The target, whose exceptions end the check until it has once taken tensors.

    `is_read` says whether the contract reads an answer in that library's arrays.
    """
    import torch

    takes_tensors = False

    @functools.wraps(target, updated=())
    def guarded(*arguments: Any, **keywords: Any) -> Any:
        nonlocal takes_tensors
        if takes_tensors or not isinstance(arguments[0], torch.Tensor):
            return target(*arguments, **keywords)
        try:
            returned = target(*arguments, **keywords)
        except (CannotCheck, ImportError):
            raise
        except Exception as error:
            seen = f"given tensors, it raised {explain(error)}"
        else:
            takes_tensors = is_read or not type(returned).__module__.startswith(library)
            if takes_tensors:
                return returned
            seen = "it answers with that library's arrays"
        raise OtherLibrary(f"{name} is written for {library}: {seen}.\n{advice}")

    return guarded
