"""Works out how a target takes its input, by trying each way on a few plain cases."""

import dataclasses
import itertools
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from maskcheck.contracts._forms import ROW_BY_ROW, SHAPES, form_of
from maskcheck.kit import AUTO, Doubt, Recognised, Scope


@dataclass(frozen=True)
class Trial:
    """One plain case, given in one form."""

    case: Any
    answered: bool = False
    right: bool = False
    refused: bool = False
    """The target raised an error of its own making."""
    found: Mapping[str, str] = field(default_factory=dict)
    """The forms that the answer shows."""


Trials = Callable[[Scope], Iterable[Trial]]
"""Tries the plain cases one by one. One of them has several rows, and one has a single row."""


def recognise(
    trials: Trials, scope: Scope, shapes: Sequence[str], words: Mapping[tuple[str, str], str]
) -> Recognised:
    """`shapes` starts with "batch". `words` says each (key, value) that `trials` may find."""
    shape, arrays = form_of(scope, "shape"), form_of(scope, "arrays")
    libraries = ["torch", "numpy"] if arrays == AUTO and "arrays" in scope.domain else [arrays]
    usual, *others = (
        {"shape": one, "arrays": library}
        for one, library in itertools.product(shapes if shape == AUTO else [shape], libraries)
    )
    chosen, tried = usual, _until_right(trials(_in_form(scope, usual)))
    doubt = None
    for other in others if tried and not tried[-1].right else ():
        instead = _until_right(trials(_in_form(scope, other)))
        # Code for one row, and code for a batch that names the wrong dimension, look alike.
        # Only an error that the target raises on purpose tells them apart.
        is_doubtful = other["shape"] != usual["shape"] and other["shape"] in ROW_BY_ROW
        is_doubtful &= not all(trial.refused for trial in tried)
        if is_doubtful and instead[-1].right:
            doubt = Doubt("shape", other["shape"], _DOUBTS[other["shape"]], instead[-1].case)
        if doubt or (not is_doubtful and _answered(instead) and not _answered(tried)):
            chosen, tried = other, instead
            break

    found = {**chosen, **next((trial.found for trial in reversed(tried) if trial.found), {})}
    domain = {key: value for key, value in found.items() if scope.domain.get(key) == AUTO}
    if doubt:
        del domain["shape"]
    said = {**_WORDS, **words}
    sentences = tuple(f"{said[form]} ({'='.join(form)})" for form in domain.items() if form in said)
    return Recognised({**domain, **_dtypes_for(chosen, scope)}, sentences, doubt)


_DOUBTS = {
    "row": "It is right on one 1-D row, and was wrong on every batch, even of one row",
    "one-sequence": "It is right on [1, sequence, vocab], and was wrong on every other shape",
}
_WORDS = {
    ("arrays", "numpy"): "it takes NumPy arrays",
    **{("shape", name): f"it takes {SHAPES[name]}" for name in SHAPES if name != "batch"},
}


def _in_form(scope: Scope, form: Mapping[str, str]) -> Scope:
    domain = {**scope.domain, **form, **_dtypes_for(form, scope)}
    return dataclasses.replace(scope, domain=domain, recognising=True)


def _dtypes_for(form: Mapping[str, str], scope: Scope) -> dict[str, str]:
    if form["arrays"] != "numpy" or "dtype" not in scope.domain:
        return {}
    declared = scope.domain["dtype"].replace("all", "float32,float16").split(",")
    return {"dtype": ",".join(one for one in declared if one != "bfloat16") or "float32"}


def _until_right(trials: Iterable[Trial]) -> list[Trial]:
    tried = []
    for trial in trials:
        tried.append(trial)
        if trial.right:
            break
    return tried


def _answered(trials: Iterable[Trial]) -> bool:
    return any(trial.answered for trial in trials)
