"""What a tag's schema makes of a piece of text."""

import functools
from dataclasses import dataclass

from maskcheck.constraints.validator.lazy import validator_for
from maskcheck.constraints.verdict import usual
from maskcheck.oracle import json_text
from maskcheck.oracle.json_schema import Breach, Place


@dataclass(frozen=True)
class Standing:
    is_allowed: bool
    """It is valid, or no verdict can be given on it."""
    is_owed: bool = False
    """It is valid, and in one of the two usual spellings."""
    is_compact: bool = False
    is_spaced: bool = False
    breaches: tuple[Breach, ...] = ()
    decisive: frozenset[Place] = frozenset()
    """Each of these alone keeps it from being valid."""


@functools.lru_cache(maxsize=2**14)
def standing(schema: str, text: bytes) -> Standing:
    validator = validator_for(schema)
    try:
        try:
            value = json_text.parse(text)
        except ValueError:
            return Standing(is_allowed=False)
        breaches, decisive = validator.examine(value)
        compact = json_text.spell(value)
        return Standing(
            is_allowed=not breaches,
            is_owed=not breaches and not usual.liberties(validator, text, value),
            is_compact=text == compact,
            is_spaced=text == json_text.spaced(compact),
            breaches=tuple(breaches),
            decisive=frozenset(decisive),
        )
    except json_text.Undecided:
        return Standing(is_allowed=True)
