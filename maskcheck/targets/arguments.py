"""Writes the arguments with which a wrapper calls its function."""

import re
from collections.abc import Mapping, Sequence

from maskcheck.model.contract import Signature
from maskcheck.targets.callees import Callee
from maskcheck.targets.naming import Naming
from maskcheck.targets.sources import Parameter, Source
from maskcheck.targets.spellings import named_for, surely_meant

UNKNOWN = "..."
# Parameters whose value goes without saying. LOGITS stands for the wrapper's first parameter.
_USUAL_VALUES = {
    r"(replace|fill|filter|mask)_val(ue)?": '-float("inf")',
    r"dim|axis": "-1",
    r"min_(tokens_to_)?keep": "1",
    r"vocab_size": "LOGITS.shape[-1]",
    r"batch_size": "LOGITS.shape[0]",
    r"device": "LOGITS.device",
    r"_": "None",
}


class Arguments:
    """Writes those of each call in turn, and notes which keywords of the contract they use."""

    def __init__(self, wanted: Signature, naming: Naming, function: str) -> None:
        self._wanted, self._naming, self._function = wanted, naming, function
        self.positional = list(wanted.positional)
        """The wrapper's names for them."""
        self.keywords: set[str] = set()
        self.unknown: list[str] = []
        self.has_namespace = False

    def of(self, callee: Callee, *, takes_logits: bool) -> list[str]:
        names = [one.name for one in callee.parameters]
        roles = self._roles(names, callee.source) if takes_logits else {}
        written, by_position = [], takes_logits
        for one in callee.parameters:
            value = roles.get(one.name) or self._value(one, callee.source)
            is_plain = one.name in roles or value == "None"
            by_position &= value is not None and is_plain and one.kind is not one.KEYWORD_ONLY
            if value is not None:
                is_bare = by_position or one.kind is one.POSITIONAL_ONLY
                written.append(value if is_bare else f"{one.name}={value}")
        return written

    def _roles(self, names: Sequence[str], source: Source | None) -> dict[str, str]:
        """For each parameter that takes one of the contract's positional arguments, its value."""
        items = source.items_of(names[0]) if source and len(names) == 1 else None
        if items and any(named_for(role, items) for role in self._wanted.positional):
            return {names[0]: self._packed(items, self._roles(items, None))}
        by_name = [named_for(role, names) for role in self._wanted.positional]
        left = (name for name in names if name not in by_name and not self._keyword_for(name))
        owns = [own or next(left, None) for own in by_name]
        # The name of the first parameter tells whether it takes probabilities or their logs.
        if owns in (["probs"], ["logprobs"], ["log_probs"]):
            self.positional[0] = str(owns[0])
        self.unknown += [role for role, own in zip(self.positional, owns, strict=True) if not own]
        return {own: role for own, role in zip(owns, self.positional, strict=True) if own}

    def _packed(self, items: Sequence[str], roles: Mapping[str, str]) -> str:
        return f"({', '.join(roles.get(item) or self._required(item) for item in items)},)"

    def _value(self, parameter: Parameter, source: Source | None) -> str | None:
        """None leaves it at its default."""
        name = parameter.name
        if parameter.default is not parameter.empty:
            return self._passed_on(name, parameter.default)
        # A contract gives each row's history as a list. How a tensor of them is padded varies.
        is_history = (self._keyword_for(name) or "").endswith("_tokens")
        if is_history and "list" not in str(parameter.annotation).lower():
            self.unknown.append(name)
            return UNKNOWN
        if keyword := self._passed_on(name):
            return keyword
        if source and source.ignores(name):
            return "None"
        if (
            source
            and (fields := source.attributes_of(name))
            and any(map(self._keyword_for, fields))
        ):
            self.has_namespace = True
            return f"SimpleNamespace({', '.join(f'{one}={self._required(one)}' for one in fields)})"
        if re.search(r"Optional\[|\| None$", str(parameter.annotation)):
            return "None"
        return self._required(name)

    def _required(self, name: str) -> str:
        if keyword := self._passed_on(name):
            return keyword
        for pattern, value in _USUAL_VALUES.items():
            if re.fullmatch(pattern, name):
                return value.replace("LOGITS", self.positional[0])
        self.unknown.append(name)
        return UNKNOWN

    def _passed_on(self, name: str, default: object = None) -> str | None:
        if keyword := self._keyword_for(name, default):
            self.keywords.add(keyword)
        return keyword

    def _keyword_for(self, name: str, default: object = None) -> str | None:
        if name in self._naming.parameters:
            return self._naming.keywords.get(name)
        return surely_meant(name, default, self._wanted.keywords, self._function)
