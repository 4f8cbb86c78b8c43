"""maskcheck.fast's penalties, as bundled targets."""

from maskcheck.engines.fast.draws import TRITON, on_triton
from maskcheck.kit import Adapter, Target


def _load() -> Target:
    from maskcheck.fast import apply_penalties_inplace

    return apply_penalties_inplace


_ORDER = {"prompt": "counted", "order": "repetition-first", "bias": "first"}
_EXTREME = {"values": "extreme", "repetition": "extreme"}

ADAPTERS = (
    Adapter("fast", "penalties", _load, _ORDER, _EXTREME),
    Adapter(
        "fast-triton",
        "penalties",
        lambda: on_triton("apply_penalties_inplace"),
        _ORDER,
        _EXTREME,
        **TRITON,
    ),
)
