"""The case of log-probs and entropy, whole or sharded: a few distinct rows, repeated as a batch."""

from __future__ import annotations

import dataclasses
import functools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from maskcheck.batch.axes.labels import IGNORED_LABEL
from maskcheck.batch.case import BatchCase
from maskcheck.batch.logits import MAX_CELLS, MAX_ROWS, MAX_WIDTH, Logits, gap_fits
from maskcheck.batch.numbers import exact, excerpt, number
from maskcheck.ranks.shards import Sharding, columns_of, shard_width, show_sharding

MAX_SCALED, MIN_TEMPERATURE = 1e4, 1e-3
"""The ordinary domain's bounds on |logit / temperature|, and on a temperature other than 0."""
UPSTREAM = (1.5, -0.5, 2.0, 0.75, -1.25, 0.0, 1.0, -2.0, 0.25, 1.75, -1.0)
"""The gradient that comes back for each row, in turn. Each is exact in every dtype, and no power
of two is a multiple of their number, so a chunk that takes another chunk's values is wrong."""


@dataclass(frozen=True)
class Kind:
    """Which of the four contracts a case is for."""

    with_tokens: bool
    """Log-probs, and not entropy."""
    sharded: bool

    @property
    def keywords(self) -> tuple[str, ...]:
        of_ranks = ("real_vocab_size", "tp_group") if self.sharded else ()
        return (*of_ranks, "temperature", "keep_mask")

    @property
    def filters(self) -> tuple[str, ...]:
        """The further keywords of a target that makes the sampler's cut itself."""
        return ("top_k", "top_p") if self.with_tokens else ()


@dataclass(frozen=True)
class Keep:
    """One row of a keep mask: the tokens from `start` to `stop` whose logit reaches `floor`."""

    floor: float = -math.inf
    start: int = 0
    stop: int | None = None
    dropped: tuple[int, ...] = ()
    """Tokens that are left out all the same."""

    def __post_init__(self) -> None:
        if math.isnan(self.floor) or min((self.start, self.stop or 0, *self.dropped)) < 0:
            raise ValueError("a keep mask needs a floor that is a number, and no negative token")

    def mask(self, logits: NDArray[np.float32]) -> NDArray[np.bool_]:
        kept = np.zeros(len(logits), np.bool_)
        kept[self.start : self.stop] = logits[self.start : self.stop] >= self.floor
        kept[[token for token in self.dropped if token < len(logits)]] = False
        return kept


