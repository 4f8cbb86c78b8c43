"""Matches a target's parameters to a contract's call shape."""

import functools
import inspect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from maskcheck.errors import CannotCheck
from maskcheck.model.contract import AnyContract
from maskcheck.model.scope import Target
from maskcheck.targets import other_libraries, wrappers
from maskcheck.targets.callees import VARIADIC, built, route_to, signature_of
from maskcheck.targets.naming import Naming
from maskcheck.targets.spellings import named_for, perhaps_meant, plainly_meant


@dataclass(frozen=True)
class Match:
    """How a target is called."""

    keywords: Mapping[str, str]
    """The contract's keywords that it takes, each with its own name for it."""
    parameters: tuple[str, ...] = ()
    """All of its own that do not take a positional argument."""
    unnamed: tuple[str, ...] = ()
    """The keywords that go to its `**kwargs` beside some that it names. It may ignore them."""
    at_default: tuple[str, ...] = ()
    """The parameters that no call will set."""
    lookalikes: Mapping[str, str] = field(default_factory=dict)
    """Those of them that the user should be asked about, each with the keyword that it may be."""

    @property
    def renamed(self) -> dict[str, str]:
        return {keyword: own for keyword, own in self.keywords.items() if own != keyword}


def fitted(
    contract: AnyContract, target: Target, name: str, naming: Naming
) -> tuple[Target, Match]:
    """The target as the contract calls it. Refuses one that cannot be called, with a wrapper."""
    route = route_to(target, contract.signature)
    function = built(target, route, contract.signature, name)
    try:
        if function is None:
            raise _Uncallable.of(
                contract,
                name,
                f"it is a {route.kind}, and needs arguments before it takes any input",
            )
        found = match(contract, function, name, naming)
    except _Uncallable as problem:
        raise CannotCheck(
            f"{problem}\n" + wrappers.advice(contract, target, name, naming)
        ) from None
    called = under_the_contracts_names(function, found)

    source = route.answers.source
    library = other_libraries.library_among(source.packages()) if source else None
    if library is None:
        return called, found
    flag = _flag_for(contract, library)
    conversion = other_libraries.CONVERSIONS[library]
    advice = (
        f"It gave no answer on that library's arrays either. To see why, add {flag}"
        if flag
        else wrappers.advice(contract, target, name, naming, conversion)
    )
    return other_libraries.refusing_tensors(called, library, name, advice, bool(flag)), found


def _flag_for(contract: AnyContract, library: str) -> str:
    """The flag with which the contract gives this library's arrays, if it can."""
    keys = (key for key, option in contract.domain.options.items() if library in option.values)
    return next((f"--domain {key}={library}" for key in keys), "")


class _Uncallable(CannotCheck):
    @classmethod
    def of(cls, contract: AnyContract, name: str, problem: str) -> "_Uncallable":
        return cls(f"{name} cannot be called as a {contract.name} target: {problem}.")


def match(contract: AnyContract, target: Target, name: str, naming: Naming) -> Match:
    """Raises `CannotCheck` if the target cannot be called."""
    wanted, signature = contract.signature, signature_of(target)
    if signature is None:
        return Match({keyword: keyword for keyword in wanted.keywords})  # A call will show.
    spare = _spare(signature, len(wanted.positional))
    naming = naming.among(spare)
    named = _named(wanted.keywords, spare, naming, name)
    preset = _preset(target)

    def matched(named: Mapping[str, str]) -> Match:
        takes_any = any(p.kind is p.VAR_KEYWORD for p in signature.parameters.values())
        withheld = (*named, *spare, *wanted.only_by_name)
        unnamed = [k for k in wanted.keywords if takes_any and k not in withheld]
        unset = tuple(own for own in spare if own not in (*named.values(), *preset))
        lacking = [keyword for keyword in wanted.keywords if keyword not in named]
        guesses = {own: perhaps_meant(own, spare[own].default, lacking) for own in unset}
        return Match(
            keywords={**named, **{keyword: keyword for keyword in unnamed}},
            parameters=tuple(spare),
            unnamed=tuple(unnamed) if named else (),
            at_default=unset,
            lookalikes={own: k for own, k in guesses.items() if k and own not in naming.unrelated},
        )

    found = matched(named)
    problem = _why_uncallable(contract, signature, found.keywords)
    if not problem:
        return found
    # It cannot be called as it is. Perhaps it can if its `k` is taken for top_k, say.
    lacking = [keyword for keyword in wanted.keywords if keyword not in named]
    respelled = matched({**named, **_plain_spellings(list(found.lookalikes), lacking)})
    if not _why_uncallable(contract, signature, respelled.keywords):
        return respelled
    raise _Uncallable.of(contract, name, problem)


