"""The calls that lead from a target to its answer. A class, a method or a factory takes two."""

import functools
import inspect
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from maskcheck.errors import CannotCheck, explain, origin
from maskcheck.model.contract import Signature
from maskcheck.model.scope import Target
from maskcheck.targets.sources import Parameter, Source
from maskcheck.targets.spellings import named_for, perhaps_meant

VARIADIC = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)


@dataclass(frozen=True)
class Callee:
    parameters: tuple[Parameter, ...]
    """Without `self`, `*args` and `**kwargs`."""
    source: Source | None

    @classmethod
    def of(cls, function: Any, *, takes_self: bool = False) -> "Callee":
        signature = signature_of(function)
        own = (
            [p for p in signature.parameters.values() if p.kind not in VARIADIC]
            if signature
            else []
        )
        return cls(tuple(own[takes_self:]), Source.of(function))


class Building(Enum):
    """What `built` does to a target before it can be given the logits."""

    NOTHING = auto()
    SELF_IS_NONE = auto()
    OBJECT = auto()
    METHOD_OF_AN_OBJECT = auto()


@dataclass(frozen=True)
class Route:
    answers: Callee
    """What is given the logits."""
    builds: Callee | None = None
    """The constructor or the factory that has to be called first."""
    owner: Any = None
    """The class, if there is one."""
    method: str = ""
    """Empty if the object itself is called."""

    @property
    def needs_no_object(self) -> bool:
        source = self.answers.source
        return bool(self.method) and source is not None and source.ignores("self")

    @property
    def building(self) -> Building:
        if self.builds is None:
            return Building.NOTHING
        if self.needs_no_object:
            return Building.SELF_IS_NONE
        return Building.METHOD_OF_AN_OBJECT if self.method else Building.OBJECT

    @property
    def kind(self) -> str:
        return "method" if self.method else "class" if self.owner else "factory"


def signature_of(target: Target) -> inspect.Signature | None:
    """None for a builtin that does not say."""
    if not inspect.isclass(target) and _is_a_torch_module(target):
        target = getattr(target, "forward", target)
    try:
        return inspect.signature(target)
    except (TypeError, ValueError):
        return None


def _is_a_torch_module(target: Any) -> bool:
    """Its own `__call__` takes anything."""
    return hasattr(target, "_call_impl")


def route_to(target: Any, wanted: Signature) -> Route:
    direct = Callee.of(target)
    names = [parameter.name for parameter in direct.parameters]
    if wanted.builds_object:
        return Route(direct)
    if inspect.isclass(target):
        is_callable = any("__call__" in vars(base) for base in target.__mro__)
        if is_callable:  # Otherwise calling the class may itself give the answer.
            call = getattr(target, "forward" if _is_a_torch_module(target) else "__call__")
            return Route(Callee.of(call, takes_self=True), _constructor(target), target)
    elif names[:1] == ["self"] and (owner := _owner_of(target)):
        method = inspect.unwrap(target).__name__
        return Route(Callee.of(target, takes_self=True), _constructor(owner), owner, method)
    inner = direct.source and direct.source.returned_function()
    if inner and not any(named_for(role, names) for role in wanted.positional):
        return Route(Callee(tuple(inner.parameters()), inner), direct)
    return Route(direct)


def _constructor(owner: Any) -> Callee:
    return Callee.of(owner.__init__, takes_self=True)


def _owner_of(method: Any) -> Any:
    function = inspect.unwrap(method)
    outermost, *inner = getattr(function, "__qualname__", "").split(".")[:-1] or [""]
    owner = getattr(function, "__globals__", {}).get(outermost)
    return functools.reduce(lambda found, name: getattr(found, name, None), inner, owner)


def built(target: Target, route: Route, wanted: Signature, name: str) -> Target | None:
    """What can be given the logits. None if it is built from arguments, which a wrapper gives."""
    if route.builds is None:
        return target
    if route.needs_no_object:
        return functools.partial(target, None)
    needs_arguments = any(
        one.default is one.empty or perhaps_meant(one.name, one.default, wanted.keywords)
        for one in route.builds.parameters
    )
    if route.owner is None or needs_arguments:
        return None
    try:
        instance: Target = route.owner()
    except CannotCheck:
        raise
    except Exception as error:
        raise CannotCheck(
            f"{name} needs an object, and {route.owner.__name__}() raised "
            f"{explain(error)}{origin(error)}.\nBuild one in a file of your own, and name it."
        ) from None
    return getattr(instance, route.method) if route.method else instance
