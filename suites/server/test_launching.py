"""The probe's files, and programs that are started on them."""

import contextlib
import json
import shlex
import sys
import time
from pathlib import Path

import psutil
import pytest

from maskcheck import registry
from maskcheck.contracts.servers.case import Request
from maskcheck.contracts.servers.launching import Launched
from maskcheck.kit import Launch, Unavailable
from maskcheck.probe import design
from suites.conftest import ROOT


def launch(record):
    command = (sys.executable, "-m", "suites.server.program", "{port}", str(record), "{probe}")
    return Launch(command=command, env={"PYTHONPATH": str(ROOT)})


def assert_gone(record):
    started = json.loads(record.read_text())

    def is_running(pid):
        with contextlib.suppress(psutil.NoSuchProcess):
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE

    for _ in range(600):
        if not any(map(is_running, started["pids"])) and not Path(started["folder"]).exists():
            return
        time.sleep(0.05)
    pytest.fail("the server, its child or its folder is still there")


def test_a_server_that_crashes_is_started_again_and_stopped_at_the_end(tmp_path):
    record = tmp_path / "record"
    with registry.contract("server").connect(launch(record), {}, 60) as connection:
        server = connection.target.usual
        assert "out of luck" in server(server.message_for(Request("A", seed=13))).sentence
        assert server(server.message_for(Request("X"))).choices[0].text.startswith("Hello")
    assert_gone(record)


def test_a_server_dies_with_a_check_that_is_killed(spawn, tmp_path):
    record = tmp_path / "record"
    program = f"""
import time
from maskcheck.contracts.servers.launching import Launched
from maskcheck.kit import Launch
running = Launched({launch(record)!r})
running.start()
print("started", flush=True)
time.sleep(600)
"""
    check = spawn("-c", program)
    assert check.stdout.readline() == "started\n"
    check.kill()
    assert_gone(record)


def test_a_program_that_does_not_start_is_not_run():
    failing = Launched(Launch(command=("sh", "-c", "echo no such flag >&2")))
    with pytest.raises(Unavailable, match="ended as it started: no such flag"):
        failing.start()
    failing.stop()


def test_the_probe_command_prints_a_line_for_each_server(cli, tmp_path):
    run = cli("probe", "my probe", "--draft", "--vocabulary", 2000)
    folder = tmp_path / "my probe"
    (line,) = (line for line in run.out.splitlines() if "--model-draft" in line)
    files = [word for word in shlex.split(line) if word.endswith(".gguf")]
    assert [Path(file).is_file() for file in files] == [True, True]
    assert json.loads((folder / "config.json").read_text())["vocab_size"] == 2000
    assert (folder / "Modelfile").exists()
    assert "--model-draft" not in cli("probe", "my probe").out


def test_the_probe_command_overwrites_no_other_model(cli, tmp_path):
    (tmp_path / "model.safetensors").write_text("mine")
    assert "holds other files" in cli("probe", ".").err
    assert (tmp_path / "model.safetensors").read_text() == "mine"
    assert "cannot write" in cli("probe", "model.safetensors").err
    assert "from 1024 to" in cli("probe", "new", "--vocabulary", 10**12).err


def test_no_token_belongs_to_two_parts():
    pieces = [piece for script in design.SCRIPTS.values() for piece in script.pieces]
    selectors = [name.encode() for name in (*design.ROWS, *design.CHAIN_ROWS, *design.SCRIPTS)]
    drawn = {token.encode() for row in design.ROWS.values() for token in row}
    assert len({*pieces, *selectors, *drawn}) == len(pieces) + len(selectors) + len(drawn)
    for vocabulary in (design.USUAL_VOCABULARY, 151_936):
        ids = design.token_ids(vocabulary).values()
        assert (len(set(ids)), max(ids)) == (len(ids), vocabulary - 1)


@pytest.mark.slow
@pytest.mark.ci
@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_the_weights_give_the_designed_logits(cli, tmp_path, dtype):
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    cli("probe", "probe")
    tokenizer = AutoTokenizer.from_pretrained(tmp_path / "probe")
    model = AutoModelForCausalLM.from_pretrained(tmp_path / "probe", dtype=dtype)
    ids = design.token_ids(design.USUAL_VOCABULARY)
    prompts = {f"ab{letter}{'c' * 200}": row for letter, row in design.ROWS.items()}
    for prompt, row in {**prompts, **design.CHAIN_ROWS}.items():
        expected = torch.full((design.USUAL_VOCABULARY,), design.FLOOR)
        expected[[ids[token.encode()] for token in row]] = torch.tensor([*row.values()])
        logits = model(**tokenizer(prompt, return_tensors="pt")).logits[0, -1].float()
        torch.testing.assert_close(logits, expected, rtol=8 * 2**-24, atol=0)
