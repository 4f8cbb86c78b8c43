"""Works out how a target takes its input, by trying each form on a few plain cases."""

import dataclasses
import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

import numpy as np

from maskcheck.batch.axes import ARRAYS, DTYPE, PARAMS, PART, SHAPE, Shape, Shapes
from maskcheck.batch.call import Redirected, Refused
from maskcheck.batch.listing import Axes
from maskcheck.batch.logits import Logits
from maskcheck.errors import CannotCheck
from maskcheck.model.faults import Fault, Tested
from maskcheck.model.forms import AUTO, Ask, Doubt, Recognised
from maskcheck.model.scope import Scope

Case = TypeVar("Case")

# Every logit is negative, so that none is taken for a probability, and exact in every dtype. The
# rows lie at different heights, so that mixing them up shows. Up to four ranks can share a row.
_ROW = np.array([-4.0, -1.25, -5.0, -4.5, -1.0, -6.0, -1.5, -5.5, -7.0, -6.5, -8.0, -7.5])
_ROWS = np.stack([np.roll(_ROW, 3 * n) - 2 * n for n in range(4)])
_ANSWERS_ONLY_FOR_A_ROW = "It answers for one row at a time, and gave no answer for any batch"
_DOUBTS = {
    Shape.ROW: "It is right on one 1-D row, and was wrong on every batch, even of one row",
    Shape.ONE_SEQUENCE: "It is right on [1, sequence, vocab], and was wrong on every other shape",
}


def plain_batches(scope: Scope) -> list[Logits]:
    """Several rows, and then one. Each row has three tokens that stand out from the rest."""
    return [Logits.of(rows, DTYPE.nearest(scope)) for rows in (_ROWS, _ROWS[:1])]


def with_settled(found: Recognised, settled: Mapping[str, str], axes: Axes[Any]) -> Recognised:
    """With these values too, and with a note for each that is not the usual one."""
    domain = {**found.domain, **settled}
    return dataclasses.replace(
        found, domain=domain, sentences=(*found.sentences, *_notes(settled, axes))
    )


def _notes(settled: Mapping[str, str], axes: Axes[Any]) -> tuple[str, ...]:
    return tuple(
        f"{note} ({axis.key}={settled[axis.key]})"
        for axis in axes.listed
        if axis.key in settled and (note := axis.note(settled[axis.key]))
    )


@dataclass(frozen=True)
class Trial:
    """What came of one plain case, given in one form."""

    answered: bool = False
    right: bool = False
    refused: bool = False
    """The target raised an error of its own making."""
    found: Mapping[str, str] = field(default_factory=dict)
    """The values of the contract's own axes that the answer shows."""
    redirected: Redirected | None = None


def judged_by(
    judge: Callable[[Case, Any, Scope, Mapping[str, str]], Iterable[Fault | Tested]],
    conventions: Mapping[str, str] | None = None,
) -> Callable[[Case, Any, Scope], Trial]:
    """Reads a trial off the contract's judge. A fault of `output` means that it gave no answer."""

    def read(case: Case, outcome: Any, scope: Scope) -> Trial:
        judgement = judge(case, outcome, scope, conventions or {})
        broken = {one.property for one in judgement if isinstance(one, Fault)}
        return Trial(answered="output" not in broken, right=not broken)

    return read


@dataclass(frozen=True)
class _Tried:
    """The trials of one form, up to the first right one."""

    shape: Shape
    library: str
    trials: list[Trial]
    last_case: Any
    part: str = PART.if_unlisted
    rivals: tuple[str, ...] = ()
    """The parts that could each be the answer, where none is right."""

    @property
    def refused(self) -> bool:
        return all(trial.refused for trial in self.trials)

    @property
    def right(self) -> bool:
        return any(trial.right for trial in self.trials)

    @property
    def answered(self) -> bool:
        return any(trial.answered for trial in self.trials)


