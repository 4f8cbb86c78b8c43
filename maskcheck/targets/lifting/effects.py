"""What a top-level statement alters, through however many of its file's functions."""

import ast
import builtins
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from maskcheck.targets.lifting.nodes import (
    DEFINITIONS,
    FUNCTIONS,
    at_import,
    bound,
    root,
    stored_names,
)

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_Aliases = Mapping[str, set[str]]
"""For each name, the others whose values it may hold, whole or in part."""

_CONTAINERS = (ast.List, ast.Set, ast.Dict, ast.ListComp, ast.SetComp, ast.DictComp)
_MUTATORS = {
    *("append", "extend", "insert", "remove", "pop", "popitem", "clear", "update", "setdefault"),
    *("add", "discard", "register"),
}
_ACCESSORS = {"get", "setdefault", "values", "items"}
_REPORTS = {"print", "debug", "info", "warn", "warning", "error", "info_once", "warning_once"}
_CONSTRUCTORS = ("__new__", "__init__", "__post_init__")


@dataclass
class Effect:
    altered: set[str] = field(default_factory=set)
    is_opaque: bool = False
    """It may do more, such as through a call of another module."""
    followed: dict[_Function, bool] = field(default_factory=dict)
    """The functions that it calls, and whether each alters an argument."""


class Effects:
    def __init__(self, tree: ast.Module) -> None:
        self._functions: dict[str, list[_Function]] = defaultdict(list)
        self._methods: dict[str, list[_Function]] = defaultdict(list)
        self._classes: dict[str, ast.ClassDef] = {}
        self._own: set[str] = set()
        self._containers: set[str] = set()
        self._environment = {"os", "environ"}
        nodes = list(at_import(tree))
        for node in nodes:
            self._learn(node)
        self._aliases = self._aliases_in(nodes)
        self.alterable = self._own | self._environment

    def _learn(self, node: ast.AST) -> None:
        if isinstance(node, DEFINITIONS):
            self._own.add(node.name)
        if isinstance(node, FUNCTIONS):
            self._functions[node.name].append(node)
        elif isinstance(node, ast.ClassDef):
            self._classes[node.name] = node
            for method in node.body:
                if isinstance(method, FUNCTIONS):
                    self._methods[method.name].append(method)
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            self._own.update(bound(node))
            if isinstance(node.value, _CONTAINERS):
                self._containers.update(bound(node))

    def of(self, statement: ast.stmt) -> Effect:
        effect = Effect()
        if (
            isinstance(statement, ast.If)
            and ast.unparse(statement.test) == "__name__ == '__main__'"
        ):
            statement = ast.If(statement.test, [], statement.orelse)
        nodes = list(at_import(statement, classes=True))
        self._record(self._altered_by(nodes, set(nodes), set(), effect), effect)
        if not isinstance(statement, ast.ImportFrom | ast.Try):  # Whether it runs is not known.
            effect.is_opaque |= any(isinstance(n, ast.alias) and n.name == "*" for n in nodes)
        return effect

    def _record(self, names: set[str], effect: Effect) -> None:
        names = _with_aliases(names, self._aliases)
        effect.altered |= names & self._own
        effect.is_opaque |= bool(names - self._own - self._aliases.keys())

    def _altered_by(
        self, nodes: list[ast.AST], certain: set[ast.AST], local: set[str], effect: Effect
    ) -> set[str]:
        """The names whose values these nodes alter. Those not `certain` are in inner functions."""
        altered: set[str] = set()
        unused = {node.value for node in nodes if isinstance(node, ast.Expr)}
        for node in nodes:
            if isinstance(node, ast.Attribute | ast.Subscript):
                if not isinstance(node.ctx, ast.Load):
                    altered |= self._written(node, effect)
            elif isinstance(node, ast.AugAssign) and isinstance(node.value, _CONTAINERS):
                altered.add(root(node.target))
            elif isinstance(node, ast.Call):
                altered |= self._of_call(node, node in unused, node in certain, local, effect)
            elif isinstance(node, DEFINITIONS):
                altered |= self._of_definition(node, local, effect)
        return altered

    def _written(self, target: ast.expr, effect: Effect) -> set[str]:
        """The names behind an object that is written to."""
        name = root(target)
        if name in self._environment and "environ" in ast.unparse(target):
            effect.altered.add(name)
            return set()
        match target:
            case ast.Subscript(ast.Call(ast.Name("globals")), ast.Constant(str(key))):
                effect.altered.add(key)
                return set()
        return set(self._held(target)) or {""}

    def _of_call(
        self, call: ast.Call, is_unused: bool, is_certain: bool, local: set[str], effect: Effect
    ) -> set[str]:
        callee, arguments = call.func, [*call.args, *(each.value for each in call.keywords)]
        given = {name for argument in arguments for name in self._held(argument)}
        last = callee.attr if isinstance(callee, ast.Attribute) else root(callee)
        match callee:
            case ast.Attribute(ast.Call(ast.Name("globals")), "update"):
                effect.altered.update(each.arg for each in call.keywords if each.arg)
                effect.is_opaque |= bool(call.args) or not all(each.arg for each in call.keywords)
                return set()
            case ast.Attribute(ast.Call(ast.Name("super")), "__init__" | "__init_subclass__"):
                return set()  # Those of the whole lineage are followed anyway.
            case ast.Name("setattr" | "delattr") if call.args:
                return self._written(call.args[0], effect)
        functions = list(self._callees(callee, local))
        if last in _REPORTS and not functions:
            return set()
        altered = set()
        alters_argument = self._follow_all(functions, effect)
        if alters_argument:
            altered |= given & (self._own | local | self._aliases.keys())
        if isinstance(callee, ast.Attribute) and (
            is_unused or alters_argument or last in _MUTATORS
        ):
            # `torch.add(a, b)` alters nothing.
            is_pure = not is_unused and root(callee) not in self.alterable | local
            altered |= set() if is_pure else self._written(callee.value, effect)
        if is_unused:
            altered |= given & self._containers
        effect.is_opaque |= is_certain and not functions and self._is_blind(call, is_unused, local)
        return altered

    def _is_blind(self, call: ast.Call, is_unused: bool, local: set[str]) -> bool:
        """Whether a call of code that is not in this file looks as if it alters something."""
        name = root(call.func)
        if isinstance(call.func, ast.Name) and (is_unused or name in ("exec", "eval")):
            return name not in self._classes
        is_foreign = name not in self.alterable | local and not hasattr(builtins, name)
        given = (*call.args, *(each.value for each in call.keywords))
        return is_foreign and any(
            isinstance(e, ast.Name) and e.id in self._containers for e in given
        )

    def _of_definition(
        self, node: _Function | ast.ClassDef, local: set[str], effect: Effect
    ) -> set[str]:
        """A registry is filled by decorators, by `__init_subclass__` and by metaclasses."""
        altered = set()
        for decorator in node.decorator_list:
            callee = decorator.func if isinstance(decorator, ast.Call) else decorator
            self._follow_all(self._callees(callee, local), effect)
            is_ours = root(callee) in self._own
            if is_ours and isinstance(callee, ast.Attribute):
                altered.add(root(callee))
            effect.is_opaque |= not is_ours and "regist" in ast.unparse(callee).lower()
        if isinstance(node, ast.ClassDef):
            for each in self._lineage(node):
                hooks = _methods(each, ["__init_subclass__"]) if each is not node else []
                for meta in (self._classes.get(root(word.value)) for word in each.keywords):
                    hooks += _methods(meta, _CONSTRUCTORS) if meta else []
                if self._follow_all(hooks, effect):
                    altered.add(each.name)
        return altered

    def _lineage(self, node: ast.ClassDef) -> list[ast.ClassDef]:
        """A class, and its ancestors in this file."""
        lineage = [node]
        for each in lineage:
            bases = (self._classes.get(root(base)) for base in each.bases)
            lineage += [base for base in bases if base and base not in lineage]
        return lineage

    def _callees(self, callee: ast.expr, local: set[str]) -> Iterator[_Function]:
        if isinstance(callee, ast.Attribute):
            if root(callee) in self._own | local | {""}:
                yield from self._methods.get(callee.attr, ())
        elif root(callee) not in local:
            for name in sorted(_with_aliases({root(callee)}, self._aliases)):
                yield from self._functions.get(name, ())
                for each in self._lineage(self._classes[name]) if name in self._classes else ():
                    yield from _methods(each, _CONSTRUCTORS)

    def _follow_all(self, functions: Iterable[_Function], effect: Effect) -> bool:
        answers = [self._follow(function, effect) for function in functions]
        return any(answers)

    def _follow(self, function: _Function, effect: Effect) -> bool:
        """Adds what a call does to the globals. Returns whether it alters an argument."""
        if function not in effect.followed:
            effect.followed[function] = False
            nodes = [node for statement in function.body for node in ast.walk(statement)]
            certain = {node for statement in function.body for node in at_import(statement)}
            declared = {name for n in nodes if isinstance(n, ast.Global) for name in n.names}
            parameters = [node.arg for node in ast.walk(function) if isinstance(node, ast.arg)]
            local = {*parameters, *(node.id for node in stored_names(nodes))} - declared
            local.update(node.name for node in nodes if isinstance(node, DEFINITIONS))
            altered = self._altered_by(nodes, certain, local, effect)
            altered = _with_aliases(altered, self._aliases_in(nodes))
            effect.altered |= declared
            self._record(altered - local, effect)
            is_new = function.name in _CONSTRUCTORS  # Nothing else has seen its `self` yet.
            effect.followed[function] = not altered.isdisjoint(parameters[is_new:])
        return effect.followed[function]

    def _aliases_in(self, nodes: Iterable[ast.AST]) -> _Aliases:
        aliases: dict[str, set[str]] = defaultdict(set)
        for node in nodes:
            match node:
                case ast.Assign(targets, value):
                    pass
                case ast.AnnAssign(target, _, ast.expr() as value) | ast.For(target, value):
                    targets = [target]
                case _:
                    continue
            # `a = b = []` gives one value two names.
            names = {n.id for each in targets for n in stored_names(ast.walk(each))}
            twins = names if len(targets) > 1 and isinstance(value, _CONTAINERS) else set()
            for name in names:
                aliases[name] |= {*self._held(value), *twins}
        return aliases

    def _held(self, value: ast.AST, *, calls: bool = True) -> Iterator[str]:
        """The names whose objects an expression may give, as opposed to copies of them."""
        parts: Iterable[ast.AST] = ()
        match value:
            case ast.Name(name):
                yield name
            case ast.Attribute(inner) | ast.Subscript(inner) | ast.Starred(inner):
                parts = [inner]
            case ast.Tuple(items) | ast.List(items) | ast.Dict(_, items) | ast.BoolOp(_, items):
                parts = items
            case ast.IfExp(_, one, other):
                parts = [one, other]
            case ast.Call(ast.Attribute(inner, method)) if method in _ACCESSORS:
                parts = [inner]
            case ast.Call(ast.Name(name)) if calls:
                for function in self._functions.get(name, ()):
                    for node in ast.walk(function):
                        if isinstance(node, ast.Return) and node.value:
                            yield from self._own.intersection(self._held(node.value, calls=False))
        for part in parts:
            yield from self._held(part, calls=calls)


def _methods(node: ast.ClassDef, names: Iterable[str]) -> list[_Function]:
    return [each for each in node.body if isinstance(each, FUNCTIONS) and each.name in names]


def _with_aliases(names: set[str], aliases: _Aliases) -> set[str]:
    found = list(names)
    for name in found:
        found += aliases.get(name, set()).difference(found)
    return set(found)
