"""The batch-sampler adapters, against the real engines. `.ci/engines` installs and runs them."""

import dataclasses

import pytest

from maskcheck import registry
from maskcheck.runner import shrinking
from maskcheck.runner.check import run_check
from maskcheck.runner.options import Options

pytestmark = pytest.mark.slow

CONTRACT = registry.contract("batch-sampler")
FAULTS = (
    "vllm-swap-loses-allowed-ids",
    "vllm-condense-leaves-allowed-ids",
    "vllm-asked-ids-replace-top-logprobs",
)


def adapter(target):
    bundled = registry.bundled(CONTRACT.name)[target]
    if reason := bundled.why_unavailable():
        pytest.skip(reason)
    return bundled.adapter


def check(target, contract=CONTRACT, **options):
    adapter(target)
    options = Options(device="cpu", shipped=False, known=registry.known_files(), **options)
    return run_check(contract, target, options)


def only_drawn(stages):
    """No probes and no aimed cases, which take the interpreter a minute."""
    cases = dataclasses.replace(
        CONTRACT.cases,
        stages=lambda scope: CONTRACT.cases.stages(scope)[:stages],
        aimed=lambda scope: (),
    )
    conventions = dataclasses.replace(CONTRACT.conventions, probes=())
    return dataclasses.replace(CONTRACT, cases=cases, conventions=conventions)


@pytest.mark.parametrize(
    ("target", "examples", "known"),
    [("transformers", 30, []), ("sglang", 15, ["sglang-seeded-route"]), ("vllm", 5, [])],
)
def test_an_engine_has_no_new_fault(target, examples, known, monkeypatch):
    monkeypatch.setattr(shrinking, "_SECONDS", 0)
    result = check(target, only_drawn(1), examples=examples)
    assert [finding.sentence for finding in result.findings] == []
    assert [one.id for one in result.known if one.reproduces] == known
    passed = {claim.id.partition("/")[2] for claim in result.properties if claim.status == "pass"}
    assert passed >= {"greedy", "support", "logprobs"}


def test_the_search_finds_each_fault_of_input_batch_and_no_other(monkeypatch):
    monkeypatch.setattr(shrinking, "_SECONDS", 0)
    result = check("vllm-input-batch")
    assert [finding.sentence for finding in result.findings] == []
    assert [one.id for one in result.known if one.smallest and one.reproduces] == list(FAULTS)


def test_input_batch_passes_once_its_three_faults_are_mended(monkeypatch):
    """So their symptoms hide nothing else."""
    pinned = adapter("vllm-input-batch")
    for name, value in pinned.cpu_env.items():
        monkeypatch.setenv(name, value)
    runner = pinned.load()
    from vllm.v1.worker.gpu_input_batch import InputBatch

    swap_states, condense = InputBatch.swap_states, InputBatch.condense

    def swap_copies(batch, one, other):
        masks = batch.allowed_token_ids_mask_cpu_tensor
        swapped = None if masks is None else masks[[other, one]]
        swap_states(batch, one, other)
        if masks is not None:
            masks[[one, other]] = swapped

    def condense_and_clear(batch):
        condense(batch)
        if batch.allowed_token_ids_mask_cpu_tensor is not None:
            batch.allowed_token_ids_mask_cpu_tensor[batch.num_reqs :] = False

    class Mended(runner):
        def admit(self, request, prompt, output, **keywords):
            if keywords.pop("logprob_token_ids", None):  # They are all in the whole list.
                keywords["logprobs"] = self.batch.vocab_size
            super().admit(request, prompt, output, **keywords)

    monkeypatch.setattr(InputBatch, "swap_states", swap_copies)
    monkeypatch.setattr(InputBatch, "condense", condense_and_clear)
    result = run_check(CONTRACT, Mended, Options(device="cpu"))
    assert [finding.sentence for finding in result.findings] == []
    assert {key: value for key, (value,) in result.conventions.items()} == pinned.conventions
