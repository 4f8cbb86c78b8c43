"""The formats of real models, and the awkward ones, each with all of its texts."""

from collections.abc import Iterator

from maskcheck.contracts.tags.case import TagCase
from maskcheck.contracts.tags.strategy import documents
from maskcheck.contracts.tags.strategy.cases import texts_for_frames, texts_for_values, write_tag
from maskcheck.contracts.tags.strategy.documents import (
    FUNCTION,
    SCHEMAS,
    after_reasoning,
    legacy,
    newer,
    separated,
    tools_in,
    triggered,
)
from maskcheck.kit import Scope

# Each takes one of the two usual spellings of JSON.
PROBES = tuple(
    TagCase(write_tag(document), ((b"<function=get>", value, b"</function>"),))
    for document in (legacy(tools_in(FUNCTION, 1)), newer(triggered(tools_in(FUNCTION, 1))))
    for value in (b'{"city":"a"}', b'{"city": "a"}')
)


def _documents() -> Iterator[documents.Document]:
    yield legacy(tools_in(FUNCTION))
    yield from (legacy(tools_in(style, 1)) for style in documents.STYLES[1:])
    yield legacy([(FUNCTION, "get", SCHEMAS[4]), (documents.ONE_BYTE, "add", SCHEMAS[3])])
    one_tool = tools_in(FUNCTION, 1)
    yield newer(after_reasoning(triggered(tools_in(documents.TOOL_CALL, 1), excludes=["<think>"])))
    yield newer(after_reasoning(triggered(one_tool, at_least_one=True), begin=""))
    yield newer(triggered(one_tool, stop_after_first=True))
    yield newer(separated(one_tool, at_least_one=True))


def aimed_cases(scope: Scope) -> Iterator[TagCase]:
    for tag in map(write_tag, _documents()):
        with_values = (text for text, _ in texts_for_values(tag))
        yield TagCase(tag, (*with_values, *texts_for_frames(tag)))
