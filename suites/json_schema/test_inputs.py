"""A user's schema and tokenizer, from the file to the verdict."""

import json

import pytest

import maskcheck
from maskcheck import registry
from maskcheck.constraints.schema_file import read_schemas
from maskcheck.corpus import files
from maskcheck.kit import CannotCheck, read_tokenizer
from maskcheck.runner.check import run_check
from maskcheck.runner.options import Options
from maskcheck.runner.replay import run_replay
from suites.json_schema import applications, planted

SCHEMA = {"type": "object", "properties": {"format": {"type": "integer", "maximum": 5}}}
FUNCTION = {"name": "f", "parameters": SCHEMA}
FORMAT = {"type": "json_schema", "json_schema": {"name": "f", "strict": True, "schema": SCHEMA}}
GPT2, SMOL = "openai-community/gpt2", "HuggingFaceTB/SmolLM2-135M-Instruct"


def check(contract, target, **options):
    if isinstance(target, str):  # In this process, which is quicker.
        adapter = registry.bundled(contract)[target].adapter
        target = adapter.load()
        options |= {"domain": adapter.domain, "conventions": adapter.conventions}
    return run_check(contract, target, Options(**options))


def enforced(result):
    return {line.split()[1] for line in result.conclusion if line.startswith("enforced: ")}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "data",
    [
        SCHEMA,
        FORMAT,
        FUNCTION,
        {"model": "m", "messages": [], "response_format": FORMAT},
        {"text": {"format": {"type": "json_schema", "name": "f", "schema": SCHEMA}}},
        {"tools": [{"type": "function", "function": FUNCTION}]},
        [{"type": "web_search"}, {"type": "function", **FUNCTION}],
        {"name": "f", "input_schema": SCHEMA},
    ],
)
def test_a_schema_is_found_in_its_wrapping(data, encoding, tmp_path):
    (tmp_path / "mine.json").write_text(json.dumps(data, indent=2), encoding)
    assert list(map(json.loads, read_schemas(str(tmp_path / "mine.json")))) == [SCHEMA]


REFUSALS = {
    "it is empty": "",
    "a comma after the last item": '{"type": "null",\n}',
    "a comment": '// Mine\n{"type": "null"}',
    "a Markdown fence": '```json\n{"type": "null"}\n```',
    "line 1, column 2": "{'type': 'string'}",
    "at #/type, 'str' is not": '{"type": "str"}',
    "at #/properties/a/required": '{"properties": {"a": {"required": true}}}',
    "at #/properties": '{"properties": []}',
    "at #/allOf": '{"allOf": 1}',
    "holds no schema": '{"name": "Ann"}',
    "no response_format with a json_schema": '{"type": "json_object"}',
    "the key 'type' appears twice": '{"type": "string", "type": "null"}',
    "leads to no schema": '{"$ref": "#/$defs/Missing"}',
    "nothing is fetched": '{"$ref": "other.json"}',
    "leads back to itself": '{"anyOf": [{"$ref": "#"}]}',
    "cannot be read": '{"pattern": "("}',
    "repeats too often": '{"pattern": "((a{999}){999}){999}"}',
    "more than 400 digits": '{"maximum": 1e999999999}',
    "nested more than 64 deep": '{"items":' * 100 + "{}" + "}" * 100,
    "nested (too deeply|more than)": "[" * 100_000,
    "at most 1 MiB": json.dumps({"const": "a" * (1 << 20)}),
    "at most 10,000 parts": json.dumps({"anyOf": [{}] * 10_000}),
    "larger than the limit": " " * (9 << 20),
}


@pytest.mark.parametrize("cause", REFUSALS)
def test_a_bad_schema_is_refused_with_its_cause(cause, tmp_path):
    (tmp_path / "mine.json").write_text(REFUSALS[cause])
    with pytest.raises(CannotCheck, match=f"mine.json: .*{cause}"):
        read_schemas(str(tmp_path / "mine.json"))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("keep-mask fast --schema s.json", "keep-mask takes no --schema; it is for json-schema"),
        ("grammar-matcher xgrammar --schema s.json", "grammar-matcher takes no --schema"),
        ("keep-mask fast --tokenizer t", "it is for grammar-matcher, json-schema, guided-decoder"),
        ("json-schema xgrammar --schema s.json", "s.json: No such file"),
        ("json-schema xgrammar --tokenizer ./absent/folder", "there is no such folder"),
        ("json-schema xgrammar --tokenizer .", "it has no tokenizer.json"),
    ],
)
def test_an_input_that_cannot_be_used_ends_the_check(cli, words, message):
    run = cli("check", *words.split())
    assert (run.status, run.out) == (2, "")
    assert message in run.err


