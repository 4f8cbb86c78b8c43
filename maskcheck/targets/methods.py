"""Matches a factory whose object takes the contract's keywords in one of its methods."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

from maskcheck.errors import CannotCheck, explain, origin
from maskcheck.model.contract import AnyContract, Methods, Signature
from maskcheck.model.scope import Target
from maskcheck.targets import signatures
from maskcheck.targets.blame import as_target
from maskcheck.targets.naming import Naming
from maskcheck.targets.toolchain import raise_if_unavailable


def match(
    contract: AnyContract, methods: Methods, factory: Target, name: str, naming: Naming, device: str
) -> tuple[Target, signatures.Match]:
    """The factory under the contract's names, and one match for it and its object's method.

    Only an object can say what its methods take, so one is built here.
    """

    def refusal(problem: str) -> CannotCheck:
        protocol = "\n".join(f"    {line}" for line in methods.protocol)
        return CannotCheck(
            f"{name} is no {contract.name} target: {problem}. It needs:\n\n{protocol}"
        )

    def matched(function: Target, what: str, shape: Signature) -> signatures.Match:
        # A method may be called with no keyword. The factory always gets all that it takes.
        if problem := _misfit(function, shape.positional, partly=function is factory):
            raise refusal(f"{what}({', '.join(shape.positional)}) cannot be called: {problem}")
        own_names = {own: k for own, k in naming.keywords.items() if k in shape.keywords}
        own_naming = Naming(own_names, (*naming.unrelated, *naming.keywords.keys() - own_names))
        return signatures.match(replace(contract, signature=shape), function, name, own_naming)

    whole = contract.signature
    own_keywords = tuple(keyword for keyword in whole.keywords if keyword not in methods.keywords)
    of_factory = matched(factory, "target", Signature(whole.positional, own_keywords))
    factory = signatures.under_the_contracts_names(factory, of_factory)
    try:
        built = methods.build(as_target(factory), of_factory.keywords, device)
    except CannotCheck:
        raise
    except Exception as error:
        raise_if_unavailable(error, device)
        raise refusal(f"building its object raised {explain(error)}{origin(error)}") from None

    matches = {}
    for method, positional in methods.positional.items():
        if not callable(getattr(built, method, None)):
            raise refusal(f"the object that it returned has no method {method}")
        keywords = methods.keywords if method == methods.with_keywords else ()
        matches[method] = matched(getattr(built, method), method, Signature(positional, keywords))
    of_method = matches[methods.with_keywords]

    def renamed(method: str, function: Target) -> Target:
        return signatures.under_the_contracts_names(function, matches[method])

    called = with_methods(factory, methods, renamed) if of_method.renamed else factory
    return called, _together(of_factory, of_method)


def _misfit(function: Target, positional: tuple[str, ...], *, partly: bool) -> str:
    try:
        signature = inspect.signature(function)
        (signature.bind_partial if partly else signature.bind)(*positional)
    except TypeError as error:
        return str(error)
    except ValueError:  # Compiled code may not say what it takes. A call will show.
        return ""
    return ""


def _together(first: signatures.Match, second: signatures.Match) -> signatures.Match:
    return signatures.Match(
        keywords={**first.keywords, **second.keywords},
        parameters=(*first.parameters, *second.parameters),
        unnamed=(*first.unnamed, *second.unnamed),
        at_default=(*first.at_default, *second.at_default),
        lookalikes={**first.lookalikes, **second.lookalikes},
    )


def with_methods(
    factory: Target, methods: Methods, wrap: Callable[[str, Target], Target]
) -> Target:
    """A factory of objects that have just the contract's methods, each passed through `wrap`."""

    @functools.wraps(factory, updated=())
    def build(*arguments: Any, **keywords: Any) -> Any:
        built = factory(*arguments, **keywords)
        own = [name for name in methods.positional if hasattr(built, name)]
        return SimpleNamespace(**{name: wrap(name, getattr(built, name)) for name in own})

    return build
