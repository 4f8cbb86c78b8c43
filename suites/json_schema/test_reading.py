"""Schemas as people keep them: in requests, YAML, JSON Lines and Python, and with named parts."""

import json
import sys

import pytest

from maskcheck.constraints.requests import Kind, read_constraints
from maskcheck.constraints.schema_file import read_schemas
from maskcheck.constraints.validator.lazy import check_schema, validator_for
from maskcheck.kit import CannotCheck

SCHEMA = {"type": "array", "maxItems": 2}
TEXT = '{"type":"array","maxItems":2}'
FORMAT = {"type": "json_schema", "json_schema": {"name": "f", "schema": SCHEMA}}


def read(tmp_path, name, content, encoding="utf-8"):
    (tmp_path / name).write_bytes(content.encode(encoding))
    return read_schemas(str(tmp_path / name))


@pytest.mark.parametrize(
    "body",
    [
        {"structured_outputs": {"json": SCHEMA}},
        {"structured_outputs": {"json": TEXT, "regex": None}},
        {"extra_body": {"guided_json": SCHEMA}},
        {"text": "Hello", "sampling_params": {"json_schema": TEXT}},
        {"custom_id": "1", "body": {"response_format": FORMAT}},
        {"output_config": {"format": {"type": "json_schema", "schema": SCHEMA}}},
        {"requests": [{"params": {"tools": [{"name": "f", "input_schema": SCHEMA}]}}]},
        {"model": "m", "format": SCHEMA},
        {"prompt": "Hello", "json_schema": SCHEMA, "grammar": ""},
    ],
)
def test_a_schema_is_found_in_each_kind_of_body(body):
    assert list(read_schemas(json.dumps(body))) == [TEXT]


@pytest.mark.parametrize(
    ("body", "kind", "value"),
    [
        ({"guided_regex": "a+"}, Kind.REGEX, "a+"),
        ({"structured_outputs": {"choice": ["a", "b"]}}, Kind.CHOICE, ["a", "b"]),
        ({"sampling_params": {"ebnf": 'root ::= "a"'}}, Kind.GRAMMAR, 'root ::= "a"'),
        ({"structured_outputs": {"structural_tag": '{"a":1}'}}, Kind.STRUCTURAL_TAG, {"a": 1}),
    ],
)
def test_a_body_may_hold_another_kind_of_constraint(body, kind, value):
    assert [(one.kind, one.value) for one in read_constraints(json.dumps(body))] == [(kind, value)]


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_each_way_to_save_a_file_gives_the_same_schemas(tmp_path, encoding, ending):
    as_yaml = f"# A list{ending}type: array{ending}maxItems: 2{ending}"
    assert read(tmp_path, "a.yaml", as_yaml, encoding) == {TEXT: ""}
    lines = [{"guided_json": one} for one in (SCHEMA, SCHEMA, {"type": "null"})]
    batch = (ending * 2).join(map(json.dumps, lines)) + ending
    assert read(tmp_path, "a.jsonl", batch, encoding) == {
        TEXT: "line 1",
        '{"type":"null"}': "line 5",
    }


def test_yaml_scalars_are_read_as_json_would_have_them(tmp_path):
    content = (
        "x: &x {type: object}\nproperties:\n  200: {<<: *x}\n"
        "  on: {enum: [no, 2024-01-15, '1', 0.1, 1e3, +1, ~, true, !!str 2]}\n"
    )
    (schema,) = read(tmp_path, "a.yml", content)
    assert json.loads(schema)["properties"] == {
        "200": {"type": "object"},
        "on": {"enum": ["no", "2024-01-15", "1", 0.1, 1000, 1, None, True, "2"]},
    }


BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
BAD_YAML = {
    "with its aliases written out": BOMB,
    "names nothing that ends before it": "items: &a [*a]",
    "is not JSON": "type: !!python/object/apply:os.getcwd []",
    "appears twice": "type: string\ntype: 'null'",
    "nested more than 64": "[" * 100 + "]" * 100,
    r"not valid YAML.*line 2": "type: object\n\tproperties: {}",
    "holds no schema": "",
}


@pytest.mark.parametrize("cause", BAD_YAML)
def test_bad_yaml_is_refused_with_its_cause(tmp_path, cause):
    with pytest.raises(CannotCheck, match=f"a.yaml: .*{cause}"):
        read(tmp_path, "a.yaml", BAD_YAML[cause])


def test_a_file_with_too_many_schemas_is_refused(tmp_path):
    with pytest.raises(CannotCheck, match="more than 256 schemas"):
        read(tmp_path, "a.jsonl", "\n".join(f'{{"const": {n}}}' for n in range(300)))


def test_a_bad_tool_is_named():
    tools = [{"name": "good", "parameters": SCHEMA}, {"name": "bad", "parameters": {"type": "str"}}]
    with pytest.raises(CannotCheck, match="in bad, it is not a valid schema"):
        read_schemas(json.dumps(tools))


