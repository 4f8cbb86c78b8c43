"""The answer about a user's schema: their keywords first, and the engine's known faults apart."""

import dataclasses
import json

import pytest

from maskcheck.constraints import rewrites
from maskcheck.oracle.json_schema import Place
from maskcheck.report import text
from maskcheck.runner import targets
from maskcheck.runner.check import run_check
from maskcheck.runner.options import Options
from maskcheck.runner.results import exit_status
from suites.json_schema import planted
from suites.json_schema.applications import STRING, closed

INTEGER = {"type": "integer"}
PERSON = {"type": "object", "properties": {"name": STRING, "age": INTEGER}}


@pytest.fixture
def on(monkeypatch):
    """Checks a schema on a bundled engine, but in this process, which is quicker."""
    resolve = targets.resolve

    def check(engine, schema):
        pytest.importorskip(engine)
        resolved = resolve("json-schema", engine)
        loaded = dataclasses.replace(resolved, function=resolved.adapter.load())
        monkeypatch.setattr(targets, "resolve", lambda *arguments: loaded)
        return run_check("json-schema", engine, Options(schema=json.dumps(schema)))

    return check


@pytest.mark.parametrize(
    ("engine", "way_round"), [("xgrammar", 'errors="replace"'), ("llguidance", "false beside")]
)
def test_a_known_fault_is_one_line_and_no_failure(on, engine, way_round):
    result = on(engine, PERSON)
    assert exit_status([result]) == 0
    (line,) = [line for line in text.full(result).splitlines() if f"{engine}-schema-" in line]
    assert line.startswith("KNOWN ")
    assert way_round in line


def test_a_known_fault_that_lets_a_keyword_be_broken_still_fails(on):
    result = on(
        "xgrammar", closed(n={"$ref": "#/$defs/x", "maximum": 5}) | {"$defs": {"x": INTEGER}}
    )
    assert [finding.kind for finding in result.findings] == ["maximum"]
    assert result.conclusion[:3] == (
        "ignored: maximum (#/properties/n)",
        '  it lets through {"n":6}',
        "  it is enforced if you write out what $ref names at #/properties/n: "
        '{"maximum":5,"type":"integer"}',
    )


def test_a_counterexample_keeps_the_users_names_and_types_and_names_the_tool(on):
    ages = {"type": "array", "items": INTEGER, "uniqueItems": True}
    people = closed(id=INTEGER, team=closed(lead=INTEGER, ages=ages | {"description": "All"}))
    tools = [{"name": "ping", "parameters": closed()}, {"name": "add", "parameters": people}]
    result = on("xgrammar", tools)
    (finding,) = result.findings
    assert finding.sentence.startswith('The masks let {"team":{"ages":[0,0]}} finish')
    assert finding.details[0] == "in add"
    assert json.loads(finding.details[1].removeprefix("schema ")) == closed(team=closed(ages=ages))
    assert result.conclusion[0] == "ignored: uniqueItems (add#/properties/team/properties/ages)"
    # No list can hold every integer, so there is no rewrite.
    assert not any("enforced if" in line for line in result.conclusion)


def test_only_the_place_that_is_refused_is_named(on):
    schema = closed(a=STRING | {"format": "date"}, b=STRING | {"format": "shoe-size"})
    result = on("llguidance", schema)
    assert result.conclusion[0] == "refused: format (#/properties/b)"
    assert result.conclusion[-1].startswith("enforced: format (#/properties/a), which stops")


def test_a_format_that_is_enforced_in_part_is_named_but_is_no_failure(on):
    result = on("xgrammar", closed(day=STRING | {"format": "date"}))
    assert exit_status([result]) == 0
    assert result.conclusion[:2] == (
        "partly enforced: format (#/properties/day)",
        '  it lets through {"day":"2024-02-30"}',
    )


@pytest.mark.parametrize(("other", "is_shown"), [({"type": "null"}, True), ({"const": 1}, False)])
def test_a_rewrite_that_would_allow_more_is_not_shown(other, is_shown):
    def without_one_of(schema, *rest):
        if "oneOf" in schema:
            raise ValueError("not supported")
        return planted.careful(schema, *rest)

    pytest.importorskip("llguidance")
    schema = json.dumps({"oneOf": [INTEGER, other]})
    result = run_check("json-schema", without_one_of, Options(schema=schema))
    assert result.conclusion[0] == "refused: oneOf (#)"
    assert any("write anyOf for oneOf" in line for line in result.conclusion) == is_shown


A, B = {"properties": {"a": INTEGER}}, {"properties": {"b": STRING}}
BOTH = {"properties": {"a": INTEGER, "b": STRING}}


@pytest.mark.parametrize(
    ("schema", "rewritten"),
    [
        ({"allOf": [A, B]}, BOTH),
        ({"allOf": [{"maximum": 5}, {"maximum": 3}]}, {"maximum": 3}),
        (A | {"anyOf": [B, {"required": ["a"]}]}, {"anyOf": [BOTH, A | {"required": ["a"]}]}),
        ({"required": ["a"]}, {"required": ["a"], "properties": {"a": {}}}),
        ({"minimum": 1}, {"type": "number", "minimum": 1}),
        ({"pattern": "^[a-z]+$", "maxLength": 3}, {"pattern": "^[a-z]{1,3}$"}),
        (INTEGER | {"minimum": 1, "maximum": 9, "multipleOf": 4}, {"enum": [4, 8]}),
        (STRING | {"enum": ["a", None]}, {"enum": ["a"]}),
        (
            {"propertyNames": {"pattern": "^a"}},
            {"patternProperties": {"^a": {}}, "additionalProperties": False},
        ),
        (
            BOTH | {"dependentRequired": {"a": ["b"]}},
            {"anyOf": [B | {"additionalProperties": False}, BOTH | {"required": ["a", "b"]}]},
        ),
    ],
)
def test_the_rewrites_that_are_proposed(schema, rewritten):
    proposed = rewrites.around(json.dumps(schema), Place("type", "#"))
    assert rewritten in [part for _, _, part in proposed]


@pytest.mark.parametrize("engine", ["xgrammar", "llguidance"])
def test_a_key_that_is_counted_twice_is_a_known_fault(on, engine):
    result = on(engine, {"type": "object", "additionalProperties": INTEGER, "minProperties": 2})
    assert exit_status([result]) == 0
    assert f"KNOWN {engine}-schema-repeated-key" in text.full(result)
    assert any(line.startswith("enforced: minProperties") for line in result.conclusion)


def test_an_engine_may_enforce_what_an_old_draft_passes_over(on):
    schema = closed(a={"$ref": "#/definitions/x", "maxItems": 1}) | {
        "$schema": "http://json-schema.org/draft-04/schema#",
        "definitions": {"x": {"type": "array", "items": {"type": "null"}}},
    }
    assert exit_status([on("llguidance", schema)]) == 0
