"""`--schema`, `--grammar` and `--regex` on a server, and the echo probe that they need."""

import json

import pytest

from maskcheck.corpus import files
from maskcheck.errors import CannotCheck
from maskcheck.probe import design, echo, folder
from maskcheck.runner.check import run_check
from maskcheck.runner.options import Options
from maskcheck.runner.replay import run_replay
from suites.server import echoing
from suites.server.reference import Reference
from suites.server.serving import error, serve

SCHEMA = json.dumps(echoing.SCHEMA)


def check(answer, **options):
    with serve(answer) as address:
        return run_check("server", address, Options(**options))


def test_a_dropped_keyword_is_named_alone_and_its_case_replays(tmp_path):
    faulty = echoing.FAULTS["own-max-items-dropped"].in_front_of(echoing.Echo())
    result = check(faulty, schema=SCHEMA, report=tmp_path)
    statuses = dict(
        line.split(" (")[0].split(": ")[::-1]
        for line in result.conclusion
        if ": " in line and line[0] != " "
    )
    assert statuses.pop("maxItems") == "ignored"
    assert set(statuses.values()) == {"enforced"}
    assert statuses.keys() >= {"maxLength", "minimum", "maximum", "required", "enum"}

    stored, _ = files.read_all([tmp_path / "cases"])
    with serve(faulty) as address:
        (replayed,) = run_replay(stored, address, Options())
    assert [finding.property for finding in replayed.findings] == ["server/sound"]


def test_the_field_that_the_server_acts_on_is_found():
    result = check(echoing.Echo(wrapper="structured_outputs"), regex=echoing.REGEX)
    assert (result.status, result.problems) == ("pass", ())
    assert result.conclusion[0].startswith("--regex, sent as structured_outputs.regex: ")


def test_a_refusal_is_no_pass():
    def refusing(call):
        is_constrained = call.body and "response_format" in call.body
        return error(400, "no schemas") if is_constrained else echoing.Echo()(call)

    result = check(refusing, schema=SCHEMA)
    assert not result.findings
    assert "HTTP 400" in result.problems[0]


def test_a_text_that_the_server_trims_is_not_held_against_its_grammar():
    def trimming(call):
        response = echoing.Echo()(call)
        for choice in response.choices if not call.chat else ():
            choice["text"] = choice["text"].rstrip()
        return response

    result = check(trimming, regex="a ?")
    assert (result.findings, result.problems) == ((), ())


def test_each_check_names_the_probe_that_it_needs():
    calls = []
    with pytest.raises(CannotCheck, match="maskcheck probe --echo DIR"):
        check(
            lambda call: calls.append(call) or (error(400) if call.body else Reference()(call)),
            schema=SCHEMA,
        )
    assert len(calls) <= 3
    with pytest.raises(CannotCheck, match="holds the echo probe"):
        check(echoing.Echo())


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_the_weights_recite_in_transformers(dtype, tmp_path):
    import torch

    transformers = pytest.importorskip("transformers")
    folder.write(tmp_path, echo=True)
    model = transformers.AutoModelForCausalLM.from_pretrained(tmp_path, dtype=getattr(torch, dtype))
    end = design.token_ids(design.USUAL_VOCABULARY)[design.END.encode()]
    every_kind = "".join(map(chr, [1, *range(4, 128), 0xE9, 0x65E5, 0x1F600]))[::-1].encode()
    for padded in echo.PADDED_LENGTHS:
        text = (every_kind * 14)[: padded - 4].decode(errors="ignore").encode()
        prompt = echo.prompt_for(text).encode()
        assert len(prompt) == padded + 1
        with torch.no_grad():
            logits = model(torch.tensor([list(prompt + text)])).logits[0, padded:]
        assert logits.argmax(dim=1).tolist() == [*text, end]
