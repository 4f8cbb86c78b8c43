"""Converts tensors to the arrays of other libraries, and back. None is imported before its use."""

from __future__ import annotations

import importlib
import importlib.util
import random
import sys
from typing import TYPE_CHECKING, Any

import numpy as np

from maskcheck.targets.blame import as_target

if TYPE_CHECKING:
    from torch import Tensor


class Library:
    name: str
    """Its package, and its value on the `arrays` axis."""
    title: str
    compiles = True
    """Each new shape costs a compilation. Its arrays are copies, which hide strides."""

    @property
    def is_installed(self) -> bool:
        return self.name in sys.modules or importlib.util.find_spec(self.name) is not None

    def holds(self, value: object) -> bool:
        raise NotImplementedError

    def array(self, tensor: Tensor) -> Any:
        raise NotImplementedError

    def tensor(self, array: Any) -> Tensor | None:
        """A copy on the CPU. None if it holds no real numbers."""
        raise NotImplementedError

    def generator(self) -> Any:
        """What a sampler takes its coins from in one call. It follows from the case's seed."""
        raise NotImplementedError

    def write_back(self, array: Any, tensor: Tensor) -> None:
        """Makes a write to an argument show in the tensor that it was made from."""


class NumPy(Library):
    name, title, compiles = "numpy", "NumPy", False

    def holds(self, value: object) -> bool:
        return isinstance(value, np.ndarray | np.generic)

    def array(self, tensor: Tensor) -> Any:
        return tensor.numpy()  # It shares the tensor's memory.

    def tensor(self, array: Any) -> Tensor | None:
        import torch

        copy = np.array(array)
        if copy.dtype.name == "bfloat16":  # JAX's, which torch does not know.
            return torch.from_numpy(copy.view(np.int16)).view(torch.bfloat16)
        return torch.from_numpy(copy) if copy.dtype.kind in "biuf" else None

    def generator(self) -> Any:
        # It shares the state of NumPy's global generator, which the case has seeded.
        state = np.random.get_bit_generator()  # type: ignore[attr-defined]  # Not in its stubs.
        return np.random.Generator(state)


class Jax(Library):
    name, title = "jax", "JAX"

    def holds(self, value: object) -> bool:
        return "jax" in sys.modules and isinstance(value, sys.modules["jax"].Array)

    def array(self, tensor: Tensor) -> Any:
        import torch

        jax = importlib.import_module("jax")
        if tensor.dtype == torch.bfloat16:
            values = tensor.view(torch.int16).numpy().view(jax.numpy.bfloat16)
        else:
            values = tensor.numpy()
        return jax.device_put(values.copy())  # It may share the memory that it is given.

    def tensor(self, array: Any) -> Tensor | None:
        jax = sys.modules["jax"]
        if jax.dtypes.issubdtype(array.dtype, jax.dtypes.prng_key):
            return None
        # An error in the computation is raised only now, and is the target's.
        return NUMPY.tensor(as_target(jax.device_get)(array))

    def generator(self) -> Any:
        return importlib.import_module("jax").random.key(random.getrandbits(31))


class Mlx(Library):
    name, title = "mlx", "MLX"

    def holds(self, value: object) -> bool:
        return "mlx.core" in sys.modules and isinstance(value, sys.modules["mlx.core"].array)

    def array(self, tensor: Tensor) -> Any:
        import torch

        mx = importlib.import_module("mlx.core")
        if tensor.dtype == torch.bfloat16:
            return mx.array(tensor.view(torch.int16).numpy().copy()).view(mx.bfloat16)
        return mx.array(tensor.numpy().copy())

    def tensor(self, array: Any) -> Tensor | None:
        import torch

        mx = sys.modules["mlx.core"]
        as_target(mx.eval)(array)  # The target has only described its computation.
        if array.dtype == mx.bfloat16:
            return torch.from_numpy(np.array(array.view(mx.int16))).view(torch.bfloat16)
        return NUMPY.tensor(array)

    def generator(self) -> Any:
        return importlib.import_module("mlx.core").random.key(random.getrandbits(63))

    def write_back(self, array: Any, tensor: Tensor) -> None:
        now = self.tensor(array)
        if now is not None and now.shape == tensor.shape and not now.equal(tensor):
            tensor.copy_(now)


NUMPY = NumPy()
LIBRARIES = {library.name: library for library in (NUMPY, Jax(), Mlx())}


def library_of(value: object) -> Library | None:
    return next((library for library in LIBRARIES.values() if library.holds(value)), None)
