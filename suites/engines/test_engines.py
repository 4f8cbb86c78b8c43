"""The adapters, against the real engines where they are installed. `.ci/engines` installs them."""

import dataclasses
import itertools
import math

import numpy as np
import pytest

from maskcheck import registry
from maskcheck.batch.logits import Logits
from maskcheck.contracts.bitmasks import call as bitmask_call
from maskcheck.contracts.bitmasks.case import BitmaskApplyCase
from maskcheck.contracts.masks.call.outcome import Answer
from maskcheck.contracts.masks.case import KeepMaskCase
from maskcheck.corpus import files, known
from maskcheck.kit import Fault
from maskcheck.oracle import startup
from maskcheck.runner.check import run_check
from maskcheck.runner.options import Options
from maskcheck.runner.replay import run_replay

ADAPTERS = [adapter for engine in registry.engines() for adapter in engine.adapters]
KNOWN = [k for k in known.read_all(registry.known_files()) if k.package in ("vllm", "sglang")]


def needs(package):
    return pytest.mark.skipif(
        not registry.version_of(package), reason=f"{package} is not installed"
    )


def vllm_release():
    return tuple(map(int, registry.version_of("vllm").split(".")[:2]))


HAS_SPLIT = pytest.mark.skipif(
    not registry.version_of("vllm") or vllm_release() < (0, 30), reason="needs vllm 0.30 or later"
)


@pytest.mark.parametrize("adapter", ADAPTERS, ids=lambda one: f"{one.contract}:{one.name}")
def test_adapter_pins_every_convention_and_has_a_valid_domain(adapter):
    contract = registry.contract(adapter.contract)
    unpinned = contract.conventions.options.keys() - Options().target.pinned(contract, adapter)
    # A server's are measured. `sampled-token` arises only with top_k or top_p, which no bundled
    # log-prob target takes.
    assert adapter.launch or unpinned <= {"sampled-token"}
    files.check_domain(contract, adapter.domain)  # It raises for an unknown key or value.


def excuses(case, outcome, name):
    failure = Fault(name, "", row=case.logits.array.shape[0] - 1)
    wanted = [k for k in KNOWN if isinstance(k.case.case, type(case))]
    return [k.id for k in wanted if k.excuses(case, outcome, failure)]


@pytest.mark.parametrize(
    ("filters", "name", "right"),
    [({"top_p": 0.8}, "top-p", 2), ({"top_k": 3}, "top-k", 3), ({"min_p": 0.25}, "min-p", 2)],
)
def test_vllm_symptoms_excuse_no_wrong_cut_on_an_ordinary_row(filters, name, right):
    case = KeepMaskCase(Logits(5, ((0.0, -1.0, -2.0, -3.0, -4.0),)), **filters)
    for count in set(range(6)) - {right}:
        answer = Answer(np.arange(5)[None] < count)
        assert excuses(case, answer, name if count else "non-empty") == []
    assert excuses(case, None, name) == []


def test_sglang_symptom_excuses_only_what_the_wrong_stride_does():
    def answer(*values):
        return bitmask_call.Answer(np.reshape(values, (2, 2)), None, (), False, ())

    strided = BitmaskApplyCase(Logits(2, ((0.0, 0.0),) * 2, gap=1), 1, ((3,), (1,)))
    contiguous = dataclasses.replace(strided, logits=dataclasses.replace(strided.logits, gap=0))
    assert excuses(strided, answer(0, 0, -math.inf, 0), "allowed") == ["sglang-width-for-stride"]
    assert excuses(strided, answer(0, 0, 0, 0), "forbidden") == []
    assert excuses(contiguous, answer(0, 0, 0, 0), "forbidden") == []


@pytest.mark.slow
@pytest.mark.parametrize(
    "target",
    [
        pytest.param("vllm-triton", marks=needs("vllm")),
        pytest.param("vllm-triton-split", marks=HAS_SPLIT),
        pytest.param("sglang", marks=needs("sglang")),
    ],
)
def test_each_shipped_case_fails_on_its_engine(target):
    for path, stored in files.read_all(files.shipped(registry.contracts()))[0].items():
        if stored.catches == target:
            (result,) = run_replay({path: stored}, target, Options(device="cpu", timeout=300))
            assert stored.property in [finding.property for finding in result.findings], stored.id


@pytest.mark.slow
@needs("vllm")
def test_search_finds_the_combo_default_only_before_the_fix():
    result = run_check("determinism-config", "vllm", Options(shipped=False))
    found = {finding.property.partition("/")[2] for finding in result.findings}
    assert found == ({"defaults", "starts"} if vllm_release() < startup.FIXED_IN else set())


@pytest.mark.slow
@needs("vllm")
def test_oracle_has_the_real_combo_defaults():
    from torch._inductor import config as inductor
    from vllm.config import CompilationConfig

    keys = ("combo_kernels", "benchmark_combo_kernel", "deterministic")
    for flag, *values in itertools.product((True, False), *[(..., True, False, None)] * 3):
        user = {key: value for key, value in zip(keys, values, strict=True) if value is not ...}
        with inductor.patch(deterministic=flag):
            real = CompilationConfig(inductor_compile_config=dict(user)).inductor_compile_config
        ours = user | startup.vllm_defaults(user, vllm_release(), flag)
        assert {key: real[key] for key in keys if key in real} == ours


@pytest.mark.slow
@needs("vllm")
def test_config_command_has_the_real_modes_and_refusals():
    from vllm.config import CompilationConfig, CompilationMode

    assert [(mode.value, mode.name) for mode in CompilationMode] == list(enumerate(startup.MODES))
    for refused in {"inductor_compile_config": None}, {"level": 3}, {"mode": "off"}:
        with pytest.raises(ValueError, match=next(iter(refused))):
            CompilationConfig(**refused)
