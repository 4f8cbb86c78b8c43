"""xgrammar's back ends for applying a bitmask."""

import functools
import importlib
import math
from typing import Any

import numpy as np

from maskcheck.engines._offset_symptoms import explained_by_a_wrapped_offset
from maskcheck.kit import Adapter, Fault, Target
from maskcheck.oracle import bitmask as oracle
from maskcheck.strategies import BitmaskApplyCase


def _load(backend: str) -> Target:
    from xgrammar import apply_token_bitmask_inplace

    if backend == "cuda":
        # The import builds the kernel. Here, a build that fails is not taken for a finding.
        importlib.import_module("xgrammar.kernels.apply_token_bitmask_inplace_cuda")

    def apply(logits: Any, bitmask: Any, *, vocab_size: Any, indices: Any) -> None:
        apply_token_bitmask_inplace(
            logits, bitmask, vocab_size=vocab_size, indices=indices, backend=backend
        )

    def apply_whole(logits: Any, bitmask: Any, *, indices: Any) -> None:
        apply(logits, bitmask, vocab_size=None, indices=indices)

    return apply_whole if backend == "cuda" else apply  # That kernel has no vocab_size.


def _target(name: str, backend: str, **more: Any) -> Adapter:
    load = functools.partial(_load, backend)
    return Adapter(name, "bitmask-apply", load, {"uncovered": "kept"}, **more)


ADAPTERS = (
    _target("xgrammar", "cpu", devices=("cpu",)),
    _target("xgrammar-torch", "torch_native"),
    _target(
        "xgrammar-compile", "torch_compile", effort=0.25, nightly_only="it compiles for minutes"
    ),
    _target("xgrammar-triton", "triton", devices=("cuda",), needs={"triton": ""}),
    _target("xgrammar-cuda", "cuda", devices=("cuda",), tools=("nvcc", "ninja")),
)


def _spills(case: BitmaskApplyCase) -> set[int]:
    """The offsets that the cpu back end wrongly writes to.

    It masks a row's first zero bit without checking it against vocab_size. So a row that allows
    every token has one column past them masked: that of the first zero bit in its last word.
    """
    size, stride = case.vocab_size or case.covered, case.logits.width + case.logits.gap
    offsets = set()
    for row in range(len(case.bitmask)) if case.indices is None else case.indices:
        words = case.mask[row].tolist()
        zeros = (token for token in range(size + -size % 32) if not oracle.allowed(words, token))
        if (first := next(zeros, -1)) >= size:
            offsets.add(row * stride + first)
    return offsets


def _masks_a_tail_bit(case: BitmaskApplyCase, answer: Any, fault: Fault) -> bool:
    """Whether every wrong write behind the failure is one of `_spills`."""
    width, row = case.logits.width, fault.row
    if fault.property == "memory":
        wrong = [] if answer.bitmask_strays else list(answer.strays)
    elif row is None:
        return False
    else:
        changed = answer.changed[row]
        if case.indices is None or row in case.indices:
            banned = oracle.forbidden(case.mask[row].tolist(), width, case.vocab_size, "kept")
            changed = changed & ~np.array(banned)
        if (answer.logits[row][changed] != -math.inf).any():
            return False
        wrong = [(row, column) for column in np.flatnonzero(changed).tolist()]
    offsets = {row * (width + case.logits.gap) + column for row, column in wrong}
    return bool(offsets) and offsets <= _spills(case)


def _stride_wraps(case: BitmaskApplyCase, answer: Any, fault: Fault) -> bool:
    """A stride does not fit in an int32. The first row needs none, so it must still be right."""
    strides = case.logits.width + case.logits.gap, case.words + case.bitmask_gap
    return max(strides) >= 2**31 and (fault.property == "memory" or fault.row != 0)


def _offset_wraps(case: BitmaskApplyCase, answer: Any, fault: Fault) -> bool:
    """A wrapped offset into the bitmask is only read from, so it explains no stray write."""
    if answer is None or answer.bitmask_strays:
        return False
    strides = [case.logits.width + case.logits.gap]
    if fault.property != "memory":
        strides.append(case.words + case.bitmask_gap)
    return any(explained_by_a_wrapped_offset(fault, len(case.bitmask), one) for one in strides)


SYMPTOMS = {
    "xgrammar-offset-wraps": _offset_wraps,
    "xgrammar-masks-a-tail-bit": _masks_a_tail_bit,
    "xgrammar-stride-in-32-bits": _stride_wraps,
}
