"""vLLM's known findings are keyed by the route that a row takes."""

import math

import numpy as np
import pytest

from maskcheck import registry
from maskcheck.batch.logits import Logits
from maskcheck.contracts.masks.call.outcome import Answer
from maskcheck.contracts.masks.case import KeepMaskCase
from maskcheck.corpus import known
from maskcheck.kit import Fault

KNOWN = known.read_all(registry.known_files())


def excuses(target, row, kept, rows=1, **filters):
    case = KeepMaskCase(Logits(len(row), (row,) * rows), **filters)
    answer, fault = Answer(np.array([kept] * rows, bool)), Fault("top-p", "", row=0)
    return [k.id for k in KNOWN if target in k.targets and k.excuses(case, answer, fault)]


@pytest.mark.parametrize(
    ("target", "routing", "excused"),
    [
        ("vllm-triton", {}, True),
        ("vllm-triton-cuda", {}, False),
        ("vllm-triton-cuda", {"rows": 64}, False),
        ("vllm-triton-cuda", {"rows": 65}, True),
        ("vllm-triton-cuda", {"top_k": 2}, True),
    ],
)
def test_the_kernels_fault_is_excused_only_in_rows_that_reach_it(target, routing, excused):
    found = excuses(target, (0.0, -1.0, -math.inf), [1, 0, 0], top_p=0.9, **routing)
    assert found == ["vllm-top-p-drops-lowest"] * excused


def test_the_split_pipelines_fault_is_excused_only_in_its_rows_and_within_its_step():
    near, far, kept = (0.0, -4.0, -5e-5), (0.0, -4.0, -1e-4), [1, 0, 1]
    assert excuses("vllm-triton-cuda", near, kept, top_p=0.2) == ["vllm-split-unresolved"]
    assert excuses("vllm-triton-cuda", near, kept, top_p=0.2, rows=65) == []
    assert excuses("vllm-triton-cuda", far, kept, top_p=0.2) == []
    assert excuses("vllm-triton", near, kept, top_p=0.2) == []
