"""Gathers each launch of a script from all the ways through it, or says why it is not judged."""

import os
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from maskcheck.config import commands, environment, starters, unknown
from maskcheck.config.commands import Command, Kind, Launch
from maskcheck.config.engine import Engine, NotUnderstood, OtherEngine
from maskcheck.config.launches import WHAT_TO_GIVE
from maskcheck.config.shell import script, syntax
from maskcheck.config.shell.syntax import Node, Unlisted
from maskcheck.config.shell.way import Exit, Way
from maskcheck.errors import CannotCheck

MAX_LAUNCHES = 32
"""Different commands in one script. Hydra takes about a second over each."""
_NAMES_SHOWN = 6


@dataclass(frozen=True)
class Reading:
    """The engines of one command, or of a file, on one way through the script."""

    engines: list[Engine]
    guesses: tuple[tuple[str, bool], ...] = ()


@dataclass(frozen=True)
class Found:
    line: str
    """Where in a script the command is."""
    readings: list[Reading]
    advice: tuple[str, ...] = ()
    """Lines that say how to get a verdict, should the script leave this launch without one."""


@dataclass(frozen=True)
class Options:
    verl_folder: Path | None
    invocation: str
    """`maskcheck config` with the user's options, for a command that is printed."""


_Place = tuple[str, int]


def read(text: str, path: str, arguments: list[str], options: Options) -> list[Found]:
    ways = list(script.ways_through(text, path, arguments, os.environ))
    calls: dict[_Place, Node] = {}
    # For each launch, its different commands, each with a way that leads to it.
    variants: dict[_Place, dict[object, tuple[Command, Way]]] = defaultdict(dict)
    refused: dict[_Place, tuple[Launch, str]] = {}
    for way in ways:
        for call, command in way.launches:
            calls[_place(call)] = call
            variants[_place(call)].setdefault(_essence(command), (command, way))
        for call, launch in _cut_off(way):
            calls[_place(call)] = call
            refused.setdefault(_place(call), (launch, str(way.end)))
    if sum(map(len, variants.values())) + len(refused) > MAX_LAUNCHES:
        raise CannotCheck(f"the script has more than the limit of {MAX_LAUNCHES} launches")
    if not calls:
        raise _no_launch(ways, options)
    found = []
    for place, call in calls.items():
        line = syntax.line_of(call) if path else ""
        if place in refused:
            launch, reason = refused[place]
            is_other = launch.kind in (Kind.SGLANG, Kind.OTHER)
            engine = (OtherEngine if is_other else NotUnderstood)(launch.name, reason)
            found.append(Found(line, [Reading([engine])], _advice(call, launch, options)))
            continue
        readings = [
            Reading(_engines(command, _notes(ways, command, arguments), options), (*way.guesses,))
            for command, way in variants[place].values()
        ]
        readings += [Reading([], (*way.guesses,)) for way in ways if _passes_by(way, place)][:1]
        command, _ = next(iter(variants[place].values()))
        is_exact = len(readings) == 1 and not _has_unknowns(command)
        launch = _launch(command)
        advice = () if is_exact and launch.has_listed_starters else _advice(call, launch, options)
        found.append(Found(line, readings, advice))
    return found


def _place(call: Node) -> _Place:
    return call["Source"][0], call["Pos"]["Offset"]


def _essence(command: Command) -> object:
    """Equal for commands that get the same verdicts."""
    environments = tuple(frozenset(e.items()) for e in (command.environment, *command.ray_nodes))
    return command.words, command.folder, environments


def _launch(command: Command) -> Launch:
    launch = commands.recognise(command.words)
    assert launch is not None
    return launch


def _engines(command: Command, notes: list[str], options: Options) -> list[Engine]:
    found = commands.engines(_launch(command), command, options.verl_folder)
    return [commands.with_notes(engine, notes) for engine in found]


def _has_unknowns(command: Command) -> bool:
    watched = [command.environment.get(name) for name in environment.WATCHED]
    return any(map(unknown.cause, [*command.words, *watched, str(command.folder)]))


