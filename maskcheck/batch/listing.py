"""The axes that a contract lists."""

import dataclasses
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from maskcheck.batch.axis import Axis, Hint
from maskcheck.model.contract import Domain
from maskcheck.model.forms import Ask, Recognised
from maskcheck.model.hints import Form
from maskcheck.model.scope import Scope

Case = TypeVar("Case")


@dataclass(frozen=True)
class Axes(Generic[Case]):
    listed: tuple[Axis, ...]
    """A case is fitted to them in this order."""
    within_keywords: Callable[[Case, Scope], Case | None] = lambda case, scope: case
    """Restates a case for a target that lacks some keywords. `Parameters` sees to its own."""
    is_telling: Callable[[Case], bool] = lambda case: True
    """Whether a pass on this case says anything of the input that the target handles."""

    def scope(
        self,
        domain: Mapping[str, str] | None,
        keywords: Iterable[str] = (),
        nightly: bool = False,
        world_size: int = 1,
    ) -> Scope:
        """The scope for the arguments of a public strategy."""
        options = {axis.key: axis.option.values for axis in self.listed}
        for key, value in (domain or {}).items():
            if key not in options:
                raise ValueError(f"unknown domain key {key!r}; choose from: {', '.join(options)}")
            if not set(value.split(",")) <= set(options[key]):
                raise ValueError(f"unknown {key} {value!r}; choose from: {', '.join(options[key])}")
        full = {axis.key: axis.default for axis in self.listed} | dict(domain or {})
        profile: Any = "nightly" if nightly else "quick"
        return self.narrow(Scope(full, frozenset(keywords), frozenset(), profile, world_size))

    def narrow(self, scope: Scope) -> Scope:
        """The scope, with what the value of each axis rules out on the others."""
        for axis in self.listed:
            scope = axis.narrow(scope)
        return scope

    def fit(self, case: Case, scope: Scope) -> Case | None:
        scope = self.narrow(scope)
        fitted = self.within_keywords(case, scope)
        for axis in self.listed:
            if fitted is None:
                break
            fitted = axis.fit(fitted, scope)
        return fitted

    def variants(self, case: Case, scope: Scope) -> list[Case]:
        return [variant for axis in self.listed for variant in axis.variants(case, scope)]

    def hints(self, scope: Scope) -> Iterator[Hint]:
        for axis in self.listed:
            for hint in axis.hints(scope):
                yield self._only_if_telling(hint) if isinstance(hint, Form) else hint

    def _only_if_telling(self, form: Form[Case]) -> Form[Case]:
        def telling(case: Case) -> bool:
            return self.is_telling(case) and form.telling(case)

        return dataclasses.replace(form, telling=telling)

    def domain(self, recognise: Callable[[Ask, Scope], Recognised] | None = None) -> Domain[Case]:
        domain = Domain({axis.key: axis.option for axis in self.listed}, self.fit, self.hints)
        return dataclasses.replace(domain, recognise=recognise) if recognise else domain
