"""Recognises the form of a sampler, and how many draws a sampler or a verifier has time for."""

import dataclasses
from collections.abc import Iterator
from typing import Any

import numpy as np

from maskcheck.batch.axes import PARAMS, SHAPE, Shape
from maskcheck.batch.logits import Logits
from maskcheck.batch.recognition import Recogniser, Trial
from maskcheck.contracts.draws.axes import sample, speculative
from maskcheck.contracts.draws.axes.power import POWER, TIMED_CALLS
from maskcheck.contracts.draws.axes.speculative import DRAFTS, GREEDY
from maskcheck.contracts.draws.call.sample import Draws
from maskcheck.contracts.draws.case.sample import SampleCase
from maskcheck.contracts.draws.case.speculative import Sampled
from maskcheck.contracts.draws.conventions import on_two_drafts
from maskcheck.contracts.masks.case import KeepMaskCase
from maskcheck.kit import AUTO, Ask, CannotCheck, Recognised, Scope

# In each row, one token has all but 10^-12 of the mass. No row reads the same in reverse.
_WINNERS = (4, 1, 9, 6)
_ROWS = np.where(np.arange(12) == np.array(_WINNERS)[:, None], 8.0, -24.0)
_SETTINGS: dict[str, Any] = {"top_k": 3, "top_p": 0.875, "min_p": 0.25}
_TIMED = KeepMaskCase(Logits.of([(0.0, -0.5, -1.0, -1.5)]))
# The axis and value that add a kind of request, and the keyword that the target needs for it.
_ON_REQUEST = ((DRAFTS, "tree", "parents", "trees"), (GREEDY, "mixed", "greedy", "greedy requests"))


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
    if POWER.of(scope) != AUTO:
        return found
    in_form = dataclasses.replace(scope, domain={**scope.domain, **found.domain})
    if found.doubt:
        in_form = SHAPE.at(found.doubt.value, in_form)

    def seconds_for(batch: int) -> float | None:
        for way in PARAMS.candidates(in_form):
            case = sample.AXES.fit(SampleCase(_TIMED, batch, TIMED_CALLS), way)
            draws = ask(case, way) if case else None
            if draws and draws.seconds:
                return float(draws.seconds)
        return None

    needed_for = "their distribution" if "distribution" in scope.properties else ""
    power = POWER.affordable(seconds_for, needed_for)
    return dataclasses.replace(found, domain={**found.domain, POWER.key: power})


def recognise_verifier(ask: Ask, scope: Scope) -> Recognised:
    """Settles the power, and says which of the target's keywords no case will put to use."""
    unused = []
    for axis, value, keyword, requests in _ON_REQUEST:
        flag = f"--domain {axis.key}={value}"
        if axis.of(scope) == value and keyword not in scope.keywords:
            raise CannotCheck(f"{flag} needs a target that takes {keyword}=")
        if axis.of(scope) == axis.default and keyword in scope.keywords:
            unused.append(f"it takes {keyword}=, but gets {requests} only with {flag}")
    if POWER.of(scope) != AUTO or GREEDY.is_always(scope):
        return Recognised(sentences=tuple(unused))

    def seconds_for(batch: int) -> float | None:
        case = speculative.AXES.fit(on_two_drafts(Sampled((2,), batch, TIMED_CALLS)), scope)
        verified = case and ask(case, scope)
        return verified.seconds if verified else None

    # With uniforms, the distribution is worked out exactly, from few requests.
    needs_draws = "lossless" in scope.properties and "uniforms" not in scope.keywords
    needed_for = "that it is lossless (unless it takes uniforms=)" if needs_draws else ""
    return Recognised({POWER.key: POWER.affordable(seconds_for, needed_for)}, tuple(unused))
