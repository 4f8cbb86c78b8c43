"""Every constraint of a user's schema is put to the test, or the check is no pass."""

import json
from typing import Annotated, Any, Literal

import pytest
from pydantic import Field, HttpUrl, create_model

from maskcheck.constraints.texts.witnesses import plan_for
from maskcheck.constraints.verdict.conclusion import conclude
from maskcheck.constraints.verdict.evidence import evidence_of
from maskcheck.contracts.schemas.case import SchemaCase
from maskcheck.contracts.schemas.contract import JSON_SCHEMA
from maskcheck.contracts.schemas.strategy.cases import witness_cases
from maskcheck.kit import Fault, Scope
from maskcheck.oracle.json_schema import is_plain_core
from suites.json_schema import applications, planted
from suites.json_schema.applications import STRING, closed
from suites.json_schema.test_inputs import check

pytest.importorskip("llguidance")

SCOPE = Scope({"unsupported": "none", "owed": "usual"}, frozenset(), frozenset())
INTEGER = {"type": "integer"}
LONG = {**STRING, "maxLength": 5000}
SHORT = {**STRING, "maxLength": 8}


def witnessed(target, schema):
    """The kinds of fault, and the problems, from the texts that are aimed at each place."""
    text, kinds, seen = json.dumps(schema, separators=(",", ":")), set(), []
    for case in witness_cases(text, None):
        outcome = JSON_SCHEMA.call(target, case, SCOPE, "cpu")
        seen.append(evidence_of(text, outcome))
        judged = JSON_SCHEMA.judge(case, outcome, SCOPE, {})
        kinds |= {fault.kind for fault in judged if isinstance(fault, Fault)}
    return kinds, conclude({text: ""}, seen).problems


def ignoring(keyword, value):
    def edit(node):
        if node.get(keyword) == value:
            del node[keyword]

    return planted.editing(edit)


@pytest.mark.parametrize(
    ("schema", "keyword"),
    [
        (closed(price={"type": "number", "multipleOf": 0.01}), "multipleOf"),
        ({**STRING, "format": "uri", "minLength": 1, "maxLength": 2083}, "maxLength"),
        (closed([], a=INTEGER, b=INTEGER) | {"dependencies": {"a": ["b"]}}, "dependencies"),
    ],
)
def test_what_xgrammar_ignores_is_a_finding(schema, keyword):
    pytest.importorskip("xgrammar")
    result = check("json-schema", "xgrammar", schema=json.dumps(schema), properties=("sound",))
    assert [finding.kind for finding in result.findings] == [keyword]


@pytest.mark.parametrize(
    ("part", "keyword"),
    [
        (LONG, "maxLength"),
        ({**STRING, "minLength": 2500}, "minLength"),
        ({**STRING, "pattern": r"^[a-z]+@x\.com$", "maxLength": 300}, "maxLength"),
        ({**STRING, "pattern": "^(abc)+$", "maxLength": 100}, "maxLength"),
        ({**STRING, "format": "email", "maxLength": 254}, "maxLength"),
        ({**STRING, "format": "date-time", "maxLength": 30}, "maxLength"),
        ({"type": "array", "items": INTEGER, "maxItems": 400}, "maxItems"),
        ({"type": "object", "additionalProperties": INTEGER, "maxProperties": 30}, "maxProperties"),
        ({"type": "number", "multipleOf": 0.25, "minimum": 3, "maximum": 4}, "multipleOf"),
        ({"type": "number", "maximum": 10**30}, "maximum"),
        (
            {"enum": ["a", *(f"b{n}" for n in range(30)), "long one", "c"], "maxLength": 7},
            "maxLength",
        ),
    ],
)
def test_a_constraint_that_takes_a_rare_text_is_tested(part, keyword):
    kinds, _ = witnessed(ignoring(keyword, part[keyword]), closed(a=SHORT, b=part))
    assert kinds == {keyword}


BOUNDED = {**STRING, "maxLength": 2100}


@pytest.mark.parametrize(
    "schema",
    [
        closed(a=SHORT, b={"$ref": "#/$defs/x"}) | {"$defs": {"x": BOUNDED}},
        closed(a=SHORT, b={"anyOf": [BOUNDED, {"type": "null"}]}),
        {"type": "array", "prefixItems": [SHORT], "items": closed([], b=BOUNDED)},
        closed(a=SHORT) | {"additionalProperties": BOUNDED},
        closed(a=SHORT) | {"patternProperties": {"^x[0-9]$": BOUNDED}},
        {"anyOf": [closed(k={"const": 1}, v=SHORT), closed(k={"const": 2}, v=BOUNDED)]},
    ],
)
def test_a_tested_length_hides_no_other(schema):
    assert witnessed(planted.careful, schema) == (set(), ())
    assert witnessed(ignoring("maxLength", 2100), schema)[0] == {"maxLength"}


def buried(part):
    """Behind three optional properties, where a random walk seldom gets."""
    for name in "cba":
        part = closed([], **{f"{name}{n}": SHORT for n in range(6)}, **{name: part})
    return part


@pytest.mark.parametrize(
    ("part", "added", "kind"),
    [
        ({"enum": ["x", "y"]}, {"enum": ["x", "y", "other"]}, "enum"),
        ({"enum": ["red", "green"]}, {"enum": ["red", "green", "greenish"]}, "enum"),
        ({"enum": [1, 2]}, {"enum": [1, 2, 70]}, "enum"),
        (closed(k=INTEGER), closed(["k"], k=INTEGER, debug=INTEGER), "additionalProperties"),
    ],
)
def test_a_choice_that_the_matcher_adds_deep_inside_is_found(part, added, kind):
    def adding(schema, *vocabulary):
        return planted.careful(json.dumps(buried(added)), *vocabulary)

    assert witnessed(planted.careful, buried(part)) == (set(), ())
    assert witnessed(adding, buried(part))[0] == {kind}


