"""Our determinism merge."""

from maskcheck import fast
from maskcheck.kit import Adapter

ADAPTERS = (
    Adapter(
        "fast",
        "determinism-config",
        lambda: fast.apply_deterministic_inductor_defaults,
        conventions={"override": "ignored"},
        domain={"section": "nullable"},
        devices=("cpu",),
    ),
)
