"""The echo probe: a second tiny model, which recites any text that its prompt holds.

Under a schema or a grammar it still wants the next byte of that text at each step. So the text
comes back whole just if the server's masks allow it, and a server can be offered texts as a
matcher can. Each attention head copies the byte at one fixed distance, and the prompt is padded so
that one of those distances leads to the text.
"""

START, END = "\x02", "\x03"
"""The first character of a prompt, and its padding. The model says its end token for the second."""
PADDED_LENGTHS = (48, 160, 520, 1800)
"""One for each head. Each is over twice the last, so the further heads reach no text."""
_SPARE = 4
LONGEST_TEXT = PADDED_LENGTHS[-1] - _SPARE


def can_recite(text: bytes) -> bool:
    """It must fit in a JSON request, and be cut into single bytes. Two NULs make one token."""
    is_utf8 = text.decode(errors="ignore").encode() == text
    return is_utf8 and len(text) <= LONGEST_TEXT and {0, ord(START), ord(END)}.isdisjoint(text)


def prompt_for(text: bytes) -> str:
    length = next(length for length in PADDED_LENGTHS if len(text) + _SPARE <= length)
    return START + text.decode() + END * (length - len(text))
