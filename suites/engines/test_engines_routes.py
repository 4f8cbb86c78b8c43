"""The routes, on the real vLLM. `.ci/engines` installs it."""

import dataclasses

import pytest

from maskcheck import registry
from maskcheck.corpus import known
from maskcheck.runner import targets
from maskcheck.runner.examiner import open_examiner
from maskcheck.runner.options import Options
from maskcheck.runner.verdicts import FaultId

pytestmark = pytest.mark.slow


def test_on_cudas_route_each_known_finding_shows_and_the_kernel_misses_small_batches():
    target = targets.resolve("keep-mask", "vllm-triton-cuda")
    if reason := target.bundled.why_unavailable():
        pytest.skip(reason)
    every = known.read_all(registry.known_files())
    contract, options = registry.contract("keep-mask"), Options(device="cpu")
    with open_examiner(contract, target, options, every) as examiner:
        assert len(examiner.known) == 10
        for finding in examiner.known:
            alone = dataclasses.replace(examiner, known=[finding])
            assert FaultId(known=finding.id) in alone.examine(finding.case.case).faults
        (of_the_kernel,) = (
            k for k in every if k.id == "vllm-top-p-drops-lowest" and "vllm-triton" in k.targets
        )
        assert not examiner.examine(of_the_kernel.case.case).faults
