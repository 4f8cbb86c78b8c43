"""Asks the oracle about one vLLM engine, and puts its answer into words."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import Enum, auto

from maskcheck.config import environment
from maskcheck.config.engine import Launcher, Vllm
from maskcheck.config.environment import BATCH_INVARIANT, INDUCTOR_DETERMINISTIC, Environment
from maskcheck.config.keys import DETERMINISM, DEVICE, EAGER
from maskcheck.config.question import (
    FIXED_IN,
    HIDDEN_FLAG,
    VARIABLE_OF,
    Question,
    Release,
    fields_are_known,
    is_integer,
    is_unknown_on_ascend,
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
_NO_BENCHMARK = json.dumps({COMBO: True, BENCHMARK: False})[1:-1]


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
    if doubt := _doubt(question):
        return _not_understood(doubt)
    # Every guess gives this verdict. What is shown is the one that comes nearest to failing.
    worst = question.worst_guesses
    starts = question.starts(worst)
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


def _doubt(question: Question) -> str | None:
    """Why the question has no one answer, if it has none."""
    if is_unknown_on_ascend(question):
        return "on Ascend, only vllm-ascend's own compiler is known; leave backend and mode unset"
    name = question.deciding_unknown()
    if name == HIDDEN_FLAG:
        return (
            f"the verdict hangs on the launcher. From {FIXED_IN}, vLLM stops benchmarking only if "
            "determinism is on in the thread or task that builds its config, and under verl it is "
            f"not. To start under any launcher, set {_NO_BENCHMARK} in {SECTION}"
        )
    return name and f"the verdict hangs on {name}, which depends on {question.unknowns[name]}"


def _not_understood(reason: str) -> Verdict:
    return Verdict(Outcome.NOT_UNDERSTOOD, [reason])


def _report(question: Question, state: startup.Startup) -> list[str]:
    engine, rejected = question.engine, rejection(question, state)
    reasons = [f"{rejected[0]}.", f"Fix: {rejected[1]}."] if rejected else _reasons(question, state)
    lines = [f"  {line}" for line in reasons]
    lines += table("Settings", _settings(question))
    if engine.rejected:
        return lines
    lines += paragraph("verl also requires, for runs that can be reproduced", engine.lacking)
    if engine.on_ascend is True:  # The options and variables below are those of a GPU.
        return lines + paragraph("Notes", [*engine.notes, *_notes(question, state)])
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
        elif not (engine.launcher is Launcher.NONE and name == DETERMINISM):
            yield name, json.dumps(value), engine.source if name in engine.switches else "assumed"
    if engine.on_ascend is True:
        yield DEVICE, "npu", engine.source
    if question.merged:
        yield "merge", "applied", "--merged"
    elif engine.launcher is not Launcher.NONE:
        yield "merge", "not applied", "assumed; if it is: --merged"


def _reasons(question: Question, state: startup.Startup) -> Iterator[str]:
    if state.not_compiled:
        yield f"Inductor is not used, because of {state.not_compiled}."
        if state.conflicts:
            yield "Warning: it would not start when compiled."
    elif not state.values[OVERRIDE].value:
        yield "Inductor is not deterministic, so it may benchmark."
    elif not state.conflicts:
        yield "No option asks deterministic Inductor to benchmark."
    for conflict in state.conflicts:
        yield from _conflict(question.engine, state, conflict)
    if question.engine.switches.get(DETERMINISM) is False and not state.values[OVERRIDE].value:
        yield from _if_deterministic(question.with_determinism())


def _if_deterministic(question: Question) -> Iterator[str]:
    """What would happen if a launch that has determinism off turned it on."""
    engine = question.engine
    switch = f"{INDUCTOR_DETERMINISTIC}=1" if engine.launcher is Launcher.NONE else DETERMINISM
    state = question.state(question.worst_guesses)
    if doubt := _doubt(question):
        yield f"With {switch}, {doubt}."
    elif state.starts:
        unless = ", but not when compiled" if state.conflicts else ""
        yield f"It would also start with {switch}{unless}."
    else:
        yield f"Warning: it would not start with {switch}."
        for conflict in state.conflicts:
            yield from (f"  {line}" for line in _conflict(engine, state, conflict))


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
    if by_default:
        yield from _other_fixes(engine, state)
    elif last == BENCHMARK and engine.launcher is not Launcher.NONE:
        yield "The merge does not help: it keeps what the user set."


def _other_fixes(engine: Vllm, state: startup.Startup) -> Iterator[str]:
    """Other ways round vLLM's default, which benchmarks combo kernels."""
    is_by_launcher = engine.launcher is not Launcher.NONE and engine.switches.get(DETERMINISM, True)
    if is_by_launcher:
        yield "Or apply the merge:"
        yield "maskcheck.fast.apply_deterministic_inductor_defaults(compilation_config)"
    # A later vLLM always sees the option and the variable, but may not see a launcher's flag.
    has_variable = engine.environment.values.get(INDUCTOR_DETERMINISTIC) == "1"
    if not is_by_launcher or has_variable or state.values[OVERRIDE].origin == "user":
        yield f"Or use vLLM {FIXED_IN} or later."
    elif engine.launcher is Launcher.VERL:
        yield (
            f"vLLM {FIXED_IN} and later do not help: "
            "verl's server builds vLLM's config where Inductor's flag is off."
        )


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
    if engine.on_ascend is True:
        yield f"verl replaces {DEVICE} with the accelerator that it finds. This is for Ascend."
    if state.not_compiled:
        return
    if state.conflicts and engine.launcher is Launcher.VERL:
        yield f"This is for a GPU. If the launch is for Ascend, say so with {DEVICE}=npu."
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
