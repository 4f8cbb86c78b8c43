"""Our determinism merge."""

from maskcheck import fast
from maskcheck.engines.base import Bundled

TARGETS = (
    Bundled(
        "fast",
        "determinism-config",
        lambda: fast.apply_deterministic_inductor_defaults,
        conventions={"override": "ignored"},
        domain={"section": "nullable"},
        devices=("cpu",),
    ),
)
