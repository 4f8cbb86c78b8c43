"""Builds the tensors for a batch of requests, and calls the verifier."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from maskcheck.batch.axes import ARRAYS, PART
from maskcheck.contracts.draws.axes.from_logits import (
    DRAFT_INPUT,
    INPUT,
    PASSING,
    TEMPERATURE,
    Drafted,
)
from maskcheck.contracts.draws.call.outcome import NoTokens
from maskcheck.contracts.draws.call.rows import draft_rows, target_rows
from maskcheck.contracts.draws.call.timing import Fastest
from maskcheck.contracts.draws.case.speculative import SpeculativeCase
from maskcheck.kit import Scope, Target
from maskcheck.oracle.speculative import Tokens

if TYPE_CHECKING:
    import torch

Numbers = NDArray[np.int64]


@dataclass(frozen=True)
class Requests:
    """Each field has a row for each request."""

    choices: Numbers
    """Which of the verifier's tuples of drafts."""
    turns: Numbers
    """They take the case's settings in this order."""
    uniforms: NDArray[np.float32]
    seeds: Numbers
    positions: Numbers
    greedy: NDArray[np.bool_]

    def __getitem__(self, chosen: Sequence[int]) -> Requests:
        return Requests(*(values[list(chosen)] for values in vars(self).values()))


class Verifier:
    """The target, with the rows for each of a few tuples of drafts laid out once."""

    def __init__(
        self,
        target: Target,
        case: SpeculativeCase,
        menu: Sequence[Tokens],
        scope: Scope,
        device: str,
        generator: Any,
    ) -> None:
        import torch

        self.target, self.case, self.menu, self.scope = target, case, menu, scope
        self.device, self.generator, self.fastest = device, generator, Fastest()
        self.written: str | None = None
        """How the first call changed an argument other than logits. None before that call."""
        padded = [[*case.as_ids(drafts), *[-1] * (case.k - len(drafts))] for drafts in menu]
        self.draft_tokens = np.array(padded, np.int64)
        self._kept: dict[str, torch.Tensor] = {}
        self._rows = {"target_probs": torch.from_numpy(target_rows(case, menu, scope)).to(device)}
        if case.with_probs:
            self._rows["draft_probs"] = torch.from_numpy(draft_rows(case, menu, scope)).to(device)
        are_logits = {
            "target_probs": INPUT.is_logits(scope),
            "draft_probs": DRAFT_INPUT.form(scope) is not Drafted.PROBABILITIES,
        }
        self._may_overwrite = {name for name, is_so in are_logits.items() if is_so}

    def ask(self, requests: Requests, draft_tokens: Numbers | None = None) -> Numbers:
        """`draft_tokens` stand in for the menu's own, where those are bins."""
        from maskcheck.contracts.draws.call.writes import Watch

        if draft_tokens is None:
            draft_tokens = self.draft_tokens[requests.choices]
        given = self._tensors(requests, {"draft_tokens": draft_tokens, **self._keywords(requests)})
        if "generator" in self.scope.keywords:
            given["generator"] = self.generator
        # Comparing wide rows takes longer than verifying them, so one call is watched.
        callers = {k: v for k, v in given.items() if k not in self._may_overwrite}
        watch = Watch(callers) if self.written is None else None
        shape, device = [len(draft_tokens), self.case.k + 1], given["draft_tokens"].device
        rows = [given.pop(name, None) for name in ("target_probs", "draft_probs", "draft_tokens")]

        with self.fastest.timing():
            returned = PART.take(ARRAYS.call(self.target, rows, given, self.scope), self.scope)
            answers = _read(ARRAYS.take_back(returned, device), shape, device)
        if watch:
            self.written = watch.first_write()
        return answers

    def _keywords(self, requests: Requests) -> dict[str, Any]:
        """Those that the target takes, as NumPy arrays or Python numbers."""
        case, count = self.case, len(requests.choices)
        every = {
            "num_drafts": (self.draft_tokens >= 0).sum(axis=1)[requests.choices],
            "uniforms": requests.uniforms,
            "seeds": requests.seeds,
            "positions": requests.positions,
            "greedy": requests.greedy,
            "parents": np.tile(np.array(case.parents, np.int64), (count, 1)),
        }
        keywords = {name: value for name, value in every.items() if name in self.scope.keywords}
        return keywords | {
            name: self._parameter(name, requests) for name in INPUT.parameters(self.scope)
        }

    def _parameter(self, name: str, requests: Requests) -> Any:
        off = {"top_k": self.case.vocab, "top_p": 1.0, "min_p": 0.0}.get(name)
        own = [getattr(setting, name) or off for setting in self.case.settings]
        values = np.array(own, np.int64 if name == "top_k" else np.float32)
        values = values[requests.turns % len(own)]
        if name == "temperature" and TEMPERATURE.may_be_zero(self.scope):
            values[requests.greedy] = 0
        return values[0].item() if PASSING.is_scalar(self.scope) else values

    def _tensors(self, requests: Requests, arrays: dict[str, Any]) -> dict[str, Any]:
        """The rows, and a tensor for each array. An engine keeps its tensors from step to step
        and writes new values into them, so the calls of a case do too."""
        import torch

        setting = requests.turns % len(self.case.settings)
        index = torch.from_numpy(setting * len(self.menu) + requests.choices).to(self.device)
        given: dict[str, Any] = {}
        for name, rows in self._rows.items():
            kept = self._kept_tensor(name, (len(index), *rows.shape[1:]), rows.dtype)
            given[name] = torch.index_select(rows, 0, index, out=kept)
        for name, values in arrays.items():
            if isinstance(values, np.ndarray):
                source = torch.from_numpy(values)
                values = self._kept_tensor(name, values.shape, source.dtype).copy_(source)
            given[name] = values
        return {k: self._as_view(k, v) for k, v in given.items()} if self.case.views else given

    def _kept_tensor(self, name: str, shape: Sequence[int], dtype: torch.dtype) -> torch.Tensor:
        import torch

        if name not in self._kept or self._kept[name].shape != shape:
            self._kept[name] = torch.empty(shape, dtype=dtype, device=self.device)
        return self._kept[name]

    def _as_view(self, name: str, value: Any) -> Any:
        import torch

        from maskcheck.batch.views import as_view

        if name in self._may_overwrite:  # Rows that share their memory could not be written to.
            return torch.nn.functional.pad(value, (0, 1))[..., :-1]
        return as_view(value, row_dims=1) if isinstance(value, torch.Tensor) else value


def _read(returned: object, shape: list[int], device: torch.device) -> Numbers:
    from maskcheck.batch.tensors import describe, holds_ids

    if not holds_ids(returned) or list(returned.shape) != shape:
        wanted = f"integer token ids of shape {shape}, with -1 after the last"
        raise NoTokens(f"It returned {describe(returned)}, not {wanted}.")
    if returned.device != device:
        raise NoTokens(f"Its answer is on {returned.device}, not on {device}.")
    # A copy, since a verifier may return the same buffer from every call.
    return returned.cpu().numpy().astype(np.int64)
