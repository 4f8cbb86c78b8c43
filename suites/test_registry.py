"""Other packages' contracts and engines, found by their entry points."""

import dataclasses
import sys

import pytest

import maskcheck
from maskcheck import registry
from maskcheck.kit import Adapter, Engine
from maskcheck.report.files import read_report
from suites.conftest import EXAMPLE, forget_what_was_found

CONTRACT = "[maskcheck.contracts]\nstop-sequence = maskcheck_example.contract:CONTRACT\n"
ENGINE = "[maskcheck.engines]\nexample = maskcheck_example.engine:ENGINE\n"


def test_the_examples_fault_is_found_stored_and_replayed(install, cli, tmp_path, monkeypatch):
    install(CONTRACT + ENGINE)
    run = cli("run", "--contract", "stop-sequence", "--jobs", 1, "--report", "out")
    assert run.status == 1
    manual = (EXAMPLE.parents[1] / "docs/how-to/extending.md").read_text()
    finding = run.out[run.out.index("FAIL stop-sequence/stops") :].splitlines()[:3]
    assert "\n".join(finding) in manual
    assert cli("replay", "out", "--target", "example-counter").status == 1
    assert cli("replay", "out").out.startswith("PASS stop-sequence  example-window")

    # Its report still opens where the package is not installed.
    monkeypatch.setattr(sys, "path", [one for one in sys.path if one != str(tmp_path / "site")])
    forget_what_was_found()
    assert read_report(tmp_path / "out").verdict == "1 new finding"


def test_an_engine_outside_its_range_is_not_run(install, cli):
    install(CONTRACT + ENGINE, version="2.1")
    run = cli("check", "stop-sequence", "example-counter")
    assert (run.status, run.out) == (2, "")
    assert "maskcheck-example 2.1 is installed, and the adapter supports >=1.0,<2" in run.err


CLASHING = Engine(package="other", adapters=[Adapter("fast", "keep-mask", lambda: print)])
SAME_SHAPE = dataclasses.replace(registry.contract("bitmask-valid"), name="same-shape")


@pytest.mark.parametrize(
    ("entry_points", "message"),
    [
        ("[maskcheck.contracts]\nkeep-mask = other:C", "both declare the contract 'keep-mask'"),
        (
            f"[maskcheck.engines]\nx = {__name__}:CLASHING",
            "both declare the keep-mask target 'fast'",
        ),
        ("[maskcheck.engines]\nx = nowhere:ENGINE", "nowhere:ENGINE does not load"),
        ("[maskcheck.engines]\nx = os:getcwd", "should be a maskcheck.kit.Engine"),
        (
            f"[maskcheck.contracts]\nx = {__name__}:SAME_SHAPE",
            "holds a contract named 'same-shape'",
        ),
    ],
)
def test_a_clash_or_a_broken_plugin_is_named(install, cli, entry_points, message):
    install(entry_points)
    run = cli("list")
    assert run.status == 2
    assert message in run.err


def test_a_plugin_that_lacks_a_package_stops_no_other_check(install, cli, tmp_path):
    install("[maskcheck.contracts]\nc = needy:CONTRACT\n[maskcheck.engines]\ne = needy:ENGINE")
    (tmp_path / "site" / "needy.py").write_text("import absent_package")
    cause = "does not load: ModuleNotFoundError: No module named 'absent_package'"
    listed = cli("list")
    assert listed.status == 0
    assert f"c: needy:CONTRACT {cause}" in listed.out
    assert f"e: needy:ENGINE {cause}" in listed.out
    assert cli("check", "bitmask-valid", "fast", "--examples", 1).status == 0
    own = cli("check", "c", "fast")
    assert own.status == 2
    assert cause in own.err


def test_two_contracts_with_one_call_shape_are_not_confused(install, cli, tmp_path):
    install(f"[maskcheck.contracts]\nsame-shape = {__name__}:SAME_SHAPE")
    for name in ("bitmask-valid", "same-shape"):
        case = f'"contract": "{name}", "id": "one", "case": {{"vocab_size": 1, "row": [1]}}'
        (tmp_path / f"{name}.json").write_text(
            f'{{"format": "maskcheck-case", "version": 1, {case}}}'
        )
    words = ("replay", ".", "--target", "suites.bitmask_valid.planted:by_words")
    assert "say with --contract which of these" in cli(*words).err
    assert cli(*words, "--contract", "same-shape").out.startswith("PASS same-shape")


def test_our_own_targets_have_the_version_of_the_code_that_runs(monkeypatch):
    monkeypatch.setattr(registry, "version_of", lambda package: "0.0.1")
    assert registry.bundled("keep-mask")["fast"].version == f"maskcheck {maskcheck.__version__}"
