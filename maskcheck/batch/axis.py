"""An axis: one way in which a batch can vary, or in which a target can be called."""

import copy
import dataclasses
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

from maskcheck.batch.logits import Logits
from maskcheck.model.contract import Option
from maskcheck.model.hints import Allowance, Form
from maskcheck.model.scope import Scope

Hint = Form[Any] | Allowance[Any]
SomeAxis = TypeVar("SomeAxis", bound="Axis")


class Axis:
    """A domain key, and all that follows from its value. Each method does nothing by default."""

    key: str
    values: tuple[tuple[str, str], ...]
    """Each value, with a sentence for the help or an empty one. The default comes first."""
    if_unlisted = ""
    """The value for a contract that does not list the axis, where that is not the default."""
    many = False
    """Several values may be given, with commas."""
    widens = False
    """The other values add to the default's input. Those of most axes take from it."""
    is_form = False
    """It says only how a target is called or read, and leaves the cases as they are."""

    @property
    def default(self) -> str:
        return self.values[0][0]

    @property
    def option(self) -> Option:
        summary = "; ".join(f"{value}: {words}" for value, words in self.values if words)
        return Option(tuple(dict(self.values)), summary, self.many, self.widens, self.is_form)

    def of(self, scope: Scope) -> str:
        """Its value in one check."""
        return scope.domain.get(self.key) or self.if_unlisted or self.default

    def at(self, value: str, scope: Scope) -> Scope:
        """The same scope, with the axis at this value."""
        return dataclasses.replace(scope, domain={**scope.domain, self.key: value})

    def widening_from(self: SomeAxis, narrow: str) -> SomeAxis:
        """The axis for a contract whose targets get the wider input only if they ask for it."""
        axis = copy.copy(self)
        axis.values = tuple(sorted(self.values, key=lambda entry: entry[0] != narrow))
        axis.widens = True
        return axis

    def narrow(self, scope: Scope) -> Scope:
        """The scope, with what this axis's value rules out on other axes."""
        return scope

    def fit(self, case: Any, scope: Scope) -> Any | None:
        """The case, restated within the axis's value. None if that would change its meaning."""
        return case

    def hints(self, scope: Scope) -> Iterable[Hint]:
        """What a correct target may not support. The runner tries each before it hints."""
        return ()

    def aimed(self, scope: Scope) -> Iterable[Logits]:
        """Batches that every seed runs. The contract puts a plain case around each."""
        return ()

    def variants(self, case: Any, scope: Scope) -> Iterable[Any]:
        """Other ways to make the same call. Some drawn cases take one, and the uneven take each."""
        return ()

    def show(self, case: Any) -> Iterable[str]:
        """Lines for what a variant does, which the case itself does not show."""
        return ()

    def simpler(self, case: Any) -> Iterable[Any]:
        """The case at plainer values of this axis."""
        return ()

    def note(self, value: str) -> str:
        """What to tell the user of a value that was recognised. Nothing for the usual one."""
        return ""


class Inside(Axis):
    """An axis of a case that another case holds in one of its fields."""

    def __init__(self, field: str, axis: Axis) -> None:
        self.field, self.axis = field, axis
        self.key, self.values = axis.key, axis.values
        self.many, self.widens = axis.many, axis.widens

    def narrow(self, scope: Scope) -> Scope:
        return self.axis.narrow(scope)

    def aimed(self, scope: Scope) -> Iterable[Logits]:
        return self.axis.aimed(scope)

    def fit(self, case: Any, scope: Scope) -> Any | None:
        part = self.axis.fit(self._part(case), scope)
        return None if part is None else self._with_part(case, part)

    def simpler(self, case: Any) -> Iterator[Any]:
        return (self._with_part(case, part) for part in self.axis.simpler(self._part(case)))

    def variants(self, case: Any, scope: Scope) -> Iterator[Any]:
        return (self._with_part(case, part) for part in self.axis.variants(self._part(case), scope))

    def show(self, case: Any) -> Iterable[str]:
        return self.axis.show(self._part(case))

    def hints(self, scope: Scope) -> Iterator[Hint]:
        return map(self._on_the_whole, self.axis.hints(scope))

    def _on_the_whole(self, hint: Hint) -> Hint:
        if isinstance(hint, Allowance):
            return dataclasses.replace(
                hint, may_explain=lambda case, fault: hint.may_explain(self._part(case), fault)
            )
        return dataclasses.replace(
            hint,
            present=lambda case: hint.present(self._part(case)),
            telling=lambda case: hint.telling(self._part(case)),
        )

    def _part(self, case: Any) -> Any:
        return getattr(case, self.field)

    def _with_part(self, case: Any, part: Any) -> Any:
        # An unchanged case is kept, with the arrays that it has already expanded.
        return case if part is self._part(case) else dataclasses.replace(case, **{self.field: part})
