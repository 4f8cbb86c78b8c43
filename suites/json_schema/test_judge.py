"""The parser, the validator and the rule for which texts are owed, on values worked out by hand."""

import json
import socket

import pytest

from maskcheck.constraints.texts.instances import texts_for
from maskcheck.constraints.validator import patterns
from maskcheck.constraints.validator.lazy import check_schema, validator_for
from maskcheck.constraints.verdict import usual
from maskcheck.constraints.verdict.outcome import Attempt, Outcome
from maskcheck.constraints.verdict.readings import readings
from maskcheck.oracle.json_text import Undecided, parse, spaced, spell


@pytest.mark.parametrize(
    "text",
    [
        b"",
        b"NaN",
        b"-Infinity",
        b"01",
        b"1.",
        b'"\t"',
        b'"\\x"',
        b"[1,]",
        b"1 1",
        b'"\xed\xa0\x80"',
    ],
)
def test_what_is_not_json_does_not_parse(text):
    with pytest.raises(ValueError):  # noqa: PT011
        parse(text)


def test_spellings():
    text = '{"a,:":[1,0.70,"é\\n"]}'.encode()
    assert spell(parse(text)) == text
    assert spaced(text) == '{"a,:": [1, 0.70, "é\\n"]}'.encode()


def broken(schema, text):
    return [one.keyword for one in validator_for(json.dumps(schema)).breaches(parse(text.encode()))]


DRAFT_7 = {"$schema": "http://json-schema.org/draft-07/schema#"}
LATEST = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
BESIDE = {"$ref": "#/definitions/x", "maximum": 1, "definitions": {"x": {}}}


@pytest.mark.parametrize(
    ("schema", "text", "keywords"),
    [
        ({"multipleOf": 0.1}, "0.3", []),
        ({"multipleOf": 0.1}, "0.35", ["multipleOf"]),
        ({"maximum": 0.75}, "0.75000000000000000001", ["maximum"]),
        ({"type": "integer"}, "1.0", []),
        ({"type": "integer"}, "true", ["type"]),
        ({"maxLength": 1}, '"\\ud83d\\ude00"', []),
        ({"pattern": "^a$"}, '"a\\n"', ["pattern"]),
        ({"pattern": "^[$]\\$$"}, '"$$"', []),
        ({"anyOf": [{"type": "integer", "minimum": 1}, {"type": "null"}]}, "0", ["minimum"]),
        ({"anyOf": [{"type": "integer"}, {"type": "null"}]}, '""', ["anyOf"]),
        ({"anyOf": [{"type": "integer"}, False]}, '""', ["anyOf"]),
        ({"anyOf": [{"type": "integer", "minimum": 1}, False]}, "0", ["minimum"]),
        ({"oneOf": [{"$ref": "#/x"}, False], "x": False}, "0", ["oneOf"]),
        ({"properties": {"a": False, "b": True}}, '{"a":1,"b":1}', ["false"]),
        ({"dependencies": {"a": ["b"]}}, '{"a":1}', ["dependencies"]),
        (LATEST | {"dependencies": {"a": ["b"]}}, '{"a":1}', []),
        ({"items": [{}], "additionalItems": False}, "[1,2]", ["additionalItems"]),
        ({"propertyNames": {"pattern": "^a"}}, '{"b":1}', ["propertyNames"]),
        ({"patternProperties": {"^a": {}}, "additionalProperties": False}, '{"ab":1}', []),
        ({"format": "date"}, '"soon"', []),
        (BESIDE, "2", ["maximum"]),
        (DRAFT_7 | BESIDE, "2", []),
        (
            LATEST | {"items": {"$ref": "#"}, "multipleOf": 0.1, "pattern": "a$"},
            '["a\\n"]',
            ["pattern"],
        ),
    ],
)
def test_the_keyword_that_a_text_breaks(schema, text, keywords):
    assert broken(schema, text) == keywords


@pytest.mark.parametrize(
    ("schema", "text"),
    [({"pattern": r"^\w$"}, '"é"'), ({"pattern": "^.$"}, '"\\r"'), ({}, "1e999999999")],
)
def test_no_verdict_is_given_where_validators_differ(schema, text):
    with pytest.raises(Undecided):
        broken(schema, text)


def test_a_tag_that_is_written_again_with_an_escape_is_not_blamed_on_another_branch():
    cat = {"properties": {"kind": {"const": "cat"}}}
    schema = json.dumps({"anyOf": [cat, {"required": ["name"]}]})
    text = rb'{"kind":"cat","\u006bind":null}'
    (reading,) = readings(Outcome(schema, (Attempt(text, "finished", len(text)),)))
    (breach,) = reading.breaches
    assert breach.keyword == "required"
    assert reading.is_under_an_escaped_key(breach)


