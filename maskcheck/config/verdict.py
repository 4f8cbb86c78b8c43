"""Puts the oracle's answer for one engine into words."""

import importlib.metadata
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass

from maskcheck.config.launches import Launch, dotted
from maskcheck.errors import CannotCheck
from maskcheck.oracle import startup
from maskcheck.oracle.determinism import BENCHMARK, COMBO, OVERRIDE, SECTION, section

_FIXED_IN = ".".join(map(str, startup.FIXED_IN))
_ORIGINS = {
    "user": "the file",
    "merge": "the merge",
    "vllm": "vLLM's default",
    "full_determinism": "full_determinism",
    "inductor": "Inductor's default",
}


@dataclass(frozen=True)
class Release:
    version: tuple[int, int]
    label: str
    origin: str


@dataclass(frozen=True)
class Verdict:
    starts: bool
    text: str


def release(engine: str | None) -> Release:
    """The vLLM release that `--engine` names, or the one to assume."""
    origin = "--engine"
    if engine is None:
        try:
            engine, origin = f"vllm=={importlib.metadata.version('vllm')}", "installed here"
        except importlib.metadata.PackageNotFoundError:
            origin = "assumed; name yours with --engine vllm==VERSION"
            return Release((0, 31), f"vLLM before {_FIXED_IN}", origin)
    found = re.fullmatch(r"(?i)\s*vllm\s*==\s*v?((\d{1,4})\.(\d{1,4})(?!\d)[\w.+]*)\s*", engine)
    if not found:
        raise CannotCheck(f"--engine should look like vllm==0.30.0, not {engine!r}")
    return Release((int(found[2]), int(found[3])), f"vLLM {found[1]}", origin)


def explain(launch: Launch, vllm: Release, *, merged: bool) -> Verdict:
    full_determinism = launch.switches.get("full_determinism", True)
    enforce_eager = launch.switches.get("enforce_eager", False)
    state = startup.resolve(
        launch.config,
        vllm=vllm.version,
        full_determinism=full_determinism,
        enforce_eager=enforce_eager,
        merged=merged,
    )
    rejected = launch.rejected or _rejected(launch, state, merged and full_determinism)
    starts = state.starts and not rejected
    where = dotted(launch.place) or "a compilation config on its own"
    lines = [f"{'WILL START' if starts else 'WILL NOT START'}  {where}"]
    if rejected:
        lines += [f"  {rejected[0]}.", f"  Fix: {rejected[1]}."]
    else:
        lines += [f"  {line}" for line in _reasons(state)]

    def switch(name: str, value: bool) -> tuple[str, str, str]:
        return name, json.dumps(value), "the file" if name in launch.switches else "assumed"

    merge = ("applied", "--merged") if merged else ("not applied", "assumed; if it is: --merged")
    settings = [
        ("engine", vllm.label, vllm.origin),
        switch("full_determinism", full_determinism),
        switch("enforce_eager", enforce_eager),
        ("merge", *merge),
    ]
    lines += ["", "Settings", *_columns(settings)]
    if not launch.rejected:
        values = [
            (name, json.dumps(each.value), _ORIGINS[each.origin])
            for name, each in state.values.items()
            if name in (OVERRIDE, COMBO, BENCHMARK) or each.origin != "inductor"
        ]
        lines += ["", "Effective Inductor options", *_columns(values)]
        if notes := [*launch.notes, *_notes(state)]:
            lines += ["", "Notes", *(f"  {note}" for note in notes)]
    return Verdict(starts, "\n".join(lines))


def _rejected(launch: Launch, state: startup.Startup, merged: bool) -> tuple[str, str] | None:
    """A value of the wrong type, which stops the engine whether or not it is deterministic."""
    if launch.config.get(SECTION, {}) is None and not merged:
        return f"vLLM does not accept null for {SECTION}", "remove the key, or write {}"
    # These two modes go through torch.compile(options=...), which checks types. Mode 3 does not.
    mode = startup.mode(launch.config)
    if state.not_compiled or mode not in (1, 2):
        return None
    for name, value in section(launch.config).items():
        if isinstance(startup.INDUCTOR_DEFAULTS.get(name), bool) and not isinstance(value, bool):
            reason = f"In mode {mode}, torch.compile does not accept {json.dumps(value)} for {name}"
            return reason, "write true or false"
    return None


def _reasons(state: startup.Startup) -> Iterator[str]:
    if state.not_compiled:
        yield f"Inductor is not used, because of {state.not_compiled}."
        if state.conflicts:
            yield "Warning: it would not start when compiled."
    elif not state.values[OVERRIDE].value:
        yield "Inductor is not deterministic, so it may benchmark."
    elif not state.conflicts:
        yield "No option asks deterministic Inductor to benchmark."
    for conflict in state.conflicts:
        names, last = conflict.options, conflict.options[-1]
        by_default = state.values[last].origin == "vllm"
        source = "vLLM's default turns on" if by_default else "Conflict: the file turns on"
        yield f"{source} {' and '.join(names)}."
        yield f"Inductor would then time {conflict.times}, which deterministic mode refuses."
        fix = {COMBO: True} if by_default else {}
        fix[last] = startup.INDUCTOR_DEFAULTS[last]
        yield f"Fix: in {SECTION}, set {json.dumps(fix)[1:-1]}."
        if by_default:
            yield f"Or use vLLM {_FIXED_IN} or later, or apply the merge:"
            yield "maskcheck.fast.apply_deterministic_inductor_defaults(compilation_config)"
        elif last == BENCHMARK:
            yield "The merge does not help: it keeps what the user set."


def _notes(state: startup.Startup) -> Iterator[str]:
    if state.not_compiled:
        return
    if state.values[BENCHMARK].origin == "user" and state.values[COMBO].origin == "inductor":
        yield f"Only {BENCHMARK} is set, so combo kernels stay off. Set {COMBO} too."
    override = state.values[OVERRIDE]
    if override.origin == "user" and not override.value:
        yield f"The file turns Inductor's {OVERRIDE} off, so results may vary between runs."
    for name in state.silenced:
        yield f"{name} is on, but in deterministic mode {startup.SILENCED[name]}."


def _columns(rows: list[tuple[str, str, str]]) -> list[str]:
    names, values = (max(len(row[column]) for row in rows) for column in (0, 1))
    return [f"  {name:{names}}  {value:{values}}  ({origin})" for name, value, origin in rows]
