"""Follows one way through a script's statements, and records the launches on it."""

import contextlib
import os
import re
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from maskcheck.config import commands, document, starters, unknown
from maskcheck.config.commands import Command, Kind
from maskcheck.config.shell import conditions, programs
from maskcheck.config.shell.state import State, Status, Value
from maskcheck.config.shell.syntax import Node, Unlisted, descendants, describe, literal
from maskcheck.config.shell.way import Exit, Way
from maskcheck.config.shell.words import Expander, check_size
from maskcheck.errors import CannotCheck

MAX_STEPS = 20_000
"""Statements followed, on all ways through a script together."""

_BUILTINS = {
    "true",
    "false",
    ":",
    "[",
    "test",
    "exit",
    "set",
    "shift",
    "unset",
    "cd",
    "source",
    ".",
}
_STRAY = re.compile(r"[\s+~]*[A-Za-z_][\w@/]*\.[\w.@/]+=|[\s+]*\+\w+=|\s*--?[A-Za-z]|\s+$")
"""An override or a flag where a program's name should be."""


@dataclass
class Shell:
    state: State
    way: Way
    parse: Callable[[str, str], list[Node]]
    printed: list[str] = field(default_factory=list)
    """Its standard output, which is of use in a command substitution."""
    is_tested: bool = False
    """It is within a condition, where a failure does not end a script under `set -e`."""

    @property
    def expander(self) -> Expander:
        return Expander(self.state, self._output_of, self.way.defaulted)

    def statements(self, nodes: list[Node]) -> Status:
        status: Status = True
        for node in nodes:
            status = self._statement(node)
        return status

    def _statement(self, node: Node) -> Status:
        self.way.steps += 1
        if self.way.steps > MAX_STEPS:
            raise CannotCheck(f"the script takes more than the limit of {MAX_STEPS:,} steps")
        if node.get("Background"):
            before = len(self.way.launches)
            self._subshell([node | {"Background": False}], self.printed)
            self.way.running += [call for call, _ in self.way.launches[before:]]
            return True
        if node.get("Negated"):
            return conditions.negated(self._tested([node | {"Negated": False}]))
        if "Cmd" not in node:
            raise Unlisted(node)
        with self._redirected(node) as opens_a_file:
            status = self._command(node["Cmd"])
        is_simple = node["Cmd"]["Type"] in ("CallExpr", "TestClause", "ArithmCmd")
        if status is False and is_simple and "errexit" in self.state.options and not self.is_tested:
            raise Exit(node, is_error=True)
        return None if opens_a_file else status

    def _tested(self, nodes: list[Node]) -> Status:
        return replace(self, is_tested=True).statements(nodes)

    def _subshell(self, nodes: list[Node], printed: list[str]) -> None:
        with contextlib.suppress(Exit):
            replace(self, state=self.state.copy(), printed=printed).statements(nodes)

    def _output_of(self, node: Node) -> str:
        printed: list[str] = []
        # `set -e` does not reach into a command substitution.
        replace(self, is_tested=True)._subshell(node.get("Stmts", []), printed)
        return "".join(printed).rstrip("\n")

    @contextlib.contextmanager
    def _redirected(self, node: Node) -> Iterator[bool]:
        """Applies a statement's redirections. Gives whether one opens a file, which may fail."""
        printed, opens_a_file = self.printed, False
        for redirect in node.get("Redirs", []):
            action, stream = redirect["Op"], redirect.get("N", {}).get("Value", "1")
            target = self.expander.text(redirect.get("Hdoc") or redirect["Word"])
            is_stream = action == ">&" and target in ("1", "2")
            if not stream.isdecimal():
                raise Unlisted(node)
            if not (is_stream or target == "/dev/null" or action.startswith("<<")):
                opens_a_file = True
                if action != "<":
                    self._write(target, node)
            if is_stream and target == "1":  # Error messages join the output.
                self.printed.append(unknown.mark(describe(node), several_words=True))
            elif ">" in action and stream == "1":
                self.printed = []
        # Bash skips a statement if its file cannot be opened, so it must be one that sets nothing.
        name = next(map(literal, node["Cmd"].get("Args", [])), "")
        if opens_a_file and (node["Cmd"]["Type"] != "CallExpr" or name in _BUILTINS):
            raise Unlisted(node)
        yield opens_a_file
        self.printed = printed

    def _write(self, name: str, node: Node) -> None:
        if programs.may_be_read_later(name, self.state):
            raise Unlisted(node, "writes a file that the launch may read")
        self.way.written.append(Path(os.path.realpath(self.state.folder / name)))

    def _command(self, node: Node) -> Status:
        match node["Type"], node.get("Op"):
            case "CallExpr", _:
                return self._call(node)
            case "DeclClause", _ if node["Variant"]["Value"] == "export":
                return self._export(node)
            case "IfClause", _:
                return self._if(node)
            case "CaseClause", _ if all(item["Op"] == ";;" for item in node.get("Items", [])):
                return self._case(node)
            case "BinaryCmd", "&&" | "||":
                outcome = self.way.decide(self._tested([node["X"]]), node["X"])
                return self._statement(node["Y"]) if outcome == (node["Op"] == "&&") else outcome
            case "BinaryCmd", "|" | "|&":
                self._pipeline(node)
                return None
            case "Block", _:
                return self.statements(node.get("Stmts", []))
            case "Subshell", _:
                self._subshell(node.get("Stmts", []), self.printed)
                return None
            case "TimeClause", _ if "Stmt" in node:
                return self._statement(node["Stmt"])
            case "TestClause", _:
                return conditions.double_brackets(node["X"], self.expander)
            case "ArithmCmd", _ if "X" in node:
                number = self.expander.number(node["X"])
                return None if number is None else number != 0
        raise Unlisted(node)

    def _if(self, node: Node) -> Status:
        condition = node.get("Cond")  # An `else` has none.
        if not condition or self.way.decide(self._tested(condition), condition[-1]):
            return self.statements(node.get("Then", []))
        return self._if(node["Else"]) if "Else" in node else True

    def _case(self, node: Node) -> Status:
        text = self.expander.text(node["Word"])
        for item in node.get("Items", []):
            for word in item["Patterns"]:
                if self.way.decide(conditions.matches(text, self.expander.pattern(word)), node):
                    return self.statements(item.get("Stmts", []))
        return True

    def _pipeline(self, node: Node) -> None:
        """Both sides run at once, like a command in the background that is then waited for."""
        running = list(self.way.running)
        replace(self, printed=[])._statement(node["X"] | {"Background": True})
        self._subshell([node["Y"]], self.printed)
        self.way.running = running

    def _value(self, assignment: Node) -> Value:
        items = assignment.get("Array", {}).get("Elems", [])
        if any("Index" in each for each in (assignment, *items)):
            raise Unlisted(assignment)
        name, is_appended = assignment["Name"]["Value"], assignment.get("Append")
        old = self.state.variables.get(name) if is_appended else None
        value: Value
        if "Array" in assignment:
            value = [old] if isinstance(old, str) else list(old or [])
            value += self.expander.fields([item["Value"] for item in items])
        else:
            value = str(old or "") + self.expander.text(assignment.get("Value"))
        check_size(value)
        return value

    def _export(self, node: Node) -> Status:
        arguments = node.get("Args", [])
        if not all("Name" in each for each in arguments):
            raise Unlisted(node)
        # Bash expands all the values before it sets the first.
        values = [(each, self._value(each)) for each in arguments if not each.get("Naked")]
        for each, value in values:
            self.state.assign(each["Name"]["Value"], value, each)
        self.state.exported.update(each["Name"]["Value"] for each in arguments)
        return True

    def _call(self, node: Node) -> Status:
        words, assignments = self.expander.fields(node.get("Args", [])), node.get("Assigns", [])
        if words and words[0] in _BUILTINS and not assignments:
            return self._builtin(words, node)
        # Assignments in front of a program are for that program alone.
        shell = replace(self, state=self.state.copy()) if words else self
        for each in assignments:
            shell.state.assign(each["Name"]["Value"], shell._value(each), each)
        if words:
            shell.state.exported.update(each["Name"]["Value"] for each in assignments)
            self._program(words, shell.state.environment(), node)
            return True if words[0] == "echo" else None
        runs_something = any(each.get("Type") == "CmdSubst" for each in descendants(node))
        return None if runs_something else True

    def _builtin(self, words: list[str], node: Node) -> Status:
        match words:
            case ["true" | ":" | "false", *_]:
                return words[0] != "false"
            case ["[", *operands, "]"] | ["test", *operands]:
                return conditions.test(operands)
            case ["exit", *code]:
                raise Exit(node, is_error=code not in ([], ["0"]))
            case ["set", *options] if self.state.set_options(options):
                return True
            case ["shift"]:
                return self.state.shift(1)
            case ["shift", count] if re.fullmatch(r"\d{1,6}", count):
                return self.state.shift(int(count))
            case ["unset", *names] if not any(map(unknown.cause, names)):
                for name in names:
                    self.state.assign(name, None, node)
                return True
            case ["cd", target] | ["cd", "--", target] if not target.startswith("-"):
                return self.state.change_folder(target, node)
            case ["source" | ".", file] if self.state.sourced_file is None:
                return self._source(file, node)
        raise Unlisted(node)

    def _source(self, file: str, node: Node) -> Status:
        if self.way.written:
            raise Unlisted(node, "reads a file that the script may have written")
        path = str(self.state.variables.get("PATH"))
        if "/" not in file and shutil.which(file, os.R_OK, path):
            raise Unlisted(node, "reads a file from the PATH")
        try:
            statements = self.parse(document.referenced_text(file, self.state.folder), file)
        except CannotCheck as error:
            raise Unlisted(node, f"may set anything, and {error}") from None
        self.state.sourced_file = file
        status = self.statements(statements)
        self.state.sourced_file = None
        return status

    def _program(self, words: list[str], environment: dict[str, str], node: Node) -> None:
        way = self.way
        if programs.is_listed(words):
            return self._listed_program(words, node)
        self.printed.append(unknown.mark(describe(node), several_words=True))
        if (ray_node := starters.of_ray_node(words, environment)) is not None:
            return way.ray_nodes.append(ray_node)
        if _STRAY.match(words[0]) and not unknown.cause(words[0].partition("=")[0]):
            raise CannotCheck(
                f"{describe(node)} would run as a command of its own. The line before it must end "
                "in a backslash, with no space, comment or empty line after it"
            )
        launch = commands.recognise(words)
        if launch and programs.reads_any(words, self.state.folder, way.written):
            raise Unlisted(node, "reads a file that the script writes")
        if launch:
            command = Command(tuple(words), environment, self.state.folder, tuple(way.ray_nodes))
            way.launches.append((node, command))
        if launch is None or launch.kind is Kind.HIDDEN:
            raise Unlisted(node, "may change the files or variables that the launch reads")
        if words[0] == "exec":
            raise Exit(node, is_error=False)
        return None

    def _listed_program(self, words: list[str], node: Node) -> None:
        self.printed.append(programs.output(words, self.state, node))
        if words[0] == "tee":
            for name in words[1:]:
                self._write(name, node)
        elif folder := programs.download_folder(words, self.state.folder):
            self.way.written.append(folder)
        elif words == ["wait"]:
            self.way.running.clear()
        elif words[:2] == ["ray", "stop"]:
            self.way.ray_nodes.clear()
