"""The trainers' fused heads, in their released packages."""

import pytest

from maskcheck import registry
from maskcheck.runner import shrinking
from maskcheck.runner.check import run_check
from maskcheck.runner.options import Options

CONTRACTS = ("linear-log-probs", "sharded-linear-log-probs")
HEADS = [(contract, name) for contract in CONTRACTS for name in registry.bundled(contract)]


def check(contract, name, **options):
    if reason := registry.bundled(contract)[name].why_unavailable():
        pytest.skip(reason)
    result = run_check(
        contract, name, Options(known=registry.known_files(), device="cpu", **options)
    )
    assert [finding.sentence for finding in result.findings] == []
    assert result.problems == ()
    return result


@pytest.mark.slow
@pytest.mark.parametrize(("name", "known"), [("verl", 1), ("liger", 1), ("trl", 0)])
def test_a_head_has_its_known_findings_and_says_its_path(name, known, monkeypatch):
    monkeypatch.setattr(shrinking, "_SECONDS", 0)
    result = check("linear-log-probs", name, examples=20)
    assert [one.reproduces for one in result.known] == [True] * known
    assert result.notes[0].startswith("it runs ")


@pytest.mark.slow
@pytest.mark.parametrize(("contract", "name"), HEADS)
def test_a_whole_search_finds_each_known_finding_and_nothing_else(contract, name):
    result = check(contract, name, shipped=False, timeout=300)
    assert [known.id for known in result.known if not (known.reproduces and known.smallest)] == []