def test_each_keyword_gets_a_verdict_and_a_declared_gap_is_still_a_finding(tmp_path):
    pytest.importorskip("xgrammar")
    tags = {"type": "array", "items": {"enum": [1, 2]}, "uniqueItems": True, "maxItems": 3}
    schema = json.dumps(applications.closed(tags=tags))
    result = check("json-schema", "xgrammar", schema=schema, report=tmp_path)
    assert result.conclusion == (
        "ignored: uniqueItems (#/properties/tags)",
        '  it lets through {"tags":[1,1]}',
        "  it is enforced if you list the values that are allowed at #/properties/tags: "
        '{"enum":[[],[1],[2],[1,2],[2,1]]}',
        "enforced: type (#, #/properties/tags), which stops 1",
        "enforced: required (#), which stops {}",
        'enforced: additionalProperties (#), which stops {"tags":[],"x":1}',
        'enforced: enum (#/properties/tags/items), which stops {"tags":[3]}',
    )
    (finding,) = result.findings
    assert finding.sentence == 'The masks let {"tags":[1,1]} finish, which breaks uniqueItems.'


def test_a_fault_that_only_a_smaller_schema_has_is_not_held_against_the_users():
    def leaky(schema, tokens, stop_tokens, vocab_size):
        is_whole = "properties" in schema
        target = planted.careful if is_whole else planted.special_tokens_are_text
        return target(schema.replace("maxLength", "x-length"), tokens, stop_tokens, vocab_size)

    pytest.importorskip("llguidance")
    schema = applications.closed(
        a={"type": "string", "maxLength": 1}, b={"type": "number", "minimum": 0}
    )
    result = check("json-schema", leaky, schema=json.dumps(schema))
    assert [finding.kind for finding in result.findings] == ["maxLength"]
    assert "minimum" in enforced(result)


def test_a_bound_inside_a_tagged_union_is_credited():
    pytest.importorskip("llguidance")
    cat = applications.closed(kind={"const": "cat"}, lives={"type": "integer", "maximum": 9})
    dog = applications.closed(kind={"const": "dog"}, good={"type": "boolean"})
    union = {"oneOf": [{**pet, "additionalProperties": True} for pet in (cat, dog)]}
    result = check("json-schema", "llguidance", schema=json.dumps(union))
    assert [finding.kind for finding in result.findings] == ["escaped-key"]
    assert {"maximum", "oneOf"} <= enforced(result)


def test_a_slow_pattern_ends_the_check_without_a_pass():
    pytest.importorskip("llguidance")
    schema = {"type": "string", "pattern": "^(a|aa)+$", "minLength": 200}
    with pytest.raises(maskcheck.CannotCheck, match="too slow to judge in full"):
        maskcheck.check("json-schema", planted.careful, schema=schema)


def test_a_refused_schema_is_no_pass_and_the_rest_of_it_is_still_checked():
    pytest.importorskip("llguidance")
    schema = {"type": "array", "items": {"type": "integer", "minimum": 1}, "uniqueItems": True}
    result = check("json-schema", "llguidance", schema=json.dumps(schema))
    assert result.conclusion[0] == "refused: uniqueItems (#)"
    assert enforced(result) == {"type", "minimum"}
    with pytest.raises(maskcheck.CannotCheck, match=r"refuses the schema: .*uniqueItems"):
        maskcheck.check("json-schema", planted.careful, schema=schema)


def test_a_pydantic_model_passes_and_asking_for_any_key_order_fails(capsys):
    pytest.importorskip("llguidance")
    maskcheck.check("json-schema", planted.careful, schema=applications.Grade)
    assert "enforced: maximum (#/properties/score)" in capsys.readouterr().out
    result = check(
        "json-schema",
        planted.careful,
        schema=json.dumps(applications.SCHEMAS["zod"]),
        domain={"owed": "key-order"},
        stop_at_first=True,
    )
    assert result.findings[0].sentence.startswith('{"second":true,"first":true} is valid')


