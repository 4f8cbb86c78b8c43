"""What the axes need to know of a case that holds a batch of logits."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from maskcheck.batch.logits import Logits
from maskcheck.batch.manner import PLAIN, Manner

Case = TypeVar("Case", bound="BatchCase")


@dataclasses.dataclass(frozen=True, kw_only=True)
class BatchCase:
    """The base of a frozen dataclass with a field `logits`.

    A parameter is a field that holds a number, which is passed as a Python number, or a tuple,
    which is passed as a tensor: of one value, or of one for each row. A case that holds other data
    for each row overrides `with_rows`.
    """

    PARAMETERS: ClassVar[Mapping[str, float | None]] = {}
    """The name of each parameter, and the value at which it does nothing."""

    manner: Manner = PLAIN
    """The contract's `call` hands it on in its `Arguments`."""

    if TYPE_CHECKING:  # At run time, a dataclass would take the property for a default.

        @property
        def logits(self) -> Logits: ...

    def but(self: Case, **changes: Any) -> Case:
        return dataclasses.replace(self, **changes)

    @property
    def rows(self) -> int:
        return len(self.logits.rows)

    def with_rows(self: Case, rows: Sequence[int]) -> Case:
        """The case of these rows alone, in this order."""
        for_each_row = [name for name in self.PARAMETERS if len(self.values(name)) > 1]
        theirs = {name: tuple(self.at(name, row) for row in rows) for name in for_each_row}
        return self.but(logits=self.logits.with_rows(rows), **theirs)

    def contiguous(self: Case) -> Case:
        """The same values, with no gaps in any tensor."""
        return self.but(logits=self.logits.but(gap=0)) if self.logits.gap else self

    @property
    def is_far(self) -> bool:
        """Whether some tensor has rows past a 32-bit offset."""
        return self.logits.is_far

    def given(self, name: str) -> Any:
        """A parameter as it is passed: a number, a tuple or None."""
        return getattr(self, name)

    def with_parameters(self: Case, given: Mapping[str, Any]) -> Case:
        return self.but(**given)

    def values(self, name: str) -> tuple[Any, ...]:
        """A parameter's values: none, one, or one for each row."""
        given = self.given(name)
        if given is None:
            return ()
        return given if isinstance(given, tuple) else (given,)

    def at(self, name: str, row: int) -> Any:
        """A parameter's value in one row."""
        given = self.given(name)
        if not isinstance(given, tuple):
            return given
        return given[row % len(given)] if given else None

    def off(self, name: str) -> Any:
        """A number at which the parameter does nothing, for a target that takes no None."""
        return self.PARAMETERS[name]

    def is_on(self, name: str) -> bool:
        return any(value != self.off(name) for value in self.values(name))

    @property
    def reads_parameters(self) -> bool:
        """Code often returns early, without a look at its parameters, if there is nothing to do."""
        return self.rows > 0 and self.logits.width > 1

    def feels(self, name: str) -> bool:
        """Whether the answer shows that the target read this parameter."""
        return self.reads_parameters and self.is_on(name)
