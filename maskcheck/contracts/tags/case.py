"""The case of structural-tag: a structural tag, and texts that are cut into tokens."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass

from maskcheck.batch.vocabulary import MAX_TOKEN_BYTES, Vocabulary
from maskcheck.constraints.limits import MAX_SCHEMA_BYTES, check_depth
from maskcheck.constraints.schemas import parse_schema
from maskcheck.notations import Grammar, read
from maskcheck.oracle import json_text, structural_tag
from maskcheck.oracle.structural_tag import Part, Sentence, Value

Tokens = tuple[bytes, ...]
"""A text, as the bytes of each of its tokens."""

MAX_TEXTS = 4000
MAX_TOKENS = 2**18
"""Of all the texts of a case."""
_MAX_PARTS = 2000
_TOKENS_IN_A_UNIT_OF_COST = 500
_TAG_SHOWN = 400
_PADDING = 3


def grammar_of(part: Sentence) -> Grammar:
    return read(part.source, part.notation)


@functools.lru_cache(maxsize=64)
def parse_tag(text: str) -> Part:
    """Raises ValueError for a structural tag that is malformed, too large or not understood."""
    if len(text) > MAX_SCHEMA_BYTES:
        raise ValueError(f"a structural tag may have at most {MAX_SCHEMA_BYTES >> 20} MiB")
    try:
        document = json_text.parse(text.encode())
    except json_text.Undecided as error:
        raise ValueError(str(error)) from None
    check_depth(document)
    root = structural_tag.read(document)
    for count, part in enumerate(structural_tag.walk(root)):
        if count == _MAX_PARTS:
            raise ValueError(f"a structural tag may have at most {_MAX_PARTS} parts")
        if isinstance(part, Value):
            parse_schema(part.schema)
        elif isinstance(part, Sentence):
            try:
                grammar_of(part)
            except ValueError as error:
                raise ValueError(f"in {part.source!r:.60}, {error}") from None
    return root


@dataclass(frozen=True)
class Slot:
    """Where a text has the value that it tests. The rest of that text is right."""

    value: int
    """Which of the tag's schemas it is held to."""
    start: int
    end: int


@dataclass(frozen=True)
class TagCase:
    tag: str
    """As JSON text, which is how the target gets it."""
    texts: tuple[Tokens, ...]
    """Each is followed, token by token, for as long as the masks allow. They need not be valid."""
    given: bool = False
    """The tag is the user's."""
    slots: tuple[Slot, ...] = ()
    """For the first texts. They give each keyword of the user's schemas its verdict."""

    def __post_init__(self) -> None:
        schemas = range(len(structural_tag.values_of(self.root)))
        if not all(slot.value in schemas for slot in self.slots):
            raise ValueError("a slot should name one of the tag's schemas")
        if len(self.texts) > MAX_TEXTS or sum(map(len, self.texts)) > MAX_TOKENS:
            raise ValueError(f"at most {MAX_TEXTS} texts, of {MAX_TOKENS} tokens, are allowed")
        if not all(0 < len(token) <= MAX_TOKEN_BYTES for text in self.texts for token in text):
            raise ValueError(f"a token should have from 1 to {MAX_TOKEN_BYTES} bytes")

    @property
    def root(self) -> Part:
        return parse_tag(self.tag)

    @property
    def vocabulary(self) -> Vocabulary:
        """Every byte, each trigger, the tokens of the texts, and a stop token."""
        single_bytes = (bytes([byte]) for byte in range(256))
        used = dict.fromkeys(token for text in self.texts for token in text)
        if self.given:
            # A trained vocabulary has the starts of its tokens. A fault that needs a sparse one
            # says nothing about the user's tag.
            used |= dict.fromkeys(token[:end] for token in used for end in range(2, len(token)))
        spelled = dict.fromkeys([*single_bytes, *structural_tag.triggers_of(self.root), *used])
        return Vocabulary((*spelled, b""), (len(spelled),), len(spelled) + 1 + _PADDING)

    @property
    def cost(self) -> int:
        return 1 + sum(map(len, self.texts)) // _TOKENS_IN_A_UNIT_OF_COST

    def show(self) -> Iterator[str]:
        is_long = len(self.tag) > _TAG_SHOWN
        yield f"tag {self.tag[:_TAG_SHOWN]}{' ... (see the case file)' if is_long else ''}"
