"""Gives a sampler its batches, in the form that it takes, and reads its tokens. It needs torch."""

import math
import time
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from maskcheck.cases.sample import SampleCase
from maskcheck.contracts._forms import AFTER_A_POSITION, form_of
from maskcheck.contracts._forms.calling import call_with_batches
from maskcheck.kit import CannotCheck, Scope, Target
from maskcheck.kit.tensors import describe, holds_ids

_WOULD_WIN = 30720.0
"""The gap between rows holds this, so that a sampler which reads the gap draws from it."""


class Unreadable(Exception):
    """The target returned something that is not token ids."""


class Sampler:
    """Makes any of a case's draws, given their numbers."""

    def __init__(
        self, target: Target, case: SampleCase, scope: Scope, device: str, generator: Any
    ) -> None:
        self.target, self.case, self.scope, self.device = target, case, scope, device
        self.generator, self.fastest = generator, math.inf
        if form_of(scope, "arrays") == "numpy":
            # It shares the state of NumPy's global generator, which the case has seeded.
            state = np.random.get_bit_generator()  # type: ignore[attr-defined]  # Not in its stubs.
            self.generator = np.random.Generator(state)
        logits = case.filters.logits
        rows = torch.tensor(logits.array)
        if scope.domain["input"] == "probabilities":
            rows = rows.double().softmax(1)
        # An earlier position holds the same tokens in reverse.
        positions = [rows.flip(1), rows] if form_of(scope, "shape") in AFTER_A_POSITION else [rows]
        rows = torch.nn.functional.pad(torch.stack(positions, 1), (0, logits.gap), value=_WOULD_WIN)
        self.rows = rows.to(device, getattr(torch, logits.dtype))

    def draw(self, draws: NDArray[np.int64]) -> NDArray[np.int64]:
        case = self.case
        rows = torch.from_numpy(draws % max(1, case.rows)).to(self.device)
        # Each call gets fresh tensors, since a sampler may work in place.
        logits = self.rows.index_select(0, rows).flatten(0, 1)[:, : case.filters.logits.width]
        keywords = case.filters.keywords(self.device)
        for name, value in keywords.items():
            if isinstance(value, torch.Tensor) and len(value) == case.rows:
                keywords[name] = value.index_select(0, rows)
        if self.scope.domain["input"] == "probabilities":
            keywords["temperature"] = 1.0
        for name, numbers in (("seeds", case.seeds), ("positions", case.positions)):
            if name in self.scope.keywords:
                keywords[name] = torch.from_numpy(numbers(draws)).to(self.device)
        keywords["generator"] = self.generator
        taken = {name: value for name, value in keywords.items() if name in self.scope.keywords}

        started = time.perf_counter()
        answer = call_with_batches(self.target, [logits], taken, self.scope, _read_tokens)
        assert isinstance(answer, torch.Tensor)
        tokens = answer.cpu().numpy()
        self.fastest = min(self.fastest, time.perf_counter() - started)
        return tokens


def _read_tokens(returned: Any, logits: torch.Tensor) -> torch.Tensor:
    """One int64 for each row of `logits`, however many dimensions hold the rows."""
    rows = list(logits.shape[:-1])
    if isinstance(returned, np.ndarray) and returned.dtype.kind in "biuf":
        returned = torch.from_numpy(returned.copy()).to(logits.device)
    elif not rows and (type(returned) is int or isinstance(returned, np.integer)):
        return torch.tensor(int(returned), device=logits.device)

    shapes = [rows, [*rows, 1]] if rows else [[], [1], [1, 1]]
    if not holds_ids(returned) or list(returned.shape) not in shapes:
        wanted = f"integer token ids of shape {rows} or {shapes[1]}" if rows else "one token id"
        is_like_logits = isinstance(returned, torch.Tensor) and returned.shape == logits.shape
        if is_like_logits and logits.shape[-1] > 1:
            raise CannotCheck(
                f"the target returned {describe(returned)}, not {wanted}.\n"
                "If that is a mask or masked logits, check it with `maskcheck check keep-mask`."
            )
        raise Unreadable(f"It returned {describe(returned)}, not {wanted}.")
    if returned.device != logits.device:
        raise Unreadable(f"Its answer is on {returned.device}, not on {logits.device}.")
    # A copy, since a sampler may return the same buffer from every call.
    return returned.to(torch.int64, copy=True).reshape(rows)
