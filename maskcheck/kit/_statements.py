"""Which top-level statements of a file a name depends on. Nothing here runs any of them."""

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_DEFINITIONS = (*_FUNCTIONS, ast.ClassDef)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_CONTAINERS = (ast.List, ast.Set, ast.Dict, ast.ListComp, ast.SetComp, ast.DictComp)
_DATACLASS_MARKS = {"ClassVar", "InitVar", "KW_ONLY", "typing", "dataclasses"}


@dataclass(frozen=True, eq=False)
class Statement:
    position: int
    node: ast.stmt
    changes: frozenset[str]
    """The globals that it binds, or whose values it alters."""
    reads: frozenset[str]
    """The globals that it reads as it runs. What a function reads when called is not here."""


class Statements:
    def __init__(self, tree: ast.Module) -> None:
        nodes = list(_one_import_each(tree.body))
        self.star_imports = [
            node
            for node in _at_import(tree)
            if isinstance(node, ast.ImportFrom) and node.names[0].name == "*"
        ]
        self._functions = {node.name: node for node in nodes if isinstance(node, _FUNCTIONS)}
        # A call such as torch.cuda.init() alters nothing of the file's own, and is left out.
        self._own: set[str] = set()
        self._containers: set[str] = set()
        for node in _at_import(tree):
            if isinstance(node, _DEFINITIONS):
                self._own.add(node.name)
            elif isinstance(node, ast.Assign | ast.AnnAssign):
                self._own.update(_bound(node))
                if isinstance(node.value, _CONTAINERS):
                    self._containers.update(_bound(node))

        self._all = [
            Statement(position, node, frozenset(self._changed_by(node)), _read(node))
            for position, node in enumerate(nodes)
        ]
        self.changing: dict[str, list[Statement]] = defaultdict(list)
        for statement in self._all:
            for name in statement.changes:
                self.changing[name].append(statement)

    def needed_for(self, name: str) -> list[Statement]:
        """The statements that give a global the value that an import would, in the file's order."""
        needed: set[Statement] = set()
        seen, waiting = set(), [name]
        while waiting:
            name = waiting.pop()
            if name in seen or name not in self.changing:
                continue
            seen.add(name)
            for statement in (*self.changing[name], *self._reading_an_early_value(name)):
                needed.add(statement)
                waiting += statement.reads | statement.changes
        return sorted(needed, key=lambda statement: statement.position)

    def _reading_an_early_value(self, name: str) -> list[Statement]:
        """In `a = 1; b = a; a = 2`, it is too late to work out b once a is there."""
        if name not in self._own:
            return []
        first, last = self.changing[name][0], self.changing[name][-1]
        between = self._all[first.position : last.position]
        return [one for one in between if name in one.reads and one.changes]

    def _changed_by(self, statement: ast.stmt) -> Iterator[str]:
        yield from _bound(statement)
        nodes = list(_at_import(statement))
        yield from self._altered_by(nodes)
        # A registry is filled by decorators, and a table by a function that is called once.
        called = [node.func for node in nodes if isinstance(node, ast.Call)]
        for node in nodes:
            if isinstance(node, _DEFINITIONS):
                called += node.decorator_list
                yield from self._own.intersection(_method_owners(node.decorator_list))
        for name in self._functions.keys() & {c.id for c in called if isinstance(c, ast.Name)}:
            inside = list(ast.walk(self._functions[name]))
            local = {node.arg for node in inside if isinstance(node, ast.arg)}
            local.update(node.id for node in _stored_names(inside))
            yield from self._altered_by(inside) - local
            for node in inside:
                if isinstance(node, ast.Global):
                    yield from node.names

    def _altered_by(self, nodes: Iterable[ast.AST]) -> set[str]:
        """As in `table[key] = 1`, `table.update(more)` and `fill(table)`."""
        altered = set()
        for node in nodes:
            if isinstance(node, ast.Attribute | ast.Subscript):
                if not isinstance(node.ctx, ast.Load):
                    altered.add(_root(node))
            elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
                altered.update(_method_owners([node.value]))
                altered.update(self._containers.intersection(map(_root, node.value.args)))
        return altered & self._own


def _one_import_each(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    """Splits `import a, b`, so that a does not need b."""
    for node in body:
        if isinstance(node, ast.Import):
            yield from (ast.copy_location(ast.Import([one]), node) for one in node.names)
        elif isinstance(node, ast.ImportFrom):
            for one in node.names:
                yield ast.copy_location(ast.ImportFrom(node.module, [one], node.level), node)
        else:
            yield node


def _at_import(node: ast.AST, *, classes: bool = False) -> Iterator[ast.AST]:
    """The nodes that run when this one does. Annotations never run in a lifted file."""
    yield node
    children: Iterable[ast.AST | None]
    if isinstance(node, _FUNCTIONS):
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
        yield from _at_import(child, classes=classes)


def _bound(statement: ast.stmt) -> Iterator[str]:
    nodes = list(_at_import(statement))
    loop_variables = {
        name
        for node in nodes
        if isinstance(node, _COMPREHENSIONS)
        for loop in node.generators
        for name in ast.walk(loop.target)
    }
    for node in nodes:
        if isinstance(node, _DEFINITIONS):
            yield node.name
        elif isinstance(node, ast.alias) and node.name != "*":
            yield node.asname or node.name.partition(".")[0]
    yield from (node.id for node in _stored_names(nodes) if node not in loop_variables)


def _stored_names(nodes: Iterable[ast.AST]) -> list[ast.Name]:
    names = [node for node in nodes if isinstance(node, ast.Name)]
    return [name for name in names if isinstance(name.ctx, ast.Store)]


def _read(statement: ast.stmt) -> frozenset[str]:
    nodes = _at_import(statement, classes=True)
    return frozenset(node.id for node in nodes if isinstance(node, ast.Name))


def _method_owners(expressions: Iterable[ast.expr]) -> Iterator[str]:
    """The `registry` of `registry.add` and of `registry.add(name)`."""
    for expression in expressions:
        callee = expression.func if isinstance(expression, ast.Call) else expression
        if isinstance(callee, ast.Attribute):
            yield _root(callee)


def _root(expression: ast.expr) -> str:
    """The `a` of `a.b[c]`, or nothing if it does not start with a name."""
    while isinstance(expression, ast.Attribute | ast.Subscript):
        expression = expression.value
    return expression.id if isinstance(expression, ast.Name) else ""


def names_for_decorators(statement: ast.stmt) -> set[str]:
    """The globals that a decorator may look for in the module, though no code has read them."""
    names: set[str] = set()
    for decorated in _at_import(statement):
        if isinstance(decorated, _DEFINITIONS) and decorated.decorator_list:
            used = {node.id for node in ast.walk(decorated) if isinstance(node, ast.Name)}
            names |= used & _DATACLASS_MARKS if isinstance(decorated, ast.ClassDef) else used
    return names
