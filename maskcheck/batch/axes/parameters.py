"""How parameters such as the temperature are passed: as Python numbers, or as tensors."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal

from maskcheck.batch.axes.shape import SHAPE
from maskcheck.batch.axis import Axis, Hint
from maskcheck.batch.case import BatchCase, Case
from maskcheck.batch.choices import Chooser
from maskcheck.batch.numbers import exact
from maskcheck.model.hints import Form
from maskcheck.model.scope import Scope

Passing = Literal["scalar", "per-row", "one-element"]
SCALAR: Passing = "scalar"
PER_ROW: Passing = "per-row"
_MOST_VALUES_TRIED = 3
"""In shrinking, this many of a tensor's values are each tried as a Python number."""


class Parameters(Axis):
    key = "params"
    values = (
        ("any", "each parameter may come in any form that the contract allows"),
        (SCALAR, "the parameters are Python numbers"),
        (PER_ROW, "they are tensors with a value for each row"),
    )
    if_unlisted = SCALAR

    def __init__(self, case: type[BatchCase] = BatchCase) -> None:
        self._unset = case.PARAMETERS

    def declared(self, scope: Scope) -> Passing | None:
        """The one way in which the target takes its parameters, if it has only one."""
        return next((way for way in (SCALAR, PER_ROW) if way == self.of(scope)), None)

    def candidates(self, scope: Scope) -> list[Scope]:
        """A scope for each of the two ways that the most targets take."""
        return [scope] if self.declared(scope) else [self.at(w, scope) for w in (SCALAR, PER_ROW)]

    def draw(
        self, choose: Chooser, scope: Scope, ways: Sequence[Passing] = (SCALAR, PER_ROW)
    ) -> Passing:
        return self.declared(scope) or choose(ways)

    def give(self, given: Any, device: str, dtype: str = "float32") -> Any:
        """A case's parameter as an argument."""
        import torch

        if isinstance(given, tuple):
            return torch.tensor(given, dtype=getattr(torch, dtype), device=device)
        return given

    def give_for_row(self, argument: Any, row: int, scope: Scope) -> Any:
        """A batch's argument, for a call on one of its rows."""
        import torch

        if not isinstance(argument, torch.Tensor):
            return argument
        own = argument[row % len(argument), None]
        return own if self.declared(scope) == PER_ROW else own.item()

    def fit(self, case: Case, scope: Scope) -> Case | None:
        changes = {}
        for name, unset in self._unset.items():
            try:
                if name in scope.keywords:
                    given = self._restated(case, name, scope)
                elif case.is_on(name):
                    return None
                else:
                    given = unset
            except _DoesNotFit:
                return None
            if given != case.given(name):
                changes[name] = given
        return case.with_parameters(changes) if changes else case

    def _restated(self, case: BatchCase, name: str, scope: Scope) -> Any:
        values, way = tuple(map(_as_in_a_tensor, case.values(name))), self.declared(scope)
        if way is None:
            is_tensor = isinstance(case.given(name), tuple)
            return values if is_tensor else next(iter(values), None)
        values = values or (case.off(name),)
        if way == PER_ROW:
            if any(value and not exact(value) for value in values):
                raise _DoesNotFit  # Only a Python number can be so small.
            return values * len(case.logits.rows) if len(values) == 1 else values
        if len(set(values)) == 1:
            return values[0]
        if SHAPE.given(scope).is_row_by_row:
            return values  # Each call gets its own row's numbers, so the rows may differ.
        raise _DoesNotFit

    def simpler(self, case: Case) -> Iterator[Case]:
        for name, unset in self._unset.items():
            given = case.given(name)
            if given != unset:
                yield case.with_parameters({name: unset})
            if isinstance(given, tuple):
                for value in list(dict.fromkeys(given))[:_MOST_VALUES_TRIED]:
                    yield case.with_parameters({name: value})

    def hints(self, scope: Scope) -> Iterator[Hint]:
        # A target of one row is given Python numbers, whatever the case holds.
        row_by_row = SHAPE.given(scope).is_row_by_row
        for name in filter(scope.keywords.__contains__, self._unset):
            if self._unset[name] is None:
                yield self._hint_for_none(name, (SCALAR,) if row_by_row else (PER_ROW, SCALAR))
            if not row_by_row:
                yield from self._hints_for_tensors(name)

    def _hint_for_none(self, name: str, ways: tuple[str, ...]) -> Form[BatchCase]:
        return Form(
            f"{name}=None",
            self.key,
            ways,
            present=lambda case: case.given(name) is None,
            telling=lambda case: case.reads_parameters,
        )

    def _hints_for_tensors(self, name: str) -> Iterator[Form[BatchCase]]:
        def is_tensor(case: BatchCase) -> bool:
            return isinstance(case.given(name), tuple)

        def is_number(case: BatchCase) -> bool:
            return isinstance(case.given(name), int | float)

        def is_one_for_all(case: BatchCase) -> bool:
            return is_tensor(case) and len(case.values(name)) != len(case.logits.rows)

        def differs_by_row(case: BatchCase) -> bool:
            # With as many rows as columns, or one column, a tensor that broadcasts the wrong way
            # goes unnoticed.
            broadcasts = case.logits.width in (1, case.rows)
            return len(set(case.values(name))) > 1 and not broadcasts and case.feels(name)

        yield Form(f"a {name} for each row", self.key, (SCALAR,), is_tensor, differs_by_row)
        yield Form(
            f"{name} as a Python number",
            self.key,
            (PER_ROW,),
            # Code that wants a value for each row may get by on one for all, but only by luck.
            present=lambda case: is_number(case) or is_one_for_all(case),
            telling=lambda case: is_number(case) and case.feels(name),
        )
        yield Form(
            f"one {name} tensor for all rows",
            self.key,
            (PER_ROW, SCALAR),
            present=is_one_for_all,
            telling=lambda case: case.rows > 1 and case.feels(name),
        )


class _DoesNotFit(Exception):
    """A parameter's values cannot be passed in the way that the target takes."""


def _as_in_a_tensor(value: float) -> float:
    """A number means the same however it is passed, unless float32 would turn it into 0."""
    return (exact(value) or value) if isinstance(value, float) else value


PARAMS = Parameters()
"""For reading the axis. A contract lists `Parameters(ItsCase)`, which knows its parameters."""
