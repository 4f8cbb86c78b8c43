"""The domain keys of keep masks: the shared axes, and their own with their hints."""

import math
from collections.abc import Iterator
from enum import Enum
from typing import Any

import numpy as np

from maskcheck.batch.axes import (
    ARRAYS,
    CALLS,
    DTYPE,
    LAYOUT,
    OFFSETS,
    PARAMS,
    PART,
    ROWS,
    SHAPE,
    WIDTHS,
    Parameters,
    Precision,
    Shape,
    Shapes,
    Temperature,
    Values,
)
from maskcheck.batch.axis import Axis, Hint, Inside
from maskcheck.batch.listing import Axes
from maskcheck.contracts.masks.case import (
    FILTERS,
    PARAMETERS,
    SHARDED_KEYWORDS,
    KeepMaskCase,
    ShardedCase,
    is_off,
)
from maskcheck.kit import AUTO, Allowance, Fault, Form, Scope
from maskcheck.ranks.shards import group_without_padding

MAX_SCALED = 1e4
"""The ordinary domain's bound on |logit / temperature|."""
MAX_REAL_LOGIT = 100.0
"""Real models give logits up to about this size, so those are ordinary at any temperature."""
_NORMALISED = 1e-6
"""Log-probs that were rounded to float32 add up to 1 within this."""
WRONG_VALUES = "values"
"""The kind of `output` fault that an answer has for what it says beyond its mask."""
_ABOUT_THE_CUT = ("ranking", "off", "greedy", "top-k", "top-p", "min-p", "combined")


class TopK(Axis):
    key = "top-k"
    values = (
        ("any", ""),
        ("in-range", "top_k is between 1 and the size of the vocabulary"),
        ("below-vocab", "it is also less than that size"),
    )

    def fit(self, case: KeepMaskCase, scope: Scope) -> KeepMaskCase | None:
        most, given, ks = case.logits.width, case.top_k, case.values("top_k")
        if self.of(scope) == "below-vocab" and "top_k" in scope.keywords:
            # Such a target cannot turn the filter off, so it gets the mildest that it takes.
            most -= 1
            ks = (0,) if given is None and PARAMS.declared(scope) else ks
        if self.of(scope) == "any" or all(0 < k <= most for k in ks):
            return case
        if not most:
            return None
        in_range = tuple(k if 0 < k < most else most for k in ks)
        return case.but(top_k=in_range if isinstance(given, tuple) else in_range[0])

    def hints(self, scope: Scope) -> Iterator[Form[KeepMaskCase]]:
        yield Form(
            "a top_k below 1",
            self.key,
            ("in-range", "below-vocab"),
            present=lambda case: any(k < 1 for k in case.values("top_k")),
            telling=lambda case: case.reads_parameters,
        )
        yield Form(
            "a top_k above the vocabulary size",
            self.key,
            ("in-range", "below-vocab"),
            present=lambda case: any(k > case.logits.width for k in case.values("top_k")),
            telling=lambda case: case.reads_parameters,
        )
        yield Form(
            "a top_k of the vocabulary size",
            self.key,
            ("below-vocab",),
            present=lambda case: case.logits.width in case.values("top_k"),
            telling=lambda case: case.reads_parameters,
        )


class TopP(Axis):
    key = "top-p"
    values = (("positive", ""), ("any", "top_p may also be 0, which keeps the top token"))
    widens = True

    def may_be_zero(self, scope: Scope) -> bool:
        return self.of(scope) == "any"

    def fit(self, case: KeepMaskCase, scope: Scope) -> KeepMaskCase | None:
        return None if 0 in case.values("top_p") and not self.may_be_zero(scope) else case


class MaskTemperature(Temperature):
    def hints(self, scope: Scope) -> Iterator[Form[KeepMaskCase]]:
        yield Form(
            "temperature 0",
            self.key,
            ("positive",),
            present=lambda case: 0 in case.values("temperature"),
            telling=_dividing_by_zero_shows,
        )


