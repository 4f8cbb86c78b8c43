"""Follows a script's statements, down each way that its doubtful conditions can go."""

import contextlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from maskcheck.config import unknown
from maskcheck.config.shell import conditions, variables
from maskcheck.config.shell.state import Command, Doubt, State, Status, negate
from maskcheck.config.shell.syntax import MAX_DEPTH, Node, descendants, describe, line_of, literal
from maskcheck.config.shell.words import Expander
from maskcheck.errors import CannotCheck

MAX_STEPS = 20_000
"""Statements followed, on all ways through a script together."""

_HARMLESS = {
    *("echo", "printf", "exit", "true", "false", ":", "[", "test", "sleep", "wait", "kill"),
    *("mkdir", "rm", "cp", "mv", "ln", "touch", "chmod", "cat", "tee", "grep", "ls", "date"),
    *("curl", "wget", "git", "pip", "pip3", "hf", "huggingface-cli", "nvidia-smi", "pkill"),
}
"""Commands that neither launch an engine nor change what a later launch is given."""


class Leave(Exception):
    """`exit`, `return`, `break` or `continue`."""

    def __init__(self, builtin: str, status: Status) -> None:
        self.builtin, self.status = builtin, status


@dataclass
class Way:
    """One way through a script."""

    planned: list[bool]
    """How the first doubts come out. Later ones come out true."""
    steps: int = 0
    answers: dict[tuple[str, ...], bool] = field(default_factory=dict)
    guesses: list[tuple[str, bool]] = field(default_factory=list)
    commands: list[Command] = field(default_factory=list)
    written: dict[Path, str | None] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    unread: dict[str, str] = field(default_factory=dict)
    """The lines that start a script which could not be read, and why not."""
    last_exit: str = ""
    ray_nodes: list[dict[str, str]] = field(default_factory=list)

    def decide(self, status: Status) -> bool:
        if isinstance(status, bool):
            return status
        if status.question not in self.answers:
            count = len(self.answers)
            answer = self.planned[count] if count < len(self.planned) else True
            self.answers[status.question] = answer
            self.guesses.append((status.description, answer))
        return self.answers[status.question] != status.negated


