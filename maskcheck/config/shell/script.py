"""Simple commands: builtins, functions and other scripts are followed, and programs are listed."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from maskcheck.config import document, starters, unknown
from maskcheck.config.shell import conditions, syntax, variables
from maskcheck.config.shell.flow import Flow, Leave, Way
from maskcheck.config.shell.state import Command, State, Status, new_shell
from maskcheck.config.shell.syntax import Node, describe, line_of
from maskcheck.errors import CannotCheck

MAX_WAYS = 256
_MAX_FILES = 64
"""Other scripts, and texts given to `eval` or `bash -c`."""

_ACTIVATES = re.compile(
    r"(^|/)(activate|conda\.sh|mamba\.sh|\.?bashrc|\.bash_profile|\.?profile|set_env\.sh)$|^/etc/"
)
"""Files that set up Python or a toolkit. They belong to the machine, not to the launch."""
_STRAY = re.compile(r"[\s+~]*[A-Za-z_][\w@/]*\.[\w.@/]+=|[\s+]*\+\w+=|\s*--?[A-Za-z]|\s+$")
"""An override or a flag where a program's name should be."""
_TRANSPARENT = ("exec", "nohup", "setsid", "command", "builtin", "$")
"""Words that only start the command after them. `$` is a prompt, copied with its line."""
_SHELLS = ("bash", "sh", "zsh")
_RUN_THEIR_INPUT = {*_SHELLS, "ssh", "sbatch", "docker", "podman", "kubectl", "parallel", "at"}
_EXPORTS_ALL = re.compile(r"\s(-[a-z]*a[a-z]*|-[a-z]*o\s+allexport)(\s|$)")


def exports_all(text: str) -> bool:
    """Whether a script's first line is like `#!/bin/bash -a`."""
    return text.startswith("#!") and bool(_EXPORTS_ALL.search(text.partition("\n")[0]))


def ways_through(text: str, state: State) -> Iterator[Way]:
    """Each way that the script can go, with the programs that it starts."""
    parsed = {(text, ""): syntax.parse(text)}
    plans: list[list[bool]] = [[]]
    steps = 0
    for count, planned in enumerate(plans):
        way = Way(planned, steps)
        shell = _Shell(state.for_subshell(), way, parsed)
        with shell.subshell():
            shell.statements(parsed[text, ""])
        steps, taken = way.steps, list(way.answers.values())
        plans += [[*taken[:at], False] for at in range(len(planned), len(taken))]
        if count >= MAX_WAYS:
            raise CannotCheck(
                f"the script can go more than {MAX_WAYS} ways, starting with {way.guesses[0][0]}"
            )
        yield way


def first_shell(script: str, arguments: list[str], environment: Mapping[str, str]) -> State:
    state = new_shell(script, arguments, environment, Path.cwd())
    state.arguments_known = bool(arguments)
    return state


