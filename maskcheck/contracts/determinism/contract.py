"""determinism-config: the merge that keeps deterministic Inductor from being asked to benchmark."""

from pathlib import Path

from maskcheck.contracts.determinism.aimed import aimed_cases
from maskcheck.contracts.determinism.axes import AXES
from maskcheck.contracts.determinism.call import call
from maskcheck.contracts.determinism.case import ConfigCase
from maskcheck.contracts.determinism.judge import judge
from maskcheck.contracts.determinism.shrink import simpler
from maskcheck.contracts.determinism.strategy import stages
from maskcheck.contracts.determinism.tags import tags
from maskcheck.kit import RUNS, Cases, Contract, Conventions, Option, Property, Signature, impact
from maskcheck.oracle.determinism import OVERRIDE, SECTION

_OVERRIDE = Option(
    ("ignored", "followed"),
    "Whether a `deterministic` option that is off turns benchmarking back on.",
)
DETERMINISM_CONFIG = Contract(
    name="determinism-config",
    summary="The config merge that lets an engine compile in deterministic mode.",
    signature=Signature(("compilation_config",), ("full_determinism",), uses_device=False),
    properties=(
        RUNS,
        Property("result", "The target changes the config in place, or returns a dict."),
        Property(
            "defaults",
            "With neither combo key set, combo kernels are on and their benchmarking is off.",
        ),
        Property("user-keys", "If the user set either combo key, both are left as they are."),
        Property("other-options", "All other options survive, and compilation stays as it was."),
        Property(
            "off",
            "With determinism off, neither combo key is added, and all options survive.",
            needs=("full_determinism",),
        ),
        Property(
            "off-adds-nothing",
            "With determinism off, nothing at all changes.",
            needs=("full_determinism",),
            strict=True,
        ),
        Property("idempotent", "A second application changes nothing."),
        Property(
            "no-sharing",
            "No two results share a dict or a list.",
            impact=impact.SIDE_EFFECT,
            in_answers=False,
        ),
        Property(
            "starts",
            "The engine starts, unless the user's own options prevent it.",
            impact=impact.CRASH,
        ),
    ),
    cases=Cases(
        type=ConfigCase,
        stages=stages,
        examples=500,
        show=ConfigCase.show,
        aimed=aimed_cases,
        shipped=Path(__file__).with_name("corpus") / "determinism-config",
        simpler=simpler,
    ),
    call=call,
    judge=judge,
    tags=tags,
    conventions=Conventions(
        {"override": _OVERRIDE}, probes=(ConfigCase({SECTION: {OVERRIDE: False}}),)
    ),
    domain=AXES.domain(),
    position=70,
)
