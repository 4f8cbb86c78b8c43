"""Text that cannot be known without running something.

It is carried as a plain word that spells out its cause. That word survives the shell's quoting and
splitting, Hydra's grammar and interpolation, so it matters only if it lands in a setting that is
read.
"""

import re

_MARK = re.compile(r"__unknown_((?:[0-9a-f]{2})+)__")
_SEVERAL_WORDS = "\0"
"""Put before the cause of text that may hold spaces."""


def mark(cause: str, *, several_words: bool = False) -> str:
    """`several_words` is for text that a shell may split, such as the contents of a file."""
    spelt = _SEVERAL_WORDS + cause if several_words else cause
    return f"__unknown_{spelt.encode(errors='replace').hex()}__"


def may_be_several_words(text: str) -> bool:
    return bool(re.search(rf"[ \t\n]|__unknown_{_SEVERAL_WORDS.encode().hex()}", text))


def cause(value: object) -> str | None:
    """Why a value is not known, or None if it is."""
    found = _MARK.search(value) if isinstance(value, str) else None
    if not found:
        return None
    return bytes.fromhex(found[1]).decode(errors="replace").removeprefix(_SEVERAL_WORDS)


def known_start(text: str) -> str:
    """The text up to its first unknown part."""
    return _MARK.split(text, maxsplit=1)[0]


def without_last(text: str) -> str:
    """The text without an unknown part that ends it."""
    return re.sub(f"{_MARK.pattern}$", "", text)


def shown(text: str) -> str:
    """The text as it is printed."""
    return _MARK.sub("...", text)
