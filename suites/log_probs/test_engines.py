"""The trainers' and engines' log-probs and entropy, in their released packages."""

import pytest

from maskcheck import registry
from maskcheck.runner.check import run_check
from maskcheck.runner.options import Options

CONTRACTS = ("log-probs", "entropy", "sharded-log-probs", "sharded-entropy")


def engines():
    for contract in CONTRACTS:
        for name, bundled in registry.bundled(contract).items():
            if bundled.engine.package != "maskcheck":
                yield contract, name


def check(contract, name, **options):
    package = registry.bundled(contract)[name].engine.package
    if not registry.version_of(package):
        pytest.skip(f"{package} is not installed")
    result = run_check(
        contract, name, Options(known=registry.known_files(), device="cpu", **options)
    )
    assert [finding.sentence for finding in result.findings] == []
    return result


@pytest.mark.slow
@pytest.mark.parametrize("name", ["verl", "trl", "openrlhf", "sglang"])
def test_the_known_findings_of_log_probs_reproduce(name):
    assert [known.reproduces for known in check("log-probs", name, examples=20).known] == [True]


@pytest.mark.slow
@pytest.mark.parametrize(("contract", "name"), list(engines()))
def test_a_whole_search_finds_each_known_finding_and_nothing_else(contract, name):
    result = check(contract, name, shipped=False, timeout=300)
    assert [known.id for known in result.known if not (known.reproduces and known.smallest)] == []