def _dividing_by_zero_shows(case: KeepMaskCase) -> bool:
    """On many rows, logits / 0 happens to give a mask that one of the conventions allows. It does
    not where a filter must choose among -inf alone, or where the runner-up becomes NaN."""
    for index, row in enumerate(case.logits.array):
        params = case.params(index)
        if params.temperature != 0 or params.top_k == 1:
            continue
        filtered = not all(is_off(name, getattr(params, name), len(row)) for name in FILTERS)
        ascending = np.unique(row[row > -math.inf])
        if filtered and len(ascending) > 1 and (ascending[-1] < 0 or ascending[-2] == 0):
            return True
    return False


class MaskValues(Values):
    def fit(self, case: KeepMaskCase, scope: Scope) -> KeepMaskCase | None:
        array = case.logits.array
        # A row's maximum is not finite if the row holds NaN or +inf, or nothing but -inf.
        highest = array.max(axis=1).tolist()
        if not all(map(math.isfinite, highest)):
            return None
        if self.are_extreme(scope):
            return case
        lowest = np.where(array > -math.inf, array, math.inf).min(axis=1).tolist()
        for row in range(case.rows):
            size = max(highest[row], -lowest[row])
            if size > MAX_REAL_LOGIT and size > MAX_SCALED * (case.at("temperature", row) or 1):
                return None
        return case


class Spread(Axis):
    key = "spread"
    values = (("any", ""), ("no-underflow", "no finite logit has probability 0"))

    def may_underflow(self, scope: Scope) -> bool:
        return self.of(scope) == "any"

    def fit(self, case: KeepMaskCase, scope: Scope) -> KeepMaskCase | None:
        return case if self.may_underflow(scope) or not case.underflows else None


class MaskSpread(Spread):
    """A token of probability 0 matters to a mask, though never to a draw."""

    def hints(self, scope: Scope) -> Iterator[Allowance[KeepMaskCase]]:
        yield Allowance(
            "it works on probabilities, and so cannot tell apart tokens whose probability is 0",
            self.key,
            "no-underflow",
            lambda case, fault: fault.property in _ABOUT_THE_CUT and case.underflows,
        )


class Input(Axis):
    key = "input"
    is_form = True
    values: tuple[tuple[str, str], ...] = (
        (AUTO, ""),
        ("logits", ""),
        ("probabilities", "the target is given the softmax of the logits, in float32"),
        ("log-probs", "it is given float32 logits whose exponentials add up to 1"),
    )

    def is_probabilities(self, scope: Scope) -> bool:
        return self.of(scope) == "probabilities"

    def fit(self, case: Any, scope: Scope) -> Any:
        """The case itself is shifted, so the oracle judges the very values that the target gets."""
        if self.of(scope) != "log-probs" or not case.rows:
            return case
        values = case.logits.array.astype(np.float64)
        top = values.max(axis=1, keepdims=True)
        log_total = np.log(np.exp(values - top).sum(axis=1, keepdims=True))
        if np.abs(top + log_total).max() < _NORMALISED:
            return case
        shifted = (values - top - log_total).astype(np.float32)
        return case.but(logits=case.logits.with_values(shifted))

    def narrow(self, scope: Scope) -> Scope:
        if self.of(scope) == "log-probs":
            return DTYPE.at("float32", scope)
        if not self.is_probabilities(scope):
            return scope
        # Rounding them further, or to 0, would change what the right answer is.
        return SPREAD.at("no-underflow", DTYPE.at("float32", scope))

    def note(self, value: str) -> str:
        return "" if value == "logits" else f"it takes {value}, by its first parameter's name"


class Answers(Enum):
    MASK = "mask"
    LOGITS = "logits"
    FILLED = "filled"
    PROBABILITIES = "probabilities"
    UNNORMALISED = "unnormalised"

    @property
    def words(self) -> str:
        return {
            Answers.MASK: "a mask of 0 and 1",
            Answers.LOGITS: "logits with -inf at dropped tokens",
            Answers.FILLED: "logits, and a low finite value for dropped tokens",
            Answers.PROBABILITIES: "probabilities",
            Answers.UNNORMALISED: "probabilities that are not renormalised",
        }[self]

    @property
    def are_probabilities(self) -> bool:
        return self in (Answers.PROBABILITIES, Answers.UNNORMALISED)

    @property
    def have_values(self) -> bool:
        """Whether they say more than a mask does, which is then judged too."""
        return self is Answers.FILLED or self.are_probabilities


