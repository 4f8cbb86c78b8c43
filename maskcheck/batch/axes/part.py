"""Which part is the answer, where a target returns several things, such as (tokens, probs)."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from maskcheck.batch.axis import Axis
from maskcheck.model.forms import AUTO
from maskcheck.model.scope import Scope

_WHOLE = "whole"
_PLACES = tuple(map(str, range(8)))


def parts_of(returned: Any) -> list[Any]:
    """The items of a tuple, or the values of a dict or a dataclass. Nothing else has parts."""
    if isinstance(returned, tuple):
        return list(returned)
    if isinstance(returned, Mapping):
        return list(returned.values())
    if dataclasses.is_dataclass(returned):
        return [getattr(returned, field.name) for field in dataclasses.fields(returned)]
    return []


class Part(Axis):
    key = "part"
    is_form = True
    values = (
        (AUTO, ""),
        (_WHOLE, "all that it returns is the answer"),
        (_PLACES[0], "the answer is at this place in a tuple, a dict or a dataclass"),
        *((place, "") for place in _PLACES[1:]),
    )
    if_unlisted = _WHOLE

    def candidates(self, count: int) -> tuple[str, ...]:
        return _PLACES[:count]

    def is_chosen(self, scope: Scope) -> bool:
        return self.of(scope) in _PLACES

    def take(self, returned: Any, scope: Scope) -> Any:
        """Where there is no such part, all that was returned stands for the answer."""
        parts = dict(zip(_PLACES, parts_of(returned), strict=False))
        return parts.get(self.of(scope), returned)

    def note(self, value: str) -> str:
        return f"only item {value} of what it returns is judged" if value in _PLACES else ""


PART = Part()
