"""What maskcheck asks pip for. `.ci/resolve` has pip resolve it."""

import re
from pathlib import Path

from maskcheck.fast.matchers import SUPPORTED

ROOT = Path(__file__).parents[1]


def bounds(package):
    """Each version range that pyproject.toml gives the package."""
    return set(re.findall(rf'"{package}([<>=!~][^"]*)?"', (ROOT / "pyproject.toml").read_text()))


def test_torch_chooses_triton():
    pinned = re.findall(r"(?m)^[\w-]+", (ROOT / "constraints.txt").read_text())
    assert "torch" in pinned
    assert "triton" not in pinned


def test_installing_upgrades_no_engines_xgrammar():
    assert bounds("xgrammar") == {""}


def test_the_llguidance_extra_is_a_release_that_works():
    assert bounds("llguidance") - {""} == {SUPPORTED["llguidance"]}
