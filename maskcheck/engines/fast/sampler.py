"""maskcheck.fast's Sampler, as bundled targets."""

import functools
from typing import Any

from maskcheck.engines.fast.draws import TRITON, on_triton
from maskcheck.kit import Adapter, Target

_CONVENTIONS = {
    "prompt": "counted",
    "penalties": "repetition-first",
    "bias": "first",
    "bad-words": "output",
    "temperature": "first",
    "filters": "sequential",
    "logprobs": "raw",
}
_TRITON_WITH_GRAMMARS: dict[str, Any] = TRITON | {"needs": {"triton": "", "xgrammar": ""}}


def _load(backend: str | None) -> Target:
    from maskcheck.fast import Sampler

    if backend is None:
        # Loading has minutes, and a call may have only seconds. So Numba compiles while loading.
        Sampler(1, 1, 0)
        return Sampler
    return functools.partial(Sampler, backend=backend)  # type: ignore[arg-type]


def _adapter(backend: str | None, **settings: Any) -> Adapter:
    name = f"fast-{backend}" if backend else "fast"
    load = functools.partial(_load, backend)
    return Adapter(name, "batch-sampler", load, _CONVENTIONS, needs={"xgrammar": ""}, **settings)


ADAPTERS = (
    _adapter(None),
    _adapter("torch", nightly_only="it takes a millisecond for a step, and a check has thousands"),
    Adapter(
        "fast-triton",
        "batch-sampler",
        lambda: on_triton("Sampler"),
        _CONVENTIONS,
        **_TRITON_WITH_GRAMMARS,
    ),
)
