"""The array library that a target is written for."""

from typing import Any

import numpy as np

from maskcheck.batch.axes.dtype import DTYPE
from maskcheck.batch.axis import Axis
from maskcheck.model.forms import AUTO
from maskcheck.model.scope import Scope


class Arrays(Axis):
    key = "arrays"
    is_form = True
    values = ((AUTO, ""), ("torch", ""), ("numpy", "it is given NumPy arrays, on the CPU"))
    if_unlisted = "torch"

    def candidates(self, scope: Scope) -> tuple[str, ...]:
        """The libraries to try on a target, the usual one first."""
        return ("torch", "numpy") if self.of(scope) == AUTO else (self.of(scope),)

    def is_numpy(self, scope: Scope) -> bool:
        return self.of(scope) == "numpy"

    def narrow(self, scope: Scope) -> Scope:
        has_dtypes = DTYPE.key in scope.domain
        return DTYPE.without("bfloat16", scope) if has_dtypes and self.is_numpy(scope) else scope

    def note(self, value: str) -> str:
        return "it takes NumPy arrays" if value == "numpy" else ""

    def device(self, scope: Scope, wanted: str) -> str:
        return "cpu" if self.is_numpy(scope) else wanted

    def give(self, argument: Any, scope: Scope) -> Any:
        """A NumPy array shares the tensor's memory, so a write in place still shows."""
        import torch

        if self.is_numpy(scope) and isinstance(argument, torch.Tensor):
            return argument.numpy()
        return argument

    def take_back(self, returned: Any, device: Any) -> Any:
        """Any target may answer with a NumPy array. Other values are left as they are."""
        import torch

        if isinstance(returned, np.ndarray | np.generic) and returned.dtype.kind in "biuf":
            return torch.from_numpy(np.array(returned)).to(device)
        return returned


ARRAYS = Arrays()
