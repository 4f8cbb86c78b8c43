"""Gives a batch to a target in its own shape and array library, and takes the answer back."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from maskcheck.batch.arguments import Arguments
from maskcheck.batch.axes import ARRAYS, PARAMS, PART, SHAPE, Shape
from maskcheck.batch.axes.part import parts_of
from maskcheck.batch.manner import KEPT_ARGUMENTS, LATER_CALL, VIEWS
from maskcheck.errors import CannotCheck
from maskcheck.model.forms import AUTO
from maskcheck.model.scope import Scope, Target
from maskcheck.targets.other_libraries import OtherLibrary

if TYPE_CHECKING:
    from torch import Tensor

Case = TypeVar("Case")
Outcome = TypeVar("Outcome")

REFUSALS = (AssertionError, ValueError, NotImplementedError)
"""What code raises on purpose. torch raises RuntimeError or IndexError for a wrong dimension."""


@dataclass(frozen=True)
class Refused:
    """The outcome of a form that was tried on a target, and that it refused on purpose."""


@dataclass(frozen=True)
class Redirected:
    """The outcome of a form that was tried on a target, whose answer points to another form."""

    parts: int = 0
    """How many things it returned. With none, it is for another array library."""


@dataclass(frozen=True)
class Unreadable:
    """What a target returned, where that is no answer."""

    words: str
    """Completes "It returned"."""


Reader = Callable[[Any, "Tensor"], "Tensor | Unreadable | None"]
"""Takes what a call returned, and the logits that it should be the answer for."""


def on_batches(
    call: Callable[[Target, Case, Scope, str], Outcome],
) -> Callable[[Target, Case, Scope, str], Outcome]:
    """Decorates the `call` of a contract whose targets come in several forms."""

    @functools.wraps(call)
    def call_in_its_form(target: Target, case: Case, scope: Scope, device: str) -> Any:
        device = ARRAYS.device(scope, device)
        if not scope.recognising:
            return call(target, case, scope, device)
        # No judge ever sees the outcomes below.
        redirections: list[Redirected] = []

        @functools.wraps(target, updated=())
        def watched(*arguments: Any, **keywords: Any) -> Any:
            returned = target(*arguments, **keywords)
            redirections.extend(_redirections(returned, scope))
            return returned

        try:
            outcome = call(watched, case, scope, device)
        except REFUSALS:
            return Refused()
        except OtherLibrary:
            return Redirected()
        return redirections[0] if redirections else outcome

    return call_in_its_form


def _redirections(returned: Any, scope: Scope) -> Iterator[Redirected]:
    parts = parts_of(returned)
    if any(ARRAYS.shows_another(one, scope) for one in (returned, *parts)):
        yield Redirected()
    elif parts and PART.of(scope) == AUTO:
        yield Redirected(len(parts))


def like_the_logits(returned: Any, logits: Tensor) -> Tensor | Unreadable | None:
    """Reads an answer with a value for each token. None stands for an answer in place."""
    import torch

    from maskcheck.batch.tensors import describe

    if returned is None:
        return None
    is_tensor = isinstance(returned, torch.Tensor) and not returned.is_complex()
    if not is_tensor or returned.shape != logits.shape:
        return Unreadable(f"{describe(returned)}, not a tensor of shape {list(logits.shape)}")
    if returned.device != logits.device:
        return Unreadable(f"a tensor on {returned.device}, not on {logits.device}")
    answer: Tensor = returned
    return answer


def read_answer(
    returned: Any, logits: Tensor, scope: Scope, read: Reader
) -> Tensor | Unreadable | None:
    """Reads what a call returned, however the target packs its answer."""
    returned = ARRAYS.take_back(PART.take(returned, scope), logits.device)
    try:
        answer = read(returned, logits)
        for unpacked in _unpacked(returned, logits) if isinstance(answer, Unreadable) else ():
            if not isinstance(other := read(unpacked, logits), Unreadable):
                return other
    except CannotCheck:
        if scope.recognising and PART.is_chosen(scope):  # Another part may be the answer.
            return Unreadable("the answer to another contract")
        raise
    return answer


def _unpacked(returned: Any, logits: Tensor) -> Iterator[Tensor]:
    """The tensors that a Python list, or a column of one value for each row, may stand for."""
    import torch

    if isinstance(returned, torch.Tensor) and returned.shape == (*logits.shape[:-1], 1):
        yield returned[..., 0]
    if isinstance(returned, list) and not returned and not logits.numel():
        # An empty list does not say what it would hold.
        no_values = logits.new_empty(logits.shape[:-1])
        yield from (no_values.long(), no_values, logits.detach().clone())
    elif isinstance(returned, list):
        try:
            values = np.array(returned)
        except (ValueError, TypeError, RuntimeError):  # It is ragged, or holds no numbers.
            return
        if values.dtype.kind in "biuf":
            yield ARRAYS.take_back(values, logits.device)


def call_in_form(
    target: Target, arguments: Arguments, scope: Scope, read: Reader = like_the_logits
) -> Tensor | Unreadable | None:
    """The target's answers, with one leading dimension of rows whatever its shape."""
    from maskcheck.batch import repeats, views

    call = functools.partial(_call_once, target, scope=scope, read=read)
    if arguments.manner == VIEWS:
        return views.call_on_views(call, arguments)
    if arguments.manner == KEPT_ARGUMENTS:
        return repeats.call_after_an_earlier_step(call, arguments)
    if arguments.manner == LATER_CALL:
        later = repeats.all_like_the_last_row(arguments)
        target = repeats.followed_once_by(lambda: call(later), target)
    return _call_once(target, arguments, scope, read)


