"""The command line, as a user meets it."""

import os
import shlex
import signal
import time
from pathlib import Path

import pytest

from maskcheck import registry

TARGETS = """
import ctypes, os, subprocess, sys, time
from suites.bitmask_valid.planted import by_words, sign_bit_missed

not_callable = 3

def top_p_only(logits, top_p=None):
    from maskcheck.fast import sampling_keep_mask
    return sampling_keep_mask(logits, top_p=top_p)

def other_names(logits, k, p, rng): ...
def no_filter(logits, temperature=1.0): ...

def segfaults(row, vocab_size):
    return ctypes.string_at(0) if vocab_size == 32_000 else by_words(row, vocab_size)

def hangs(row, vocab_size):
    while vocab_size == 2:
        pass
    return by_words(row, vocab_size)

def wrong_then_stuck(row, vocab_size):
    if vocab_size >= 32_000:
        child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
        with open("pids.tmp", "w") as file:
            print(os.getpid(), child.pid, file=file)
        os.rename("pids.tmp", "pids")
        time.sleep(600)
    return sign_bit_missed(row, vocab_size)
"""


@pytest.fixture(autouse=True)
def targets(tmp_path):
    (tmp_path / "mine.py").write_text(TARGETS)
    (tmp_path / "broken.py").write_text("import no_such_package")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("check keep fast", "unknown contract 'keep'; choose from: batch-sampler"),
        ("check keep-mask fats", "unknown target 'fats'"),
        ("check keep-mask fast --convention order=random", "unknown order value 'random'"),
        ("check keep-mask fast --convention order", "'order' is not KEY=VALUE"),
        ("check keep-mask fast --domain dtyp=float32", "unknown keep-mask domain key 'dtyp'"),
        ("check keep-mask fast --domain params=any,scalar", "params takes one value"),
        ("check keep-mask fast --domain layout=any --domain layout=contiguous", "given twice"),
        ("check keep-mask fast --property top-q", "unknown property 'top-q'"),
        ("check keep-mask fast --examples 0", "examples must be above 0"),
        ("check keep-mask fast --profile weekly", "unknown profile 'weekly'"),
        ("check keep-mask fast --device tpu", "unknown device 'tpu'"),
        ("check keep-mask fast --device cuda:99", "there is no device cuda:99"),
        ("check keep-mask fast --known none.json", "none.json: No such file"),
        ("check keep-mask fast --corpus none", "there is no corpus at none"),
        ("check keep-mask fast --report mine.py", "--report takes a folder"),
        ("check keep-mask nowhere.py:f", "there is no file nowhere.py"),
        ("check keep-mask broken:f", "No module named 'no_such_package' (broken.py:1)"),
        ("check keep-mask mine:missing", "mine has no 'missing'"),
        ("check keep-mask mine.py:not_callable", "is not callable"),
        ("check keep-mask mine:no_filter", "no keyword named top_k or top_p or min_p"),
        (
            "check keep-mask mine:other_names",
            "return other_names(logits, k=top_k, p=top_p, rng=None)",
        ),
        ("check keep-mask fast --logits x.npy --at top_k=0.5", "top_k should be a whole number"),
        ("check keep-mask fast --logits x.npy --at top_p=2", "--at: top_p should be in [0, 1]"),
        ("run --target fats", "unknown bundled target 'fats'"),
        ("run --device cuda:99", "there is no device cuda:99"),
        ("replay none.json", "none.json: No such file"),
        ("list keep", "unknown contract"),
    ],
)
def test_bad_input_gives_one_message_and_exit_2(cli, command, message):
    run = cli(*command.split())
    assert (run.status, run.out, run.err.count("maskcheck: ")) == (2, "", 1)
    assert message in run.err


def test_the_last_line_of_a_failure_works_when_pasted(cli, tmp_path):
    (tmp_path / "my $(dir)").mkdir()
    (tmp_path / "my $(dir)/mine.py").write_text(TARGETS)
    failure = cli("check", "bitmask-valid", "my $(dir)/mine.py:sign_bit_missed", "--examples", 50)
    program, *words = shlex.split(failure.out.splitlines()[-1])
    again = cli(*words)
    assert (failure.status, program, again.status) == (1, "maskcheck", 1)
    assert again.out.splitlines()[-4:] == failure.out.splitlines()[-4:]
    assert cli(*words[:-1], "mine:by_words").status == 0


