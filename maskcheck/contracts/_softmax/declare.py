"""Builds a contract from two choices: with tokens or without, and whole or sharded."""

from collections.abc import Sequence
from pathlib import Path

from maskcheck.cases.log_probs import SoftmaxCase
from maskcheck.cases.log_probs_simpler import simpler
from maskcheck.cases.logits import Logits
from maskcheck.contracts._softmax import compare
from maskcheck.contracts._softmax.answers import Answer
from maskcheck.contracts._softmax.hints import hints
from maskcheck.contracts._softmax.inputs import FILTERS, SETTINGS, Inputs, check_setting
from maskcheck.contracts._softmax.judge import judge
from maskcheck.contracts._softmax.tags import tags
from maskcheck.kit import (
    MEMORY,
    RUNS,
    Cases,
    Comparison,
    Contract,
    Conventions,
    Domain,
    Option,
    Property,
    Recorded,
    Scope,
    Signature,
    Target,
    impact,
    on_every_rank,
)
from maskcheck.strategies import log_probs as strategies

SoftmaxContract = Contract[SoftmaxCase, Sequence[Answer]]

_GREEDY = Option(
    ("unscaled", "argmax"),
    "at temperature 0: the logits are taken as they are, or the top token is certain",
)
_SPOILS_A_STEP = impact.Impact("a NaN or an infinity reaches the loss", 5)
_WIDENING = ("rows", "temperature", "values", "tokens", "ignored-labels")


def _call(target: Target, case: SoftmaxCase, scope: Scope, device: str) -> Answer:
    from maskcheck.contracts._softmax.call import call  # It needs torch.

    return call(target, case, scope, device)


def _call_alone(target: Target, case: SoftmaxCase, scope: Scope, device: str) -> Sequence[Answer]:
    return [_call(target, case, scope, device)]


def _properties(with_tokens: bool, sharded: bool) -> tuple[Property, ...]:
    value = "The token's log-prob" if with_tokens else "The entropy"
    formula = "(onehot - p) / T" if with_tokens else "-p * (log p + H) / T"
    who = "Each rank returns" if sharded else "It returns"
    of_ranks = (
        Property(
            "collectives",
            "Ranks make the same collectives, in order, and on tp_group.",
            impact=impact.CRASH,
        ),
        Property(
            "nccl-safe",
            "Collectives get contiguous tensors on the logits' device.",
            impact=impact.CRASH,
        ),
    )
    across = "any batch and world size" if sharded else "any batch"
    return (
        RUNS,
        Property("output", f"{who} a floating-point tensor with one value for each row."),
        MEMORY,
        Property(
            "input-unchanged",
            "No argument is changed by the forward or the backward pass.",
            impact=impact.SIDE_EFFECT,
        ),
        *(of_ranks if sharded else ()),
        Property(
            "finite",
            f"{value} is not NaN or infinite, whatever is masked or unlikely.",
            impact=_SPOILS_A_STEP,
        ),
        Property("value", f"{value} is that of the kept, finite tokens, within rounding."),
        Property(
            "gradient",
            f"The gradient is {formula}, and 0 for what is masked.",
            if_untested="no right result carried a gradient",
        ),
        Property(
            "invariant",
            f"A row's result has the same bits in {across}.",
            strict=True,
            impact=impact.UNSTABLE,
        ),
    )


def declare(
    name: str,
    summary: str,
    *,
    with_tokens: bool,
    sharded: bool,
    position: int,
    shipped: Path | None = None,
) -> SoftmaxContract:
    inputs = Inputs(with_tokens, sharded)
    logits = "local_logits" if sharded else "logits"
    keys = strategies.LOG_PROBS_DOMAIN if with_tokens else strategies.ENTROPY_DOMAIN
    options = {
        key: Option(*entry, many=key == "dtype", widens=key in _WIDENING)
        for key, entry in keys.items()
    }
    greedy_probe = SoftmaxCase(Logits(12, ((1.0,) + (0.0,) * 11,)), (0,), temperature=0.0)
    return Contract(
        name=name,
        summary=summary,
        signature=Signature(
            (logits, "tokens") if with_tokens else (logits,),
            strategies.SHARDED_KEYWORDS if sharded else strategies.KEYWORDS,
        ),
        properties=_properties(with_tokens, sharded),
        cases=Cases(
            type=SoftmaxCase,
            stages=inputs.stages,
            examples=200 if sharded else 400,
            show=SoftmaxCase.show,
            aimed=inputs.aimed,
            shipped=shipped,
            simpler=simpler,
            cost=lambda case: case.cost + sharded,
            digest=lambda case: case.logits.digest,
        ),
        call=on_every_rank(_call) if sharded else _call_alone,
        judge=judge,
        tags=tags,
        conventions=Conventions(
            {"greedy": _GREEDY},
            probes=(greedy_probe,),
            irrelevant=lambda case: () if 0 in case.temperatures else ("greedy",),
        ),
        domain=Domain(options, inputs.fit, hints),
        recorded=Recorded(
            inputs.recorded, SETTINGS, check_setting, passed_as=dict.fromkeys(FILTERS, "keep_mask")
        ),
        comparison=Comparison(
            compare.KINDS,
            compare.differ,
            measures=compare.LOG_PROBS_MEASURES if with_tokens else compare.ENTROPY_MEASURES,
            measure=compare.measure,
        ),
        position=position,
    )
