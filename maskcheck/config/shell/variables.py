"""The statements that change variables: assignments, `export` and its kin, `set`, `read`."""

import re

from maskcheck.config import unknown
from maskcheck.config.shell.state import State, Value
from maskcheck.config.shell.syntax import Node, descendants, describe, literal
from maskcheck.config.shell.words import Expander, assigned_by_arithmetic, check_size
from maskcheck.errors import CannotCheck

READERS = ("read", "mapfile", "readarray", "getopts")
"""Builtins that put what they read in the variables that they are given."""


def assign(node: Node, expander: Expander) -> None:
    state, name = expander.state, node["Name"]["Value"]
    elements = node.get("Array", {}).get("Elems", [])
    old = state.variables.get(name) if node.get("Append") else None
    value: Value
    if "Index" in node or any("Index" in element for element in elements):
        value = unknown.mark(describe(node))
    elif "Array" in node:
        before = [old] if isinstance(old, str) else old or []
        value = before + expander.fields([element["Value"] for element in elements])
    elif isinstance(state.variables.get(name), list):  # Only the first item would change.
        value = unknown.mark(describe(node))
    else:
        value = str(old or "") + expander.text(node.get("Value"))
    check_size(value)
    state.set(name, value)


def declare(node: Node, expander: Expander) -> None:
    """`export`, `local`, `declare`, `typeset` or `readonly`."""
    state, builtin = expander.state, node["Variant"]["Value"]
    flags = ""
    for argument in node.get("Args", []):
        words = [argument["Name"]["Value"]] if "Name" in argument else []
        for word in words or expander.fields([argument["Value"]]):
            if word.startswith(("-", "+")):
                flags += word
                continue
            name, equals, text = word.partition("=")
            if cause := unknown.cause(name):
                raise CannotCheck(f"the variables that {builtin} sets depend on {cause}")
            if not name.isidentifier():
                raise CannotCheck(f"{describe(node)}: {word[:80]!a} is not a variable's name")
            is_local = builtin in ("local", "declare", "typeset") and "g" not in flags
            if is_local and state.shadowed and name not in state.shadowed[-1]:
                state.shadow(name)
                if argument.get("Naked"):
                    state.variables[name] = None
            if equals:
                state.set(name, text)
            elif not argument.get("Naked"):
                assign(argument, expander)
            _apply_flags(name, "x" + flags if builtin == "export" else flags, node, state)


def _apply_flags(name: str, flags: str, node: Node, state: State) -> None:
    if "+x" in flags or flags.startswith("x-n"):
        state.exported.discard(name)
    elif "n" in flags:
        raise CannotCheck(f"{describe(node)} makes a name reference, which is not followed")
    elif "x" in flags:
        state.exported.add(name)
    value = state.variables.get(name)
    # Associative arrays, and variables whose values bash converts.
    if re.search("[Alu]", flags) or ("i" in flags and not str(value).isdecimal()):
        state.set(name, unknown.mark(describe(node)))
    elif "a" in flags and value is None:
        state.set(name, [])


def set_options(words: list[str], node: Node, state: State) -> None:
    """The `set` builtin."""
    rest = list(words)
    while rest and rest[0].startswith(("-", "+")) and rest[0] != "--":
        flags = rest.pop(0)
        long_name = rest.pop(0) if flags.endswith("o") and rest else ""
        if "a" in flags or long_name == "allexport":
            state.export_all = flags.startswith("-")
    if rest and re.match(r"\w+=", rest[0]):
        raise CannotCheck(f"{describe(node)} sets no variable in bash; write export")
    if rest:
        state.arguments = rest[1:] if rest[0] == "--" else rest
        state.arguments_known = True


def forget(names: list[str], node: Node, state: State) -> None:
    for name in filter(str.isidentifier, names):
        state.set(name, unknown.mark(describe(node)))


def assigned_in(tree: Node) -> list[str]:
    """The variables that some statement in the tree may set."""
    names = list(assigned_by_arithmetic(tree))
    for node in descendants(tree):
        if "Name" in node and node.get("Type") != "FuncDecl":
            names.append(node["Name"]["Value"])
        elif node.get("Type") == "CallExpr" and literal(node.get("Args", [{}])[0]) in READERS:
            names += [literal(word) or "" for word in node["Args"][1:]]
    return names
