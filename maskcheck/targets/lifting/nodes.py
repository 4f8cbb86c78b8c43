"""Small questions about Python's syntax tree."""

import ast
from collections.abc import Iterable, Iterator
from typing import TypeGuard

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
DEFINITIONS = (*FUNCTIONS, ast.ClassDef)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


def at_import(node: ast.AST, *, classes: bool = False) -> Iterator[ast.AST]:
    """The nodes that run when this one does. Annotations never run in a lifted file."""
    yield node
    children: Iterable[ast.AST | None]
    if isinstance(node, FUNCTIONS):
        children = [*node.decorator_list, *node.args.defaults, *node.args.kw_defaults]
    elif isinstance(node, ast.ClassDef) and not classes:
        children = node.decorator_list
    elif isinstance(node, ast.AnnAssign):
        children = [node.target, node.value] if node.value else []
    elif isinstance(node, ast.Lambda):
        children = node.args.defaults
    else:
        children = ast.iter_child_nodes(node)
    for child in filter(None, children):
        yield from at_import(child, classes=classes)


def bound(statement: ast.stmt) -> Iterator[str]:
    nodes = list(at_import(statement))
    loop_variables = {
        name
        for node in nodes
        if isinstance(node, _COMPREHENSIONS)
        for loop in node.generators
        for name in ast.walk(loop.target)
    }
    for node in nodes:
        if isinstance(node, DEFINITIONS):
            yield node.name
        elif isinstance(node, ast.alias) and node.name != "*":
            yield node.asname or node.name.partition(".")[0]
    yield from (node.id for node in stored_names(nodes) if node not in loop_variables)


def stored_names(nodes: Iterable[ast.AST]) -> list[ast.Name]:
    names = [node for node in nodes if isinstance(node, ast.Name)]
    return [name for name in names if isinstance(name.ctx, ast.Store)]


def root(expression: ast.expr) -> str:
    """The `a` of `a.b[c]`, or nothing if it does not start with a name."""
    while isinstance(expression, ast.Attribute | ast.Subscript):
        expression = expression.value
    return expression.id if isinstance(expression, ast.Name) else ""


def is_star_import(node: ast.AST) -> TypeGuard[ast.ImportFrom]:
    return isinstance(node, ast.ImportFrom) and node.names[0].name == "*"