class Flow:
    """Bash's compound commands. A subclass says what a simple command does."""

    def __init__(self, state: State, way: Way) -> None:
        self.state, self.way = state, way
        self.printed: list[str] | None = None
        """What the innermost command substitution has printed so far."""
        self.input = ""
        """The words that the current statement may get on standard input."""
        self._depth = 0

    def call(self, node: Node) -> Status:
        raise NotImplementedError

    @property
    def expander(self) -> Expander:
        return Expander(self.state, self._output_of)

    def doubt(self, node: Node) -> Doubt:
        """A doubt that has nothing to do with any other."""
        return Doubt((str(self.way.steps), describe(node)), describe(node))

    def emit(self, text: str) -> None:
        if self.printed is not None:
            self.printed.append(text)

    def statements(self, nodes: list[Node]) -> Status:
        status: Status = True
        for node in nodes:
            status = self.statement(node)
        return status

    def statement(self, node: Node) -> Status:
        self._count_step()
        if self._depth >= MAX_DEPTH:
            raise CannotCheck(f"{line_of(node)}: nested deeper than the limit of {MAX_DEPTH}")
        self._depth += 1
        try:
            with self._redirected(node), self.subshell(when=bool(node.get("Background"))):
                status = self._command(node["Cmd"]) if "Cmd" in node else self._no_command(node)
                return negate(status) if node.get("Negated") else status
            return self.doubt(node)  # The statement ran in the background, and left its shell.
        finally:
            self._depth -= 1

    def _count_step(self) -> None:
        self.way.steps += 1
        if self.way.steps > MAX_STEPS:
            raise CannotCheck(
                f"the script's loops and conditions take more than the limit of {MAX_STEPS:,} steps"
            )

    def _no_command(self, node: Node) -> Status:
        self.emit(unknown.mark(describe(node)))  # As in $(<file).
        return True

    @contextlib.contextmanager
    def subshell(self, state: State | None = None, *, when: bool = True) -> Iterator[None]:
        if not when:
            yield
            return
        outer, self.state = self.state, state or self.state.for_subshell()
        try:
            with contextlib.suppress(Leave):
                yield
        finally:
            self.state = outer

    @contextlib.contextmanager
    def _redirected(self, node: Node) -> Iterator[None]:
        printed, outer_input = self.printed, self.input
        for redirect in node.get("Redirs", []):
            if redirect["Op"] == "<":
                self.input = unknown.mark(describe(redirect))
            elif redirect["Op"].startswith("<<"):
                self.input = self._words_in(redirect)
            if ">" in redirect["Op"] and redirect.get("N", {}).get("Value", "1") == "1":
                path = self.state.folder / self.expander.text(redirect["Word"])
                self.way.written[path] = self._copied_text(node) if redirect["Op"] == ">" else None
                self.printed = None
        try:
            yield
        finally:
            self.printed, self.input = printed, outer_input

    def _words_in(self, tree: Node) -> str:
        """The text in a tree and the values of its variables, in no order. Nothing is followed."""
        words = []
        for node in descendants(tree):
            if isinstance(node.get("Value"), str):
                words.append(node["Value"])
            if "Param" in node:
                words.append(str(self.state.variables.get(node["Param"]["Value"], "")))
        return " ".join(words)

    def _piped_from(self, statement: Node) -> str:
        """The words that the left side of a pipe may print."""
        calls = [
            node["Args"]
            for node in descendants(statement)
            if node.get("Type") == "CallExpr" and "Args" in node
        ]
        names = {literal(words[0]) for words in calls}
        if names & {"curl", "wget"}:  # An installer.
            return ""
        has_text = names & {"echo", "printf"} or any("Hdoc" in n for n in descendants(statement))
        return self._words_in(statement) if has_text else unknown.mark(describe(statement))

    def _copied_text(self, node: Node) -> str | None:
        """The here-document of `cat > file <<END`."""
        words = [literal(word) for word in node.get("Cmd", {}).get("Args", [])]
        bodies = [each["Hdoc"] for each in node["Redirs"] if each["Op"] == "<<" and "Hdoc" in each]
        if words != ["cat"] or len(bodies) != 1:
            return None
        if any("\\" in part.get("Value", "") for part in bodies[0]["Parts"]):
            return None  # What a backslash does there depends on how the end word is quoted.
        return self.expander.text(bodies[0])

    def _output_of(self, node: Node) -> str:
        outer, self.printed = self.printed, []
        with self.subshell():
            self.statements(node.get("Stmts", []))
        text, self.printed = "".join(self.printed), outer
        return unknown.mark(describe(node)) if unknown.cause(text) else text.rstrip("\n")

    def _command(self, node: Node) -> Status:
        match node["Type"]:
            case "CallExpr":
                return self.call(node)
            case "DeclClause":
                variables.declare(node, self.expander)
            case "FuncDecl":
                self.state.functions[node["Name"]["Value"]] = node["Body"]
            case "Block":
                return self.statements(node.get("Stmts", []))
            case "Subshell":
                with self.subshell():
                    return self.statements(node.get("Stmts", []))
                return self.doubt(node)
            case "TimeClause":
                return self.statements([node["Stmt"]] if "Stmt" in node else [])
            case "BinaryCmd":
                return self._pipeline(node) if node["Op"] in ("|", "|&") else self._and_or(node)
            case "IfClause":
                return self._if(node)
            case "CaseClause":
                return self._case(node)
            case "ForClause":
                return self._for(node)
            case "WhileClause":
                return self._while(node)
            case "TestClause":
                return conditions.double_brackets(node["X"], self.expander, node)
            case "ArithmCmd":
                number = self.expander.number(node.get("X"))
                return self.doubt(node) if number is None else number != 0
            case "LetClause":
                quoted = (each.get("Value") for each in descendants(node))
                text = " ".join(value for value in quoted if isinstance(value, str))
                variables.forget(re.findall(r"\w+", text), node, self.state)
                return self.doubt(node)
            case _:
                raise CannotCheck(f"{describe(node)} is a kind of statement that is not followed")
        return True

    def _skips(self, status: Status, *branches: Node | list[Node]) -> bool:
        """Whether a doubt need not be settled, because no branch that hangs on it matters."""
        if isinstance(status, bool) or not all(map(self._is_harmless, branches)):
            return False
        self.emit(unknown.mark(status.description))
        return True

    def _is_harmless(self, tree: Node | list[Node]) -> bool:
        for node in descendants(tree):
            if node.keys() & {"Assigns", "Name", "Variant", "Hdoc"} or node.get("Op") == ":=":
                return False
            if node.get("Type") in ("UnaryArithm", "BinaryArithm"):
                return False
            if node.get("Type") == "Lit" and node["Value"].endswith((".yaml", ".yml", ".env")):
                return False  # It may write a file that a launch reads.
            if node.get("Type") == "CallExpr":
                name, *rest = map(literal, node["Args"])
                if name not in _HARMLESS or name in self.state.functions or "-v" in rest[:1]:
                    return False
        return True

    def _pipeline(self, node: Node) -> Status:
        printed, self.printed = self.printed, None
        outer_input = self.input
        for side in node["X"], node["Y"]:
            with self.subshell():
                self.statement(side)
            self.input = self._piped_from(node["X"])
        self.printed, self.input = printed, outer_input
        self.emit(unknown.mark(describe(node)))
        return self.doubt(node)

    def _and_or(self, node: Node) -> Status:
        status, goes_on_if = self.statement(node["X"]), node["Op"] == "&&"
        if self._skips(status, node["Y"]):
            return self.doubt(node)
        outcome = self.way.decide(status)
        return self.statement(node["Y"]) if outcome == goes_on_if else outcome

    def _if(self, node: Node) -> Status:
        status = self.statements(node.get("Cond", []))  # An `else` has no condition.
        if self._skips(status, node.get("Then", []), node.get("Else", [])):
            return self.doubt(node)
        if self.way.decide(status):
            return self.statements(node.get("Then", []))
        return self._if(node["Else"]) if "Else" in node else True

    def _case(self, node: Node) -> Status:
        text, items = self.expander.text(node["Word"]), node.get("Items", [])
        status: Status = True
        falls_through = False
        for item in items:
            patterns = (self.expander.pattern(word) for word in item["Patterns"])
            tests = (conditions.matches(text, pattern, node) for pattern in patterns)
            if unknown.cause(text) and self._skips(self.doubt(node), items):
                return self.doubt(node)
            if falls_through or any(map(self.way.decide, tests)):
                status = self.statements(item.get("Stmts", []))
                falls_through = item["Op"] == ";&"
                if item["Op"] == ";;":
                    break
        return status

    def _for(self, node: Node) -> Status:
        loop = node["Loop"]
        if loop["Type"] != "WordIter" or node.get("Select"):
            return self._unknown_loop(node)
        has_list = "InPos" in loop
        items = self.expander.fields(loop.get("Items", [])) if has_list else self.state.arguments
        if any(unknown.cause(item) or "*" in item or "?" in item for item in items):
            return self._unknown_loop(node)
        for item in list(items):
            self.state.set(loop["Name"]["Value"], item)
            if not self._one_pass(node):
                break
        return self.doubt(node)

    def _while(self, node: Node) -> Status:
        # A loop that waits, such as `while true; do sleep 1; done`, must not be followed for ever.
        while not self._is_harmless(node):
            status = self.statements(node["Cond"])
            if isinstance(status, Doubt):
                return self._unknown_loop(node)
            if status == bool(node.get("Until")):
                break
            guesses, before = len(self.way.guesses), self.state.for_subshell()
            if not self._one_pass(node):
                break
            if len(self.way.guesses) > guesses or self.state == before:
                self._forget_loop(node)
                break
        return self.doubt(node)

    def _unknown_loop(self, node: Node) -> Status:
        """A loop that runs an unknown number of times."""
        if not self._skips(self.doubt(node), node.get("Do", [])):
            self._forget_loop(node)
            if self.way.decide(self.doubt(node)):
                self._one_pass(node)
        self._forget_loop(node)
        return self.doubt(node)

    def _forget_loop(self, node: Node) -> None:
        variables.forget(variables.assigned_in(node), node, self.state)
        calls = (each["Args"][0] for each in descendants(node.get("Do", [])) if "Args" in each)
        if self.state.arguments and "shift" in map(literal, calls):
            self.state.arguments = [unknown.mark(f"the arguments left by {describe(node)}")]

    def _one_pass(self, loop: Node) -> bool:
        """Follows a loop's body. Returns whether the loop goes on."""
        self._count_step()
        try:
            self.statements(loop.get("Do", []))
        except Leave as leaving:
            if leaving.builtin not in ("break", "continue"):
                raise
            return leaving.builtin == "continue"
        return True