@pytest.fixture
def sentencepiece(tmp_path):
    pieces = ["<unk>", "</s>", "▁a", "é", *(f"<0x{byte:02X}>" for byte in range(256))]
    contents = {
        "tokenizer.json": {
            "added_tokens": [{"id": i, "content": pieces[i], "special": True} for i in (0, 1)],
            "decoder": {"type": "Replace", "pattern": {"String": "▁"}, "content": " "},
            "model": {"type": "BPE", "vocab": {piece: i for i, piece in enumerate(pieces)}},
        },
        "tokenizer_config.json": {
            "eos_token": {"content": "</s>"},
            "auto_map": {"AutoTokenizer": ["own.Tokenizer", None]},
        },
        "config.json": {"vocab_size": 288},
    }
    for name, content in contents.items():
        (tmp_path / name).write_text(json.dumps(content))
    (tmp_path / "own.py").write_text("raise SystemExit('its code ran')")
    return str(tmp_path)


def test_a_tokenizer_is_read_without_its_code(sentencepiece):
    words = read_tokenizer(sentencepiece)
    assert words.tokens[:6] == (b"", b"</s>", b" a", "é".encode(), b"\x00", b"\x01")
    assert (words.stop_tokens, words.size) == ((1,), 288)


def loses_a_token(schema, tokens, stop_tokens, vocab_size):
    tokens = [b"" if token == b" a" and vocab_size == 288 else token for token in tokens]
    return planted.careful(schema, tokens, stop_tokens, vocab_size)


def test_a_case_that_needs_the_tokenizer_replays_without_it(sentencepiece, tmp_path):
    pytest.importorskip("llguidance")
    options = {"tokenizer": sentencepiece, "report": tmp_path / "out"}
    schema = '{"enum": ["b a", "bc"]}'
    (finding,) = check("json-schema", loses_a_token, schema=schema, **options).findings
    assert "token 2 (' a') is masked" in finding.sentence
    (tmp_path / "tokenizer.json").unlink()
    stored, _ = files.read_all([tmp_path / "out" / "cases"])
    (result,) = run_replay(stored, loses_a_token, Options())
    assert [again.sentence for again in result.findings] == [finding.sentence]


def real(name):
    try:
        return read_tokenizer(name)
    except CannotCheck as error:
        if "the hub did not give it" not in str(error):
            raise
        pytest.skip(str(error))


@pytest.mark.slow
@pytest.mark.ci
@pytest.mark.parametrize(("name", "size", "stop"), [(GPT2, 50257, 50256), (SMOL, 49152, 2)])
def test_real_tokens_have_the_bytes_that_the_tokenizer_encodes(name, size, stop):
    import huggingface_hub
    import tokenizers

    words, text = real(name), '{"naïve 😀": [1.5,\n\t"日本語"]}'
    theirs = tokenizers.Tokenizer.from_file(huggingface_hub.hf_hub_download(name, "tokenizer.json"))
    assert words.text(theirs.encode(text).ids) == text.encode()
    assert (words.size, words.stop_tokens) == (size, (stop,))


@pytest.mark.slow
@pytest.mark.ci
@pytest.mark.parametrize(
    ("contract", "target", "name", "options"),
    [
        ("json-schema", "llguidance", SMOL, {"schema": json.dumps(applications.SCHEMAS["search"])}),
        ("json-schema", "xgrammar", GPT2, {"schema": json.dumps(applications.SCHEMAS["zod"])}),
        ("grammar-matcher", "xgrammar", GPT2, {"examples": 3}),
        ("guided-decoder", "fast-llguidance", SMOL, {"examples": 2}),
    ],
)
def test_a_check_passes_on_a_real_vocabulary(contract, target, name, options):
    real(name)
    result = check(contract, target, tokenizer=name, **options)
    assert ([finding.sentence for finding in result.findings], result.problems) == ([], ())


@pytest.mark.parametrize("backend", ["xgrammar", "llguidance"])
def test_the_guided_decoder_admits_a_schema(backend):
    pytest.importorskip(backend)
    import torch

    from maskcheck.fast import GuidedDecoder

    tokens = [b'{"', b"1", b"true", b"</s>"]
    decoder = GuidedDecoder(tokens, [3], slots=5, backend=backend)
    decoder.admit(0, {"type": "boolean"})
    decoder.admit(1, '{"type": "integer"}', kind="json-schema")
    decoder.admit(2, applications.Grade)
    decoder.admit(3, '{"type": "integer"} | "true"', kind="json-schema")
    decoder.admit(4, {"const": object()})
    logits = torch.zeros(5, 4)
    failed = decoder.mask(logits, {slot: [] for slot in range(5)})
    assert [row.isfinite().nonzero()[:, 0].tolist() for row in logits[:3]] == [[2], [1], [0]]
    assert list(failed) == [3, 4]
