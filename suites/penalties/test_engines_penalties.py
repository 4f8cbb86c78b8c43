"""The penalties adapters, against the real engines. `.ci/engines` installs and runs them."""

import pytest

from maskcheck import registry
from maskcheck.runner.check import run_check
from maskcheck.runner.options import Options

pytestmark = pytest.mark.slow


def check(target, **options):
    if reason := registry.bundled("penalties")[target].why_unavailable():
        pytest.skip(reason)
    return run_check("penalties", target, Options(device="cpu", **options))


@pytest.mark.parametrize(
    ("target", "examples", "lacks"),
    [
        ("transformers", 150, {"frequency", "presence"}),
        ("sglang", 150, set()),
        ("vllm-torch", 150, {"bias"}),
        ("vllm", 40, set()),
    ],
)
def test_an_engine_passes_under_its_pinned_conventions(target, examples, lacks):
    result = check(target, examples=examples)
    assert [finding.sentence for finding in result.findings] == []
    not_passed = {
        claim.id.partition("/")[2] for claim in result.properties if claim.status != "pass"
    }
    assert not_passed == {"rounded-once", *lacks}


@pytest.mark.parametrize("target", ["sglang", "vllm-torch"])
def test_the_search_finds_the_nan_of_a_tiny_repetition_penalty(target):
    options = {"properties": ["neg-inf"], "shipped": False, "stop_at_first": True}
    (finding,) = check(target, domain={"repetition": "extreme"}, examples=3000, **options).findings
    assert "from -inf to nan" in finding.sentence
    assert finding.case["case"]["requests"][0]["repetition_penalty"] == 1e-46
