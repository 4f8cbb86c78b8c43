"""Which top-level statements of a file a name depends on. Nothing here runs any of them."""

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from maskcheck.targets.lifting.effects import Effects
from maskcheck.targets.lifting.imports import Import, imports_among
from maskcheck.targets.lifting.nodes import DEFINITIONS, at_import, bound, is_star_import

_FIELD_MARKS = {"ClassVar", "InitVar", "KW_ONLY", "typing", "dataclasses"}
"""Dataclasses, msgspec and Pydantic look these up to tell which annotations are fields."""


@dataclass(frozen=True, eq=False)
class Statement:
    position: int
    node: ast.stmt
    changes: frozenset[str]
    """The globals that it binds, or whose values it alters."""
    reads: frozenset[str]
    """The globals that it reads as it runs. What a function reads when called is not here."""
    may_do_more: bool = False
    """It may also alter what no global of its file stands for, such as another module."""


class Statements:
    def __init__(self, tree: ast.Module) -> None:
        nodes = list(_one_import_each(tree.body))
        self.star_imports = list(filter(is_star_import, at_import(tree)))
        effects = Effects(tree)
        self._alterable = effects.alterable
        self.all: list[Statement] = []
        self.changing: dict[str, list[Statement]] = defaultdict(list)
        for position, node in enumerate(nodes):
            effect = effects.of(node)
            changes = frozenset((*bound(node), *effect.altered))
            may_do_more = effect.is_opaque or _imports_by_a_call(node)
            self.all.append(Statement(position, node, changes, _read(node), may_do_more))
            for name in changes:
                self.changing[name].append(self.all[-1])
            self._add_star_imports(position, node)

    def _add_star_imports(self, position: int, node: ast.stmt) -> None:
        """A star import may replace any name above it, so it gets a statement for each."""
        tried = node.body if isinstance(node, ast.Try) else [node]
        for star in filter(is_star_import, tried):
            for name, statements in self.changing.items():
                statements.append(Statement(position, star, frozenset([name]), frozenset()))

    def reached_from(self, names: Iterable[str]) -> set[Statement]:
        """The statements that these globals may need, by now or when they are called."""
        reached: set[Statement] = set()
        seen, waiting = set(), list(names)
        while waiting:
            name = waiting.pop()
            if name not in seen:
                seen.add(name)
                for statement in set(self.changing.get(name, ())) - reached:
                    reached.add(statement)
                    waiting += (n.id for n in ast.walk(statement.node) if isinstance(n, ast.Name))
        return reached

    def imports_in(
        self, reached: set[Statement], wanted: set[str]
    ) -> Iterator[tuple[str, int, set[str]]]:
        """Each module that may be imported, with its leading dots and the names used from it."""
        ordered = sorted(reached, key=lambda statement: statement.position)
        nodes = [node for statement in ordered for node in ast.walk(statement.node)]
        attributes = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
        used = wanted | {node.id for node in nodes if isinstance(node, ast.Name)}
        for node in (*nodes, *self.star_imports):
            if isinstance(node, ast.Import):
                yield from ((one.name, 0, attributes) for one in node.names)
            elif isinstance(node, ast.ImportFrom):
                for one in node.names:
                    yield node.module or "", node.level, used if one.name == "*" else {one.name}
                    yield f"{node.module or ''}.{one.name}".lstrip("."), node.level, attributes

    @property
    def imports(self) -> set[Statement]:
        return {one for one in self.all if any(imports_among(at_import(one.node)))}

    def making(self, imports: set[Import]) -> list[Statement]:
        """The statements that make one of these imports as the file is loaded. With them come
        the assignments above them, which must not see what the imports do."""
        made = ((one, imports_among(at_import(one.node))) for one in self.all)
        making = [one for one, found in made if any(each in imports for each, _ in found)]
        above = self.all[: making[-1].position] if making else []
        return making + [one for one in above if isinstance(one.node, ast.Assign | ast.AnnAssign)]

    def doubtful_lines(self, reached: set[Statement]) -> list[int]:
        """Where a statement is that lifting leaves out, though it may matter."""
        left_out = (one for one in self.all if one.may_do_more and one not in reached)
        return sorted({statement.node.lineno for statement in left_out})

    def needed_for(self, name: str, also: Iterable[Statement] = ()) -> list[Statement]:
        """The statements that give a global the value that an import would, in the file's order."""
        needed = set(also)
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
        if name not in self._alterable:
            return []
        first, last = self.changing[name][0], self.changing[name][-1]
        between = self.all[first.position : last.position]
        return [one for one in between if name in one.reads and one.changes]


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


def _imports_by_a_call(statement: ast.stmt) -> bool:
    called = (node.func for node in at_import(statement) if isinstance(node, ast.Call))
    names = {ast.unparse(function).rpartition(".")[2] for function in called}
    return not names.isdisjoint(("import_module", "__import__"))


def _read(statement: ast.stmt) -> frozenset[str]:
    nodes = at_import(statement, classes=True)
    return frozenset(node.id for node in nodes if isinstance(node, ast.Name))


def names_looked_for(statement: ast.stmt) -> set[str]:
    """The globals that a decorator or a metaclass may look for, though no code has read them."""
    names: set[str] = set()
    for definition in at_import(statement):
        if not isinstance(definition, DEFINITIONS):
            continue
        used = {node.id for node in ast.walk(definition) if isinstance(node, ast.Name)}
        if isinstance(definition, ast.ClassDef):
            names |= used & _FIELD_MARKS
        elif definition.decorator_list:
            names |= used
    return names
