"""However a run ends, its findings are kept and its report folder tells the truth."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from xml.etree import ElementTree

import pytest

import maskcheck
from maskcheck.corpus import files
from maskcheck.report.files import read_report, write_reports
from maskcheck.runner.options import Options
from maskcheck.runner.replay import run_replay
from maskcheck.runner.results import PropertyResult, Result
from suites.bitmask_valid.planted import by_words, sign_bit_missed

WRONG = "suites.bitmask_valid.planted:sign_bit_missed"
QUICK = ("--examples", 30, "--no-corpus")


def leave_a_green_report(folder):
    passed = (PropertyResult("bitmask-valid/runs", "pass"),)
    write_reports([Result(contract="bitmask-valid", target="old", properties=passed)], folder)
    assert is_green(folder)


def is_green(folder):
    junit = ElementTree.parse(folder / "junit.xml").getroot()
    by_junit = junit.get("errors") == junit.get("failures") == "0"
    assert by_junit == ("no new findings" in (folder / "summary.md").read_text())
    return by_junit


@pytest.mark.parametrize(
    "command",
    [
        "check bitmask-valid nowhere.py:f",
        "check bitmask-valid fast --no-such-option",
        "check no-such-contract fast",
        "run --target nobody",
        "replay nothing.json",
        "diff bitmask-valid fast nobody",
    ],
)
def test_a_run_that_exits_2_leaves_no_green_report(cli, tmp_path, command):
    leave_a_green_report(tmp_path / "out")
    assert cli(*command.split(), "--report", "out").status == 2
    assert not is_green(tmp_path / "out")


def test_nor_does_a_python_check_that_could_not_run(tmp_path):
    leave_a_green_report(tmp_path)
    with pytest.raises(maskcheck.CannotCheck):
        maskcheck.check("bitmask-valid", "nobody", report=tmp_path)
    assert "unknown target 'nobody'" in read_report(tmp_path).problems[0]


def test_a_diff_writes_a_report_of_its_own(cli, tmp_path):
    leave_a_green_report(tmp_path / "out")
    run = cli("diff", "bitmask-valid", "fast", WRONG, "--examples", 30, "--report", "out")
    assert run.status == 1
    assert not is_green(tmp_path / "out")


def wrong_then_stuck(row, vocab_size):
    if vocab_size >= 32_000:
        Path("stuck").touch()
        time.sleep(600)
    return sign_bit_missed(row, vocab_size)


@pytest.mark.slow
@pytest.mark.ci
@pytest.mark.parametrize("ending", [signal.SIGHUP, signal.SIGKILL], ids=lambda ending: ending.name)
def test_a_finding_outlives_the_process(spawn, tmp_path, ending):
    leave_a_green_report(tmp_path / "out")
    words = ("check", "bitmask-valid", f"{__name__}:wrong_then_stuck", *QUICK, "--report", "out")
    process = spawn(
        "-m", "maskcheck", *words, preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL)
    )
    while not (tmp_path / "stuck").exists():
        assert process.poll() is None
        time.sleep(0.05)
    process.send_signal(ending)
    process.wait()
    cases, unreadable = files.read_all([tmp_path / "out"])
    assert (len(cases), unreadable) == (1, [])
    assert next(run_replay(cases, sign_bit_missed, Options())).findings
    assert not is_green(tmp_path / "out")


@pytest.mark.parametrize("output", ["a closed pipe", "/dev/full"])
def test_the_report_is_written_though_nothing_can_be_printed(cli, tmp_path, monkeypatch, output):
    if output == "a closed pipe":
        reading, descriptor = os.pipe()
        os.close(reading)
    elif os.path.exists(output):
        descriptor = os.open(output, os.O_WRONLY)
    else:
        pytest.skip(f"there is no {output}")
    with open(descriptor, "w") as stdout, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", stdout)
        run = cli("check", "bitmask-valid", WRONG, *QUICK, "--report", "out")
    assert run.status == 1
    assert ("No space left" in run.err) == (output == "/dev/full")
    assert read_report(tmp_path / "out").verdict == "1 new finding"


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="there is no /dev/full")
def test_a_full_disk_under_the_output_gives_one_message():
    with open("/dev/full", "w") as full:
        command = [sys.executable, "-m", "maskcheck", "list", "bitmask-valid"]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 2
    assert done.stderr == "maskcheck: the output could not be written: No space left on device\n"


def test_a_summary_names_the_cases_that_other_runs_left(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder = tmp_path / "reports" / "latest"

    def summary():
        return (folder / "summary.md").read_text()

    leave_a_green_report(folder)
    with pytest.raises(maskcheck.Violation):  # With no report asked for, its case goes there too.
        maskcheck.check("bitmask-valid", sign_bit_missed, examples=30)
    (case,) = folder.glob("cases/*")
    assert case.name in summary()

    maskcheck.check("bitmask-valid", by_words, examples=3, report=folder)
    assert read_report(folder).other_cases == (case.name,)
    assert "cases/ also holds 1 file of other runs" in summary()

    with pytest.raises(maskcheck.Violation):
        maskcheck.check("bitmask-valid", sign_bit_missed, examples=30, report=folder)
    assert "other runs" not in summary()
