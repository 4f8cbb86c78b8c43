"""A user's own structural tag, and the bundled engines."""

import json
import shlex

import pytest

from maskcheck import registry
from maskcheck.contracts.tags.inputs import read_tags
from maskcheck.contracts.tags.strategy.cases import write_tag
from maskcheck.contracts.tags.strategy.documents import FUNCTION, legacy, newer, tools_in
from maskcheck.errors import CannotCheck
from maskcheck.runner import shrinking
from maskcheck.runner.check import run_check
from maskcheck.runner.options import Options
from suites.structural_tag import planted

pytest.importorskip("xgrammar")

TAG = legacy(tools_in(FUNCTION, 1))
UNIQUE = {"type": "array", "items": {"enum": [1, 2]}, "uniqueItems": True}


def check(target, tag):
    return run_check("structural-tag", target, Options(tag=json.dumps(tag), isolate=False))


@pytest.mark.parametrize(
    "body",
    [
        TAG,
        {"model": "m", "response_format": TAG},
        {"structured_outputs": {"structural_tag": json.dumps(TAG)}},
        {"text": "Hi", "sampling_params": {"structural_tag": json.dumps(TAG)}},
    ],
)
def test_a_tag_is_found_where_each_server_takes_it(body, tmp_path):
    path = tmp_path / "request.json"
    path.write_text(json.dumps(body, indent=2), encoding="utf-8-sig", newline="\r\n")
    assert read_tags(str(path)) == [write_tag(TAG)]


def test_an_ignored_keyword_is_named_with_its_tool(monkeypatch):
    monkeypatch.setattr(shrinking, "_SECONDS", 0)
    result = check(planted.careful, legacy([(FUNCTION, "pick", UNIQUE), (FUNCTION, "n", {})]))
    assert [finding.property for finding in result.findings] == ["structural-tag/sound"]
    assert "ignored: uniqueItems (pick#)" in result.conclusion
    assert not result.problems


def test_a_refusal_and_a_part_that_cannot_be_judged_are_no_pass():
    def refusing(structural_tag, tokens, stop_tokens, vocab_size):
        raise ValueError("no tags here")

    assert check(refusing, TAG).problems == (
        "the target refuses the tag: ValueError: no tags here",
    )
    with pytest.raises(CannotCheck, match="#/format has the type 'any_tokens'"):
        check(planted.careful, newer({"type": "any_tokens"}))


@pytest.mark.parametrize(
    ("contract", "target", "flag"),
    [
        ("json-schema", "xgrammar", "schema"),
        ("grammar-matcher", "xgrammar", "grammar"),
        ("server", "ollama", "grammar"),
    ],
)
def test_another_flag_gives_the_command_to_run(contract, target, flag, tmp_path):
    path = tmp_path / "my request.json"
    tool = {"type": "function", "function": {"name": "get", "parameters": UNIQUE}}
    path.write_text(json.dumps({"tools": [tool], "response_format": TAG}))
    with pytest.raises(CannotCheck) as raised:
        run_check(contract, target, Options(**{flag: str(path)}))
    command = ["maskcheck", "check", "structural-tag", "xgrammar", "--tag", str(path)]
    assert str(raised.value).endswith(shlex.join(command))


@pytest.mark.slow
@pytest.mark.parametrize("engine", ["xgrammar", "llguidance"])
def test_an_engine_has_its_known_findings_and_no_other(engine):
    pytest.importorskip(engine)
    result = run_check("structural-tag", engine, Options(known=registry.known_files()))
    assert [finding.sentence for finding in result.findings] == []
    assert result.known
    assert all(known.reproduces for known in result.known)
    assert {"trigger-split", "trigger-straddled"} <= result.reached.keys()
