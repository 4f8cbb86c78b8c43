"""The domain keys of json-schema."""

from maskcheck.batch.axis import Axis
from maskcheck.batch.listing import Axes
from maskcheck.contracts.schemas.case import SchemaCase
from maskcheck.kit import Scope
from maskcheck.oracle import json_schema

LIBERTIES = (
    *("whitespace", "key-order", "exponents", "unlisted"),
    *("short-tuples", "substrings", "untyped"),
)
"""What a text may do that is owed only if the domain key `owed` says so."""


class Unsupported(Axis):
    key = "unsupported"
    values = (
        (
            "none",
            "the target must enforce every keyword, unless you name those that it is "
            "documented not to enforce",
        ),
        *((feature, "") for feature in json_schema.FEATURES),
    )
    many = True

    def features(self, scope: Scope) -> list[str]:
        return [name for name in self.of(scope).split(",") if name != "none"]

    def fit(self, case: SchemaCase, scope: Scope) -> SchemaCase | None:
        return (
            case if case.given or not json_schema.uses(case.parsed, self.features(scope)) else None
        )


class Owed(Axis):
    key = "owed"
    values = (
        (
            "usual",
            "the target must allow only the usual way to write a valid value, and you can "
            "name more ways, with commas",
        ),
        *((liberty, "") for liberty in LIBERTIES),
    )
    many = widens = True

    def liberties(self, scope: Scope) -> set[str]:
        return set(self.of(scope).split(","))


UNSUPPORTED, OWED = Unsupported(), Owed()
AXES: Axes[SchemaCase] = Axes((UNSUPPORTED, OWED))
