"""What users stored with a release opens whole, and the names that they wrote still work."""

import importlib
import inspect
import json
from pathlib import Path

import pytest

import maskcheck
from maskcheck import registry
from maskcheck.cli.arguments import build_parser
from maskcheck.corpus import codec, files, known
from maskcheck.report.files import read_report, write_reports
from maskcheck.runner.options import Options
from maskcheck.runner.replay import run_replay
from suites import planted

HERE = Path(__file__).parent
REPORT, KNOWN, NAMES = (
    json.loads((HERE / f"{name}.json").read_text()) for name in ("report", "known", "names")
)


def holds(now, then):
    """Whether every value of `then` is in `now`, which may have keys of its own."""
    if isinstance(then, dict):
        return all(key in now and holds(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


def test_a_report_opens_whole_and_is_drawn_again(tmp_path):
    report = read_report(HERE)
    assert holds(codec.encode(report)["results"], REPORT["results"])
    write_reports(report.results, tmp_path)
    pictures = sum(bool(f["picture"]) for result in REPORT["results"] for f in result["findings"])
    assert (tmp_path / "report.html").read_text().count("<figure") == pictures > 0


@pytest.mark.parametrize("result", REPORT["results"], ids=lambda result: result["contract"])
def test_a_case_file_opens_whole_and_fails_as_it_did(result, tmp_path):
    pytest.importorskip("xgrammar")
    finding, path = result["findings"][0], tmp_path / "case.json"
    path.write_text(json.dumps(finding["case"]))
    stored = files.read(path)
    assert holds(files.to_json(stored), finding["case"])
    name = result["target"].rpartition(":")[2]
    (entry,) = (one for one in planted.of(stored.contract) if one.target.__name__ == name)
    (again,) = run_replay({path: stored}, entry.target, Options(device="cpu"))
    assert finding["property"] in [one.property for one in again.findings]


def test_known_findings_open_whole_with_every_bundled_symptom():
    for now, then in zip(known.read_all([HERE / "known.json"]), KNOWN["findings"], strict=True):
        assert holds({**codec.encode(now), "case": files.to_json(now.case)}, then)


@pytest.mark.parametrize("name", NAMES["contracts"])
def test_properties_conventions_domains_and_targets_keep_their_names(name):
    contract = registry.contract(name)
    options = [*contract.conventions.options.items(), *contract.domain.options.items()]
    now = {claim.name for claim in contract.properties} | registry.bundled(name).keys()
    now |= {f"{key}={value}" for key, option in options for value in option.values}
    assert set(NAMES["contracts"][name]) - now == set()


def test_flags_keywords_and_public_names_remain():
    commands = build_parser()._subparsers._group_actions[0].choices
    for command, flags in NAMES["commands"].items():
        assert set(flags) <= commands[command]._option_string_actions.keys()
    inputs = [name for one in registry.contracts() if one.inputs for name in one.inputs.names]
    assert set(NAMES["check"]) <= {*inspect.signature(maskcheck.check).parameters, *inputs}
    for module, names in NAMES["modules"].items():
        assert [name for name in names if not hasattr(importlib.import_module(module), name)] == []
