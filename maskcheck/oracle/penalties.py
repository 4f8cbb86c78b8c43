"""Repetition, frequency and presence penalties and the logit bias, one token at a time.

The right answers for a token are an interval.
docs/reference/contracts/penalties.md states the model of rounding.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from maskcheck.oracle.keep_mask import PRECISIONS, Precision

_FLOAT32 = PRECISIONS["float32"]


@dataclass(frozen=True)
class Conventions:
    prompt_counts: bool = True
    """Repetition applies to the prompt's tokens, as well as to the output's."""
    repetition_first: bool = True
    """Repetition comes before frequency and presence."""
    bias_first: bool = True
    """The bias comes before repetition."""


class Token(NamedTuple):
    """All that decides one token's new logit, apart from its old one."""

    in_prompt: bool = False
    times: int = 0
    """How often it is in the output."""
    repetition: float = 1.0
    frequency: float = 0.0
    presence: float = 0.0
    bias: float = 0.0


class Step(NamedTuple):
    name: Literal["bias", "repetition", "frequency", "presence"]
    amount: float
    """For repetition, the penalty. For the others, what is added to the logit."""
    additions: int = 1
    """The number of equal parts in which it may be added."""


class Band(NamedTuple):
    low: float
    high: float

    def holds(self, value: float) -> bool:
        return self.low <= value <= self.high


def steps(token: Token, conventions: Conventions) -> tuple[Step, ...]:
    """The steps that change this token, in order."""
    in_output = token.times > 0
    seen = in_output or (token.in_prompt and conventions.prompt_counts)
    bias, repetition, subtracted = [], [], []
    if token.bias != 0:
        bias.append(Step("bias", token.bias))
    if seen and token.repetition != 1:
        repetition.append(Step("repetition", token.repetition))
    if in_output and token.frequency != 0:
        subtracted.append(Step("frequency", -token.frequency * token.times, token.times))
    if in_output and token.presence != 0:
        subtracted.append(Step("presence", -token.presence))
    penalties = repetition + subtracted if conventions.repetition_first else subtracted + repetition
    return tuple(bias + penalties if conventions.bias_first else penalties + bias)


def penalised(logit: float, plan: Sequence[Step]) -> float:
    """The new logit, in double precision."""
    for step in plan:
        if step.name != "repetition":
            logit += step.amount
        elif logit > 0:
            logit /= step.amount
        else:
            logit *= step.amount
    return logit


def band(logit: float, plan: Sequence[Step], working: Precision, stored: Precision) -> Band:
    """Every value that the steps can give, if computed in `working` and written in `stored`."""
    if not plan or logit == -math.inf:
        return Band(logit, logit)
    result = Band(logit, logit)
    # Neighbouring additions commute, so each run of them is taken as one sum.
    terms: list[Step] = []
    for step in plan:
        if step.name == "repetition":
            result = _scaled(_summed(result, terms, working), step.amount, working)
            terms = []
        else:
            terms.append(step)
    result = _summed(result, terms, working)
    return result if stored == working else _rounded(result, stored.unit, stored)


def _summed(start: Band, terms: Sequence[Step], precision: Precision) -> Band:
    """Adds the terms in any order and grouping."""
    if not terms:
        return start
    total = sum(term.amount for term in terms)
    size = sum(abs(term.amount) for term in terms)
    # A term takes three roundings to make: of the parameter, the count and their product.
    making = 3 * precision.unit * size
    # Each addition rounds a partial sum. Frequency may take one, in float32, for each occurrence.
    further_additions = sum(term.additions - 1 for term in terms)
    adding = math.expm1(len(terms) * precision.unit + further_additions * _FLOAT32.unit)

    def error(edge: float) -> float:
        return making + adding * (abs(edge) + size + making)

    low, high = start.low + total - error(start.low), start.high + total + error(start.high)
    return _rounded(Band(low, high), 0.0, precision)


def _scaled(start: Band, penalty: float, precision: Precision) -> Band:
    """Repetition never reorders two logits, so the ends of a band give the ends of the next."""
    # A penalty too small for the dtype may be taken as 0, and its reciprocal may overflow.
    least, most = max(0.0, penalty - precision.tiny), penalty + precision.tiny
    largest_reciprocal = 1 / least if least * precision.largest > 1 else math.inf
    low = start.low / most if start.low > 0 else start.low * most
    high = start.high * largest_reciprocal if start.high > 0 else start.high * least
    # The penalty, its reciprocal and the product are rounded. A GPU divides to within 2 ulps.
    relative = math.expm1(3 * precision.unit + 4 * _FLOAT32.unit)
    return _rounded(Band(low, high), relative, precision)


def _rounded(start: Band, relative: float, precision: Precision) -> Band:
    """Widens a band. A value past the dtype's range may become infinite, or stop at the limit."""
    largest = precision.largest
    low, high = min(start.low, largest), max(start.high, -largest)
    low = low * (1 - math.copysign(relative, low)) - precision.tiny
    high = high * (1 + math.copysign(relative, high)) + precision.tiny
    return Band(-math.inf if low < -largest else low, math.inf if high > largest else high)
