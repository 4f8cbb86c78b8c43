"""A script's syntax tree, from the parser of shfmt (mvdan.cc/sh), whose node names it keeps."""

import functools
import importlib.metadata
import json
import os
import re
import resource
import subprocess
from collections.abc import Iterator
from typing import Any

from maskcheck.config import unknown
from maskcheck.errors import CannotCheck, Unavailable

Node = dict[str, Any]

# shfmt indents its JSON, so the output grows with the square of the depth.
_MAX_MEMORY = 256 * 1024 * 1024
_MAX_TREE_BYTES = 16 * 1024 * 1024


class Unlisted(Exception):
    """The script has something that is not read, so what it does from there on is not known."""

    def __init__(self, node: Node, problem: str = "is not among what maskcheck reads") -> None:
        self.where = describe(node)
        super().__init__(f"{self.where} {problem}")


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
    try:
        files = importlib.metadata.files("shfmt-py") or []
    except importlib.metadata.PackageNotFoundError:
        files = []
    for file in files:
        if file.name == "shfmt" and os.path.isfile(program := str(file.locate())):
            return program
    raise Unavailable(
        "reading a script needs shfmt: pip install shfmt-py. Or give the launch itself, with "
        "maskcheck config -- COMMAND"
    )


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


def line_with(inserted: str, node: Node) -> str:
    """The line on which a node starts, with some text put in front of the node."""
    source, offset = node["Source"][1], node["Pos"]["Offset"]
    before = source[:offset].rpartition(b"\n")[2].decode(errors="replace")
    after = source[offset:].partition(b"\n")[0].decode(errors="replace")
    return f"{before}{inserted}{after}".strip().replace("\t", " ")


def literal(word: Node) -> str | None:
    """A word's text, if it has no quotes or expansions."""
    parts = word.get("Parts", [])
    return parts[0]["Value"] if len(parts) == 1 and parts[0]["Type"] == "Lit" else None


def outline(word: Node) -> str:
    """A word's text without its quotes, with every expansion left unknown."""
    if word.get("Type") in ("Lit", "SglQuoted"):
        return str(word.get("Value", ""))
    if word.get("Type") in (None, "Word", "DblQuoted"):
        return "".join(map(outline, word.get("Parts", [])))
    return unknown.mark(describe(word))


def descendants(tree: Node | list[Node]) -> Iterator[Node]:
    pending: list[Any] = [tree]
    while pending:
        item = pending.pop()
        if isinstance(item, list):
            pending += item
        elif isinstance(item, dict) and "Col" not in item:  # Positions are most of the tree.
            yield item
            pending += item.values()
