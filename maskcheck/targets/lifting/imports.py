"""Finds the imports that a file makes for their effect: those that bind nothing that it uses."""

import ast
from collections.abc import Iterable, Iterator
from typing import NamedTuple


class Import(NamedTuple):
    level: int
    """Its leading dots."""
    module: str
    name: str
    """Empty in `import module`."""

    def __str__(self) -> str:
        source = "." * self.level + self.module
        return f"from {source} import {self.name}" if self.name else f"import {source}"


def imports_among(nodes: Iterable[ast.AST]) -> Iterator[tuple[Import, ast.alias]]:
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from ((Import(0, one.name, ""), one) for one in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module != "__future__":
            named = (one for one in node.names if one.name != "*")
            yield from ((Import(node.level, node.module or "", one.name), one) for one in named)


def unused_imports(tree: ast.Module) -> set[Import]:
    nodes = list(ast.walk(tree))
    used = {node.id for node in nodes if isinstance(node, ast.Name)}
    attributes = {node.attr for node in nodes if isinstance(node, ast.Attribute)}

    def is_used(alias: ast.alias) -> bool:
        # `import a.b` binds a, which the file may well use without ever naming a.b.
        first, *inner = (alias.asname or alias.name).split(".")
        return first in used and attributes.issuperset(inner)

    return {found for found, alias in imports_among(nodes) if not is_used(alias)}
