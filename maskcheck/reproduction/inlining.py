"""Copies top-level definitions out of maskcheck's source, with all that they use.

An adapter is the few lines that call an engine as its own callers do. Copied into a program, they
call the engine with no maskcheck behind them. The files are only read, never imported.
"""

import ast
import copy
import functools
import importlib.util
import symtable
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from maskcheck.reproduction.steps import NoReproduction

HELPERS = "maskcheck.reproduction.helpers"
_HAVE_A_STAND_IN = {
    ("maskcheck.targets.lifting.lifting", "lift"),
    ("maskcheck.targets.blame", "as_target"),
}
"""The helpers have a short function of the same name."""

_Import = ast.Import | ast.ImportFrom


class Inliner:
    def __init__(self, also: str = "") -> None:
        """`also` is a module outside maskcheck to copy from, such as a plugin's adapter."""
        self._also = also
        self._imports: set[str] = set()
        self._definitions: list[tuple[str, str]] = []
        self._names: dict[tuple[str, str], str] = {}

    def source(self) -> str:
        """The imports, then what was copied, and the helpers last."""
        imports = sorted(self._imports, key=lambda line: (line.startswith("from"), line))
        definitions = sorted(self._definitions, key=lambda one: one[0] == HELPERS)
        return "\n\n\n".join(filter(None, ["\n".join(imports), *(text for _, text in definitions)]))

    def helpers_for(self, code: str) -> None:
        for name in sorted(_globals_in(code) & _statements_of(HELPERS).keys()):
            self.copy(HELPERS, name)

    def copy(self, module: str, name: str) -> str:
        """Returns what the definition is called in the program."""
        if (module, name) in _HAVE_A_STAND_IN:
            module = HELPERS
        if (module, name) in self._names:
            return self._names[module, name]
        statements = _statements_of(module).get(name, [])
        if not statements:
            raise NoReproduction(f"its adapter uses {module}.{name}, which cannot be copied")
        if isinstance(statements[0], _Import):
            return [self._follow(module, one, name) for one in statements][-1]
        # Only a helper keeps its name at all costs, since the body of the program uses it.
        taken = {*self._names.values(), "main", *(() if module == HELPERS else _helper_names())}
        own = self._names[module, name] = name if name not in taken else f"{name}_{len(taken)}"
        for statement in statements:
            self._definitions.append((module, self._rewritten(module, statement, {name: own})))
        return own

    def copy_lambda(self, module: str, line: int) -> str:
        """Returns an expression for the one lambda that starts on this line."""
        nodes = ast.walk(ast.parse(_file_of(module).read_bytes()))
        found = [node for node in nodes if isinstance(node, ast.Lambda) and node.lineno == line]
        if len(found) != 1:
            raise NoReproduction(f"its adapter cannot be told from another lambda in {module}")
        return f"({self._rewritten(module, ast.Expr(found[0]), {})})"

    def _is_ours(self, module: str | None) -> bool:
        return module is not None and (
            module.partition(".")[0] == "maskcheck" or module == self._also
        )

    def _follow(self, module: str, statement: Any, name: str) -> str:
        alias = next(one for one in statement.names if _bound_by(one) == name)
        if isinstance(statement, ast.ImportFrom) and self._is_ours(statement.module):
            return self.copy(str(statement.module), alias.name)
        alone = copy.copy(statement)
        alone.names = [alias]
        self._imports.add(ast.unparse(alone))
        return name

    def _rewritten(self, module: str, statement: ast.stmt, renamed: dict[str, str]) -> str:
        tree = _Bare(self._is_ours)
        bare = tree.visit(copy.deepcopy(statement))
        known = {**_statements_of(module), **tree.removed_imports}
        modules = {}
        for name in sorted(_globals_in(ast.unparse(bare)) & known.keys() - renamed.keys()):
            first = known[name][0]
            if whole := self._whole_module(first, name):
                modules[name] = whole
            elif name in tree.removed_imports:
                renamed[name] = self._follow(module, first, name)
            else:
                renamed[name] = self.copy(module, name)
        if isinstance(bare, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            bare.name = renamed[bare.name]
        return ast.unparse(_Renaming(renamed, modules, self).visit(bare))

    def _whole_module(self, statement: ast.stmt, name: str) -> str:
        """The module that `from package import name` binds, if it is one of ours."""
        if not isinstance(statement, ast.ImportFrom) or not self._is_ours(statement.module):
            return ""
        own = next(one.name for one in statement.names if _bound_by(one) == name)
        folder = _file_of(str(statement.module))
        is_there = (folder.parent / own).is_dir() or folder.with_name(f"{own}.py").exists()
        return f"{statement.module}.{own}" if folder.stem == "__init__" and is_there else ""


class _Bare(ast.NodeTransformer):
    """Takes out the annotations, and the imports of maskcheck inside functions."""

    def __init__(self, is_ours: Any) -> None:
        self._is_ours = is_ours
        self.removed_imports: dict[str, list[ast.stmt]] = {}

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.AST | None:
        if not self._is_ours(node.module):
            return node
        self.removed_imports |= {_bound_by(alias): [node] for alias in node.names}
        return None

    def visit_arg(self, node: ast.arg) -> ast.AST:
        return ast.arg(node.arg)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        node.returns = None
        self.generic_visit(node)
        node.body = node.body or [ast.Pass()]
        return node

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        # The field of a dataclass needs one, but any will do.
        node.annotation = ast.Name("object", ast.Load())
        return self.generic_visit(node)


class _Renaming(ast.NodeTransformer):
    def __init__(self, names: dict[str, str], modules: dict[str, str], inliner: Inliner) -> None:
        self._names, self._modules, self._inliner = names, modules, inliner

    def visit_Name(self, node: ast.Name) -> ast.AST:
        return ast.Name(self._names.get(node.id, node.id), node.ctx)

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if isinstance(node.value, ast.Name) and node.value.id in self._modules:
            return ast.Name(self._inliner.copy(self._modules[node.value.id], node.attr), node.ctx)
        return self.generic_visit(node)


def _file_of(module: str) -> Path:
    """`find_spec` would import the packages above it, and some of those import torch."""
    top, *inner = module.split(".")
    spec = importlib.util.find_spec(top)
    if spec is None or spec.origin is None:
        raise NoReproduction(f"the source of its adapter, {module}, cannot be found")
    stem = Path(spec.origin).parent.joinpath(*inner)
    if not inner:
        return Path(spec.origin)
    return stem / "__init__.py" if stem.is_dir() else stem.with_suffix(".py")


@functools.cache
def _statements_of(module: str) -> dict[str, list[ast.stmt]]:
    """For each global, the top-level statements that bind it."""
    statements: dict[str, list[ast.stmt]] = {}
    for statement in ast.parse(_file_of(module).read_bytes()).body:
        for name in _bound_in(statement):
            statements.setdefault(name, []).append(statement)
    return statements


def _helper_names() -> set[str]:
    return {
        name for name, found in _statements_of(HELPERS).items() if not isinstance(found[0], _Import)
    }


def _bound_in(statement: ast.stmt) -> Iterator[str]:
    if isinstance(statement, _Import):
        yield from map(_bound_by, statement.names)
    elif isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        yield statement.name
    elif isinstance(statement, ast.Assign | ast.AnnAssign):
        names = (node for node in ast.walk(statement) if isinstance(node, ast.Name))
        yield from (node.id for node in names if isinstance(node.ctx, ast.Store))


def _bound_by(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def _globals_in(code: str) -> set[str]:
    tables, names = [symtable.symtable(code, "<program>", "exec")], set()
    for table in tables:  # It grows by each scope's own scopes.
        tables += table.get_children()
        names |= {one.get_name() for one in table.get_symbols() if one.is_global()}
    return names
