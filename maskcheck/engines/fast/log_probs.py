"""Our own log-probs and entropy, as bundled targets."""

import contextlib
import functools
import importlib
from typing import Any

from maskcheck import fast
from maskcheck.kit import Adapter, Target

_FUNCTIONS = {
    "log-probs": "token_log_probs",
    "entropy": "entropy",
    "sharded-log-probs": "vocab_parallel_token_log_probs",
    "sharded-entropy": "vocab_parallel_entropy",
}
_WIDEST = {"shape": "any", "rows": "any", "temperature": "any", "values": "extreme"}
_ANY_TOKEN = {"tokens": "any", "ignored-labels": "any"}


def _load(function: str, backend: str | None) -> Target:
    import torch

    if backend in ("numba", "triton"):
        importlib.import_module(backend)  # A result says where it ran by what has been imported.
    if backend in (None, "numba"):
        # Numba compiles now, as a call has less time. A fault here is for the check to find.
        with contextlib.suppress(Exception):
            fast.entropy(torch.zeros(2, requires_grad=True)).backward()  # type: ignore[no-untyped-call]
    return functools.partial(getattr(fast, function), backend=backend)


def _adapters(contract: str, function: str) -> tuple[Adapter, ...]:
    def adapter(backend: str | None, **settings: Any) -> Adapter:
        return Adapter(
            f"fast-{backend}" if backend else "fast",
            contract,
            functools.partial(_load, function, backend),
            conventions={"greedy": "unscaled"},
            domain=_WIDEST | (_ANY_TOKEN if "log_probs" in function else {}),
            **settings,
        )

    same_bits = "it gives the same bits as fast"
    same_kernels = "" if contract == "log-probs" else "log-probs runs the same kernels"
    return (
        adapter(None, effort=0.5 if "sharded" in contract else 1.0),
        adapter("torch", nightly_only=same_bits),
        adapter("numba", needs={"numba": ""}, devices=("cpu",), nightly_only=same_bits),
        adapter(
            "triton", needs={"triton": ""}, triton=True, effort=0.08, nightly_only=same_kernels
        ),
    )


ADAPTERS = tuple(one for pair in _FUNCTIONS.items() for one in _adapters(*pair))
