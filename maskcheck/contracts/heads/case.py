"""The case of a fused head: a few distinct rows and tokens, repeated to any size."""

from __future__ import annotations

import dataclasses
import functools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray

from maskcheck.batch.axes.labels import IGNORED_LABEL
from maskcheck.batch.case import BatchCase
from maskcheck.batch.logits import MAX_CELLS, MAX_ROWS, MAX_WIDTH, Logits
from maskcheck.batch.manner import PLAIN, VIEWS
from maskcheck.batch.numbers import exact, rounded
from maskcheck.ranks.shards import Sharding, shard_width

Input = Literal["hidden", "weight", "bias"]
INPUTS: tuple[Input, ...] = ("hidden", "weight", "bias")
Outputs = Literal["both", "log-probs", "entropy"]

MAX_VALUE, MIN_TEMPERATURE = 1e4, 1e-3
"""The bound on any input, on a logit and on a scaled logit; and that on a temperature."""
_MOST_DISTINCT_PRODUCTS = 1 << 18
# Each is exact in every dtype. No power of two is a multiple of their number, so a chunk that
# takes another chunk's values is wrong. The zeros are rows that one term of the loss leaves out.
_LOG_PROB_UPSTREAM = (1.5, -0.5, 2.0, 0.75, -1.25, 1.0, -2.0, 0.25, 1.75, 0.0, -1.0)
_ENTROPY_UPSTREAM = (-0.75, 2.0, 1.25, -1.5, 0.5, 1.75, 1.0, -2.0, 0.0, 1.5, 0.25)


@dataclass(frozen=True)
class Loss:
    """What is differentiated, and with respect to what."""

    outputs: Outputs = "both"
    """Those that feed it. A head that returns no entropy always has its log-probs taken."""
    rows: tuple[int, ...] | None = None
    """If given, the other rows are masked out of it. Sums of few terms have narrow bands."""
    plain_sum: bool = False
    """It is `result.sum()`, whose upstream gradient is one number with a stride of 0."""
    frozen: tuple[Input, ...] = ()
    """The inputs that require no gradient, as the weight under LoRA."""

    def __post_init__(self) -> None:
        if self.plain_sum and self.rows is not None:
            raise ValueError("a plain sum is over all rows")


