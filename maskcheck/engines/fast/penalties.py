"""maskcheck.fast's penalties, as a bundled target."""

from maskcheck.kit import Adapter, Target


def _load() -> Target:
    from maskcheck.fast import apply_penalties_inplace

    return apply_penalties_inplace


ADAPTERS = (
    Adapter(
        "fast",
        "penalties",
        _load,
        conventions={"prompt": "counted", "order": "repetition-first", "bias": "first"},
        domain={"values": "extreme", "repetition": "extreme"},
    ),
)
