"""Our guided decoder, on each of its back ends."""

import functools
import importlib
from typing import Literal

from maskcheck.kit import Adapter, Target


def _load(backend: Literal["xgrammar", "llguidance"]) -> Target:
    from maskcheck.fast import GuidedDecoder

    importlib.import_module(backend)

    return functools.partial(GuidedDecoder, backend=backend)


ADAPTERS = (
    Adapter(
        "fast",
        "guided-decoder",
        functools.partial(_load, "xgrammar"),
        needs={"xgrammar": ">=0.1.23"},
    ),
    Adapter(
        "fast-llguidance",
        "guided-decoder",
        functools.partial(_load, "llguidance"),
        needs={"llguidance": ">=1.7"},
    ),
)