@pytest.fixture
def models(tmp_path, monkeypatch):
    monkeypatch.setattr("sys.path", [*sys.path])
    (tmp_path / "their_models.py").write_text(
        "import pathlib, pydantic\n"
        "pathlib.Path(__file__).with_name('ran').touch()\n"
        "class Person(pydantic.BaseModel):\n    age: int\n"
    )
    return tmp_path / "their_models.py"


def test_a_model_is_imported_when_the_user_names_it(models):
    (schema,) = read_schemas(f"{models}:Person")
    assert json.loads(schema)["required"] == ["age"]
    with pytest.raises(CannotCheck, match="is not a Pydantic model"):
        read_schemas(f"{models}:pathlib")
    with pytest.raises(CannotCheck, match="name the Pydantic model too"):
        read_schemas(str(models))


@pytest.mark.parametrize("form", ['"%s"', '{"guided_json": "%s"}', '{"$ref": "%s"}', "%s"])
def test_nothing_in_a_file_leads_to_an_import(models, tmp_path, form):
    for name in ("a.json", "a.yaml"):
        with pytest.raises(CannotCheck):
            read(tmp_path, name, form % f"{models}:Person")
    assert not (tmp_path / "ran").exists()


NULL = {"type": "null"}
DRAFT_4 = {"$schema": "http://json-schema.org/draft-04/schema#"}
INNER = {"$id": "inner.json", "$ref": "#/$defs/y", "$defs": {"y": NULL}}


@pytest.mark.parametrize(
    ("schema", "pointer"),
    [
        ({"$ref": "#a", "$defs": {"x": {"$anchor": "a", **NULL}}}, "#/$defs/x"),
        ({"$ref": "urn:a:b", "$defs": {"x/y": {"$id": "urn:a:b", **NULL}}}, "#/$defs/x~1y"),
        (
            {"$id": "https://a.test/s", "$ref": "/s#/$defs/x", "$defs": {"x": NULL}},
            "#/$defs/x",
        ),
        ({"$ref": "inner.json", "$defs": {"x": INNER, "y": {}}}, "#/$defs/x/$defs/y"),
        (
            DRAFT_4 | {"allOf": [{"$ref": "#a"}], "definitions": {"x": {"id": "#a", **NULL}}},
            "#/definitions/x",
        ),
        # An $id that is only a label does not hide the root's definitions.
        ({"allOf": [{"$id": "label", "$ref": "#/$defs/x"}], "$defs": {"x": NULL}}, "#/$defs/x"),
    ],
)
def test_a_reference_is_followed_inside_the_document(schema, pointer):
    (text,) = read_schemas(json.dumps(schema))
    assert json.loads(text) == schema  # The target gets it as it was written.
    validator = validator_for(text)
    assert [one.pointer for one in validator.breaches(1)] == [pointer]
    assert validator.breaches(None) == []


def test_an_anchor_inside_a_value_names_nothing():
    with pytest.raises(ValueError, match="nothing is fetched"):
        check_schema('{"$ref": "#a", "const": {"$anchor": "a"}}')


def test_a_count_may_have_a_fraction_of_zero():
    assert list(read_schemas('{"maxItems": 2.0}')) == ['{"maxItems":2.0}']
    with pytest.raises(CannotCheck, match="at #/maxItems"):
        read_schemas('{"maxItems": 2.5}')


@pytest.mark.parametrize(
    "body",
    [
        {"tools": [{"function": {"name": "f", "parameters": SCHEMA, "required": ["a"]}}]},
        {"response_format": {"json_schema": {"schema": SCHEMA, "additionalProperties": False}}},
        {"name": "f", "input_schema": SCHEMA, "required": ["a"]},
        {"name": "f", "parameters": TEXT},
    ],
)
def test_a_wrapper_is_not_taken_for_its_schema(body):
    assert list(read_schemas(json.dumps(body))) == [TEXT]


def test_a_list_may_hold_bare_schemas_beside_tools():
    tools = [{"type": "web_search"}, {"name": "f", "input_schema": {"type": "null"}}]
    assert read_schemas(json.dumps([*tools, SCHEMA])) == {'{"type":"null"}': "f", TEXT: "item 3"}
    assert read_schemas(json.dumps([SCHEMA])) == {TEXT: ""}


def test_a_schema_may_have_a_field_of_its_own_with_a_wrappers_name():
    schema = {"type": "object", "parameters": SCHEMA}
    assert list(map(json.loads, read_schemas(json.dumps(schema)))) == [schema]


def test_files_that_were_joined_with_their_byte_order_marks_are_named_as_that(tmp_path):
    with pytest.raises(CannotCheck, match=r"a byte-order mark \(line 2"):
        read(tmp_path, "a.jsonl", f"\ufeff{TEXT}\n" * 2)