@pytest.mark.slow
@pytest.mark.ci
def test_a_replay_line_carries_what_overrode_a_bundled_targets_pins(cli):
    failure = cli("check", "bitmask-apply", "fast", "--convention=uncovered=masked", "--examples=4")
    assert cli(*shlex.split(failure.out.splitlines()[-1])[1:]).status == failure.status == 1


def test_a_segfault_is_a_finding_and_the_search_goes_on(cli):
    run = cli("check", "bitmask-valid", "mine:segfaults", "--examples", 10, "--no-corpus")
    assert run.status == 1
    assert "The target died of SIGSEGV" in run.out
    assert "1 finding in " in run.out
    assert "stopped early" not in run.out


def test_a_hang_is_a_finding_that_says_where(cli, tmp_path):
    case = '"contract": "bitmask-valid", "id": "two", "case": {"vocab_size": 2, "row": [0]}'
    (tmp_path / "two.json").write_text(f'{{"format": "maskcheck-case", "version": 1, {case}}}')
    run = cli("replay", "two.json", "--target", "mine:hangs", "--timeout", 2)
    assert run.status == 1
    assert "in hangs: no answer in 2 s" in run.out
    assert run.out.endswith("--timeout 2\n")


def alive(pid):
    stat = Path(f"/proc/{pid}/stat")
    return stat.exists() and stat.read_text().rpartition(") ")[2][0] != "Z"


@pytest.mark.skipif(not Path("/proc/self").exists(), reason="reads /proc")
def test_ctrl_c_keeps_the_findings_and_leaves_no_process(spawn, tmp_path):
    words = ["check", "bitmask-valid", "mine:wrong_then_stuck", "--no-corpus", "--report", "out"]
    process = spawn(
        "-m", "maskcheck", *words, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    )
    while not (tmp_path / "pids").exists():
        assert process.poll() is None
        time.sleep(0.05)
    os.kill(process.pid, signal.SIGINT)
    out, err = process.communicate()
    assert (process.returncode, err) == (1, "")
    assert "FAIL bitmask-valid/live-row" in out
    assert len(list(tmp_path.glob("out/cases/*.json"))) == 1
    assert (tmp_path / "out/report.json").exists()
    time.sleep(0.2)
    assert not any(map(alive, (tmp_path / "pids").read_text().split()))


def test_run_prints_the_matrix_with_what_did_not_run(cli):
    chosen = ("--target", "fast", "--target", "xgrammar-triton", "--device", "cpu")
    run = cli("run", "--contract", "bitmask-apply", *chosen, "--examples", 10)
    rows = [line.split() for line in run.out.splitlines() if line.startswith("bitmask-apply ")]
    assert run.status == 0
    assert (rows[0][1], rows[0][-1]) == ("fast", "pass")
    assert "not run: " in run.out
    assert "\x1b" not in run.out


@pytest.mark.slow
def test_the_shipped_corpus_passes(cli):
    pytest.importorskip("xgrammar")
    run = cli("replay")
    assert run.status == 0
    assert "not run" not in run.out.rpartition("\n\n")[2]


@pytest.mark.slow
@pytest.mark.ci
def test_a_users_target_gets_only_the_shipped_cases_of_its_own_contract(cli):
    run = cli("replay", "--target", "mine:top_p_only")
    assert run.status == 0
    assert [line[:15] for line in run.out.splitlines() if line[0] != " "] == ["PASS keep-mask "]
    assert "say with --contract" in cli("replay", "--target", "os.path:join").err


def test_list_names_everything_without_importing_torch(spawn):
    program = (
        "import sys, maskcheck.cli, maskcheck.plugin; maskcheck.cli.main(['list']); "
        "assert 'torch' not in sys.modules"
    )
    process = spawn("-c", program)
    out, err = process.communicate()
    assert (process.returncode, err) == (0, "")
    for name in [one.name for one in registry.contracts()]:
        assert all(f"{name}/{p.name} " in out for p in registry.contract(name).properties)
