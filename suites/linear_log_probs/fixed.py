"""Runs a fused head on the aimed cases alone, in this process, and shrinks nothing."""

from maskcheck import registry
from maskcheck.kit import RUNS, Fault, Scope


def scope_of(contract, target, domain=(), world_size=1):
    defaults = {key: option.values[0] for key, option in contract.domain.options.items()}
    code = target.__code__
    own = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    return Scope(
        {**defaults, **dict(domain)},
        frozenset(contract.signature.keywords).intersection(own),
        frozenset(claim.name for claim in contract.properties),
        world_size=world_size,
    )


def broken(entry, domain=(), world_size=1, gather=lambda answers: answers):
    """The property of each fault that the aimed cases show, in turn."""
    contract = registry.contract(entry.contract)
    domain = {**entry.options.get("domain", {}), **dict(domain)}
    scope = scope_of(contract, entry.target, domain, world_size)
    fitted = (contract.domain.fit(case, scope) for case in contract.cases.aimed(scope))
    for case in filter(None, fitted):
        try:
            answers = gather(contract.call(entry.target, case, scope, "cpu"))
        except RuntimeError:
            yield RUNS.name
            continue
        judgement = contract.judge(case, answers, scope, {})
        yield from (said.property for said in judgement if isinstance(said, Fault))
