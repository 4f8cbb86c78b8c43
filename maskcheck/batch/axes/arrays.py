"""The array library that a target is written for. batch/libraries.py converts to each."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from maskcheck.batch.axes.dtype import DTYPE
from maskcheck.batch.axes.layout import LAYOUT
from maskcheck.batch.axes.offsets import OFFSETS
from maskcheck.batch.axis import Axis
from maskcheck.batch.libraries import LIBRARIES, NUMPY, Library, library_of
from maskcheck.errors import Unavailable
from maskcheck.model.forms import AUTO
from maskcheck.model.scope import Scope, Target

_TORCH = "torch"


class Arrays(Axis):
    key = "arrays"
    is_form = True
    values = (
        (AUTO, ""),
        (_TORCH, ""),
        ("numpy", "it is given NumPy arrays, on the CPU"),
        ("jax", "JAX arrays, in few shapes"),
        ("mlx", "MLX arrays, in few shapes"),
    )
    if_unlisted = _TORCH

    def candidates(self, scope: Scope) -> Iterator[tuple[str, ...]]:
        """The libraries to try on a target. A group is tried only if none before it will do, so
        that JAX is not started for a target that has no use for it."""
        if self.of(scope) != AUTO:
            yield (self.of(scope),)
            return
        yield _TORCH, NUMPY.name
        yield from ((one.name,) for one in LIBRARIES.values() if one.compiles and one.is_installed)

    def _library(self, scope: Scope) -> Library | None:
        return LIBRARIES.get(self.of(scope))

    def is_torch(self, scope: Scope) -> bool:
        return self._library(scope) is None

    def compiles(self, value: str) -> bool:
        return value in LIBRARIES and LIBRARIES[value].compiles

    def compiles_each_shape(self, scope: Scope) -> bool:
        return self.compiles(self.of(scope))

    def has_int64(self, scope: Scope) -> bool:
        """JAX cuts integers to 32 bits, unless it is set up otherwise."""
        return self.of(scope) != "jax"

    def narrow(self, scope: Scope) -> Scope:
        if self._library(scope) is NUMPY and DTYPE.key in scope.domain:
            return DTYPE.without("bfloat16", scope)
        for axis, value in ((LAYOUT, "contiguous"), (OFFSETS, "32-bit")):
            if self.compiles_each_shape(scope) and axis.key in scope.domain:
                scope = axis.at(value, scope)
        return scope

    def note(self, value: str) -> str:
        library = LIBRARIES.get(value)
        if library is None:
            return ""
        where = ", on its default device and in few shapes" if library.compiles else ""
        return f"it takes {library.title} arrays{where}"

    def device(self, scope: Scope, wanted: str) -> str:
        return wanted if self.is_torch(scope) else "cpu"

    def call(
        self, target: Target, positional: Sequence[Any], keywords: Mapping[str, Any], scope: Scope
    ) -> Any:
        """Calls the target with tensors and generators in its own library. Its writes show."""
        import torch

        library = self._library(scope)
        if library is None:
            return target(*positional, **keywords)
        if not library.is_installed:
            raise Unavailable(f"{self.key}={library.name} needs {library.title}, which is missing")
        given = []

        def give(argument: Any) -> Any:
            if isinstance(argument, torch.Tensor):
                given.append((array := library.array(argument), argument))
                return array
            return library.generator() if isinstance(argument, torch.Generator) else argument

        returned = target(*map(give, positional), **{k: give(v) for k, v in keywords.items()})
        for array, tensor in given:
            library.write_back(array, tensor)
        return returned

    def take_back(self, returned: Any, device: Any) -> Any:
        """Any target may answer with an array of any library. Other values are left as they are."""
        library = library_of(returned)
        tensor = library.tensor(returned) if library else None
        return returned if tensor is None else tensor.to(device)

    def shows_another(self, returned: Any, scope: Scope) -> bool:
        """JAX and MLX accept NumPy arrays too. Only the answer shows what the code is for."""
        library = library_of(returned)
        is_own = self.is_torch(scope) or library is self._library(scope)
        return library is not None and library.compiles and not is_own


ARRAYS = Arrays()
