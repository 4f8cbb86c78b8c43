"""The default vocabulary, which is small but has the hard features of real ones."""

import functools
from collections.abc import Iterable, Iterator

from maskcheck.batch.vocabulary import Vocabulary

_SPANNING_PUNCTUATION = (
    *('{"', '":', '":"', '": "', '",', '","', '", "', '"}', '"]', '["', '":[', '":{"', '"},', '""'),
    *("{}", "[]", "}}", "]}", "}]", "],", "},{", ", ", ": ", "  ", "\n\n", 'a"', '"a', '."', "0,"),
    *("1}", ",1", ":1", ":-", '\\"', "\\\\", "\\n", "\\u", "u00", '\\",', "\t\t", "a\n"),
)
_WORDS = (
    *("true", "false", "null", "tr", "ue", "nu", "ll", " true", "NaN", "ab", "aa", "aaa", " a"),
    *("10", "12", "00", "61", "99", "100", "255", ".5", "0.", "75", "-1", "e+", "é", "éé", "€"),
)
# Parts of €, of 😀 and of é, with and without what comes before or after them.
_PARTS_OF_CHARACTERS = (b"\xe2\x82", b"\xf0\x9f", b"\x98\x80", b"a\xc3", b'\xa9"', b"\xed\xa0")
_PADDING = 5


def _default() -> Vocabulary:
    words = [word.encode() for word in (*_SPANNING_PUNCTUATION, *_WORDS)]
    single_bytes = [bytes([byte]) for byte in range(256)]
    tokens = (b"", *single_bytes, *words, *_PARTS_OF_CHARACTERS, b"</s>", b"")
    return Vocabulary(tokens, (len(tokens) - 2,), len(tokens) + _PADDING)


DEFAULT = _default()


class Index:
    """Looks tokens up by their bytes. A set of tokens is an int, with a bit for each."""

    def __init__(self, words: Vocabulary) -> None:
        self.words = words
        self.by_bytes = {
            spelling: token
            for token, spelling in enumerate(words.tokens)
            if spelling and token not in words.stop_tokens
        }
        self._prefixes = {one[:end] for one in self.by_bytes for end in range(1, len(one) + 1)}
        self.everything = (1 << words.size) - 1
        self.stops = self._bits(words.stop_tokens)
        self.text = self._bits(words.spelled) & ~self.stops
        self.special = self.everything & ~self.text & ~self.stops
        self.whitespace = self._bits(t for one, t in self.by_bytes.items() if one.isspace())
        self.single = self._bits(t for one, t in self.by_bytes.items() if len(one) == 1)
        # Tokens with an escape, a control character or a part of a character in them.
        self.awkward = self._bits(
            token
            for one, token in self.by_bytes.items()
            if b"\\" in one or min(one) < 0x20 or max(one) > 0x7E
        )

    def _bits(self, tokens: Iterable[int]) -> int:
        row = bytearray(-(-self.words.size // 8))
        for token in tokens:
            row[token // 8] |= 1 << token % 8
        return int.from_bytes(row, "little")

    def spelling(self, text: bytes, start: int) -> Iterator[int]:
        """The tokens that `text` goes on with at `start`, the shortest first."""
        for end in range(start + 1, len(text) + 1):
            if text[start:end] not in self._prefixes:
                return
            if text[start:end] in self.by_bytes:
                yield self.by_bytes[text[start:end]]


index_of = functools.lru_cache(maxsize=4)(Index)