def _passes_by(way: Way, place: _Place) -> bool:
    """Whether the script may end well without this launch. A guard's `exit 1` does not count."""
    ends_in_error = isinstance(way.end, Exit) and way.end.is_error
    return not ends_in_error and all(_place(call) != place for call, _ in way.launches)


def _cut_off(way: Way) -> list[tuple[Node, Launch]]:
    """The launches that something unlisted may change, if the way ends at such a thing."""
    if not isinstance(way.end, Unlisted):
        return []
    # A launch that is still starting may read its files only after they have changed.
    racing = [
        (call, _launch(command))
        for call, command in way.launches
        if any(call is each for each in way.running) and _launch(command).reads_files
    ]
    started = {_place(call) for call, _ in way.launches}
    calls = [node for node in syntax.descendants(way.unread) if node.get("Type") == "CallExpr"]
    later = [
        (call, launch)
        for call in sorted(calls, key=_place)
        if "Args" in call and _place(call) not in started
        if (launch := _as_written(call))
    ]
    # What only may hold a launch, such as `source`, needs naming only if nothing else is named.
    plain = [(call, launch) for call, launch in later if launch.kind is not Kind.HIDDEN]
    if any(launch.kind in (Kind.VERL, Kind.VLLM) for _, launch in plain):
        return racing + plain
    hidden = [(call, launch) for call, launch in later if launch.kind is Kind.HIDDEN]
    return racing + plain + hidden[:1]


def _advice(call: Node, launch: Launch, options: Options) -> tuple[str, ...]:
    position: int | None = 0
    if launch.kind is Kind.HIDDEN:
        position = None
    elif not launch.has_listed_starters and not any(map(unknown.cause, launch.starter)):
        position = _behind_the_starters(call)
    if position is None:
        return (_general_advice(options),)
    first_word = call["Args"][position]
    return (
        f"To judge it, run the script with {syntax.line_of(first_word)} changed to:",
        "  " + syntax.line_with(f"{options.invocation} -- ", first_word),
    )


def _as_written(call: Node) -> Launch | None:
    return commands.recognise([syntax.outline(word) for word in call["Args"]])


def _behind_the_starters(call: Node) -> int | None:
    """Which word is the program. A starter that is not read can start maskcheck in its place."""
    launch = _as_written(call)
    if launch is None or launch.kind is Kind.HIDDEN or {"docker", "podman"} & {*launch.starter}:
        return None
    return len(starters.without_python(launch.starter, launch.word or launch.program))


def _general_advice(options: Options) -> str:
    return f"To judge a launch, run this in its place: {options.invocation} -- COMMAND"


def _notes(ways: list[Way], command: Command, arguments: list[str]) -> list[str]:
    notes = [
        f"The script does not pass on its argument {word[:80]!a}."
        for word in arguments
        if re.match(r"[+~]*\w+\.[\w.]+=|--", word) and word not in command.words
    ]
    if names := list(dict.fromkeys(name for way in ways for name in way.defaulted)):
        more = f" and {len(names) - _NAMES_SHOWN} more" if names[_NAMES_SHOWN:] else ""
        shown = ", ".join(names[:_NAMES_SHOWN]) + more
        notes.append(f"This shell does not set {shown}, so the script's defaults are used.")
    if stop := next((way.end for way in ways if isinstance(way.end, Unlisted)), None):
        notes.append(f"After this launch, the script is read only as far as {stop.where}.")
    return notes


def _no_launch(ways: list[Way], options: Options) -> CannotCheck:
    problem = "read as a shell script, it has no command that starts verl or `vllm serve`"
    if stop := next((way.end for way in ways if isinstance(way.end, Unlisted)), None):
        return CannotCheck(
            f"{problem}, unless {stop.where} does. {WHAT_TO_GIVE}.\n{_general_advice(options)}"
        )
    if end := next((way.end for way in ways if way.end), None):
        return CannotCheck(
            f"the script stops at {end} before it launches an engine. Give it the arguments and "
            "variables that it needs"
        )
    return CannotCheck(f"{problem}. {WHAT_TO_GIVE}")
