"""What the user says of a target's parameters, with `--keyword` and `--unrelated`."""

import shlex
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from maskcheck.errors import CannotCheck, unknown


@dataclass(frozen=True)
class Naming:
    keywords: Mapping[str, str] = field(default_factory=dict)
    """For a parameter of the target, the contract's keyword that it takes."""
    unrelated: tuple[str, ...] = ()
    """The parameters that take none, whatever they are called."""

    @property
    def parameters(self) -> list[str]:
        return [*self.keywords, *self.unrelated]

    def among(self, parameters: Container[str]) -> "Naming":
        """The part that is about one target. In a diff, the rest may be about the other."""
        return Naming(
            {own: keyword for own, keyword in self.keywords.items() if own in parameters},
            tuple(own for own in self.unrelated if own in parameters),
        )

    @property
    def flags(self) -> list[str]:
        pairs = [("--keyword", f"{keyword}={own}") for own, keyword in self.keywords.items()]
        pairs += [("--unrelated", own) for own in self.unrelated]
        return [word for pair in pairs for word in pair]

    @property
    def arguments(self) -> dict[str, object]:
        """The same, as the keywords of `maskcheck.check`."""
        keywords = {keyword: own for own, keyword in self.keywords.items()}
        given = {"keywords": keywords, "unrelated": list(self.unrelated)}
        return {name: value for name, value in given.items() if value}

    def to_paste(self) -> str:
        in_python = ", ".join(f"{name}={value!r}" for name, value in self.arguments.items())
        return f"{shlex.join(self.flags)}  # in Python: {in_python}"


def read_naming(keywords: Mapping[str, str], unrelated: Sequence[str]) -> Naming:
    """A keyword may have several names, with commas, since the two targets of a diff may differ."""
    if not isinstance(keywords, Mapping) or not all(isinstance(v, str) for v in keywords.values()):
        raise CannotCheck(f"keywords should be like {{'temperature': 'temp'}}, not {keywords!r}")
    meanings: dict[str, str] = {}
    for keyword, names in keywords.items():
        for own in names.split(","):
            if meanings.setdefault(own, keyword) != keyword:
                raise CannotCheck(f"{own} cannot be both {meanings[own]} and {keyword}")
            if own in unrelated:
                raise CannotCheck(f"{own} cannot be both {keyword} and unrelated")
    for own in [*meanings, *unrelated]:
        if not (isinstance(own, str) and own.isidentifier()):
            raise CannotCheck(f"{own!r} is not the name of a parameter")
    return Naming(meanings, tuple(dict.fromkeys(unrelated)))


def check_keywords(naming: Naming, keywords: Sequence[str]) -> None:
    """Refuses a keyword that the contract does not have."""
    for own, keyword in naming.keywords.items():
        if keyword not in keywords and own in keywords:
            raise CannotCheck(f"the contract's keyword comes first: --keyword {own}={keyword}")
        if keyword not in keywords:
            raise unknown("keyword", keyword, keywords)


def check_all_used(naming: Naming, parameters: Iterable[str]) -> None:
    """Refuses a name that no target has, since a mistyped one would silently do nothing."""
    parameters = list(dict.fromkeys(parameters))
    for own in naming.parameters:
        if own not in parameters:
            raise unknown(f"parameter in {shlex.join(naming.among([own]).flags)}:", own, parameters)
