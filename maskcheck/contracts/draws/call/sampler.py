"""Gives a sampler its batches, in the form that it takes, and reads its tokens. It needs torch."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from maskcheck.batch.arguments import Arguments
from maskcheck.batch.axes import SHAPE
from maskcheck.batch.call import Unreadable, call_in_form
from maskcheck.batch.tensors import GuardedLogits, describe, holds_ids
from maskcheck.contracts.draws.axes.sample import INPUT
from maskcheck.contracts.draws.call.outcome import NoTokens
from maskcheck.contracts.draws.call.timing import Fastest
from maskcheck.contracts.draws.call.writes import Watch
from maskcheck.contracts.draws.case.sample import SampleCase
from maskcheck.kit import CannotCheck, Scope, Target

_WOULD_WIN = 30720.0
"""The gap between rows holds this, so that a sampler which reads the gap draws from it."""


class Sampler:
    """Makes any of a case's draws, given their numbers."""

    written = ""
    """The first write to an argument other than the logits."""

    def __init__(
        self, target: Target, case: SampleCase, scope: Scope, device: str, generator: Any
    ) -> None:
        self.target, self.case, self.scope, self.device = target, case, scope, device
        self.generator, self.fastest = generator, Fastest()
        logits = case.filters.logits
        self._values = logits.probabilities if INPUT.is_probabilities(scope) else logits.array
        rows = torch.tensor(self._values)
        # An earlier position holds the same tokens in reverse.
        positions = [rows.flip(1), rows] if SHAPE.given(scope).has_an_earlier_position else [rows]
        gap = 0 if logits.is_far else logits.gap
        rows = torch.nn.functional.pad(torch.stack(positions, 1), (0, gap), value=_WOULD_WIN)
        self._rows = rows.to(device, getattr(torch, logits.dtype))

    def _logits(self, rows: torch.Tensor) -> torch.Tensor:
        """Each call gets a fresh tensor, since a sampler may work in place."""
        logits = self.case.filters.logits
        if logits.is_far:  # A guarded tensor takes longer to make, and only these rows need one.
            return GuardedLogits(
                logits, self.scope, self.device, self._values[rows.tolist()]
            ).tensor
        return self._rows.index_select(0, rows).flatten(0, 1)[:, : logits.width]

    def draw(self, draws: NDArray[np.int64]) -> NDArray[np.int64]:
        case = self.case
        rows = torch.from_numpy(draws % max(1, case.rows)).to(self.device)
        parameters = case.filters.keywords(self.device)
        for name, value in parameters.items():
            if isinstance(value, torch.Tensor) and len(value) == case.rows:
                parameters[name] = value.index_select(0, rows)
        for name, numbers in (("seeds", case.seeds), ("positions", case.positions)):
            if name in self.scope.keywords:
                parameters[name] = torch.from_numpy(numbers(draws)).to(self.device)
        arguments = Arguments(
            [self._logits(rows)],
            parameters=parameters,
            others={"generator": self.generator},
            manner=case.filters.manner,
        )

        watch = Watch(parameters)
        with self.fastest.timing():
            answer = call_in_form(self.target, arguments, self.scope, _read_tokens)
            if isinstance(answer, Unreadable):
                raise NoTokens(f"It returned {answer.words}.")
            assert answer is not None, "no sampler answers in place"
            tokens = answer.cpu().numpy()
        self.written = self.written or watch.first_write()
        return tokens


def _read_tokens(returned: Any, logits: torch.Tensor) -> torch.Tensor | Unreadable:
    """One int64 for each row of `logits`, however many dimensions hold the rows."""
    rows = list(logits.shape[:-1])
    if not rows and type(returned) is int:
        return torch.tensor(returned, device=logits.device)
    shapes = [rows, [*rows, 1]] if rows else [[], [1], [1, 1]]
    if not holds_ids(returned) or list(returned.shape) not in shapes:
        wanted = f"integer token ids of shape {rows} or {shapes[1]}" if rows else "one token id"
        is_like_logits = isinstance(returned, torch.Tensor) and returned.shape == logits.shape
        if is_like_logits and logits.shape[-1] > 1:
            raise CannotCheck(
                f"the target returned {describe(returned)}, not {wanted}.\n"
                "If that is a mask or masked logits, check it with `maskcheck check keep-mask`."
            )
        return Unreadable(f"{describe(returned)}, not {wanted}")
    if returned.device != logits.device:
        return Unreadable(f"a tensor on {returned.device}, not on {logits.device}")
    # A copy, since a sampler may return the same buffer from every call.
    return returned.to(torch.int64, copy=True).reshape(rows)
