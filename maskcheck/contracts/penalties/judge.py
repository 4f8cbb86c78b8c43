"""Judges the answer of a penalties target, token by token."""

import itertools
import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from maskcheck.batch.numbers import number
from maskcheck.contracts.penalties.call import Answer
from maskcheck.contracts.penalties.case import PenaltiesCase, show_penalty, spelled_out
from maskcheck.contracts.penalties.conventions import for_oracle
from maskcheck.kit import MEMORY, Fault, Impact, Judgement, Scope, Tested, impact, stray_writes
from maskcheck.oracle import penalties as oracle
from maskcheck.oracle.keep_mask import PRECISIONS

Plan = tuple[oracle.Step, ...]


def _band(logit: float, plan: Plan, working: str, stored: str) -> oracle.Band:
    return oracle.band(logit, plan, PRECISIONS[working], PRECISIONS[stored])


class _Row:
    """One row's logits before and after the call, and what its request says of each token."""

    def __init__(self, case: PenaltiesCase, index: int, after: NDArray[Any]) -> None:
        self.index, self.dtype = index, case.logits.dtype
        self.before, self.after = case.logits.array[index], after
        self._request = request = case.requests[index]
        width = case.logits.width
        self._in_prompt = (
            np.bincount(spelled_out(request.prompt_tokens, width), minlength=width) > 0
        )
        self._times = np.bincount(spelled_out(request.output_tokens, width), minlength=width)
        self._bias = np.zeros(width)
        for token, bias in request.logit_bias:
            self._bias[token] = bias

    def facts(self, token: int) -> oracle.Token:
        return oracle.Token(
            in_prompt=bool(self._in_prompt[token]),
            times=int(self._times[token]),
            repetition=self._request.repetition_penalty,
            frequency=self._request.frequency_penalty,
            presence=self._request.presence_penalty,
            bias=float(self._bias[token]),
        )

    def named_tokens(self) -> Iterator[NDArray[np.intp]]:
        """The tokens of the history and the bias. Neighbours that are alike in every way come
        together, so that a long, even stretch is judged once."""
        tokens = np.flatnonzero(self._in_prompt | (self._times > 0) | (self._bias != 0))
        traits = (self._in_prompt, self._times, self._bias, self.before, self.after)
        table = np.array([trait[tokens] for trait in traits])
        changes = np.flatnonzero((table[:, 1:] != table[:, :-1]).any(axis=0)) + 1
        if tokens.size:
            for start, stop in itertools.pairwise([0, *changes.tolist(), len(tokens)]):
                yield tokens[start:stop]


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
            yield from _judge_row(_Row(case, index, after), under, strict)


def _judge_row(row: _Row, conventions: oracle.Conventions, strict: bool) -> Judgement:
    """Gives at most one fault for each property: that of its first wrong token."""
    tested: set[str] = set()
    first_wrong: dict[str, int] = {}
    touched = np.zeros(len(row.before), bool)
    for alike in row.named_tokens():
        token = int(alike[0])
        plan = oracle.steps(row.facts(token), conventions)
        if not plan:
            continue
        touched[alike] = True
        before, after = float(row.before[token]), float(row.after[token])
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

    masked, not_a_number = row.before == -math.inf, np.isnan(row.after)
    untouched = ~masked & ~touched
    untouched_property = "other-tokens" if touched.any() else "other-rows"
    if untouched.any():
        tested.add(untouched_property)
    for claim, wrong in (
        ("neg-inf", masked & (row.after != -math.inf)),
        ("no-nan", ~masked & not_a_number),
        (untouched_property, untouched & (row.after != row.before) & ~not_a_number),
    ):
        if wrong.any():
            first_wrong[claim] = int(wrong.argmax())

    yield Tested(*tested)
    for claim, token in first_wrong.items():
        facts = row.facts(token)
        yield _fault(claim, row, token, facts, oracle.steps(facts, conventions))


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
