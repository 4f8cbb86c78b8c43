"""Reads what a function does with its parameters from its source, where there is any."""

import ast
import inspect
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from maskcheck.targets.lifting.nodes import FUNCTIONS, at_import

Parameter = inspect.Parameter
_Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda


@dataclass(frozen=True)
class Source:
    function: _Function
    file: ast.Module

    @classmethod
    def of(cls, target: Any) -> "Source | None":
        code = getattr(inspect.unwrap(target), "__code__", None)
        if code is None:
            return None
        try:
            file = ast.parse(Path(code.co_filename).read_bytes())
        except (OSError, SyntaxError, ValueError):  # It was typed in, or has been edited since.
            return None
        for node in ast.walk(file):
            if isinstance(node, FUNCTIONS) and node.name == code.co_name:
                first_line = min(one.lineno for one in (node, *node.decorator_list))
                if first_line == code.co_firstlineno:
                    return cls(node, file)
        return None

    def _names(self) -> set[str]:
        return {node.id for node in ast.walk(self.function) if isinstance(node, ast.Name)}

    def ignores(self, parameter: str) -> bool:
        return self._names().isdisjoint({parameter, "super", "locals"})

    def attributes_of(self, parameter: str) -> list[str] | None:
        """The fields that it reads from a parameter. None if it does anything else with it."""
        nodes = list(ast.walk(self.function))
        called = {node.func for node in nodes if isinstance(node, ast.Call)}
        fields = {
            n.value: n.attr for n in nodes if isinstance(n, ast.Attribute) and n not in called
        }
        uses = [node for node in nodes if isinstance(node, ast.Name) and node.id == parameter]
        if not uses or not all(use in fields for use in uses):
            return None
        return list(dict.fromkeys(fields[use] for use in uses))

    def items_of(self, parameter: str) -> list[str] | None:
        """The names into which it unpacks a parameter, as in `logits, top_k = args`."""
        for node in ast.walk(self.function):
            match node:
                case ast.Assign([ast.Tuple(items)], ast.Name(name)) if name == parameter:
                    return list(map(ast.unparse, items))
        return None

    def returned_function(self) -> "Source | None":
        """The function that it defines and returns, if it is a factory."""
        if isinstance(self.function, ast.Lambda):
            return None
        nodes = [node for statement in self.function.body for node in at_import(statement)]
        inner = {node.name: node for node in nodes if isinstance(node, FUNCTIONS)}
        for node in reversed(nodes):
            match node:
                case ast.Return(ast.Name(name)) if name in inner:
                    return Source(inner[name], self.file)
                case ast.Return(ast.Lambda() as function):
                    return Source(function, self.file)
        return None

    def parameters(self) -> Iterator[Parameter]:
        """Those that can be given by position. None stands for any default."""
        arguments = self.function.args
        names = [one.arg for one in (*arguments.posonlyargs, *arguments.args)]
        for place, name in enumerate(names):
            is_required = place < len(names) - len(arguments.defaults)
            default = Parameter.empty if is_required else None
            yield Parameter(name, Parameter.POSITIONAL_OR_KEYWORD, default=default)

    def packages(self) -> set[str]:
        """The imported packages that it names, in its body, decorators or annotations."""
        names, packages = self._names(), set()
        for node in ast.walk(self.file):
            if isinstance(node, ast.Import | ast.ImportFrom):
                for alias in node.names:
                    module = getattr(node, "module", None) or alias.name
                    if (alias.asname or alias.name).partition(".")[0] in names:
                        packages.add(module.partition(".")[0])
        return packages
