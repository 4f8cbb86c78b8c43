"""Simpler cases: fewer texts, a tag with fewer tools, and a text with fewer tokens."""

import contextlib
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from maskcheck.contracts.tags.case import TagCase, Tokens
from maskcheck.oracle import json_text

_LISTS_OF_TAGS = ("structures", "tags")


def simpler(case: TagCase) -> Iterator[TagCase]:
    case = replace(case, slots=())
    if len(case.texts) > 1:
        yield from (replace(case, texts=fewer) for fewer in _without_a_run(case.texts) if fewer)
    for document in _smaller(json_text.parse(case.tag.encode())):
        with contextlib.suppress(ValueError):
            yield replace(case, tag=json_text.spell(document).decode())
    if len(case.texts) <= 2:  # The second may be there for a token that it adds.
        for index, text in enumerate(case.texts):
            for other in _simpler_texts(text):
                with contextlib.suppress(ValueError):
                    yield replace(
                        case, texts=(*case.texts[:index], other, *case.texts[index + 1 :])
                    )


def _without_a_run(items: tuple[Any, ...]) -> Iterator[tuple[Any, ...]]:
    """Without a half, then without a quarter, and so on."""
    length = len(items)
    while length > 1:
        length = (length + 1) // 2
        for start in range(0, len(items), length):
            yield items[:start] + items[start + length :]


def _simpler_texts(text: Tokens) -> Iterator[Tokens]:
    yield from (text[:count] for count in range(min(len(text), 64)))
    yield from _without_a_run(text)
    for index in range(len(text) - 1):
        yield (*text[:index], text[index] + text[index + 1], *text[index + 2 :])


def _smaller(node: Any) -> Iterator[Any]:
    """The node with one tag, or one element, less somewhere in it. Schemas stay as they are."""
    if isinstance(node, list):
        for index, item in enumerate(node):
            yield from ([*node[:index], one, *node[index + 1 :]] for one in _smaller(item))
    if not isinstance(node, dict):
        return
    for key, held in node.items():
        if key in (*_LISTS_OF_TAGS, "elements"):
            for fewer in _without_a_run(tuple(held)):
                yield _with_needed_triggers({**node, key: list(fewer)}, key)
        if key in (*_LISTS_OF_TAGS, "elements", "format", "content"):
            yield from ({**node, key: one} for one in _smaller(held))


def _with_needed_triggers(node: dict[str, Any], key: str) -> dict[str, Any]:
    if "triggers" not in node:
        return node
    begins = [tag["begin"] for tag in node[key]]
    needed = [one for one in node["triggers"] if any(begin.startswith(one) for begin in begins)]
    return {**node, "triggers": needed}
