"""Whole cases: a structural tag with its texts."""

import random
from collections.abc import Callable, Iterator

from hypothesis import strategies as st

from maskcheck.batch.choices import BYTES, Chooser, chooser
from maskcheck.contracts.tags.case import Slot, TagCase, Tokens, parse_tag
from maskcheck.contracts.tags.strategy import documents
from maskcheck.contracts.tags.strategy.cuts import Cuts
from maskcheck.contracts.tags.strategy.outputs import Output, Outputs
from maskcheck.kit import Scope, Stage
from maskcheck.oracle import json_text
from maskcheck.oracle.structural_tag import FreeText, Literal, Sentence, Tolerated, Value, values_of

_OUTPUTS_OF_A_DRAWN_CASE = 8
_FREE_DRAWS = 3
_EDITED_OF_EACH_KIND = 6
"""The frames of a long list of tools are alike, so only some of them get every edit."""


def write_tag(document: documents.Document) -> str:
    return json_text.spell(document).decode()


def _frames(outputs: Outputs, rng: random.Random) -> Iterator[Output]:
    """The outputs that test all but the schemas."""
    for kind in (FreeText, Tolerated, Value, Sentence, Literal):
        parts = [part for part in outputs.parts if isinstance(part, kind)]
        edited = rng.sample(parts, min(len(parts), _EDITED_OF_EACH_KIND))
        for part in parts:
            if part in edited:
                yield from outputs.around(part)
            if isinstance(part, FreeText) and part.triggered:
                yield outputs.twice(part)
    for _ in range(_FREE_DRAWS):
        yield from outputs.several_tags()


def texts_for_frames(tag: str) -> list[Tokens]:
    """Each edit of the frame, and a right call of each tool, cut in every way."""
    rng = random.Random(0)
    outputs = Outputs(parse_tag(tag), rng)
    frames = [*_frames(outputs, rng), *map(outputs.through, values_of(parse_tag(tag)))]
    texts = (text for one in frames for text in Cuts(one, outputs.markers).every_way(rng))
    return list(dict.fromkeys(texts))


def texts_for_values(tag: str) -> Iterator[tuple[Tokens, Slot]]:
    """Each value is cut into bytes, which shows just where it is stopped."""
    outputs = Outputs(parse_tag(tag), random.Random(0))
    for index, part in enumerate(values_of(parse_tag(tag))):
        for output, place in outputs.with_each_value(part):
            text = Cuts(output, outputs.markers).at_triggers(bytewise=place)
            yield text, Slot(index, place.start, place.stop)


def drawn_case(tag: str, seed: int) -> TagCase:
    rng = random.Random(seed)
    outputs = Outputs(parse_tag(tag), rng)
    frames = list(_frames(outputs, rng))
    chosen = rng.sample(frames, min(len(frames), _OUTPUTS_OF_A_DRAWN_CASE))
    texts = (text for one in chosen for text in Cuts(one, outputs.markers).every_way(rng))
    return TagCase(tag, tuple(dict.fromkeys(texts)))


def _cases(make: Callable[[Chooser], documents.Document]) -> st.SearchStrategy[TagCase]:
    @st.composite
    def cases(draw: st.DrawFn) -> TagCase:
        choose = chooser(draw)
        return drawn_case(write_tag(make(choose)), choose(BYTES))

    return cases()


def stages(scope: Scope) -> list[Stage[TagCase]]:
    return [
        Stage("legacy", _cases(documents.drawn_legacy), 0.5),
        Stage("newer", _cases(documents.drawn_newer), 0.5),
    ]


def structural_tag_cases() -> st.SearchStrategy[TagCase]:
    """Small structural tags of both forms, each with texts on both sides of it."""
    return _cases(documents.drawn_legacy) | _cases(documents.drawn_newer)
