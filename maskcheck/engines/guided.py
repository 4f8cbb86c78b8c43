"""Our guided decoder, on each of its back ends."""

import functools
import importlib
from typing import Literal

from maskcheck.contracts.base import Target
from maskcheck.engines.base import Bundled


def _load(backend: Literal["xgrammar", "llguidance"]) -> Target:
    from maskcheck.fast import GuidedDecoder

    importlib.import_module(backend)

    return functools.partial(GuidedDecoder, backend=backend)


TARGETS = (
    Bundled("fast", "guided-decoder", functools.partial(_load, "xgrammar")),
    Bundled("fast-llguidance", "guided-decoder", functools.partial(_load, "llguidance")),
)
