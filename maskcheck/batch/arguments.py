"""The arguments of one call, as a contract states them."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from maskcheck.batch.manner import PLAIN, Manner

if TYPE_CHECKING:
    from torch import Tensor


@dataclass(frozen=True)
class Arguments:
    """A call on `[rows, vocab]`. Keywords are grouped by what becomes of them in other shapes.

    A keyword that the target lacks is left out.
    """

    positional: Sequence[Tensor]
    """The logits first. Each has a leading dimension of rows, and is shaped as the logits are."""
    like_logits: Mapping[str, Tensor | None] = field(default_factory=dict)
    """Keywords that are shaped in the same way."""
    parameters: Mapping[str, Any] = field(default_factory=dict)
    """Numbers, or tensors of one value or of one for each row. Each holds for a whole sequence."""
    lists: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    """Python lists with an item for each row. Each item holds for a whole sequence."""
    others: Mapping[str, Any] = field(default_factory=dict)
    """Keywords that are the same in every shape."""
    manner: Manner = PLAIN
    """That of the case."""

    @property
    def tensors(self) -> list[Tensor]:
        """Those that have rows."""
        given: tuple[Any, ...] = (
            *self.positional,
            *self.like_logits.values(),
            *self.parameters.values(),
        )
        return [one for one in given if hasattr(one, "shape")]

    def with_tensors(self, change: Callable[[Tensor], Tensor]) -> Arguments:
        def changed(keywords: Mapping[str, Any]) -> dict[str, Any]:
            return {k: change(v) if hasattr(v, "shape") else v for k, v in keywords.items()}

        return dataclasses.replace(
            self,
            positional=[change(batch) for batch in self.positional],
            like_logits=changed(self.like_logits),
            parameters=changed(self.parameters),
        )
