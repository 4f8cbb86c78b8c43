"""Recognises the form of a keep-mask target from its answers to a few plain cases."""

import dataclasses
import functools
from collections.abc import Iterator
from typing import Any

import numpy as np

from maskcheck.cases.keep_mask import KeepMaskCase
from maskcheck.cases.logits import Logits
from maskcheck.contracts._forms import ARRAYS, form_of, recognition, shape_option
from maskcheck.contracts._forms.recognition import Trial
from maskcheck.contracts.keep_mask import answers
from maskcheck.contracts.keep_mask.inputs import fit
from maskcheck.kit import AUTO, Ask, Option, Recognised, Scope

_SHAPES = ("batch", "sequence", "last-position", "row")
OPTIONS = {
    "shape": shape_option(*_SHAPES),
    "arrays": ARRAYS,
    "input": Option((AUTO, "logits", "probabilities"), "probabilities: their softmax, in float32"),
    "answer": answers.OPTION,
}
WORDS = {
    ("input", "probabilities"): "it takes probabilities, by its first parameter's name",
    **{("answer", form): f"it answers with {answers.FORMS[form]}" for form in answers.WITH_VALUES},
}
_FOR_PROBABILITIES = {"dtype": "float32", "spread": "no-underflow"}
"""Rounding them further, or to 0, would change what the right answer is."""

# Every logit is negative, so that none is taken for a probability, and exact in every dtype. The
# rows lie at different heights, so that mixing them up shows. Up to four ranks can share a row.
_ROW = np.array([-4.0, -1.25, -5.0, -4.5, -1.0, -6.0, -1.5, -5.5, -7.0, -6.5, -8.0, -7.5])
_ROWS = np.stack([np.roll(_ROW, 3 * n) - 2 * n for n in range(4)])
_SETTINGS: tuple[dict[str, Any], ...] = ({"top_k": 3}, {"top_p": 0.875}, {"min_p": 0.25})
_KEPT = 3
"""Under each setting and every convention."""


def plain_cases(scope: Scope) -> Iterator[tuple[KeepMaskCase, Scope]]:
    """Each filter alone, with the parameters put in the two ways that the most targets take."""
    declared = scope.domain["params"]
    for rows in (_ROWS, _ROWS[:1]):
        logits = Logits(len(_ROW), tuple(map(tuple, rows.tolist())))
        for params in ("scalar", "per-row") if declared == "any" else (declared,):
            narrow = dataclasses.replace(scope, domain={**scope.domain, "params": params})
            for setting in _SETTINGS:
                if case := fit(KeepMaskCase(logits, **setting), narrow):
                    yield case, narrow


def trial_of(case: KeepMaskCase, values: answers.Values | None, scope: Scope) -> Trial:
    if values is None:
        return Trial(case)
    shown = answers.form_shown(values)
    form = shown if form_of(scope, "answer") == AUTO else form_of(scope, "answer")
    if form is None:
        return Trial(case, answered=True)
    logits = case.logits.array
    best = logits >= np.sort(logits, axis=1)[:, -_KEPT, None]
    right = np.array_equal(answers.kept_in(values, form, case), best)
    return Trial(case, answered=True, right=right, found={"answer": form})


def _trials(ask: Ask, scope: Scope) -> Iterator[Trial]:
    for case, narrow in plain_cases(scope):
        answer = ask(case, narrow)
        trial = trial_of(case, answer and answer.values, scope)
        if answer is not None and answer.took_probabilities:
            trial = dataclasses.replace(trial, found={**trial.found, "input": "probabilities"})
        yield dataclasses.replace(trial, refused=answer is not None and answer.refused)


def recognise(ask: Ask, scope: Scope) -> Recognised:
    found = recognition.recognise(functools.partial(_trials, ask), scope, _SHAPES, WORDS)
    if {**scope.domain, **found.domain}["input"] != "probabilities":
        return found
    return dataclasses.replace(found, domain={**found.domain, **_FOR_PROBABILITIES})
