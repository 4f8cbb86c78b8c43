"""A shell's variables and options, and the builtins that change them."""

import os
import re
from dataclasses import dataclass, field, replace
from pathlib import Path

from maskcheck.config import unknown
from maskcheck.config.shell.syntax import Node, Unlisted, describe

Value = str | list[str]
Status = bool | None
"""Whether a command succeeds. None means that only running it would tell."""

OWN_VARIABLES = re.compile(
    r"BASH\w*|COMP_\w+|EPOCH\w+|(HOST|MACH|OS)TYPE|HOSTNAME|S?RANDOM|SECONDS|LINENO|E?UID|GROUPS"
    r"|PPID|SHLVL|SHELLOPTS|PIPESTATUS|FUNCNAME|DIRSTACK|HISTCMD|OLDPWD|OPT(IND|ERR)|PS4|IFS"
    r"|GLOBIGNORE|POSIXLY_CORRECT|_"
)
"""Bash sets these by itself, or acts on them. Their values are unknown, and none may be set."""

_SHORT_OPTIONS = {"a": "allexport", "e": "errexit", "u": "nounset", "v": "verbose", "x": "xtrace"}
_OPTIONS = {*_SHORT_OPTIONS.values(), "pipefail"}


@dataclass
class State:
    script: str
    """`$0`."""
    arguments: list[str] | None
    """None if the user gave none, so that `$1` is a value that they left out."""
    folder: Path
    variables: dict[str, Value | None]
    """None stands for a variable that the script has unset."""
    exported: set[str]
    options: set[str] = field(default_factory=set)
    sourced_file: str | None = None

    def copy(self) -> "State":
        variables, exported, options = dict(self.variables), {*self.exported}, {*self.options}
        return replace(self, variables=variables, exported=exported, options=options)

    def environment(self) -> dict[str, str]:
        values = {name: self.variables.get(name) for name in self.exported}
        return {name: value for name, value in values.items() if isinstance(value, str)}

    def assign(self, name: str, value: Value | None, node: Node) -> None:
        changes_first_item = isinstance(value, str) and isinstance(self.variables.get(name), list)
        if not name.isidentifier() or OWN_VARIABLES.fullmatch(name) or changes_first_item:
            raise Unlisted(node)
        self.variables[name] = value
        if value is None:
            self.exported.discard(name)
        elif "allexport" in self.options:
            self.exported.add(name)

    def set_options(self, words: list[str]) -> bool:
        """Takes the words of `set -eo pipefail`. Returns whether all are listed options."""
        rest = list(words)
        while rest:
            word = rest.pop(0)
            if not re.fullmatch(r"[-+][a-z]+", word):
                return False
            for letter in word[1:]:
                name = rest.pop(0) if letter == "o" and rest else _SHORT_OPTIONS.get(letter, "")
                if name not in _OPTIONS:
                    return False
                self.options = self.options | {name} if word[0] == "-" else self.options - {name}
        return True

    def change_folder(self, target: str, node: Node) -> Status:
        folder = os.path.normpath(self.folder / target)
        # A folder that is not here may be there when the script runs, or `cd` may fail.
        is_known = os.path.isdir(folder) and not unknown.cause(f"{self.folder}{target}")
        if self.variables.get("CDPATH") and not target.startswith(("/", "./", "../")):
            is_known = False
        self.folder = Path(folder) if is_known else Path("/", unknown.mark(describe(node)))
        self.variables["PWD"] = str(self.folder)
        return True if is_known else None

    def shift(self, count: int) -> Status:
        if self.arguments is None or count > len(self.arguments):
            return None  # The user may have left the arguments out.
        self.arguments = self.arguments[count:]
        return True
