"""determinism-config: the merge that keeps deterministic Inductor from being asked to benchmark."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from maskcheck.cases.determinism import ConfigCase
from maskcheck.contracts.determinism_config.aimed import aimed_cases
from maskcheck.contracts.determinism_config.call import Outcome, call
from maskcheck.contracts.determinism_config.judge import judge, startup_of
from maskcheck.kit import (
    RUNS,
    Cases,
    Contract,
    Conventions,
    Domain,
    Option,
    Property,
    Scope,
    Signature,
    Stage,
    impact,
)
from maskcheck.oracle import startup
from maskcheck.oracle.determinism import OVERRIDE, SECTION, section, sets_combo_key
from maskcheck.strategies.determinism import config_cases


def _show(case: ConfigCase) -> Iterator[str]:
    yield f"config {json.dumps(case.config)}"
    eager = "  enforce_eager" if case.enforce_eager else ""
    yield f"full_determinism {case.full_determinism}{eager}"


def _stages(scope: Scope) -> list[Stage[ConfigCase]]:
    cases = config_cases(
        determinism_off="full_determinism" in scope.keywords,
        null_section=scope.domain["section"] == "nullable",
    )
    return [Stage("configs", cases, 1.0)]


def _fit(case: ConfigCase, scope: Scope) -> ConfigCase | None:
    if not case.full_determinism and "full_determinism" not in scope.keywords:
        return None
    if case.config.get(SECTION, {}) is None and scope.domain["section"] != "nullable":
        return None
    return case


def _simpler(case: ConfigCase) -> Iterator[ConfigCase]:
    def without(options: Mapping[str, Any], key: str) -> dict[str, Any]:
        return {name: value for name, value in options.items() if name != key}

    for key in case.config:
        yield replace(case, config=without(case.config, key))
    for key in section(case.config):
        yield replace(case, config={**case.config, SECTION: without(section(case.config), key)})
    if case.enforce_eager:
        yield replace(case, enforce_eager=False)


def _tags(case: ConfigCase, outcome: Outcome) -> Iterator[str]:
    options = section(case.config)
    unmerged = startup_of(case, case.config, merged=False)
    merged = startup_of(case, case.config, merged=True)
    tags = {
        "no-section": SECTION not in case.config,
        "null-section": case.config.get(SECTION, {}) is None,
        "empty-section": case.config.get(SECTION) == {},
        "user-combo-key": sets_combo_key(options),
        "override": OVERRIDE in options,
        "determinism-off": not case.full_determinism,
        "not-compiled": merged.not_compiled is not None,
        "needs-the-merge": merged.starts and not unmerged.starts,
        "user-conflict": not merged.starts,
        "vllm-from-0.32": case.vllm >= startup.FIXED_IN,
    }
    return (tag for tag, hit in tags.items() if hit)


_OVERRIDE = Option(
    ("ignored", "followed"),
    "Whether a `deterministic` option that is off turns benchmarking back on.",
)
_SECTION = Option(("dict", "nullable"), f"Whether {SECTION} may be None.")
CONTRACT = Contract(
    name="determinism-config",
    summary="The config merge that lets an engine compile in deterministic mode.",
    signature=Signature(("compilation_config",), ("full_determinism",), uses_device=False),
    properties=(
        RUNS,
        Property("result", "The target changes the config in place, or returns a dict."),
        Property("defaults", "With neither combo key set: combo kernels on, benchmarking off."),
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
        Property("no-sharing", "No two results share a dict or a list.", impact=impact.SIDE_EFFECT),
        Property(
            "starts",
            "The engine starts, unless the user's own options prevent it.",
            impact=impact.CRASH,
        ),
    ),
    cases=Cases(
        type=ConfigCase,
        stages=_stages,
        examples=500,
        show=_show,
        aimed=aimed_cases,
        shipped=Path(__file__).with_name("cases"),
        simpler=_simpler,
    ),
    call=call,
    judge=judge,
    tags=_tags,
    conventions=Conventions(
        {"override": _OVERRIDE}, probes=(ConfigCase({SECTION: {OVERRIDE: False}}),)
    ),
    domain=Domain({"section": _SECTION}, _fit),
    position=70,
)
