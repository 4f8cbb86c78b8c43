"""The penalties case: logits, and for each row a request with its history and parameters."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray

from maskcheck.batch.axes import PARAMS
from maskcheck.batch.case import BatchCase
from maskcheck.batch.logits import Logits
from maskcheck.batch.numbers import exact, number

Penalty = Literal["repetition_penalty", "frequency_penalty", "presence_penalty"]
PENALTIES: tuple[Penalty, ...] = ("repetition_penalty", "frequency_penalty", "presence_penalty")
HISTORIES = ("prompt_tokens", "output_tokens")
KEYWORDS = (*HISTORIES, *PENALTIES, "logit_bias")

MAX_TOKENS = 1 << 24
"""No case's histories expand past this, in all."""


@dataclass(frozen=True)
class Run:
    """`length` tokens: `first`, `first + step` and so on, wrapping round at the vocabulary."""

    first: int
    length: int
    step: int = 0

    def __post_init__(self) -> None:
        if self.length < 1 or not 0 <= self.step < 2**31:
            raise ValueError("a run needs a length from 1, and a step from 0 and within int32")


History = tuple[int | Run, ...]


def length(history: History) -> int:
    return sum(piece.length if isinstance(piece, Run) else 1 for piece in history)


def spelled_out(history: History, width: int) -> NDArray[np.int64]:
    parts = [np.empty(0, np.int64)]
    for piece in history:
        if isinstance(piece, Run):
            parts.append((piece.first + piece.step * np.arange(piece.length)) % width)
        else:
            parts.append(np.array([piece]))
    return np.concatenate(parts)


@dataclass(frozen=True)
class Request:
    """What one row is penalised by. Each field is named for its keyword, and is off by default."""

    prompt_tokens: History = ()
    output_tokens: History = ()
    repetition_penalty: float = 1.0
    frequency_penalty: float = 0.0
    presence_penalty: float = 0.0
    logit_bias: tuple[tuple[int, float], ...] = ()
    """(token, bias)."""

    def __post_init__(self) -> None:
        if not 0 < self.repetition_penalty <= 1e4:
            raise ValueError("repetition_penalty should be in (0, 10000]")
        if not (abs(self.frequency_penalty) <= 2 and abs(self.presence_penalty) <= 2):
            raise ValueError("frequency_penalty and presence_penalty should be in [-2, 2]")
        if not all(abs(bias) <= 100 for _, bias in self.logit_bias):
            raise ValueError("a bias should be in [-100, 100]")
        if len(dict(self.logit_bias)) < len(self.logit_bias):
            raise ValueError("logit_bias should name each token once")

    @property
    def history(self) -> History:
        return self.prompt_tokens + self.output_tokens

    def named_tokens(self) -> list[int]:
        """The tokens that it gives by id. Of a run, that is only the first."""
        firsts = [piece.first if isinstance(piece, Run) else piece for piece in self.history]
        return firsts + [token for token, _ in self.logit_bias]

    def but(self, **changes: Any) -> Request:
        return dataclasses.replace(self, **changes)

    def without(self, *keywords: str) -> Request:
        return self.but(**{keyword: getattr(OFF, keyword) for keyword in keywords})


OFF = Request()


