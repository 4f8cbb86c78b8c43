"""Our own masks, as bundled targets."""

import contextlib
import functools
import importlib
from typing import Any

from maskcheck import fast
from maskcheck.kit import Adapter, Target

_SHARDED = "vocab_parallel_sampling_keep_mask"
_KEEP = {
    "order": "sequential",
    "top-k-ties": "all",
    "top-p-ties": "split",
    "greedy": "unfiltered",
    "temperature": "first",
}


def _compile_for_the_cpu(function: str) -> None:
    """Loading has minutes, and a call may have only seconds. So Numba compiles while loading."""
    import torch

    logits, words = torch.zeros(2, 1), torch.zeros(2, 1, dtype=torch.int32)
    arguments = {
        "sampling_keep_mask": (logits,),
        "row_has_valid_token": (words[0], 1),
        "apply_token_bitmask_inplace": (logits, words),
    }
    # A fault here is for the check to find, and no reason to leave the target out.
    with contextlib.suppress(Exception):
        getattr(fast, function)(*arguments[function])


def _load(function: str, backend: str | None) -> Target:
    if backend in ("numba", "triton"):
        importlib.import_module(backend)  # A result says where it ran by what has been imported.
    if backend in (None, "numba") and function != _SHARDED:
        _compile_for_the_cpu(function)
    target: Target = getattr(fast, function)
    return functools.partial(target, backend=backend) if backend else target


def _each_backend(
    contract: str, function: str, triton_effort: float, **pins: Any
) -> tuple[Adapter, ...]:
    """`fast` is the back end that a caller gets by default, and the others name theirs."""

    def adapter(backend: str | None, **settings: Any) -> Adapter:
        name = f"fast-{backend}" if backend else "fast"
        load = functools.partial(_load, function, backend)
        return Adapter(name, contract, load, **settings, **pins)

    return (
        adapter(None),
        adapter("torch"),
        adapter(
            "numba",
            needs={"numba": ""},
            devices=("cpu",),
            nightly_only="on a CPU, fast runs the same kernels",
        ),
        adapter("triton", needs={"triton": ""}, triton=True, effort=triton_effort),
    )


ADAPTERS = (
    *_each_backend(
        "keep-mask", "sampling_keep_mask", 0.05, conventions=_KEEP, domain={"values": "extreme"}
    ),
    *_each_backend("bitmask-valid", "row_has_valid_token", 0.3),
    *_each_backend(
        "bitmask-apply", "apply_token_bitmask_inplace", 0.3, conventions={"uncovered": "kept"}
    ),
    Adapter(
        "fast", "sharded-keep-mask", functools.partial(_load, _SHARDED, None), conventions=_KEEP
    ),
    Adapter(
        "fast-triton",
        "sharded-keep-mask",
        functools.partial(_load, _SHARDED, "triton"),
        conventions=_KEEP,
        needs={"triton": ""},
        triton=True,
        effort=0.05,
        nightly_only="each rank runs Triton's interpreter, which is slow",
    ),
)