def refuse_lookalikes(found: Match, name: str) -> None:
    """A pass would seem to cover such a parameter, though no call ever set it."""
    if found.lookalikes:
        likenesses = ", and ".join(f"{own} looks like {k}" for own, k in found.lookalikes.items())
        raise CannotCheck(
            f"{name} has a parameter that would not be tested: {likenesses}.\n"
            f"If it means the same, add: {Naming(found.lookalikes).to_paste()}\n"
            f"If it does not, add: {Naming(unrelated=tuple(found.lookalikes)).to_paste()}"
        )


def under_the_contracts_names(target: Target, found: Match) -> Target:
    if not found.renamed:
        return target

    @functools.wraps(target, updated=())
    def renamed(*arguments: Any, **keywords: Any) -> Any:
        return target(*arguments, **{found.keywords[k]: value for k, value in keywords.items()})

    return renamed


def _spare(signature: inspect.Signature, positional: int) -> dict[str, inspect.Parameter]:
    """The parameters that are left once the positional arguments have theirs."""
    own = [p for p in signature.parameters.values() if p.kind not in VARIADIC]
    by_position = [p.name for p in own if p.kind is not p.KEYWORD_ONLY][:positional]
    return {p.name: p for p in own if p.name not in by_position}


def _named(
    keywords: Sequence[str], spare: Mapping[str, inspect.Parameter], naming: Naming, name: str
) -> dict[str, str]:
    """For each keyword, the parameter that the user gave it, or else the one of its own name."""
    named = {}
    for keyword in keywords:
        declared = [own for own, meant in naming.keywords.items() if meant == keyword]
        if len(declared) > 1:
            raise CannotCheck(f"{name} has {' and '.join(declared)}, and only one can be {keyword}")
        if declared:
            named[keyword] = declared[0]
        elif keyword in spare and keyword not in naming.parameters:
            named[keyword] = keyword
    return named


def _preset(target: Target) -> set[str]:
    """The parameters to which `functools.partial` has given a value."""
    target = inspect.unwrap(target, stop=lambda layer: isinstance(layer, functools.partial))
    if isinstance(target, functools.partial):
        return {*target.keywords, *_preset(target.func)}
    return set()


def _plain_spellings(parameters: Sequence[str], lacking: Sequence[str]) -> dict[str, str]:
    """Empty if any is in doubt: `size` could be either of two sizes."""
    spellings = {}
    for own in parameters:
        if keyword := plainly_meant(own, lacking):
            others = [other for other in lacking if other != keyword]
            has_two_meanings = own != "p" and plainly_meant(own, others)  # By custom, p is top_p.
            if has_two_meanings or keyword in spellings:
                return {}
            spellings[keyword] = own
    return spellings


def _why_uncallable(
    contract: AnyContract, signature: inspect.Signature, keywords: Mapping[str, str]
) -> str:
    wanted = contract.signature
    # In `f(logits, temperature)`, the temperature would be handed the tokens.
    spare = _spare(signature, len(wanted.positional))
    in_place = [
        p.name
        for p in signature.parameters.values()
        if p.name not in spare and p.kind not in VARIADIC
    ]
    clashing = set(in_place).intersection(wanted.keywords)
    try:
        signature.bind(*wanted.positional, **dict.fromkeys([*keywords.values(), *clashing]))
    except TypeError as error:
        return str(error)
    for role, own in zip(wanted.positional, in_place, strict=False):
        if named_for(role, in_place) not in (own, None) and not named_for(role, [own]):
            return f"its arguments should be in the order {', '.join(wanted.positional)}"
    for group in wanted.required:
        if keywords.keys().isdisjoint(group):
            return f"it takes no keyword named {' or '.join(group)}"
    return ""


def best_fit(
    candidates: Sequence[AnyContract], target: Target, name: str, naming: Naming | None = None
) -> str:
    """The contract that shares the most argument names with the target.

    That it can be called is not enough: `f(logits, top_p)` takes a row and a size just as well.
    Two contracts may have one call shape, and then only the user can tell which is meant.
    """
    shared = {}
    for contract in candidates:
        try:
            function = built(target, route_to(target, contract.signature), contract.signature, name)
            if function is None:
                continue
            found, signature = (
                match(contract, function, name, naming or Naming()),
                signature_of(function),
            )
        except CannotCheck:
            continue
        own = {*(signature.parameters if signature else ()), *found.renamed}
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
