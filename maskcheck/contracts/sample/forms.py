"""Recognises the form of a sampler, and then how many draws it has time for."""

import dataclasses
import functools
from collections.abc import Iterator
from typing import Any

import numpy as np

from maskcheck.cases import power
from maskcheck.cases.keep_mask import KeepMaskCase
from maskcheck.cases.logits import Logits
from maskcheck.cases.sample import SampleCase
from maskcheck.contracts._forms import ARRAYS, form_of, recognition, shape_option
from maskcheck.contracts._forms.recognition import Trial
from maskcheck.contracts.sample import pace
from maskcheck.contracts.sample.inputs import fit
from maskcheck.kit import Ask, Recognised, Scope

_SHAPES = ("batch", "last-position", "sequence", "row", "one-sequence")
OPTIONS = {"shape": shape_option(*_SHAPES), "arrays": ARRAYS}

# In each row, one token has all but 10^-12 of the mass. No row reads the same in reverse.
_WINNERS = (4, 1, 9, 6)
_ROWS = np.where(np.arange(12) == np.array(_WINNERS)[:, None], 8.0, -24.0)
_SETTINGS: dict[str, Any] = {"top_k": 3, "top_p": 0.875, "min_p": 0.25}
_TIMED = KeepMaskCase(Logits(4, ((0.0, -0.5, -1.0, -1.5),)))


def recognise(ask: Ask, scope: Scope) -> Recognised:
    found = recognition.recognise(functools.partial(_trials, ask), scope, _SHAPES, {})
    if scope.domain["power"] != power.AUTO:
        return found
    form = {**found.domain, **({found.doubt.key: found.doubt.value} if found.doubt else {})}
    chosen = _power(ask, _within(scope, form))
    return dataclasses.replace(found, domain={**found.domain, "power": chosen})


def _within(scope: Scope, domain: dict[str, str]) -> Scope:
    return dataclasses.replace(scope, domain={**scope.domain, **domain})


def _plain(filters: KeepMaskCase, scope: Scope, **draws: int) -> Iterator[tuple[SampleCase, Scope]]:
    """The case, with its parameters put in the two ways that the most targets take."""
    declared = scope.domain["params"]
    for params in ("scalar", "per-row") if declared == "any" else (declared,):
        narrow = _within(scope, {"params": params})
        if case := fit(SampleCase(filters, **draws), narrow):
            yield case, narrow


def _trials(ask: Ask, scope: Scope) -> Iterator[Trial]:
    settings = {name: value for name, value in _SETTINGS.items() if name in scope.keywords}
    # One token for one sequence would fit every shape that has sequences.
    for rows in (_ROWS, _ROWS[:1]) if form_of(scope, "shape") == "batch" else (_ROWS,):
        logits = Logits(rows.shape[1], tuple(map(tuple, rows.tolist())))
        for case, narrow in _plain(KeepMaskCase(logits, **settings), scope):
            draws = ask(case, narrow)
            drawn = [token for counts in draws.counts for token in counts] if draws else []
            right = drawn == list(_WINNERS[: len(rows)])
            yield Trial(case, bool(drawn), right, refused=bool(draws and draws.refused))


def _power(ask: Ask, scope: Scope) -> str:
    def seconds_for(batch: int) -> float | None:
        cases = _plain(_TIMED, scope, repeats=batch, calls=pace.TIMED_CALLS)
        answers = (ask(case, narrow) for case, narrow in cases)
        return next((draws.seconds for draws in answers if draws and draws.seconds), None)

    rate = pace.draws_a_second(seconds_for)
    chosen = pace.affordable_power(rate)
    if chosen == power.NONE and "distribution" in scope.properties:
        raise pace.too_slow(rate, "their distribution")
    return chosen