@dataclass(frozen=True)
class PenaltiesCase(BatchCase):
    PARAMETERS: ClassVar[Mapping[str, float]] = {name: getattr(OFF, name) for name in PENALTIES}

    logits: Logits
    requests: tuple[Request, ...]
    per_row: tuple[Penalty, ...] = ()
    """The penalties that are passed as float32 tensors. The others are Python numbers."""

    def __post_init__(self) -> None:
        if len(self.requests) != len(self.logits.rows):
            raise ValueError("there should be one request for each row of the logits")
        if sum(length(request.history) for request in self.requests) > MAX_TOKENS:
            raise ValueError(f"the histories would expand past {MAX_TOKENS} tokens")
        width = self.logits.width
        for request in set(self.requests):
            if not all(0 <= token < width for token in request.named_tokens()):
                raise ValueError(f"every token should be from 0 to {width - 1}")
        for name in PENALTIES:
            if name not in self.per_row and len(set(self.of_each_row(name))) > 1:
                raise ValueError(f"{name} differs between rows, so per_row should name it")
        least = min(self.of_each_row("repetition_penalty"), default=1.0)
        if "repetition_penalty" in self.per_row and not exact(least):
            raise ValueError("repetition_penalty would be 0 in a float32 tensor")

    def of_each_row(self, keyword: str) -> list[Any]:
        return [getattr(request, keyword) for request in self.requests]

    def uses(self, keyword: str) -> bool:
        return any(value != getattr(OFF, keyword) for value in self.of_each_row(keyword))

    def given(self, name: str) -> float | tuple[float, ...]:
        values: list[float] = self.of_each_row(name)
        return tuple(values) if name in self.per_row else next(iter(values), self.off(name))

    def with_parameters(self, given: Mapping[str, Any]) -> PenaltiesCase:
        def own(row: int) -> dict[str, float]:
            return {k: one[row] if isinstance(one, tuple) else one for k, one in given.items()}

        requests = tuple(request.but(**own(row)) for row, request in enumerate(self.requests))
        passed = {name: self.given(name) for name in PENALTIES} | dict(given)
        per_row = tuple(name for name in PENALTIES if isinstance(passed[name], tuple))
        return self.but(requests=requests, per_row=per_row)

    def feels(self, name: str) -> bool:
        for row, request in zip(self.logits.array, self.requests, strict=True):
            if getattr(request, name) != self.off(name):
                logits = row[spelled_out(request.output_tokens, len(row))]
                if ((logits != 0) & (logits != -math.inf)).any():  # No penalty moves those.
                    return True
        return False

    def with_rows(self, rows: Sequence[int]) -> PenaltiesCase:
        requests = tuple(self.requests[row] for row in rows)
        return self.but(logits=self.logits.with_rows(rows), requests=requests)

    @property
    def cost(self) -> int:
        width, rows = self.logits.width, len(self.requests)
        tokens = sum(length(request.history) for request in self.requests)
        # The oracle works through each distinct token of each distinct request.
        judged = sum(_most_distinct(request, width) for request in set(self.requests))
        return 1 + rows // 32 + rows * width // 30_000 + tokens // 10_000 + judged // 300

    def tensors(self, device: str = "cpu") -> tuple[Any, dict[str, Any]]:
        """The logits as a contiguous torch tensor, and the keyword arguments."""
        return self.logits.tensor(device), self.keywords(device)

    def keywords(self, device: str) -> dict[str, Any]:
        width = self.logits.width
        passed: dict[str, Any] = {
            name: [spelled_out(history, width).tolist() for history in self.of_each_row(name)]
            for name in HISTORIES
        }
        passed |= {name: PARAMS.give(self.given(name), device) for name in PENALTIES}
        passed["logit_bias"] = [dict(bias) for bias in self.of_each_row("logit_bias")]
        return passed

    def show(self) -> Iterator[str]:
        yield self.logits.show()
        used = [row for row, request in enumerate(self.requests) if request != OFF]
        if len(used) > 4:
            # Shrinking leaves tokens only in the rows that matter, and often that is the last.
            with_tokens = [row for row in used if self.requests[row].named_tokens()]
            shown = sorted({used[0], *with_tokens[:2], used[-1]})
        else:
            shown = used
        for row in shown:
            yield f"row {row}: {'  '.join(_show_request(self.requests[row]))}"
        if len(shown) < len(used):
            yield f"and {len(used) - len(shown)} more rows, in the case file"
        if self.per_row:
            yield f"as tensors: {', '.join(self.per_row)}"


def _most_distinct(request: Request, width: int) -> int:
    spans = [piece.length for piece in request.history if isinstance(piece, Run) and piece.step]
    return min(width, sum(spans) + len(request.history) + len(request.logit_bias))


def show_penalty(value: float) -> str:
    """A Python number may be too small for float32, and must not show as 0."""
    return number(value) if exact(value) else str(value)


def _show_request(request: Request) -> Iterator[str]:
    def listed(items: list[str]) -> str:
        return ", ".join(items if len(items) <= 8 else [*items[:8], f"and {len(items) - 8} more"])

    for name in HISTORIES:
        if history := getattr(request, name):
            yield f"{name} [{listed([_show_piece(piece) for piece in history])}]"
    for name in PENALTIES:
        if getattr(request, name) != getattr(OFF, name):
            yield f"{name} {show_penalty(getattr(request, name))}"
    if request.logit_bias:
        entries = [f"{token}: {number(bias)}" for token, bias in request.logit_bias]
        yield f"logit_bias {{{listed(entries)}}}"


def _show_piece(piece: int | Run) -> str:
    if not isinstance(piece, Run):
        return str(piece)
    if piece.step == 0:
        return f"{piece.first} ({piece.length} times)"
    return f"{piece.length} tokens from {piece.first} in steps of {piece.step}"
