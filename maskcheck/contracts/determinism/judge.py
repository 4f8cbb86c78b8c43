"""Judges a merged compilation config."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from maskcheck.contracts.determinism.call import Outcome, well_formed
from maskcheck.contracts.determinism.case import ConfigCase
from maskcheck.kit import (
    Fault,
    Judgement,
    Scope,
    Tested,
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

_UNSET = object()


def judge(
    case: ConfigCase, outcome: Outcome, scope: Scope, conventions: Mapping[str, str]
) -> Judgement:
    yield Tested("result")
    seen = (f"result {json.dumps(outcome.merged)}",)
    if not well_formed(outcome.merged):
        sentence = f"The result must be a dict, and so must its {SECTION}."
        yield Fault("result", sentence, seen)
        return
    yield Tested("idempotent", "no-sharing")
    if case.full_determinism:
        user_set_combo_key = sets_combo_key(section(case.config))
        yield Tested("user-keys" if user_set_combo_key else "defaults", "other-options", "starts")
        for name, sentence in _wrong_merge(case, outcome.merged, conventions["override"]):
            yield Fault(name, sentence, seen)
    else:
        yield Tested("off", "off-adds-nothing")
        change = _difference(section(case.config), section(outcome.merged), [COMBO, BENCHMARK])
        if change := change or _other_option_changed(case, outcome.merged):
            yield Fault("off", f"Determinism is off, so {change}.", seen)
        elif not same(outcome.merged, case.config):
            yield Fault("off-adds-nothing", "Determinism is off, but the config changed.", seen)
    if not same(outcome.merged_twice, outcome.merged):
        again = f"then   {json.dumps(outcome.merged_twice)}"
        yield Fault("idempotent", "A second application changed the config.", (*seen, again))
    if outcome.shared:
        sentence = (
            f"Two results hold the same object at {outcome.shared}, "
            "so a change to one config would reach the other."
        )
        yield Fault("no-sharing", sentence, seen)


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

    if change := _other_option_changed(case, merged):
        yield "other-options", f"Other options are not the merge's business: {change}."

    actual = startup_of(case, merged, merged=False)
    asked_for = startup_of(case, case.config, merged=True).conflicts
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


def _other_option_changed(case: ConfigCase, merged: Mapping[str, Any]) -> str | None:
    """A target may add options of its own, but not ones that dodge the problem."""
    before, after = section(case.config), section(merged)
    inner = [key for key in (*before, OVERRIDE) if key not in (COMBO, BENCHMARK)]
    outer = [key for key in case.config if key != SECTION]
    if change := _difference(before, after, inner) or _difference(case.config, merged, outer):
        return change
    if (off := startup.not_compiled(merged, False)) and off not in case.config:
        return f"compilation should stay on, but the result turns it off through {off}"
    return None


def _difference(right: Mapping[str, Any], seen: Mapping[str, Any], keys: list[str]) -> str | None:
    def word(options: Mapping[str, Any], key: str) -> str:
        return json.dumps(options[key]) if key in options else "unset"

    for key in keys:
        if not same(right.get(key, _UNSET), seen.get(key, _UNSET)):
            return f"{key} should be {word(right, key)}, but it is {word(seen, key)}"
    return None


def startup_of(case: ConfigCase, config: Mapping[str, Any], *, merged: bool) -> startup.Startup:
    return startup.resolve(
        config,
        vllm=case.vllm,
        full_determinism=case.full_determinism,
        enforce_eager=case.enforce_eager,
        merged=merged,
    )
