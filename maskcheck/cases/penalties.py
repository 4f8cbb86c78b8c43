"""The penalties case: logits, and for each row a request with its history and parameters."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from maskcheck.cases.logits import Logits, exact, number, rounded

Penalty = Literal["repetition_penalty", "frequency_penalty", "presence_penalty"]
PENALTIES: tuple[Penalty, ...] = ("repetition_penalty", "frequency_penalty", "presence_penalty")
HISTORIES = ("prompt_tokens", "output_tokens")
KEYWORDS = (*HISTORIES, *PENALTIES, "logit_bias")

MAX_TOKENS = 1 << 24
"""No case's histories expand past this, in all."""
SHORT_HISTORY, SHORT_BIAS = 2048, 1024
"""The bounds for one row under `history=short` and `bias-tokens=few`."""
LEAST_REPETITION, MOST_REPETITION = 0.1, 2.0
"""The bounds under `repetition=ordinary`."""
FLOAT16_OUTPUT = 32_000
"""The longest output beside float16 logits: frequency times a larger count may overflow."""
MAX_LOGIT = 1e4
"""The bound on a finite logit under `values=ordinary`."""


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
class PenaltiesCase:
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
            if name not in self.per_row and len(set(self.values(name))) > 1:
                raise ValueError(f"{name} differs between rows, so per_row should name it")
        if "repetition_penalty" in self.per_row and not _fits_a_tensor(self):
            raise ValueError("repetition_penalty would be 0 in a float32 tensor")

    def values(self, keyword: str) -> list[Any]:
        return [getattr(request, keyword) for request in self.requests]

    def uses(self, keyword: str) -> bool:
        return any(value != getattr(OFF, keyword) for value in self.values(keyword))

    def but(self, **changes: Any) -> PenaltiesCase:
        return dataclasses.replace(self, **changes)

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

    def keywords(self, device: str) -> dict[str, Any]:
        import torch

        passed: dict[str, Any] = {
            name: [spelled_out(one, self.logits.width).tolist() for one in self.values(name)]
            for name in HISTORIES
        }
        for name in PENALTIES:
            values = self.values(name)
            if name in self.per_row:
                passed[name] = torch.tensor(values, dtype=torch.float32, device=device)
            else:
                passed[name] = values[0] if values else getattr(OFF, name)
        passed["logit_bias"] = [dict(bias) for bias in self.values("logit_bias")]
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


def _fits_a_tensor(case: PenaltiesCase) -> bool:
    return exact(min(case.values("repetition_penalty"), default=1.0)) > 0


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


def within(
    case: PenaltiesCase, domain: Mapping[str, str], keywords: frozenset[str]
) -> PenaltiesCase | None:
    """The case restated in the forms that a target takes; None if its meaning does not fit."""
    if any(case.uses(keyword) for keyword in KEYWORDS if keyword not in keywords):
        return None
    logits = case.logits
    dtypes: list[Any] = domain["dtype"].split(",")
    if "all" not in dtypes and logits.dtype not in dtypes:
        if not np.array_equal(rounded(logits.array, dtypes[0]), logits.array):
            return None
        logits = dataclasses.replace(logits, dtype=dtypes[0])
        if not np.array_equal(logits.array, case.logits.array):
            # The rows were given more exactly than the old dtype held them.
            logits = logits.with_values(case.logits.array)
    if domain["layout"] == "contiguous" and logits.gap:
        logits = dataclasses.replace(logits, gap=0)

    per_row = case.per_row
    if domain["params"] == "scalar":
        if any(len(set(case.values(name))) > 1 for name in PENALTIES):
            return None
        per_row = ()
    elif domain["params"] == "per-row":
        if not _fits_a_tensor(case):
            return None
        per_row = PENALTIES
    case = case.but(logits=logits, per_row=tuple(name for name in per_row if name in keywords))
    return case if _values_fit(case, domain) else None


def _values_fit(case: PenaltiesCase, domain: Mapping[str, str]) -> bool:
    if domain["rows"] == "non-empty" and not case.requests:
        return False
    array = case.logits.array
    largest = np.abs(array[array != -math.inf]).max(initial=0)
    if not np.isfinite(largest) or (domain["values"] == "ordinary" and largest > MAX_LOGIT):
        return False
    for request in set(case.requests):
        ordinary = LEAST_REPETITION <= request.repetition_penalty <= MOST_REPETITION
        if domain["repetition"] == "ordinary" and not ordinary:
            return False
        if domain["history"] == "short" and length(request.history) > SHORT_HISTORY:
            return False
        if domain["bias-tokens"] == "few" and len(request.logit_bias) > SHORT_BIAS:
            return False
        if case.logits.dtype == "float16" and length(request.output_tokens) > FLOAT16_OUTPUT:
            return False
    return True
