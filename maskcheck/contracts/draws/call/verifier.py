"""Builds the tensors for a batch of requests, and calls the verifier."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from maskcheck.contracts.draws.call.outcome import NoTokens
from maskcheck.contracts.draws.case.speculative import SpeculativeCase
from maskcheck.kit import Scope, Target
from maskcheck.oracle.speculative import ROOT, Tokens, path, proposal

if TYPE_CHECKING:
    import torch

Numbers = NDArray[np.int64]


@dataclass(frozen=True)
class Requests:
    """Each field has a row for each request."""

    choices: Numbers
    """Which of the verifier's tuples of drafts."""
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
        self.device, self.generator, self.fastest = device, generator, math.inf

        def widened(rows: list[list[Sequence[float]]]) -> torch.Tensor:
            narrow = torch.tensor(rows, dtype=torch.float32)
            wide = narrow.new_zeros(*narrow.shape[:2], case.vocab)
            wide[..., list(case.token_ids)] = narrow
            wide[narrow[..., 0].isnan()] = math.nan
            return wide.to(device)

        self.target_probs = widened([_target_rows(case, drafts) for drafts in menu])
        self.draft_probs = widened([_draft_rows(case, drafts) for drafts in menu])
        padded = [[*case.as_ids(drafts), *[-1] * (case.k - len(drafts))] for drafts in menu]
        self.draft_tokens = torch.tensor(padded, device=device)
        self.num_drafts = torch.tensor([len(drafts) for drafts in menu], device=device)

    def ask(self, requests: Requests) -> Numbers:
        import torch

        def passed(values: NDArray[Any]) -> torch.Tensor:
            return torch.tensor(values, device=self.device)  # A copy, which the target may change.

        choices, case = passed(requests.choices), self.case
        makers: dict[str, Callable[[], Any]] = {
            "num_drafts": lambda: self.num_drafts.index_select(0, choices),
            "uniforms": lambda: passed(requests.uniforms),
            "seeds": lambda: passed(requests.seeds),
            "positions": lambda: passed(requests.positions),
            "greedy": lambda: passed(requests.greedy),
            "parents": lambda: passed(np.tile(np.array(case.parents, np.int64), (len(choices), 1))),
            "generator": lambda: self.generator,
        }
        keywords = {name: makers[name]() for name in self.scope.keywords}
        target_probs = self.target_probs.index_select(0, choices)
        draft_probs = self.draft_probs.index_select(0, choices) if case.with_probs else None
        draft_tokens = self.draft_tokens.index_select(0, choices)
        started = time.perf_counter()
        answers = _read(
            self.target(target_probs, draft_probs, draft_tokens, **keywords), target_probs
        )
        self.fastest = min(self.fastest, time.perf_counter() - started)
        return answers


def _unused_row(case: SpeculativeCase) -> list[float]:
    """A valid row that allows masked tokens too, so that reading it shows."""
    return [1 / case.tokens] * case.tokens


def _target_rows(case: SpeculativeCase, drafts: Tokens) -> list[Sequence[float]]:
    """The row at the root, and then the row after each draft."""
    model, rows = case.target_model, list[Sequence[float]]()
    for node in range(ROOT, len(drafts)):
        prefix = path(case.parents, drafts, node)
        possible = all(model.after(prefix[:depth])[token] for depth, token in enumerate(prefix))
        if possible or case.dead_rows == "valid":
            rows.append(model.table[model.state(prefix)])
        else:
            rows.append([math.nan if case.dead_rows == "nan" else 0.0] * case.tokens)
    return rows + [_unused_row(case)] * (case.k - len(drafts))


def _draft_rows(case: SpeculativeCase, drafts: Tokens) -> list[Sequence[float]]:
    """The row that each draft was drawn from."""
    model, rows = case.draft_model, list[Sequence[float]]()
    for slot, parent in enumerate(case.parents[: len(drafts)]):
        if parent in case.parents[:slot]:
            rows.append([float(q) for q in proposal(model, case.parents, drafts[:slot])])
        else:  # Exactly as the case has it, since its last bit may be the point.
            rows.append(model.table[model.state(path(case.parents, drafts, parent))])
    return rows + [_unused_row(case)] * (case.k - len(drafts))


def _read(returned: object, target_probs: torch.Tensor) -> Numbers:
    from maskcheck.batch.tensors import describe, holds_ids

    shape = target_probs.shape[:2]
    if not holds_ids(returned) or returned.shape != shape:
        wanted = f"integer token ids of shape {list(shape)}, with -1 after the last"
        raise NoTokens(f"It returned {describe(returned)}, not {wanted}.")
    if returned.device != target_probs.device:
        raise NoTokens(f"Its answer is on {returned.device}, not on {target_probs.device}.")
    # A copy, since a verifier may return the same buffer from every call.
    return returned.cpu().numpy().astype(np.int64)