def test_the_else_of_a_condition_is_reached():
    schema = closed(["k"], k={"enum": ["a", "b"]}, v=INTEGER)
    schema["if"] = {"properties": {"k": {"const": "a"}}}
    schema["else"] = {"properties": {"v": {"maximum": 3}}}
    plan = plan_for(json.dumps(schema))
    assert ("maximum", "#/else/properties/v") in plan.needed
    assert b'{"k":"b","v":12}' in plan.batches[0]


def test_a_constraint_out_of_reach_is_named_and_is_no_pass():
    tools = [closed(a=SHORT), closed(a={**STRING, "maxLength": 2**31 - 1}, b=SHORT)]
    schema = json.dumps(
        [{"name": name, "parameters": one} for name, one in zip("fg", tools, strict=True)]
    )
    result = check("json-schema", planted.careful, schema=schema)
    assert not result.findings
    (problem,) = result.problems
    assert problem.startswith("not tested: maxLength (g#/properties/a); no text")
    assert "not tested: maxLength (g#/properties/a)" in result.conclusion


FIELDS = (
    *(HttpUrl, Any | None, Literal["a"] | str, int | float, dict[str, Any], list[int] | list[str]),
    *(
        tuple[int, str],
        tuple[()],
        Literal[True],
        Literal[1, 2] | None,
        Annotated[str, Field(pattern=".*")],
    ),
    Annotated[str, Field(pattern=r"^\d{5}$", min_length=5, max_length=5)],
    Annotated[int, Field(ge=0, gt=-5, le=2**63 - 1, multiple_of=1)],
)


@pytest.mark.parametrize("field", FIELDS, ids=lambda field: str(FIELDS.index(field)))
def test_what_nothing_can_break_does_not_stop_a_verdict(field):
    model = create_model("Model", __base__=applications.Closed, x=(field, ...))
    assert witnessed(planted.careful, model.model_json_schema()) == (set(), ())


@pytest.mark.parametrize("name", sorted(applications.SCHEMAS.keys() - {"Ticket"}))
def test_an_ordinary_schema_is_tested_in_every_place(name):
    assert witnessed(planted.careful, applications.SCHEMAS[name])[1] == ()


@pytest.mark.parametrize(
    "schema",
    [
        {"anyOf": [INTEGER, False]},
        closed([], a=False, b=True),
        {"type": "array", "prefixItems": [INTEGER, True], "items": False},
    ],
)
def test_true_and_false_are_schemas(schema):
    result = check("json-schema", planted.careful, schema=json.dumps(schema))
    assert (result.findings, result.problems) == ((), ())


def test_a_keyword_that_the_draft_passes_over_is_named():
    schema = {"$schema": "http://json-schema.org/draft-07/schema#", "type": "null"}
    result = check("json-schema", planted.careful, schema=json.dumps(schema | {"maxContains": 1}))
    assert result.conclusion[-1] == "without effect in the schema's draft: maxContains (#)"


def test_a_large_schema_is_not_compiled_again_for_each_rejected_token():
    builds = []

    def counting(*arguments):
        builds.append(arguments)
        return planted.careful(*arguments)

    schema = json.dumps(closed([], **{f"p{n}": INTEGER for n in range(1500)}))
    case = SchemaCase(schema, tuple(b'{"p%d":1}' % n for n in range(70)), given=True)
    outcome = JSON_SCHEMA.call(counting, case, SCOPE, "cpu")
    assert len(builds) <= 3
    faults = [one for one in JSON_SCHEMA.judge(case, outcome, SCOPE, {}) if isinstance(one, Fault)]
    assert {(fault.property, fault.kind) for fault in faults} == {("live", "rejected")}


def test_a_slow_target_has_not_hung_and_has_not_passed():
    result = check("json-schema", planted.careful, schema=json.dumps(closed(a=SHORT)), timeout=1e-9)
    assert not result.findings
    assert result.problems[0].endswith("too slow for all the texts; raise --timeout")


def test_a_pass_counts_the_refused_schemas():
    result = check("json-schema", planted.careful, examples=5, shipped=False)
    refused = result.reached["refused"]
    assert result.conclusion == (f"refused: {refused} of {result.cases} schemas",)


@pytest.mark.parametrize(
    ("schema", "is_core"),
    [
        (applications.SCHEMAS["weather"], True),
        ({"type": "array", "items": closed(a=INTEGER), "title": "Rows"}, True),
        (closed(a=SHORT), False),
        ({"type": "object"}, True),
        (closed(a={}), True),
        ({"type": "object", "additionalProperties": INTEGER}, False),
        (closed(**{f"p{n}": INTEGER for n in range(30)}), False),
    ],
)
def test_the_plain_core(schema, is_core):
    assert is_plain_core(json.loads(json.dumps(schema))) == is_core


@pytest.mark.parametrize(
    "schema",
    [
        {"type": "object", "enum": [{"a": 1}], "properties": {"a": INTEGER}},
        {"type": "object", "patternProperties": {"^.*$": INTEGER}, "additionalProperties": False},
        {"type": "object", "patternProperties": {".*": INTEGER}, "additionalProperties": False},
        {"type": "object", "patternProperties": {".+": INTEGER}, "additionalProperties": False},
        {"type": "array", "items": INTEGER, "maxItems": 0},
    ],
)
def test_a_part_that_few_texts_reach_does_not_stop_a_verdict(schema):
    assert witnessed(planted.careful, schema)[1] == ()