@dataclass(frozen=True)
class SoftmaxCase(BatchCase):
    """`tokens`, `keep` and a tuple of temperatures have one item for each distinct row."""

    PARAMETERS: ClassVar[Mapping[str, float]] = {"temperature": 1.0}

    logits: Logits
    """The distinct rows. Row i of the batch is the distinct row i modulo their number."""
    tokens: tuple[int, ...] | None = None
    """None for entropy."""
    temperature: float | tuple[float, ...] = 1.0
    """A number is passed as a Python scalar, and a tuple as a tensor with a value for each row."""
    keep: tuple[Keep, ...] | None = None
    repeated_to: int | None = None
    """The rows of the batch, if not just the distinct ones."""
    sequences: int = 0
    """Above 0, the logits are passed as `[sequences, positions, vocab]`."""
    sliced: bool = False
    """The sequences are a view that leaves out a last position, as `logits[:, :-1]` is."""
    sharding: Sharding | None = None
    summed: bool = False
    """The loss is the result's sum, so the upstream gradient is a 1 with a stride of 0."""
    top_k: int | None = None
    top_p: float | None = None
    """The two filters cut what the keep mask leaves of every row, after the temperature."""

    def __post_init__(self) -> None:
        for name in ("tokens", "temperature", "keep"):
            value = getattr(self, name)
            if isinstance(value, tuple) and len(value) != self.distinct:
                raise ValueError(f"{name} should have a value for each of {self.distinct} rows")
        if not self.distinct or not 0 <= self.rows <= MAX_ROWS:
            raise ValueError(f"it needs a distinct row, and may be repeated to {MAX_ROWS} rows")
        spare = self.sharding.spare_columns if self.sharding else 0
        stored = (self.rows + self.sliced * self.sequences, self.logits.width + spare)
        if not 0 <= spare <= MAX_WIDTH or not gap_fits(*stored, self.logits.gap):
            raise ValueError(f"it would expand past {MAX_CELLS} logits")
        if self.sequences < 0 or self.rows % max(self.sequences, 1):
            raise ValueError(f"sequences should be 0, or divide the {self.rows} rows")
        if self.sliced and not self.sequences:
            raise ValueError("only sequences can be sliced")
        if not all(0 <= temperature < 1e38 for temperature in self.temperatures):
            raise ValueError("temperature should be finite and not negative")
        if not all(0 <= t < self.logits.width or t == IGNORED_LABEL for t in self.tokens or ()):
            raise ValueError(f"a token should be below {self.logits.width}, or {IGNORED_LABEL}")
        if self.top_k is not None and self.top_k < 1:
            raise ValueError("top_k should be at least 1")
        if self.top_p is not None and not 0 < self.top_p < 1:
            raise ValueError("top_p should be above 0 and below 1")

    @property
    def is_filtered(self) -> bool:
        return self.top_k is not None or self.top_p is not None

    @property
    def kind(self) -> Kind:
        return Kind(self.tokens is not None, self.sharding is not None)

    @property
    def distinct(self) -> int:
        return len(self.logits.rows)

    @property
    def rows(self) -> int:
        return self.distinct if self.repeated_to is None else self.repeated_to

    @property
    def shape(self) -> tuple[int, ...]:
        """That of the result."""
        return (self.sequences, self.rows // self.sequences) if self.sequences else (self.rows,)

    @property
    def order(self) -> NDArray[np.intp]:
        """For each row of the batch, the distinct row that it is."""
        return np.arange(self.rows) % self.distinct

    @property
    def upstream(self) -> NDArray[np.float64]:
        return np.ones(self.rows) if self.summed else np.resize(np.array(UPSTREAM), self.rows)

    @property
    def temperatures(self) -> tuple[float, ...]:
        given = self.temperature
        return given if isinstance(given, tuple) else (given,) * self.distinct

    @functools.cached_property
    def mask(self) -> NDArray[np.bool_]:
        """The keep mask of the distinct rows."""
        if self.keep is None:
            return np.ones(self.logits.array.shape, np.bool_)
        return np.stack([k.mask(row) for k, row in zip(self.keep, self.logits.array, strict=True)])

    @functools.cached_property
    def live(self) -> NDArray[np.bool_]:
        """The tokens of the distinct rows that are kept and finite."""
        return self.mask & np.isfinite(self.logits.array)

    def __getstate__(self) -> dict[str, object]:
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}

    @property
    def cost(self) -> int:
        return 1 + self.rows // 100 + (self.rows + 3 * self.distinct) * self.logits.width // 20_000

    def contiguous(self) -> SoftmaxCase:
        if not (self.logits.gap or self.sliced or self.summed):
            return self
        return self.but(logits=self.logits.but(gap=0), sliced=False, summed=False)

    def with_rows(self, rows: Sequence[int]) -> SoftmaxCase:
        """Only these distinct rows. A batch that repeats them keeps its size."""
        changes: dict[str, Any] = {"logits": self.logits.with_rows(rows)}
        for name in ("tokens", "temperature", "keep"):
            if isinstance(value := getattr(self, name), tuple):
                changes[name] = tuple(value[row] for row in rows)
        if self.repeated_to is None:
            changes["sequences"] = math.gcd(self.sequences, len(rows)) if self.sequences else 0
        return self.but(**changes)

    def tensors(self, device: str = "cpu") -> tuple[Any, dict[str, Any]]:
        """The whole batch as a contiguous torch tensor, and the other arguments by name."""
        import torch

        def per_row(items: Any, dtype: torch.dtype) -> torch.Tensor:
            return torch.tensor(np.asarray(items)[self.order.reshape(self.shape)]).to(device, dtype)

        others: dict[str, Any] = {"temperature": self.temperature, "keep_mask": None}
        if isinstance(self.temperature, tuple):
            others["temperature"] = per_row(self.temperature, torch.float32)
        if self.keep is not None:
            others["keep_mask"] = per_row(self.mask, torch.bool)
        if self.tokens is not None:
            others["tokens"] = per_row(self.tokens, torch.int64)
        if self.is_filtered:
            others |= {"top_k": self.top_k, "top_p": self.top_p}
        return per_row(self.logits.array, getattr(torch, self.logits.dtype)), others

    def shard_width(self, ranks: int) -> int:
        spare = self.sharding.spare_columns if self.sharding else 0
        return shard_width(self.logits.width + spare, ranks)

    def shard(self, rank: int, ranks: int) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
        """One rank's columns of the distinct rows, and of their mask, which keeps the padding."""
        width = self.shard_width(ranks)
        padding = exact(self.sharding.padding_holds if self.sharding else 0, self.logits.dtype)
        logits = columns_of(rank, width, self.logits.array, padding)
        return logits, columns_of(rank, width, self.mask, True)

    def show(self) -> Iterator[str]:
        parts = [self.logits.show()]
        if self.tokens is not None:
            parts.append(f"tokens {excerpt(self.tokens)}")
        if isinstance(self.temperature, tuple):
            parts.append(f"temperature tensor({excerpt(self.temperature, 6)})")
        elif self.temperature != 1:
            parts.append(f"temperature {number(self.temperature)}")
        if self.keep is not None and self.mask.size <= 48:
            parts.append(f"keep_mask {self.mask.astype(int).tolist()}")
        elif self.keep is not None:
            parts.append(f"keep_mask keeps {excerpt(self.mask.sum(axis=1).tolist(), 6)} tokens")
        filters = {"top_k": self.top_k, "top_p": self.top_p}
        parts += [f"{name} {number(value)}" for name, value in filters.items() if value]
        yield "  ".join(parts)
        if layout := list(self._layout()):
            yield "  ".join(layout)

    def _layout(self) -> Iterator[str]:
        if self.rows != self.distinct:
            yield f"repeated to {self.rows} rows" if self.rows else "passed as an empty batch"
        if self.sequences:
            view = ", a view that leaves out a last position" if self.sliced else ""
            yield f"shape {[*self.shape, self.logits.width]}{view}"
        if self.summed:
            yield "backward pass from .sum(), so the upstream gradient has stride 0"
        if sharding := self.sharding:
            yield from show_sharding(sharding.spare_columns, sharding.padding_holds, sharding.group)
