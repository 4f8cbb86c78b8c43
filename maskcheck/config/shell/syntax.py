"""A script's syntax tree, from the parser of shfmt (mvdan.cc/sh), whose node names it keeps."""

import functools
import importlib.metadata
import json
import re
import resource
import subprocess
from collections.abc import Iterator
from typing import Any

from maskcheck.errors import CannotCheck

Node = dict[str, Any]

MAX_DEPTH = 64
"""Of commands within commands. Each `&&`, `|`, function call and sourced file is one level."""

# shfmt indents its JSON, so the output grows with the square of the depth.
_MAX_MEMORY = 256 * 1024 * 1024
_MAX_TREE_BYTES = 16 * 1024 * 1024


def parse(text: str, name: str = "") -> list[Node]:
    """The statements of a script. `name` is that of a file other than the one the user gave."""
    source = bytearray(text.encode(errors="replace"))
    tree = _tree(source, name)
    # shfmt lets a backslash at the end of a comment continue the command. Bash does not.
    comments = [node for node in descendants(tree) if "Hash" in node]
    continuing = [node for node in comments if node.get("Text", "").endswith("\\\n")]
    for comment in continuing:
        source[source.index(b"\\\n", comment["Hash"]["Offset"])] = ord(" ")
    statements: list[Node] = (_tree(source, name) if continuing else tree).get("Stmts", [])
    return statements


def _tree(source: bytearray, name: str) -> Node:
    done = subprocess.run(
        [_shfmt(), "--language-dialect=bash", "--to-json"],
        input=source,
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (_MAX_MEMORY, _MAX_MEMORY)),
    )
    if error := re.match(r"(\d+):\d+: (.{,200})", done.stderr.decode(errors="replace")):
        raise CannotCheck(f"{_place(name, error[1])}: not valid bash: {error[2]}")
    if done.returncode or len(done.stdout) > _MAX_TREE_BYTES:
        raise CannotCheck("the script is too long, or nested too deeply, to be a launch")

    def remember_source(node: Node) -> Node:
        if "Pos" in node:
            node["Source"] = (name, source)
        return node

    tree: Node = json.loads(done.stdout, object_hook=remember_source)
    return tree


@functools.cache
def _shfmt() -> str:
    """The package's own program, which is on the PATH only in an activated environment."""
    files = importlib.metadata.files("shfmt-py") or []
    return str(next(file for file in files if file.name == "shfmt").locate())


def _place(name: str, line: object) -> str:
    return f"line {line} of {name}" if name else f"line {line}"


def line_of(node: Node) -> str:
    return _place(node["Source"][0], node["Pos"]["Line"])


def describe(node: Node) -> str:
    """The start of a node's text, and where it is."""
    source: bytearray = node["Source"][1]
    text = source[node["Pos"]["Offset"] : node["End"]["Offset"]].decode(errors="replace")
    first_line = text.partition("\n")[0].rstrip("; \\")
    return f"`{first_line[:60]}{'...' if len(first_line) > 60 else ''}` on {line_of(node)}"


def literal(word: Node) -> str | None:
    """A word's text, if it has no quotes or expansions."""
    parts = word.get("Parts", [])
    return parts[0]["Value"] if len(parts) == 1 and parts[0]["Type"] == "Lit" else None


def descendants(tree: Node | list[Node]) -> Iterator[Node]:
    pending: list[Any] = [tree]
    while pending:
        item = pending.pop()
        if isinstance(item, list):
            pending += item
        elif isinstance(item, dict) and "Col" not in item:  # Positions are most of the tree.
            yield item
            pending += item.values()