def test_a_slow_pattern_is_given_up(monkeypatch):
    monkeypatch.setattr(patterns, "_SECONDS", 0.01)
    matcher = patterns.Patterns(["^(a|aa)+$"])
    with pytest.raises(Undecided):
        matcher.match("^(a|aa)+$", "a" * 200 + "!")
    assert list(matcher.too_slow) == ["^(a|aa)+$"]
    assert matcher.match("^(a|aa)+$", "aaa")


def test_references_that_double_at_each_step_are_given_up():
    twice = {f"d{n}": {"allOf": [{"$ref": f"#/$defs/d{n + 1}"}] * 2} for n in range(40)}
    with pytest.raises(Undecided):
        broken({"$ref": "#/$defs/d0", "$defs": {**twice, "d40": {}}}, "1")


def test_a_remote_reference_is_refused_and_nothing_is_fetched():
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        address = f"http://127.0.0.1:{server.getsockname()[1]}/schema.json"
        with pytest.raises(ValueError, match="nothing is fetched"):
            check_schema(json.dumps({"items": {"$ref": address}}))
        with pytest.raises(BlockingIOError):
            server.accept()


A_AND_B = {"properties": {"a": {"type": "number"}, "b": {"type": "string"}}}


@pytest.mark.parametrize(
    ("schema", "text", "expected"),
    [
        (A_AND_B, '{"a":0.5,"b":"é\\n"}', set()),
        (A_AND_B, '{"a": 1, "b": ""}', set()),
        (A_AND_B, '{"a":1 }', {"whitespace"}),
        (A_AND_B, '{"b":"","a":1}', {"key-order"}),
        (A_AND_B, '{"a":1e2}', {"exponents"}),
        (A_AND_B, '{"a":1.0}', {"spelling"}),
        (A_AND_B, '{"b":"\\u0061"}', {"spelling"}),
        (A_AND_B, '{"c":1}', {"unlisted"}),
        (A_AND_B, "1", {"untyped"}),
        (A_AND_B | {"additionalProperties": True}, '{"c":1}', set()),
        ({"type": "object"}, '{"c":1}', set()),
        ({"type": "object", "properties": {}}, '{"c":1}', {"unlisted"}),
        ({"type": "array", "maxItems": 2}, "[1]", set()),
        ({"prefixItems": [{}, {}]}, "[1]", {"short-tuples"}),
        ({"pattern": "a"}, '"ba"', {"substrings"}),
        ({"format": "date"}, '"a"', {"format"}),
        ({"anyOf": [{"format": "date"}, {"type": "string"}]}, '"a"', set()),
        (DRAFT_7 | BESIDE, "1", set()),
        (DRAFT_7 | BESIDE, "2", {"other-draft"}),
        (DRAFT_7 | {"type": "array", "items": {}, "prefixItems": [{}]}, "[1]", {"other-draft"}),
        (DRAFT_7 | {"type": "null", "prefixItems": [{}]}, "null", set()),
        (LATEST | {"type": "object", "dependencies": {"a": ["b"]}}, '{"a":1}', {"other-draft"}),
    ],
)
def test_what_sets_a_text_apart_from_the_usual(schema, text, expected):
    validator = validator_for(json.dumps(schema))
    assert usual.liberties(validator, text.encode(), parse(text.encode())) == expected


@pytest.mark.parametrize(
    ("schema", "texts"),
    [
        ({"type": "number", "maximum": 0.75}, ["0.7", "0.75", "0.751", "0.76"]),
        ({"type": "string", "maxLength": 2}, ['"aa"', '"aaa"', '"😀😀"', '"\t"', '"\\n"']),
        ({"type": "string", "pattern": r"^[A-Z]{2}-\d+$"}, ['"AA-1"', '"AA-"']),
        ({"items": {"type": "integer"}, "uniqueItems": True}, ["[0,1]", "[0,0]", "[0,]"]),
        (A_AND_B | {"required": ["b"]}, ['{"b":"a"}', "{}", '{"a":null,"b":"a"}']),
        ({"properties": {"a": {"type": "null"}}}, ['{"\\u0061":true}']),
    ],
)
def test_texts_stand_on_both_sides_of_each_bound(schema, texts):
    offered = texts_for(json.dumps(schema))
    assert [text for text in texts if text.encode() not in offered] == []


def test_a_recursive_schema_gets_a_deep_valid_text():
    offered = texts_for('{"type":"array","items":{"$ref":"#"}}')
    assert b"[" * 7 + b"],[],[]" + b"]" * 6 in offered
