"""determinism-config: the merge that keeps deterministic Inductor from being asked to benchmark."""

import copy
import json
from collections.abc import Iterator, Mapping, MutableMapping, MutableSequence
from dataclasses import dataclass, replace
from typing import Any

from maskcheck.cases.determinism import MAX_DEPTH, ConfigCase
from maskcheck.contracts.base import (
    RUNS,
    Contract,
    Failure,
    Option,
    Property,
    Scope,
    Signature,
    Stage,
    Target,
)
from maskcheck.oracle import startup
from maskcheck.oracle.determinism import (
    BENCHMARK,
    COMBO,
    OVERRIDE,
    SECTION,
    additions,
    same,
    section,
    sets_combo_key,
)
from maskcheck.strategies.determinism import config_cases

_UNSET = object()


@dataclass(frozen=True)
class Outcome:
    """Results as plain data. They are dicts, unless the target is wrong."""

    merged: Any
    merged_twice: Any = None
    shared: str | None = None
    """The place of a dict or list that the results for two separate inputs both hold."""


def _call(target: Target, case: ConfigCase, scope: Scope, device: str) -> Outcome:
    keywords = dict.fromkeys(scope.keywords, case.full_determinism)

    def apply(config: Any) -> Any:
        returned = target(config, **keywords)
        return config if returned is None else returned

    first = apply(copy.deepcopy(case.config))
    merged = _plain(first)
    if not _well_formed(merged):
        return Outcome(merged)
    # By identity: writing to a shared dict to expose it would spoil the cases that follow.
    held = {id(part) for _, part in _containers(first)}
    second = apply(copy.deepcopy(case.config))
    shared = next((place for place, part in _containers(second) if id(part) in held), None)
    return Outcome(merged, _plain(apply(first)), shared)


def _plain(value: Any, depth: int = 0) -> Any:
    if value is None or type(value) in (bool, int, float, str):
        return value
    if depth <= MAX_DEPTH and isinstance(value, Mapping):
        return {str(key): _plain(item, depth + 1) for key, item in value.items()}
    if depth <= MAX_DEPTH and isinstance(value, MutableSequence | tuple):
        return [_plain(item, depth + 1) for item in value]
    return f"<{type(value).__name__}>"


def _containers(value: Any, place: str = "config", depth: int = 0) -> Iterator[tuple[str, Any]]:
    if depth <= MAX_DEPTH and isinstance(value, MutableMapping | MutableSequence):
        yield place, value
        for key, item in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield from _containers(item, f"{place}[{key!r}]", depth + 1)


def _well_formed(result: Any) -> bool:
    return isinstance(result, dict) and isinstance(result.get(SECTION), dict | None)


def _judge(
    case: ConfigCase, outcome: Outcome, scope: Scope, conventions: Mapping[str, str]
) -> Iterator[Failure]:
    seen = (f"result {json.dumps(outcome.merged)}",)
    if not _well_formed(outcome.merged):
        sentence = f"The result must be a dict, and so must its {SECTION}."
        yield Failure("result", sentence, seen)
        return
    if case.full_determinism:
        for name, sentence in _wrong_merge(case, outcome.merged, conventions["override"]):
            yield Failure(name, sentence, seen)
    elif not same(outcome.merged, case.config):
        yield Failure("off", "Determinism is off, but the config changed.", seen)
    if not same(outcome.merged_twice, outcome.merged):
        again = f"then   {json.dumps(outcome.merged_twice)}"
        yield Failure("idempotent", "A second application changed the config.", (*seen, again))
    if outcome.shared:
        sentence = (
            f"Two results hold the same object at {outcome.shared}, "
            "so a change to one config would reach the other."
        )
        yield Failure("no-sharing", sentence, seen)


def _wrong_merge(
    case: ConfigCase, merged: Mapping[str, Any], override: str
) -> Iterator[tuple[str, str]]:
    before, after = section(case.config), section(merged)
    added = additions(case.config, True, follow_override=override == "followed")
    if change := _difference({**before, **added}, after, [COMBO, BENCHMARK]):
        if added:
            yield "defaults", f"Neither combo key was set, so {change}."
        else:
            yield "user-keys", f"The user set a combo key, so {change}."

    # A target may add options of its own, but not ones that dodge the problem.
    inner = [key for key in (*before, OVERRIDE) if key not in (COMBO, BENCHMARK)]
    outer = [key for key in case.config if key != SECTION]
    change = _difference(before, after, inner) or _difference(case.config, merged, outer)
    if change:
        yield "other-options", f"Other options are not the merge's business: {change}."
    elif (off := startup.not_compiled(merged, False)) and off not in case.config:
        yield "other-options", f"The result turns compilation off, through {off}."

    actual = _startup(case, merged, merged=False)
    asked_for = _startup(case, case.config, merged=True).conflicts
    caused = [conflict for conflict in actual.conflicts if conflict not in asked_for]
    if caused and not actual.starts:
        release = ".".join(map(str, case.vllm))
        by_default = actual.values[caused[0].options[-1]].origin == "vllm"
        cause = "its own default turns on" if by_default else "the result turns on"
        yield (
            "starts",
            f"vLLM {release} would not start: {cause} {' and '.join(caused[0].options)}, "
            "and deterministic Inductor refuses to benchmark.",
        )


def _difference(right: Mapping[str, Any], seen: Mapping[str, Any], keys: list[str]) -> str | None:
    def word(options: Mapping[str, Any], key: str) -> str:
        return json.dumps(options[key]) if key in options else "unset"

    for key in keys:
        if not same(right.get(key, _UNSET), seen.get(key, _UNSET)):
            return f"{key} should be {word(right, key)}, but it is {word(seen, key)}"
    return None


def _startup(case: ConfigCase, config: Mapping[str, Any], *, merged: bool) -> startup.Startup:
    return startup.resolve(
        config,
        vllm=case.vllm,
        full_determinism=case.full_determinism,
        enforce_eager=case.enforce_eager,
        merged=merged,
    )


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


def _adapt(case: ConfigCase, scope: Scope) -> ConfigCase | None:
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


def _reached(case: ConfigCase, outcome: Outcome) -> Iterator[str]:
    options = section(case.config)
    unmerged = _startup(case, case.config, merged=False)
    merged = _startup(case, case.config, merged=True)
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


CONTRACT = Contract(
    name="determinism-config",
    summary="The config merge that lets an engine compile in deterministic mode.",
    case_type=ConfigCase,
    signature=Signature(("compilation_config",), ("full_determinism",)),
    properties=(
        RUNS,
        Property("result", "The target changes the config in place, or returns a dict."),
        Property("defaults", "With neither combo key set: combo kernels on, benchmarking off."),
        Property("user-keys", "If the user set either combo key, both are left as they are."),
        Property("other-options", "All other options survive, and compilation stays as it was."),
        Property("off", "With determinism off, nothing changes.", needs=("full_determinism",)),
        Property("idempotent", "A second application changes nothing."),
        Property("no-sharing", "No two results share a dict or a list."),
        Property("starts", "The engine starts, unless the user's own options prevent it."),
    ),
    examples=500,
    stages=_stages,
    call=_call,
    judge=_judge,
    show=_show,
    conventions={
        "override": Option(
            ("ignored", "followed"),
            "Whether a `deterministic` option that is off turns benchmarking back on.",
        )
    },
    probes=(ConfigCase({SECTION: {OVERRIDE: False}}),),
    domain={"section": Option(("dict", "nullable"), f"Whether {SECTION} may be None.")},
    adapt=_adapt,
    simpler=_simpler,
    reached=_reached,
)
