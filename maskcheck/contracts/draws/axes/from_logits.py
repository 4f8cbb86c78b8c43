"""The domain keys of a verifier that starts from logits and sampling parameters."""

import dataclasses
from collections.abc import Iterator
from enum import Enum

from maskcheck.batch.axis import Axis
from maskcheck.contracts.draws.case.sampling import can_give, has_filters
from maskcheck.contracts.draws.case.speculative import Listed, SpeculativeCase
from maskcheck.contracts.masks.case import PARAMETERS
from maskcheck.kit import AUTO, Allowance, Scope
from maskcheck.oracle.keep_mask import Params

PROBABILITIES, LOGITS = "probabilities", "logits"
PER_ROW, SCALAR = "per-row", "scalar"
_NEAR_TIE = 1e-5
"""Probabilities that are this close may become equal logits."""


class Input(Axis):
    key = "input"
    is_form = True
    values = (
        (AUTO, ""),
        (PROBABILITIES, ""),
        (LOGITS, "the target's rows are logits, and it applies the sampling parameters"),
    )

    def is_logits(self, scope: Scope) -> bool:
        return self.of(scope) == LOGITS

    def parameters(self, scope: Scope) -> list[str]:
        """The sampling parameters that the target is given."""
        return [name for name in PARAMETERS if name in scope.keywords and self.is_logits(scope)]

    def note(self, value: str) -> str:
        return "it starts from logits, by its parameters' names" if value == LOGITS else ""

    def fit(self, case: SpeculativeCase, scope: Scope) -> SpeculativeCase | None:
        if not self.is_logits(scope):
            return case.but(sampling=()) if case.sampling else case
        if case.has_greedy and any(map(_has_a_near_tie, case.target)):
            return None
        is_draft_filtered = DRAFT_INPUT.form(scope) is Drafted.LOGITS and case.with_probs
        rows = (*case.target, *(case.draft if is_draft_filtered else ()))
        # A sibling's row, and the tokens of a bin, are in neither table.
        has_other_rows = bool(case.bins) or (is_draft_filtered and case.is_tree)
        taken, settings = self.parameters(scope), []
        for setting in case.settings:
            setting = Params(**{name: getattr(setting, name) for name in taken})
            if has_other_rows or not all(can_give(row, setting) for row in rows):
                setting = Params(setting.temperature)
            if "top_p" in taken and not all(can_give(row, setting) for row in rows):
                return None
            settings.append(setting)
        sampling = () if set(settings) == {Params()} else tuple(settings)
        return case if sampling == case.sampling else case.but(sampling=sampling)


def _has_a_near_tie(row: tuple[float, ...]) -> bool:
    return any(0 < max(row) - p < _NEAR_TIE for p in row)


class Drafted(Enum):
    PROBABILITIES = "probabilities"
    LOGITS = "logits"
    UNFILTERED_LOGITS = "unfiltered-logits"
    LOG_PROBS = "log-probs"


class DraftInput(Axis):
    key = "draft-input"
    is_form = True
    values = (
        (AUTO, ""),
        (Drafted.PROBABILITIES.value, ""),
        (
            Drafted.LOGITS.value,
            "the drafts were drawn from these logits under the request's parameters",
        ),
        (Drafted.UNFILTERED_LOGITS.value, "they were drawn under its temperature alone"),
        (Drafted.LOG_PROBS.value, "they were drawn with no parameter applied"),
    )

    def form(self, scope: Scope) -> Drafted:
        return Drafted.PROBABILITIES if self.of(scope) == AUTO else Drafted(self.of(scope))

    def note(self, value: str) -> str:
        is_usual = value == Drafted.PROBABILITIES.value
        return "" if is_usual else f"the draft's rows are {value}, by that parameter's name"

    def hints(self, scope: Scope) -> Iterator[Allowance[SpeculativeCase]]:
        if self.form(scope) is not Drafted.LOGITS:
            return
        yield Allowance(
            "its drafts are drawn without top_k, top_p and min_p",
            self.key,
            Drafted.UNFILTERED_LOGITS.value,
            lambda case, fault: any(map(has_filters, case.sampling)),
        )
        yield Allowance(
            "the draft's rows have had every parameter applied already",
            self.key,
            Drafted.LOG_PROBS.value,
            lambda case, fault: bool(case.sampling),
        )


class ZeroTemperature(Axis):
    key = "temperature"
    values = (("any", "with input=logits, a greedy request has temperature 0"), ("positive", ""))

    def may_be_zero(self, scope: Scope) -> bool:
        return self.of(scope) == "any" and "temperature" in INPUT.parameters(scope)

    def hints(self, scope: Scope) -> Iterator[Allowance[SpeculativeCase]]:
        if self.may_be_zero(scope):
            words = "it is never given a temperature of 0"
            yield Allowance(words, self.key, "positive", lambda case, fault: case.has_greedy)


class Passing(Axis):
    key = "params"
    is_form = True
    values = (
        (AUTO, ""),
        (PER_ROW, "the parameters are tensors with a value for each request"),
        (SCALAR, "the parameters are Python numbers"),
    )

    def is_scalar(self, scope: Scope) -> bool:
        return self.of(scope) == SCALAR

    def note(self, value: str) -> str:
        return "it takes one setting for the whole batch" if value == SCALAR else ""

    def fit(self, case: SpeculativeCase, scope: Scope) -> SpeculativeCase:
        if not self.is_scalar(scope):
            return case
        plan = case.plan
        if isinstance(plan, Listed) and TEMPERATURE.may_be_zero(scope):
            greedy = plan.requests[0].greedy
            plan = Listed(tuple(dataclasses.replace(one, greedy=greedy) for one in plan.requests))
        return case.but(sampling=case.sampling[:1], plan=plan)


INPUT, DRAFT_INPUT, TEMPERATURE, PASSING = Input(), DraftInput(), ZeroTemperature(), Passing()