@dataclass(frozen=True)
class Recogniser(Generic[Case]):
    """A contract's `Domain.recognise`."""

    axes: Axes[Case]
    plain_cases: Callable[[Scope], Iterable[Case]]
    """Cases that any correct target gets right, whatever its conventions."""
    read: Callable[[Case, Any, Scope], Trial]
    """Takes a case and its outcome."""

    def __call__(self, ask: Ask, scope: Scope) -> Recognised:
        chosen, doubt = self._choose_among_libraries(ask, scope)
        if chosen.rivals:
            flags = " or ".join(f"--domain {PART.key}={part}" for part in chosen.rivals)
            raise CannotCheck(
                "the target returns several things, and none is right on a plain case.\n"
                f"Say which is its answer, counting from 0: add {flags}"
            )

        found = {SHAPE.key: chosen.shape.value, ARRAYS.key: chosen.library}
        if chosen.answered:
            found[PART.key] = chosen.part
        found |= next((trial.found for trial in reversed(chosen.trials) if trial.found), {})
        settled = {key: value for key, value in found.items() if scope.domain.get(key) == AUTO}
        if doubt:
            del settled[doubt.key]
        narrowed = self.axes.narrow(dataclasses.replace(scope, domain={**scope.domain, **settled}))
        changes = {
            k: narrowed.domain[k] for k, v in scope.domain.items() if narrowed.domain[k] != v
        }
        return Recognised(changes, _notes(settled, self.axes), doubt)

    def _shapes(self, scope: Scope) -> tuple[Shape, ...]:
        listed = (axis for axis in self.axes.listed if isinstance(axis, Shapes))
        return next(listed, Shapes(Shape.BATCH)).candidates(scope)

    def _choose_among_libraries(self, ask: Ask, scope: Scope) -> tuple[_Tried, Doubt | None]:
        choices = []
        for libraries in ARRAYS.candidates(scope):
            forms = itertools.product(self._shapes(scope), libraries)
            choices.append(self._choose(self._try(ask, scope, *form) for form in forms))
            if choices[-1][0].answered:
                return choices[-1]
        return choices[0]

    def _choose(self, forms: Iterator[_Tried]) -> tuple[_Tried, Doubt | None]:
        """Another form is taken only if the target gave no answer at all in the usual one."""
        usual = next(forms)
        if usual.right or not usual.trials:
            return usual, None
        # JAX and MLX themselves raise ValueError for a wrong dimension.
        was_refused = usual.refused and not ARRAYS.compiles(usual.library)
        wrong_on_a_row = None
        for other in forms:
            # Code for one row, and code for a batch that names the wrong dimension, look alike.
            # Only an error that the target raises on purpose tells them apart.
            if other.shape is not usual.shape and other.shape.is_row_by_row and not was_refused:
                if other.right:
                    value, sentence = other.shape.value, _DOUBTS[other.shape]
                    return other, Doubt(SHAPE.key, value, sentence, other.last_case)
                if other.answered and not usual.answered:
                    wrong_on_a_row = wrong_on_a_row or other
            elif other.answered and not usual.answered:
                return other, None
            elif other.shape is Shape.LAST_POSITION and other.right:
                return other, None  # On a batch of one row, `logits[:, -1]` looks like an answer.
        if other_form := wrong_on_a_row:  # Its fault shows only once it is called in that form.
            value, case = other_form.shape.value, other_form.last_case
            return other_form, Doubt(SHAPE.key, value, _ANSWERS_ONLY_FOR_A_ROW, case)
        return usual, None

    def _try(self, ask: Ask, scope: Scope, shape: Shape, library: str) -> _Tried:
        in_form = ARRAYS.at(library, SHAPE.at(shape.value, scope))
        whole = self._try_plain_cases(ask, in_form)
        count = sum(trial.redirected.parts for trial in whole.trials if trial.redirected)
        answering = []
        for part in PART.candidates(count):
            tried = dataclasses.replace(
                self._try_plain_cases(ask, PART.at(part, in_form)), part=part
            )
            if tried.right:
                return tried
            if tried.answered:
                answering.append(tried)
        if len(answering) > 1:
            return dataclasses.replace(answering[0], rivals=tuple(one.part for one in answering))
        return answering[0] if answering else whole

    def _try_plain_cases(self, ask: Ask, in_form: Scope) -> _Tried:
        in_form = dataclasses.replace(self.axes.narrow(in_form), recognising=True)
        ways = PARAMS.candidates(in_form)
        trials: list[Trial] = []
        last_case = None
        for plain, trying in itertools.product(self.plain_cases(in_form), ways):
            case = self.axes.fit(plain, trying)
            if case is not None:
                last_case = case
                trials.append(self._trial(case, ask(case, trying), trying))
                if trials[-1].right or trials[-1].redirected:
                    break
        return _Tried(SHAPE.given(in_form), ARRAYS.of(in_form), trials, last_case)

    def _trial(self, case: Case, outcome: Any, scope: Scope) -> Trial:
        if outcome is None or isinstance(outcome, Refused):
            return Trial(refused=outcome is not None)
        for of_a_rank in outcome if isinstance(outcome, list) else [outcome]:
            if isinstance(of_a_rank, Redirected):
                return Trial(redirected=of_a_rank)
        return self.read(case, outcome, scope)