@dataclass(frozen=True)
class HeadCase(BatchCase):
    PARAMETERS: ClassVar[Mapping[str, float]] = {"temperature": 1.0}

    hidden: Logits
    """The distinct rows, with the dtype of every input. Row i of the batch is the distinct row i
    modulo their number."""
    weight: tuple[tuple[float, ...], ...]
    """The distinct rows of the weight."""
    tokens: tuple[int, ...]
    """One for each distinct row of the batch."""
    temperature: float | tuple[float, ...] = 1.0
    """A number is passed as a Python scalar, and a tuple as a tensor with a value for each row."""
    bias: tuple[float, ...] | None = None
    """One for each distinct row of the weight."""
    repeated_to: int | None = None
    """The rows of the batch, if not just the distinct ones."""
    vocab_size: int | None = None
    """The rows of the weight, if not just the distinct ones, which then repeat in turn."""
    singles: tuple[int, ...] = ()
    """The last distinct rows of the weight do not repeat: they belong to these tokens alone."""
    spread_to: int | None = None
    """The width, if the columns are spread out evenly, with columns of zeros between them."""
    sequences: int = 0
    """Above 0, the hidden states are passed as `[sequences, positions, width]`."""
    sliced: bool = False
    """The sequences are a view that leaves out a last position, as `hidden[:, :-1]` is."""
    transposed: bool = False
    """The weight is a view of a `[width, vocab]` tensor."""
    loss: Loss = Loss()
    sharding: Sharding | None = None
    """Its padding is rows of the weight, and entries of the bias."""

    def __post_init__(self) -> None:
        self._check_lengths()
        self._check_sizes()
        padding = self.sharding.padding_holds if self.sharding else 0.0
        arrays = (self.hidden.array, self.distinct_weight, self.distinct_bias, np.array(padding))
        if not all((np.abs(array) <= MAX_VALUE).all() for array in arrays):
            raise ValueError(f"every input should be a number within {MAX_VALUE:g} of 0")
        if not all(MIN_TEMPERATURE <= one < 1e38 for one in self.temperatures):
            raise ValueError(f"temperature should be finite, and at least {MIN_TEMPERATURE}")
        if not all(0 <= token < self.vocab or token == IGNORED_LABEL for token in self.tokens):
            raise ValueError(f"a token should be below {self.vocab}, or {IGNORED_LABEL}")
        if not all(0 <= row < self.rows for row in self.loss.rows or ()):
            raise ValueError(f"the rows of the loss should be below {self.rows}")

    def _check_lengths(self) -> None:
        if not self.distinct or len(self.weight) <= len(self.singles):
            raise ValueError("it needs a hidden row, and a row of the weight that is no single")
        if not len(self.tokens) == len(self.temperatures) == self.distinct:
            raise ValueError(f"tokens and temperature should be given for {self.distinct} rows")
        if any(len(row) != self.hidden.width for row in self.weight):
            raise ValueError(f"every row of the weight should have {self.hidden.width} values")
        if self.bias is not None and len(self.bias) != len(self.weight):
            raise ValueError(f"bias should have {len(self.weight)} values")
        if self.sequences < 0 or self.rows % max(self.sequences, 1):
            raise ValueError(f"sequences should be 0, or divide the {self.rows} rows")
        if self.sliced and not self.sequences:
            raise ValueError("only sequences can be sliced")

    def _check_sizes(self) -> None:
        spare = self.sharding.spare_columns if self.sharding else 0
        if not (0 <= self.rows <= MAX_ROWS and 0 < self.vocab <= self.vocab + spare <= MAX_WIDTH):
            raise ValueError(f"it may have {MAX_ROWS} rows, and from 1 to {MAX_WIDTH} tokens")
        if self.width < self.hidden.width or self.hidden.is_far:
            raise ValueError("spread_to should not be below the width, nor the rows far apart")
        if len({token for token in self.singles if 0 <= token < self.vocab}) < len(self.singles):
            raise ValueError(f"singles should be different tokens below {self.vocab}")
        rows, vocab = self.rows + self.sequences, self.vocab + spare
        cells = max(rows * vocab, rows * (self.width + self.hidden.gap), vocab * self.width)
        if cells > MAX_CELLS or self._distinct_products > _MOST_DISTINCT_PRODUCTS:
            raise ValueError("it would take too much memory, or too long to judge")

    @property
    def logits(self) -> Logits:
        """To the shared axes, the hidden states are the batch."""
        return self.hidden

    def but(self, **changes: Any) -> HeadCase:
        if "logits" in changes:
            changes["hidden"] = changes.pop("logits")
        return dataclasses.replace(self, **changes)

    def with_loss(self, **changes: Any) -> HeadCase:
        return self.but(loss=dataclasses.replace(self.loss, **changes))

    def __getstate__(self) -> dict[str, object]:
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}

    @property
    def distinct(self) -> int:
        return len(self.hidden.rows)

    @property
    def rows(self) -> int:
        return self.distinct if self.repeated_to is None else self.repeated_to

    @property
    def vocab(self) -> int:
        return len(self.weight) if self.vocab_size is None else self.vocab_size

    @property
    def width(self) -> int:
        return self.hidden.width if self.spread_to is None else self.spread_to

    @property
    def shape(self) -> tuple[int, ...]:
        """That of each result."""
        return (self.sequences, self.rows // self.sequences) if self.sequences else (self.rows,)

    @property
    def temperatures(self) -> tuple[float, ...]:
        given = self.temperature
        return given if isinstance(given, tuple) else (given,) * self.distinct

    @property
    def trained(self) -> tuple[Input, ...]:
        """The inputs that require a gradient."""
        given = INPUTS[:2] if self.bias is None else INPUTS
        return tuple(name for name in given if name not in self.loss.frozen)

    @property
    def order(self) -> NDArray[np.intp]:
        """For each row of the batch, the distinct row that it is."""
        return np.arange(self.rows) % self.distinct

    @functools.cached_property
    def token_order(self) -> NDArray[np.intp]:
        """For each token, the distinct row of the weight that it has."""
        repeating = len(self.weight) - len(self.singles)
        order = np.arange(self.vocab) % repeating
        order[list(self.singles)] = np.arange(repeating, len(self.weight))
        return order

    @functools.cached_property
    def distinct_weight(self) -> NDArray[np.float32]:
        return rounded(self.weight, self.hidden.dtype)

    @functools.cached_property
    def distinct_bias(self) -> NDArray[np.float32]:
        return rounded(self.bias or (0.0,) * len(self.weight), self.hidden.dtype)

    @property
    def distinct_logits(self) -> NDArray[np.float64]:
        return self.hidden.array.astype(np.float64) @ self.distinct_weight.T + self.distinct_bias

    def spread(self, columns: NDArray[Any]) -> NDArray[Any]:
        """`[n, distinct columns]` as `[n, width]`. The last column is never one of zeros."""
        count = self.hidden.width
        if self.width == count:
            return columns
        wide = np.zeros((len(columns), self.width), columns.dtype)
        from_the_end = np.arange(count)[::-1] * (self.width - 1) // max(count - 1, 1)
        wide[:, -1 - from_the_end] = columns
        return wide

    def upstream(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The gradient that comes back to each row's log-prob, and to its entropy."""
        both = np.array([_LOG_PROB_UPSTREAM, _ENTROPY_UPSTREAM])
        if self.loss.plain_sum:
            return np.ones(self.rows), np.ones(self.rows)
        fed = np.arange(self.rows) if self.loss.rows is None else np.array(self.loss.rows, np.intp)
        upstream = np.zeros((2, self.rows))
        upstream[:, fed] = both[:, np.arange(len(fed)) % both.shape[1]]
        upstream[1, np.array(self.tokens)[self.order] == IGNORED_LABEL] = 0
        return upstream[0], upstream[1]

    def shard(self, rank: int, ranks: int) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """One rank's rows of the weight and of the bias."""
        sharding = self.sharding or Sharding()
        size = shard_width(self.vocab + sharding.spare_columns, ranks)
        own = self.token_order[rank * size : (rank + 1) * size]
        padding = exact(sharding.padding_holds, self.hidden.dtype)
        weight = np.full((size, self.hidden.width), padding, np.float32)
        bias = np.full(size, padding, np.float32)
        weight[: len(own)], bias[: len(own)] = self.distinct_weight[own], self.distinct_bias[own]
        return self.spread(weight), bias

    def tensors(self, device: str = "cpu") -> tuple[Any, Any, Any, dict[str, Any]]:
        """`hidden`, the whole `weight` and `tokens` as contiguous tensors, and the keywords."""
        import torch

        def tensor(values: Any, dtype: str = self.hidden.dtype) -> torch.Tensor:
            return torch.tensor(values).to(device, getattr(torch, dtype))

        order, temperature = self.order.reshape(self.shape), self.temperature
        weight, bias = self.but(sharding=None).shard(0, 1)
        keywords = {"temperature": temperature, "bias": None if self.bias is None else tensor(bias)}
        if isinstance(temperature, tuple):
            keywords["temperature"] = tensor(np.array(temperature)[order], "float32")
        hidden = tensor(self.spread(self.hidden.array)[order])
        return hidden, tensor(weight), tensor(np.array(self.tokens)[order], "int64"), keywords

    @property
    def _distinct_products(self) -> int:
        """About how many terms the oracle adds up for one gradient."""
        period = 1 if self.rows <= self.distinct else len(_LOG_PROB_UPSTREAM)
        tokens = len(self.weight) + min(self.distinct, self.vocab)
        return min(self.rows, self.distinct * period) * tokens * self.hidden.width

    @property
    def cost(self) -> int:
        cells = self.rows * self.vocab + (self.rows + self.vocab) * self.width
        return 1 + self.rows // 200 + cells // 20_000 + self._distinct_products // 2000

    @property
    def reads_parameters(self) -> bool:
        """A temperature does nothing to a row of equal logits."""
        logits = self.distinct_logits[:, np.unique(self.token_order)]
        return self.rows > 0 and bool(np.ptp(logits, axis=1).any())

    def contiguous(self) -> HeadCase:
        if self.manner == VIEWS:
            return self.but(manner=PLAIN).contiguous()
        if not (self.hidden.gap or self.sliced or self.transposed or self.loss.plain_sum):
            return self
        plain = self.but(hidden=self.hidden.but(gap=0), sliced=False, transposed=False)
        return plain.with_loss(plain_sum=False)

    def with_rows(self, rows: Sequence[int]) -> HeadCase:
        """Only these distinct rows. A batch that repeats them keeps its size."""
        changes: dict[str, Any] = {"hidden": self.hidden.with_rows(rows)}
        for name in ("tokens", "temperature"):
            if isinstance(value := getattr(self, name), tuple):
                changes[name] = tuple(value[row] for row in rows)
        if self.repeated_to is None:
            changes["sequences"] = math.gcd(self.sequences, len(rows)) if self.sequences else 0
            changes["loss"] = dataclasses.replace(self.loss, rows=None)
        return self.but(**changes)
