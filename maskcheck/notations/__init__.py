"""From a grammar as its author wrote it, in any notation, to what the oracle makes of it."""

from maskcheck.notations.grammar import Grammar
from maskcheck.notations.reading import MAX_CHARACTERS, Notation, notation_of, read

__all__ = ["MAX_CHARACTERS", "Grammar", "Notation", "notation_of", "read"]
