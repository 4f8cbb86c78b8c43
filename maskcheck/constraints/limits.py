"""The largest input that is read. Anything past a limit is refused before any work is done."""

from typing import Any

MAX_FILE_BYTES = 8 << 20
"""Indentation, and the rest of a request, do not count towards a schema's own limit."""
MAX_SCHEMA_BYTES = 1 << 20
MAX_PARTS = 10_000
"""Twice the number of properties that OpenAI's API takes."""
MAX_DEPTH = 64
MAX_CONSTRAINTS = 256
"""Of different ones in a file. It is twice the number of tools that OpenAI's API takes."""
MAX_TEXTS = 2000
"""That are offered at one time."""
MAX_TEXT_BYTES = 128 << 10


def check_depth(value: Any) -> None:
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        holders = [one for one in level if isinstance(one, dict | list)]
        level = [v for one in holders for v in (one.values() if isinstance(one, dict) else one)]
        if not level:
            return
    raise ValueError(f"it is nested more than {MAX_DEPTH} deep")