def _call_once(
    target: Target, arguments: Arguments, scope: Scope, read: Reader
) -> Tensor | Unreadable | None:
    call, shape = _Call(target, arguments, scope, read), SHAPE.given(scope)
    if shape.is_row_by_row:
        return call.row_by_row(shape)
    if shape is Shape.LAST_POSITION:
        return call.for_last_positions()
    # A case may have put its own rows into sequences, to make a view of them.
    if shape is Shape.SEQUENCE and call.logits.ndim == 2:
        return call.in_sequences()
    return call.on(lambda batch: batch, call.logits)


class _Call:
    def __init__(self, target: Target, arguments: Arguments, scope: Scope, read: Reader) -> None:
        self.target, self.arguments, self.scope, self.read = target, arguments, scope, read
        self.logits = arguments.positional[0]

    def on(
        self, view: Callable[[Tensor], Tensor], answers_for: Tensor, **restated: Any
    ) -> Tensor | Unreadable | None:
        """One call, on this view of every batch, and with some keywords restated."""
        given, scope = self.arguments, self.scope
        viewed = {k: None if v is None else view(v) for k, v in given.like_logits.items()}
        keywords = {**viewed, **given.parameters, **given.lists, **given.others, **restated}
        taken = {k: v for k, v in keywords.items() if k in scope.keywords}
        returned = ARRAYS.call(self.target, list(map(view, given.positional)), taken, scope)
        return read_answer(returned, answers_for, scope, self.read)

    def for_last_positions(self) -> Tensor | Unreadable | None:
        sequences = (len(self.logits) // 2, 2)
        return self.on(lambda batch: batch.view(*sequences, *batch.shape[1:]), self.logits[1::2])

    def in_sequences(self) -> Tensor | Unreadable | None:
        sequences = self._count_sequences()

        def view(batch: Tensor) -> Tensor:
            positions = len(batch) // sequences if sequences else 1
            return batch.view(sequences, positions, *batch.shape[1:])

        answer = self.on(view, view(self.logits))
        return answer if answer is None or isinstance(answer, Unreadable) else answer.flatten(0, 1)

    def _count_sequences(self) -> int:
        rows, given = len(self.logits), self.arguments
        taken = self.scope.keywords
        tensors = [v for k, v in given.parameters.items() if k in taken and hasattr(v, "shape")]
        if not taken.isdisjoint(given.lists) or any(len(tensor) != 1 for tensor in tensors):
            return rows  # Rows with parameters of their own cannot share a sequence.
        return next((count for count in (2, 3, 5) if rows > count and rows % count == 0), 1)

    def row_by_row(self, shape: Shape) -> Tensor | Unreadable | None:
        import torch

        own_rows = self.logits if shape is Shape.ROW else self.logits[1::2]
        answers = []
        for row, logits in enumerate(own_rows):
            answer = self._on_row(row, logits, shape)
            if isinstance(answer, Unreadable):
                return answer
            answers.append(answer)
        if all(answer is None for answer in answers):
            return None
        pairs = zip(answers, own_rows, strict=True)
        return torch.stack([in_place if answer is None else answer for answer, in_place in pairs])

    def _on_row(self, row: int, logits: Tensor, shape: Shape) -> Tensor | Unreadable | None:
        given = self.arguments
        own = {k: PARAMS.give_for_row(v, row, self.scope) for k, v in given.parameters.items()}
        own |= {name: items[row] for name, items in given.lists.items()}
        if shape is Shape.ROW:
            return self.on(lambda batch: batch[row], logits, **own)
        return self.on(lambda batch: batch[None, 2 * row : 2 * row + 2], logits, **own)
