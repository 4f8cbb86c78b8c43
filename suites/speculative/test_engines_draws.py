"""The search finds each known fault of the draws and the drafts, without its stored case."""

import pytest

from maskcheck import registry
from maskcheck.corpus import known
from maskcheck.runner.check import run_check
from maskcheck.runner.options import Options

FILES = [path for path in registry.known_files() if path.name == "known-draws.json"]


@pytest.mark.slow
@pytest.mark.parametrize("finding", known.read_all(FILES), ids=lambda finding: finding.id)
def test_the_whole_search_finds_it_and_nothing_else(finding):
    contract, name = finding.case.contract, finding.case.catches
    if not finding.applies(contract, name):
        pytest.skip("needs the release that has it")
    options = Options(shipped=False, known=FILES, device="cpu", timeout=300)
    result = run_check(contract, name, options)
    assert [one.sentence for one in result.findings] == []
    assert finding.id in [one.id for one in result.known if one.excused]
