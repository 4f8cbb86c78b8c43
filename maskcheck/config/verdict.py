"""Asks the oracle about one vLLM engine, and puts its answer into words."""

import itertools
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import Enum, auto

from maskcheck.config import environment
from maskcheck.config.engine import Vllm
from maskcheck.config.environment import BATCH_INVARIANT, INDUCTOR_DETERMINISTIC, Environment
from maskcheck.config.keys import DETERMINISM, EAGER
from maskcheck.config.question import (
    FIXED_IN,
    VARIABLE_OF,
    Question,
    Release,
    fields_are_known,
    is_integer,
    rejection,
    release_for,
    strange_key,
)
from maskcheck.oracle import startup
from maskcheck.oracle.determinism import BENCHMARK, COMBO, OVERRIDE, SECTION

_ORIGINS = {
    "merge": "the merge",
    "vllm": "vLLM's default",
    "full_determinism": "full_determinism",
    "inductor": "Inductor's default",
}


class Outcome(Enum):
    STARTS = auto()
    FAILS = auto()
    NOT_UNDERSTOOD = auto()
    OTHER_ENGINE = auto()
    NOT_LAUNCHED = auto()


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    lines: list[str]
    """What follows the heading. For an engine that is not judged, the first line says why."""


def explain(engine: Vllm, vllm: Release, *, merged: bool) -> Verdict:
    question = Question(engine, release_for(engine, vllm), merged)
    unknowns = question.unknowns
    # What is shown is the case that comes nearest to failing.
    worst = {name: name not in (EAGER, *startup.NO_COMPILE_VARIABLES) for name in unknowns}
    starts = question.starts(worst)
    for count in range(1, len(unknowns) + 1):
        for flipped in itertools.combinations(unknowns, count):
            if question.starts(worst | {name: not worst[name] for name in flipped}) != starts:
                name = flipped[0]
                return _not_understood(
                    f"the verdict hangs on {name}, which depends on {unknowns[name]}"
                )
    if not starts and engine.started_if:
        return _not_understood(
            f"it would not start, but whether it is launched depends on {engine.started_if}"
        )
    if not starts and engine.environment.values.get("TORCHDYNAMO_DISABLE", "0") != "0":
        return _not_understood(
            "vLLM does not look at TORCHDYNAMO_DISABLE; set TORCH_COMPILE_DISABLE=1"
        )
    lines = _report(question, question.state(worst))
    return Verdict(Outcome.STARTS if starts else Outcome.FAILS, lines)


def _not_understood(reason: str) -> Verdict:
    return Verdict(Outcome.NOT_UNDERSTOOD, [reason])


def _report(question: Question, state: startup.Startup) -> list[str]:
    engine, rejected = question.engine, rejection(question, state)
    reasons = [f"{rejected[0]}.", f"Fix: {rejected[1]}."] if rejected else _reasons(question, state)
    lines = [f"  {line}" for line in reasons]
    lines += table("Settings", _settings(question))
    if engine.rejected:
        return lines
    options = [
        (name, json.dumps(each.value), _origin(engine, name, each))
        for name, each in state.values.items()
        if name in (OVERRIDE, COMBO, BENCHMARK) or each.origin != "inductor"
    ]
    variables = _in_workers(engine.environment, question.vllm)
    wants_determinism = state.values[OVERRIDE].value or _is_batch_invariant(variables)
    warnings = [*variables.lost(), *variables.hazards(deterministic=wants_determinism)]
    warnings += [*_warnings(engine, state), *engine.warnings]
    lines += table("Effective Inductor options", options)
    lines += table("Environment", variables.rows())
    lines += paragraph("Warnings", warnings)
    return lines + paragraph("Notes", [*engine.notes, *_notes(question, state)])


def _is_batch_invariant(variables: Environment) -> bool:
    text = variables.values.get(BATCH_INVARIANT, "")
    return is_integer(text) and int(text) != 0


def _in_workers(variables: Environment, vllm: Release) -> Environment:
    if _is_batch_invariant(variables):
        return variables.then(environment.vllm_pins(vllm.version), environment.VLLM)
    return variables


def _origin(engine: Vllm, option: str, value: startup.Value) -> str:
    if value.origin == "environment":
        return VARIABLE_OF[option]
    return _ORIGINS.get(value.origin, engine.source)


def _settings(question: Question) -> Iterator[tuple[str, str, str]]:
    engine = question.engine
    yield "engine", question.vllm.label, question.vllm.origin
    for name, assumed in (DETERMINISM, True), (EAGER, False):
        value = engine.switches.get(name, assumed)
        if isinstance(value, str):
            yield name, "not known", f"the verdict is the same; shown for {json.dumps(assumed)}"
        elif not (engine.on_its_own and name == DETERMINISM):
            yield name, json.dumps(value), engine.source if name in engine.switches else "assumed"
    if question.merged:
        yield "merge", "applied", "--merged"
    elif not engine.on_its_own:
        yield "merge", "not applied", "assumed; if it is: --merged"


