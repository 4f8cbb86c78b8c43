"""What a structural tag means, on texts whose verdicts are written out."""

import pytest

from maskcheck.contracts.tags.case import parse_tag
from maskcheck.contracts.tags.judge import COMPACT, allowed_prefixes, owed_prefixes
from maskcheck.contracts.tags.strategy.cases import write_tag
from maskcheck.contracts.tags.strategy.documents import (
    Style,
    after_reasoning,
    legacy,
    newer,
    separated,
    triggered,
)

NUMBER = [(Style("<<f", "<<fNAME>", "</f>"), "", {"type": "integer"})]
STRING = [(Style("@", "@NAME", ";"), "", {"type": "string"})]
A, B = ({"type": "const_string", "value": letter} for letter in "ab")
OWED, ALLOWED, WRONG = (True, True), (False, True), (False, False)


@pytest.mark.parametrize(
    ("document", "verdicts"),
    [
        (
            legacy(NUMBER),
            {
                OWED: [b"", b"a <<", b"</f>", b"<<<f>12</f>x<<f>3</f>"],
                ALLOWED: [b"\xff", b"<<f> 1\n</f>"],
                WRONG: [b"<<<f", b"<<f>1", b"<<f></f>", b"<<f>1.5</f>", b"<<f>1</f><<f>x</f>"],
            },
        ),
        (legacy(STRING), {OWED: [b'@"@;";'], WRONG: [b'@"a;', b'@"a";@']}),
        (
            newer(triggered(NUMBER, at_least_one=True)),
            {OWED: [b"<<f>1</f>x"], ALLOWED: [b"x<<f>1</f>"], WRONG: [b"", b"x"]},
        ),
        (
            newer(triggered(NUMBER, stop_after_first=True, excludes=["no"])),
            {OWED: [b"n", b"x<<f>1</f>"], WRONG: [b"no", b"no<<f>1</f>", b"<<f>1</f>x"]},
        ),
        (
            newer(after_reasoning(triggered(NUMBER))),
            {
                OWED: [b"<think><<f oops</think>", b"<think></</think></think>"],
                WRONG: [b"x", b"<think>x", b"<think></think><<f oops</think>"],
            },
        ),
        (
            newer(separated(NUMBER)),
            {OWED: [b"", b"<<f>1</f>\n<<f>2</f>"], WRONG: [b"<<f>1</f>\n", b"<<f>1</f><<f>2</f>"]},
        ),
        (
            newer({"type": "repeat", "min": 2, "max": 3, "content": A}),
            {OWED: [b"aa", b"aaa"], WRONG: [b"a", b"aaaa"]},
        ),
        (
            newer({"type": "plus", "content": {"type": "or", "elements": [A, B]}}),
            {OWED: [b"b", b"aba"], WRONG: [b"", b"ac"]},
        ),
        (
            newer({"type": "sequence", "elements": [{"type": "regex", "pattern": r"\d+"}, A]}),
            {OWED: [b"12a"], ALLOWED: ["\u0663a".encode()], WRONG: [b"a", b"1", b"1b"]},
        ),
        (
            newer({"type": "grammar", "grammar": 'root ::= "(" root? ")"'}),
            {OWED: [b"(())"], WRONG: [b"(()", b"())"]},
        ),
        (
            newer({"type": "star", "content": {"type": "optional", "content": A}}),
            {OWED: [b"", b"aaa"], WRONG: [b"b"]},
        ),
    ],
)
def test_a_text_is_owed_allowed_or_wrong(document, verdicts):
    tag = write_tag(document)
    for verdict, texts in verdicts.items():
        for text in texts:
            owed, allowed = owed_prefixes(tag, text, COMPACT), allowed_prefixes(tag, text).allowed
            assert (len(text) in owed, len(text) in allowed) == verdict, text
            # One reading of a text stands for a reading of each of its prefixes.
            for end in range(len(text)):
                assert (end in allowed) == (end in allowed_prefixes(tag, text[:end]).allowed)


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        (newer({"type": "token", "token": 3}), "#/format has the type 'token'"),
        (newer({"type": "json_schema", "json_schema": {}, "style": "qwen_xml"}), "'qwen_xml'"),
        (newer({"type": "json_schema", "json_schema": {}, "any_order": True}), "'any_order'"),
        (newer({"type": "any_text", "max_tokens": 0}), "'max_tokens'"),
        (newer({"type": "sequence", "elements": [A, {"type": "tag"}]}), "elements/1/begin"),
        (legacy(NUMBER) | {"triggers": ["<g"]}, "no trigger starts '<<f>'"),
        (legacy(NUMBER) | {"triggers": ["<<f", "<g"]}, "'<g' starts no tag"),
        (legacy(NUMBER) | {"triggers": ["<<f", "<"]}, "inside another"),
        ({"structures": [], "triggers": []}, "#/structures is empty"),
        ({"type": "structural_tag"}, "#/format is missing"),
    ],
)
def test_what_is_not_understood_is_refused_with_its_place(document, cause):
    with pytest.raises(ValueError, match=cause):
        parse_tag(write_tag(document))
