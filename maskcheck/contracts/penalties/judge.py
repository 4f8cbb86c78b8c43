"""Judges the answer of a penalties target, token by token."""

import functools
import math
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from maskcheck.cases.logits import number
from maskcheck.cases.penalties import PenaltiesCase, Request, show_penalty, spelled_out
from maskcheck.contracts.penalties.call import Answer
from maskcheck.contracts.penalties.conventions import for_oracle
from maskcheck.kit import MEMORY, Fault, Impact, Judgement, Scope, Tested, impact, stray_writes
from maskcheck.oracle import penalties as oracle
from maskcheck.oracle.keep_mask import PRECISIONS

Plan = tuple[oracle.Step, ...]

# Large cases repeat a few logits and histories, so most of their tokens are worked out only once.
_steps = functools.lru_cache(maxsize=1024)(oracle.steps)


@functools.lru_cache(maxsize=4096)
def _band(logit: float, plan: Plan, working: str, stored: str) -> oracle.Band:
    return oracle.band(logit, plan, PRECISIONS[working], PRECISIONS[stored])


@dataclass(frozen=True)
class _Row:
    index: int
    request: Request
    before: NDArray[Any]
    after: NDArray[Any]
    dtype: str


def judge(
    case: PenaltiesCase, answer: Answer, scope: Scope, conventions: Mapping[str, str]
) -> Judgement:
    yield Tested("output", MEMORY.name)
    yield from stray_writes(answer.strays, "logits", case.logits.width)
    if answer.logits is None:
        yield Fault("output", answer.unreadable)
        return
    if case.requests:
        yield Tested("input-unchanged", "no-nan")
    if answer.changed:
        yield Fault("input-unchanged", f"It changed the {answer.changed} that it was passed.")

    under, strict = for_oracle(conventions), "rounded-once" in scope.properties
    judged = set()
    for index, request in enumerate(case.requests):
        after = answer.logits[index]
        alike = (request, case.logits.rows[index], after.tobytes())
        if alike not in judged:
            judged.add(alike)
            row = _Row(index, request, case.logits.array[index], after, case.logits.dtype)
            yield from _judge_row(row, under, strict)


def named_tokens(request: Request, width: int) -> dict[int, oracle.Token]:
    """Each token that is in a row's history or its bias."""
    prompt = set(spelled_out(request.prompt_tokens, width))
    times = Counter(spelled_out(request.output_tokens, width))
    bias = dict(request.logit_bias)
    penalties = (request.repetition_penalty, request.frequency_penalty, request.presence_penalty)
    return {
        token: oracle.Token(token in prompt, times.get(token, 0), *penalties, bias.get(token, 0.0))
        for token in sorted(prompt | times.keys() | bias.keys())
    }


def _judge_row(row: _Row, conventions: oracle.Conventions, strict: bool) -> Judgement:
    """Gives at most one fault for each property: that of its first wrong token."""
    tokens = named_tokens(row.request, len(row.before))
    plans = {token: plan for token, facts in tokens.items() if (plan := _steps(facts, conventions))}
    masked = row.before == -math.inf
    untouched = ~masked
    untouched[list(plans)] = False
    untouched_property = "other-tokens" if plans else "other-rows"
    not_a_number = np.isnan(row.after)

    tested = {untouched_property} if untouched.any() else set()
    first_wrong: dict[str, int] = {}
    for name, wrong in (
        ("neg-inf", masked & (row.after != -math.inf)),
        ("no-nan", ~masked & not_a_number),
        (untouched_property, untouched & (row.after != row.before) & ~not_a_number),
    ):
        if wrong.any():
            first_wrong[name] = int(wrong.argmax())

    befores, afters = row.before[list(plans)].tolist(), row.after[list(plans)].tolist()
    for (token, plan), before, after in zip(plans.items(), befores, afters, strict=True):
        if before == -math.inf:
            tested.add("neg-inf")
        elif not math.isnan(after):
            name = plan[0].name if len(plan) == 1 else "combined"
            tested.add(name)
            if not _band(before, plan, row.dtype, row.dtype).holds(after):
                first_wrong.setdefault(name, token)
            elif strict and row.dtype != "float32":
                tested.add("rounded-once")
                if not _band(before, plan, "float32", row.dtype).holds(after):
                    first_wrong.setdefault("rounded-once", token)

    yield Tested(*tested)
    for name, token in first_wrong.items():
        yield _fault(name, row, token, tokens.get(token, oracle.Token()), plans.get(token, ()))


def _fault(name: str, row: _Row, token: int, facts: oracle.Token, plan: Plan) -> Fault:
    before, after = float(row.before[token]), float(row.after[token])
    right = oracle.penalised(before, plan)
    wanted = "not change" if right == before else f"be {right:.8g}"
    sentence = (
        f"Token {token} of row {row.index} went from {number(before)} to {number(after)}, "
        f"and should {wanted}."
    )
    details = [_whereabouts(facts)]
    if plan and before != -math.inf:
        working = "float32" if name == "rounded-once" else row.dtype
        low, high = _band(before, plan, working, row.dtype)
        details.append(f"Its steps are: {', then '.join(_in_words(plan))}.")
        details.append(f"Rounding in {working} allows {low:.8g} to {high:.8g}.")
    return Fault(name, sentence, tuple(details), row=row.index, impact=_impact(right, after))


def _impact(right: float, seen: float) -> Impact | None:
    """None leaves it to the property."""
    if math.isnan(seen) or seen == math.inf:
        return impact.DEAD_REQUEST  # The row's softmax is NaN.
    if right == -math.inf:
        return None
    if seen == -math.inf:
        return impact.VALID_TOKEN_LOST
    error = abs(seen - right)
    # It ranks as misplaced mass does, by the share of the token's odds that is gained or lost.
    severity = impact.misplaced_mass(-math.expm1(-error)).severity
    return Impact(f"a logit is off by {error:.2g}", severity)


def _whereabouts(facts: oracle.Token) -> str:
    times = {0: "never", 1: "once"}.get(facts.times, f"{facts.times} times")
    return f"It is {'' if facts.in_prompt else 'not '}in the prompt, and {times} in the output."


def _in_words(plan: Plan) -> Iterator[str]:
    for step in plan:
        if step.name == "repetition":
            yield f"repetition by {show_penalty(step.amount)}"
        else:
            yield f"{step.amount:+.7g} for {step.name}"