class AnswerForm(Axis):
    key = "answer"
    is_form = True
    values = ((AUTO, ""), *((form.value, form.words) for form in Answers))

    def settled(self, scope: Scope) -> Answers | None:
        return None if self.of(scope) == AUTO else Answers(self.of(scope))

    def note(self, value: str) -> str:
        return f"it answers with {Answers(value).words}" if Answers(value).have_values else ""


class Placement(Axis):
    key = "placement"
    values = (("any", "parameter tensors may be on the host"), ("device", ""))

    def may_be_host(self, scope: Scope) -> bool:
        return self.of(scope) == "any"

    def fit(self, case: ShardedCase, scope: Scope) -> ShardedCase:
        must_move = case.params_on_host and not self.may_be_host(scope)
        return case.but(params_on_host=False) if must_move else case

    def hints(self, scope: Scope) -> Iterator[Hint]:
        yield Form(
            "parameters on the host",
            self.key,
            ("device",),
            present=lambda case: case.params_on_host,
            telling=lambda case: any(len(case.whole.values(name)) > 1 for name in PARAMETERS),
        )


def may_be_spoiled(scope: Scope) -> list[str]:
    """The arguments of a sharded target that a case may make invalid."""
    never = {"tp_group", "active_rows"}
    # A parameter is spoiled by its length, which a Python number does not have.
    if PARAMS.declared(scope) == "scalar" or SHAPE.given(scope).is_row_by_row:
        never.update(PARAMETERS)
    return [name for name in SHARDED_KEYWORDS if name in scope.keywords - never]


def _within_sharded_keywords(case: ShardedCase, scope: Scope) -> ShardedCase | None:
    if case.spoiled and case.spoiled not in may_be_spoiled(scope):
        return None
    if "tp_group" not in scope.keywords:
        case = case.but(group="default")
    if "active_rows" not in scope.keywords:
        case = case.but(active_rows=None)
    if "real_vocab_size" in scope.keywords:
        return case
    group = group_without_padding(case.group, case.whole.logits.width, scope)
    return None if group is None else case.but(spare_columns=0, group=group)


def _may_be_rounding(fault: Fault) -> bool:
    return fault.property in _ABOUT_THE_CUT or fault.kind == WRONG_VALUES


TOP_P, SPREAD, INPUT, ANSWER, PLACEMENT = TopP(), Spread(), Input(), AnswerForm(), Placement()
TEMPERATURE = MaskTemperature(lowest=2e-5)  # Engines take a lower temperature for 0.

FILTER_AXES = (
    DTYPE,
    LAYOUT,
    OFFSETS,
    ROWS,
    TopK(),  # Before the parameters, since it may make the rows' values equal.
    Parameters(KeepMaskCase),
    TOP_P,
    TEMPERATURE,
    MaskValues(),
)
"""What every contract lists whose cases hold a `KeepMaskCase`."""
FILTERS_ALONE: Axes[KeepMaskCase] = Axes((*FILTER_AXES, SPREAD))
_OF_A_MASK = (*FILTER_AXES, CALLS, MaskSpread(), Precision(_may_be_rounding))

AXES: Axes[KeepMaskCase] = Axes((*_OF_A_MASK, WIDTHS, SHAPE, ARRAYS, PART, INPUT, ANSWER))
SHARDED_AXES: Axes[ShardedCase] = Axes(
    (
        *(Inside("whole", axis) for axis in _OF_A_MASK),
        PLACEMENT,
        Shapes(Shape.BATCH, Shape.SEQUENCE, Shape.ROW),
        ARRAYS,
        PART,
        ANSWER,
    ),
    _within_sharded_keywords,
    # A refusal, or a row that is passed over, says nothing of what the target handles.
    is_telling=lambda case: not case.spoiled and len(case.active) == case.whole.rows,
)