class _Shell(Flow):
    def __init__(self, state: State, way: Way, parsed: dict[tuple[str, str], list[Node]]) -> None:
        super().__init__(state, way)
        self._parsed = parsed

    def call(self, node: Node) -> Status:
        words, assignments = self.expander.fields(node.get("Args", [])), node.get("Assigns", [])
        if not words or not assignments:
            for assignment in assignments:
                variables.assign(assignment, self.expander)
            if words:
                return self._simple(words, node)
            runs_something = any(n.get("Type") == "CmdSubst" for n in syntax.descendants(node))
            return self.doubt(node) if runs_something else True
        state = self.state
        state.shadowed.append({})
        try:
            for assignment in assignments:
                state.shadow(assignment["Name"]["Value"])
                variables.assign(assignment, self.expander)
                state.exported.add(assignment["Name"]["Value"])
            return self._simple(words, node)
        finally:
            state.close_scope()

    def _simple(self, words: list[str], node: Node) -> Status:
        state, (name, *rest) = self.state, words
        if name in state.functions:
            return self._function(state.functions[name], rest)
        if name in _TRANSPARENT and rest and not rest[0].startswith("-"):
            status = self._simple(rest, node)
            if name == "exec":
                raise Leave("exit", status)
            return status
        if _STRAY.match(name) and not unknown.cause(name.partition("=")[0]):
            raise CannotCheck(
                f"{describe(node)} would run as a command of its own. The line before it must end "
                "in a backslash, with no space, comment or empty line after it"
            )
        match name:
            case "true" | ":" | "false":
                return name != "false"
            case "[" | "test":
                return conditions.single_brackets(rest[:-1] if name == "[" else rest, node)
            case "exit" | "return" | "break" | "continue":
                self._leave(name, rest, node)
            case "source" | ".":
                return self._source(rest, node)
            case "eval":
                return self._eval(" ".join(rest), node)
            case "cd" | "pushd" | "popd":
                target = rest[-1] if rest and rest[-1] != "-" else unknown.mark(describe(node))
                state.folder = Path(os.path.normpath(state.folder / target))
                if unknown.cause(target):
                    state.folder = Path("/", unknown.mark(describe(node)))
                state.set("PWD", str(state.folder))
            case "set":
                variables.set_options(rest, node, state)
            case "shift":
                return self._shift(rest, node)
            case "unset":
                if "-f" not in rest:
                    state.variables.update(dict.fromkeys(filter(str.isidentifier, rest)))
                    state.exported.difference_update(rest)
                variables.forget(
                    [word.partition("[")[0] for word in rest if "[" in word], node, state
                )
            case "export" | "declare" | "local":  # The parser saw no declaration, as in `$cmd A=1`.
                raise CannotCheck(f"{describe(node)} is a kind of statement that is not followed")
            case _:
                return self._program(words, node)
        return True

    def _leave(self, builtin: str, rest: list[str], node: Node) -> None:
        if builtin in ("break", "continue") and rest not in ([], ["1"]):
            raise CannotCheck(f"{describe(node)} leaves several loops, which is not followed")
        if builtin == "exit":
            self.way.last_exit = describe(node)
        is_known = len(rest) == 1 and rest[0].isdecimal()
        raise Leave(builtin, rest == ["0"] if is_known else self.doubt(node))

    def _shift(self, rest: list[str], node: Node) -> Status:
        count = rest[0] if rest else "1"
        if not re.fullmatch(r"\d{1,6}", count):
            self.state.arguments = [unknown.mark(describe(node))]
        elif int(count) > len(self.state.arguments):
            return False
        else:
            self.state.arguments = self.state.arguments[int(count) :]
        return True

    def _function(self, body: Node, arguments: list[str]) -> Status:
        state = self.state
        outer = state.arguments, state.arguments_known
        state.arguments, state.arguments_known = arguments, True
        state.shadowed.append({})
        try:
            return self._until_return([body])
        finally:
            state.close_scope()
            state.arguments, state.arguments_known = outer

    def _until_return(self, statements: list[Node]) -> Status:
        try:
            return self.statements(statements)
        except Leave as leaving:
            if leaving.builtin != "return":
                raise
            return leaving.status

    def _parse(self, text: str, name: str) -> list[Node]:
        if (text, name) not in self._parsed:
            if len(self._parsed) > _MAX_FILES:
                raise CannotCheck(f"the script reads more than {_MAX_FILES} other scripts")
            self._parsed[text, name] = syntax.parse(text, name)
        return self._parsed[text, name]

    def _text(self, file: str) -> str:
        return document.referenced_text(file, self.state.folder, self.way.written)

    def _source(self, rest: list[str], node: Node) -> Status:
        file = rest[0] if rest else ""
        if _ACTIVATES.search(file):
            return self._skip_activation(node)
        try:
            statements = self._parse(self._text(file), file)
        except CannotCheck as error:
            raise CannotCheck(f"{describe(node)} may set anything, and {error}") from None
        state = self.state
        outer_file, outer_arguments = state.current_file, state.arguments
        state.current_file, state.arguments = file, rest[1:] or outer_arguments
        status = self._until_return(statements)
        state.current_file = outer_file
        if rest[1:]:
            state.arguments = outer_arguments
        return status

    def _eval(self, text: str, node: Node) -> Status:
        cause = unknown.cause(text)
        if cause and not unknown.known_start(text).strip() and len(text.split()) == 1:
            if re.search(r"conda|mamba|pyenv", cause):
                return self._skip_activation(node)
            raise CannotCheck(f"what {describe(node)} runs depends on {cause}")
        return self.statements(self._parse(text, f"the eval on {line_of(node)}"))

    def _skip_activation(self, node: Node) -> Status:
        self.way.notes.append(f"{describe(node)} is assumed to set nothing that matters.")
        return True

    def _program(self, words: list[str], node: Node) -> Status:
        state, (name, *rest) = self.state, words
        if name in variables.READERS or (name == "printf" and rest[:1] == ["-v"]):
            variables.forget([*rest, "REPLY", "OPTARG", "OPTIND", "MAPFILE"], node, state)
            if name == "getopts" and not state.arguments:
                state.set("OPTIND", "1")
                return False
        printed = _printed(name, rest, state)
        self.emit(unknown.mark(describe(node)) if printed is None else printed + "\n")
        if printed is not None:
            return True
        if name in ("tee", "cp", "mv") or (name == "sed" and "-i" in rest):
            self.way.written.update({state.folder / word: None for word in rest[-1:]})
        self._start(words, state.environment(), node)
        return self.doubt(node)

    def _start(self, words: list[str], environment: dict[str, str], node: Node) -> None:
        """Follows a script that is started with bash, or else lists the program."""
        at = 0
        if words[0] == "env" and words[1:]:
            at = 1
            while at < len(words) - 1 and re.match(r"\w+=", words[at]):
                name, _, environment[name] = words[at].partition("=")
                at += 1
        elif words[0] in ("srun", "timeout"):
            at = next((n for n, word in enumerate(words) if word in ("bash", "sh")), 0)
            environment = starters.passed_on_or_unknown(words[:at], environment)
        program, *rest = words[at:]
        self._check_input(words, node)
        is_shell = Path(program).name in ("bash", "sh")
        flags: list[str] = []
        while is_shell and rest and rest[0].startswith("-"):
            count = 2 if re.fullmatch("-[a-z]*o", rest[0]) else 1
            flags, rest = [*flags, *rest[:count]], rest[count:]
        export_all = bool(_EXPORTS_ALL.search(" ".join(["", *flags])))
        if rest and any(re.fullmatch(r"-[a-z]*c", flag) for flag in flags):
            statements = self._parse(rest[0], f"the command on {line_of(node)}")
            return self._child(statements, rest[1:] or [program], environment, export_all)
        if not is_shell:
            rest = [program, *rest] if program.endswith(".sh") else []
        if not rest or "-s" in flags:
            return self._list(words, environment, node)
        try:
            text = self._text(rest[0])
            statements = self._parse(text, rest[0])
        except CannotCheck as error:
            self.way.unread[line_of(node)] = f"it runs another script, and {error}"
            return None
        export_all = export_all if is_shell else exports_all(text)
        return self._child(statements, rest, environment, export_all)

    def _check_input(self, words: list[str], node: Node) -> None:
        """Names a command whose standard input may be a launch."""
        names = [Path(word).name for word in words if not word.startswith("-")]
        runner = next((name for name in names if name in _RUN_THEIR_INPUT), None)
        is_bare_shell = runner and names[-1] in _SHELLS
        if runner and re.search(r"vllm|\bverl\b", self.input):
            self.way.unread[line_of(node)] = (
                f"the here-document or input of {runner} is not followed"
            )
        elif is_bare_shell and (cause := unknown.cause(self.input)):
            self.way.unread[line_of(node)] = f"what {runner} runs depends on {cause}"

    def _list(self, words: list[str], environment: dict[str, str], node: Node) -> None:
        way = self.way
        if words[:2] == ["ray", "stop"]:
            way.ray_nodes.clear()
        elif words[0] not in ("echo", "printf", "grep", "pgrep", "pkill"):
            ray_node = starters.of_ray_node(words, environment)
            way.ray_nodes += [] if ray_node is None else [ray_node]
        place = self.state.folder, line_of(node), tuple(way.guesses), dict(way.written)
        way.commands.append(Command(tuple(words), environment, *place, tuple(way.ray_nodes)))

    def _child(
        self, statements: list[Node], words: list[str], variables: dict[str, str], export_all: bool
    ) -> None:
        shell = new_shell(words[0], words[1:], variables, self.state.folder)
        shell.export_all = export_all
        with self.subshell(shell):
            self.statements(statements)


def _printed(name: str, rest: list[str], state: State) -> str | None:
    """The output of the few commands with which scripts find their own folder, and of `echo`."""
    if name == "echo":
        has_option = bool(rest) and re.fullmatch("-[neE]+", rest[0])
        return None if has_option else " ".join(rest)
    match [name, *(word for word in rest if word != "--")]:
        case ["pwd"] | ["pwd", "-P"]:
            return str(state.folder)
        case ["dirname", path]:
            return os.path.dirname(path.rstrip("/")) or "."
        case ["basename", path]:
            return os.path.basename(path.rstrip("/"))
        case ["realpath", path] | ["readlink", "-f", path]:
            return os.path.realpath(state.folder / path)
    return None
