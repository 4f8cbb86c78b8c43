"""Recognises the form of a sampler, and how many draws it has time for."""

import dataclasses
from collections.abc import Iterator
from typing import Any

import numpy as np

from maskcheck.batch.axes import PARAMS, SHAPE, Shape
from maskcheck.batch.logits import Logits, Recipe
from maskcheck.batch.recognition import Recogniser, Trial, with_settled
from maskcheck.contracts.draws.aimed.sample_sizes import MASKED_BATCH, NEARLY_ALL_MASKED
from maskcheck.contracts.draws.axes import sample
from maskcheck.contracts.draws.axes.effort import MASKED_DRAWS, WIDE_DRAWS
from maskcheck.contracts.draws.axes.power import POWER, TIMED_CALLS
from maskcheck.contracts.draws.call.sample import Draws
from maskcheck.contracts.draws.call.timing import Fastest
from maskcheck.contracts.draws.case.limits import REAL_WIDTH
from maskcheck.contracts.draws.case.sample import SampleCase
from maskcheck.contracts.masks.case import KeepMaskCase
from maskcheck.kit import AUTO, Ask, Recognised, Scope

# In each row, one token has all but 10^-12 of the mass. No row reads the same in reverse.
_WINNERS = (4, 1, 9, 6)
_ROWS = np.where(np.arange(12) == np.array(_WINNERS)[:, None], 8.0, -24.0)
_SETTINGS: dict[str, Any] = {"top_k": 3, "top_p": 0.875, "min_p": 0.25}
_TIMED = KeepMaskCase(Logits.of([(0.0, -0.5, -1.0, -1.5)]))
_TIMED_WIDE = KeepMaskCase(Logits(REAL_WIDTH, (Recipe("zipf"),)))


def _plain_cases(scope: Scope) -> Iterator[SampleCase]:
    settings = {name: value for name, value in _SETTINGS.items() if name in scope.keywords}
    # One token for one sequence would fit every shape that has sequences.
    for rows in (_ROWS, _ROWS[:1]) if SHAPE.given(scope) is Shape.BATCH else (_ROWS,):
        yield SampleCase(KeepMaskCase(Logits.of(rows), **settings))


def _read(case: SampleCase, draws: Draws, scope: Scope) -> Trial:
    drawn = tuple(token for counts in draws.counts for token in counts)
    return Trial(answered=bool(drawn), right=drawn == _WINNERS[: case.rows])


def recognise_sampler(ask: Ask, scope: Scope) -> Recognised:
    found = Recogniser(sample.AXES, _plain_cases, _read)(ask, scope)
    in_form = dataclasses.replace(scope, domain={**scope.domain, **found.domain})
    if found.doubt:
        in_form = SHAPE.at(found.doubt.value, in_form)

    return with_settled(found, _sampler_effort(ask, in_form), sample.AXES)


def _sampler_effort(ask: Ask, scope: Scope) -> dict[str, str]:
    """The values of the keys that set how many draws are made. A pinned power pins them all."""

    def draw(filters: KeepMaskCase, batch: int) -> tuple[Fastest, bool] | None:
        if not scope.has_time_to_tune:
            return None
        for way in (scope, *PARAMS.candidates(scope)):
            case = sample.AXES.fit(SampleCase(filters, batch, TIMED_CALLS), way)
            draws: Draws | None = ask(case, way) if case else None
            if draws and draws.fastest:
                return draws.fastest, draws.used_mined_generator
        return None

    def seconds_for(batch: int) -> float | None:
        drawn = draw(_TIMED, batch)
        return drawn[0].elapsed if drawn else None

    settled, is_timed = {}, POWER.of(scope) == AUTO
    if is_timed:
        needed_for = "their distribution" if "distribution" in scope.properties else ""
        settled[POWER.key] = POWER.affordable(seconds_for, needed_for, scope)
        scope = POWER.at(settled[POWER.key], scope)
    if POWER.is_none(scope):
        return settled
    if is_timed and WIDE_DRAWS.of(scope) == AUTO and (wide := draw(_TIMED_WIDE, 1)):
        settled[WIDE_DRAWS.key] = WIDE_DRAWS.affordable(wide[0].working, scope)
    if MASKED_DRAWS.of(scope) != AUTO or not (is_timed or POWER.is_greatest(scope)):
        return settled
    if masked := draw(NEARLY_ALL_MASKED, MASKED_BATCH):
        fastest, used_mined_generator = masked
        seconds_a_token = fastest.working / (MASKED_BATCH * NEARLY_ALL_MASKED.logits.width)
        if not used_mined_generator:
            value = MASKED_DRAWS.affordable(seconds_a_token if is_timed else None, scope)
            settled[MASKED_DRAWS.key] = value
    return settled