def _reasons(question: Question, state: startup.Startup) -> Iterator[str]:
    if state.not_compiled:
        yield f"Inductor is not used, because of {state.not_compiled}."
        if state.conflicts:
            yield "Warning: it would not start when compiled."
    elif not state.values[OVERRIDE].value:
        yield "Inductor is not deterministic, so it may benchmark."
        if question.state({DETERMINISM: True}).conflicts:
            switch = f"{INDUCTOR_DETERMINISTIC}=1" if question.engine.on_its_own else DETERMINISM
            yield f"Warning: it would not start with {switch}."
    elif not state.conflicts:
        yield "No option asks deterministic Inductor to benchmark."
    for conflict in state.conflicts:
        yield from _conflict(question.engine, state, conflict)


def _conflict(engine: Vllm, state: startup.Startup, conflict: startup.Conflict) -> Iterator[str]:
    names, last = conflict.options, conflict.options[-1]
    by_default = state.values[last].origin == "vllm"
    source = _origin(engine, last, state.values[last])
    yield f"{'' if by_default else 'Conflict: '}{source} turns on {' and '.join(names)}."
    yield f"Inductor would then time {conflict.times}, which deterministic mode refuses."
    if state.values[last].origin == "environment":
        yield f"Fix: unset {source}."
        return
    fix = {COMBO: True} if by_default else {}
    fix[last] = startup.INDUCTOR_DEFAULTS[last]
    yield f"Fix: in {SECTION}, set {json.dumps(fix)[1:-1]}."
    if by_default and engine.switches.get(DETERMINISM, True):
        yield f"Or use vLLM {FIXED_IN} or later, or apply the merge:"
        yield "maskcheck.fast.apply_deterministic_inductor_defaults(compilation_config)"
    elif by_default:
        yield f"Or use vLLM {FIXED_IN} or later."
    elif last == BENCHMARK and not engine.on_its_own:
        yield "The merge does not help: it keeps what the user set."


def _warnings(engine: Vllm, state: startup.Startup) -> Iterator[str]:
    if state.not_compiled:
        return
    override, given = state.values[OVERRIDE], engine.environment.values.get(INDUCTOR_DETERMINISTIC)
    if override.origin == "user" and not override.value:
        source = engine.source.capitalize()
        yield f"{source} turns Inductor's {OVERRIDE} off, so results may vary between runs."
    is_overruled = given in ("0", "1") and (given == "1") != bool(override.value)
    if is_overruled and engine.switches.get(DETERMINISM) is not None:
        winner = _origin(engine, OVERRIDE, override)
        yield f"{INDUCTOR_DETERMINISTIC}={given} is lost: {winner} wins."
    if override.origin == "environment" and override.value:
        yield (
            f"Dynamo turns {INDUCTOR_DETERMINISTIC} off again after the first function that it "
            f'compiles. To keep it on, set "{OVERRIDE}": true in {SECTION}.'
        )


def _notes(question: Question, state: startup.Startup) -> Iterator[str]:
    engine = question.engine
    if engine.release and question.vllm.label != f"vLLM {engine.release}":
        yield f"The launch names vLLM {engine.release}, but --engine wins."
    if engine.started_if:
        yield f"Whether this engine is launched depends on {engine.started_if}."
    if (strange := strange_key(question)) and not fields_are_known(question.vllm):
        yield f"{strange!a} is no field of vLLM 0.29 to 0.35. A release without it fails."
    if state.not_compiled:
        return
    if state.conflicts and "VLLM_USE_BREAKABLE_CUDAGRAPH" not in engine.environment.values:
        by_mode = _is_batch_invariant(engine.environment) and question.vllm.version >= (0, 31)
        others = ", and in batch-invariant mode others on some GPUs" if by_mode else ""
        yield f"vLLM runs some models without Inductor{others}. Those would start."
    if state.values[BENCHMARK].origin == "user" and state.values[COMBO].origin == "inductor":
        yield f"Only {BENCHMARK} is set, so combo kernels stay off. Set {COMBO} too."
    if _is_batch_invariant(engine.environment) and not state.values[OVERRIDE].value:
        yield f"{BATCH_INVARIANT} does not turn on Inductor's deterministic mode."
    for name in state.silenced:
        yield f"{name} is on, but in deterministic mode {startup.SILENCED[name]}."


def table(title: str, given: Iterable[tuple[str, str, str]]) -> list[str]:
    rows = list(given)
    names, values = (max((len(row[column]) for row in rows), default=0) for column in (0, 1))
    return paragraph(title, [f"{a:{names}}  {b:{values}}  ({origin})" for a, b, origin in rows])


def paragraph(title: str, lines: Iterable[str]) -> list[str]:
    indented = [f"  {line}" for line in lines]
    return ["", title, *indented] if indented else []
