"""Matches a target's parameters to a contract's call shape."""

import difflib
import inspect
from collections.abc import Mapping, Sequence
from typing import Any

from maskcheck.errors import CannotCheck
from maskcheck.kit import Target
from maskcheck.registry import AnyContract

_VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


def _signature(target: Target) -> inspect.Signature | None:
    """None for a builtin that does not say."""
    # A torch module's own `__call__` takes anything.
    if not inspect.isclass(target) and hasattr(target, "_call_impl"):
        target = getattr(target, "forward", target)
    try:
        return inspect.signature(target)
    except (TypeError, ValueError):
        return None


def bind(contract: AnyContract, target: Target, name: str) -> frozenset[str]:
    """The contract's keywords that the target takes. Refuses a target that cannot be called."""
    wanted, signature = contract.signature, _signature(target)
    if signature is None:
        return frozenset(wanted.keywords)  # A call will show which it lacks.
    parameters = signature.parameters.values()
    named = {p.name for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)}
    takes_any = any(p.kind is p.VAR_KEYWORD for p in parameters)
    keywords = frozenset(k for k in wanted.keywords if takes_any or k in named)
    try:
        bound = signature.bind(*wanted.positional, **dict.fromkeys(keywords))
        own_order = [own for own in bound.arguments if own in wanted.positional]
        if len(own_order) == len(wanted.positional) and own_order != list(wanted.positional):
            raise TypeError(f"its arguments should be in the order {', '.join(wanted.positional)}")
        for group in wanted.required:
            if keywords.isdisjoint(group):
                raise TypeError(f"it takes no keyword named {' or '.join(group)}")
    except TypeError as error:
        raise CannotCheck(
            f"{name} cannot be called as a {contract.name} target: {error}.\n"
            "Check a wrapper instead, with only the keywords that your function supports:\n\n"
            + _wrapper(contract, signature, name.rpartition(":")[2])
        ) from None
    return keywords


def unnamed_keywords(contract: AnyContract, target: Target) -> tuple[str, ...]:
    """The keywords that the target takes only through `**kwargs`, beside some that it names."""
    signature = _signature(target)
    own = dict(signature.parameters) if signature else {}
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in own.values())
    unnamed = tuple(keyword for keyword in contract.signature.keywords if keyword not in own)
    return unnamed if takes_any and unnamed != contract.signature.keywords else ()


def other_spellings(contract: AnyContract, target: Target) -> dict[str, str]:
    """For each keyword that the target lacks, a parameter of its own that seems to mean it."""
    signature = _signature(target)
    own = list(signature.parameters) if signature else []
    lacking = [keyword for keyword in contract.signature.keywords if keyword not in own]
    spellings = {}
    for parameter in own[len(contract.signature.positional) :]:
        if parameter not in contract.signature.keywords:
            keyword = _keyword_meant(parameter, lacking)
            if keyword:
                spellings[keyword] = parameter
    return spellings


class Renamed:
    """A target that has its own names for some keywords, under the contract's names."""

    def __init__(
        self, target: Target, signature: inspect.Signature, own: Mapping[str, str]
    ) -> None:
        self._target, self.own_names = target, own
        keywords = {name: keyword for keyword, name in own.items()}
        self.__signature__ = signature.replace(
            parameters=[
                parameter.replace(name=keywords.get(name, name))
                for name, parameter in signature.parameters.items()
            ]
        )

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        own = {self.own_names.get(keyword, keyword): one for keyword, one in keywords.items()}
        return self._target(*arguments, **own)


def callable_as(contract: AnyContract, target: Target) -> Target:
    """The target itself, unless it can be called only by taking its `k` for top_k, say."""
    signature, spellings = _signature(target), other_spellings(contract, target)
    if signature is None or not spellings or _binds(contract, target):
        return target
    lacking = set(contract.signature.keywords) - signature.parameters.keys()
    for keyword, name in spellings.items():
        # `size` could be either of two sizes. Only `p` has a meaning by custom.
        if name != "p" and _keyword_meant(name, sorted(lacking - {keyword})):
            return target
    renamed = Renamed(target, signature, spellings)
    return renamed if _binds(contract, renamed) else target


def _binds(contract: AnyContract, target: Target) -> bool:
    try:
        bind(contract, target, "")
    except CannotCheck:
        return False
    return True


def _keyword_meant(parameter: str, keywords: Sequence[str]) -> str | None:
    """Takes `p`, `topp` and `top_ps` for top_p, and `temp` for temperature."""
    for keyword in keywords:
        shortened = len(parameter) >= 4 and keyword.startswith(parameter)
        if shortened or keyword == parameter or keyword.endswith(f"_{parameter}"):
            return keyword
    close = difflib.get_close_matches(parameter.lower(), keywords, n=1, cutoff=0.85)
    return close[0] if close else None


def best_fit(candidates: Sequence[AnyContract], target: Target, name: str) -> str:
    """The contract that shares the most argument names with the target.

    That it can be called is not enough: `f(logits, top_p)` takes a row and a size just as well.
    Two contracts may have one call shape, and then only the user can tell which is meant.
    """
    shared = {}
    for contract in candidates:
        called = callable_as(contract, target)
        if not _binds(contract, called):
            continue
        signature = _signature(called)
        own = set(signature.parameters) if signature else set()
        wanted = {*contract.signature.positional, *contract.signature.keywords}
        # Of two that share as many, the one that leaves fewer of its own unused fits better.
        # With no name in common, that tells only for a lone argument: f(config) is no sampler.
        telling = wanted & own or len(contract.signature.positional) == 1
        shared[contract.name] = (len(wanted & own), -len(wanted - own) if telling else 0)
    best = [contract for contract, count in shared.items() if count == max(shared.values())]
    if len(best) != 1:
        listed = ", ".join(best or (contract.name for contract in candidates))
        raise CannotCheck(f"say with --contract which of these {name} is for: {listed}")
    return best[0]


def _wrapper(contract: AnyContract, own: inspect.Signature, function: str) -> str:
    """The source of a wrapper to paste. Arguments that cannot be guessed are left as `...`."""
    wanted = contract.signature
    positional = wanted.positional[: len(own.parameters)]
    own_order = tuple(own.parameters)[: len(positional)]
    if set(own_order) == set(positional):
        positional = own_order
    passed: dict[str, str] = {}
    for parameter in list(own.parameters.values())[len(positional) :]:
        if parameter.kind not in _VARIADIC:
            keyword = _keyword_meant(parameter.name, wanted.keywords)
            if keyword or parameter.default is parameter.empty:
                passed[parameter.name] = keyword or "..."

    used = set(passed.values())
    complete = "..." not in used and all(used.intersection(group) for group in wanted.required)
    keywords = [k for k in wanted.keywords if k in used or not complete]
    parameters = [*wanted.positional, "*", *keywords] if keywords else wanted.positional
    arguments = [*positional, *(f"{name}={value}" for name, value in passed.items())]
    return (
        f"    def wrapper({', '.join(parameters)}):\n"
        f"        return {function}({', '.join(arguments)})"
    )
