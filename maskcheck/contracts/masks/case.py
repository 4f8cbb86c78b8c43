"""The cases of keep masks: logits and sampling parameters, whole or split across ranks."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray

from maskcheck.batch.axes import PARAMS
from maskcheck.batch.case import BatchCase
from maskcheck.batch.logits import MAX_CELLS, MAX_WIDTH, Logits
from maskcheck.batch.numbers import excerpt, number, rounded
from maskcheck.oracle.keep_mask import Params
from maskcheck.ranks.shards import Group, columns_of, shard_width, show_sharding

Mask = NDArray[np.bool_]
Spoiled = Literal["temperature", "top_k", "top_p", "min_p", "chunk_size", "real_vocab_size"]

FILTERS = ("top_k", "top_p", "min_p")
PARAMETERS = ("temperature", *FILTERS)
SHARDED_KEYWORDS = ("real_vocab_size", "tp_group", *PARAMETERS, "active_rows", "chunk_size")
MAX_SPREAD = 70.0
"""A token this far below the top, after scaling, has a normal float32 probability in any row."""
_RULES: tuple[tuple[str, Callable[[float], bool], str], ...] = (
    ("temperature", lambda t: 0 <= t < 1e38, "finite and not negative"),
    ("top_k", lambda k: abs(k) < 2**31, "within int32"),
    ("top_p", lambda p: p == 0 or 1e-44 < p <= 1, "in [0, 1]"),
    ("min_p", lambda p: 0 <= p <= 1, "in [0, 1]"),
)
_OFF = {"temperature": 1.0, "top_p": 1.0, "min_p": 0.0}


def is_off(name: str, value: float | None, width: int) -> bool:
    """top_k has many spellings of "off": 0, a negative number, or the width and above."""
    if value is None:
        return True
    return not 0 < value < width if name == "top_k" else value == _OFF[name]


@dataclass(frozen=True)
class KeepMaskCase(BatchCase):
    PARAMETERS: ClassVar[Mapping[str, float | None]] = {"temperature": 1.0} | dict.fromkeys(FILTERS)

    logits: Logits
    temperature: float | tuple[float, ...] = 1.0
    top_k: int | tuple[int, ...] | None = None
    top_p: float | tuple[float, ...] | None = None
    min_p: float | tuple[float, ...] | None = None
    top_k_dtype: Literal["int64", "int32"] = "int64"

    def __post_init__(self) -> None:
        for name, fits, rule in _RULES:
            if self.given(name) is None:
                continue
            values = self.values(name)
            if len(values) not in (1, self.rows):
                raise ValueError(f"{name} should have 1 value, or one for each of {self.rows} rows")
            if not all(map(fits, values)):
                raise ValueError(f"{name} should be {rule}")

    def off(self, name: str) -> float:
        return self.logits.width if name == "top_k" else _OFF[name]

    def is_on(self, name: str) -> bool:
        return not all(is_off(name, value, self.logits.width) for value in self.values(name))

    @property
    def reads_parameters(self) -> bool:
        is_greedy = 0 in self.values("temperature") or set(self.values("top_k")) == {1}
        return super().reads_parameters and not is_greedy

    def params(self, row: int) -> Params:
        return Params(*[self.at(name, row) for name in PARAMETERS])

    @property
    def scales(self) -> NDArray[np.float64]:
        """A column of what each row is divided by. A greedy row is left as it is."""
        scales = [self.at("temperature", row) or 1.0 for row in range(self.rows)]
        return np.array(scales, np.float64).reshape(-1, 1)

    @property
    def underflows(self) -> bool:
        """Whether a finite logit is so far below the top that its probability may be 0."""
        array = self.logits.array.astype(np.float64)
        spread = array.max(axis=1) - np.where(np.isfinite(array), array, np.inf).min(axis=1)
        return bool((spread > MAX_SPREAD * self.scales[:, 0]).any())

    def tensors(self, device: str = "cpu") -> tuple[Any, dict[str, Any]]:
        """The logits as a contiguous torch tensor, and the keyword arguments."""
        return self.logits.tensor(device), self.keywords(device)

    def keywords(self, device: str) -> dict[str, Any]:
        dtypes = dict.fromkeys(PARAMETERS, "float32") | {"top_k": self.top_k_dtype}
        return {name: PARAMS.give(self.given(name), device, dtypes[name]) for name in PARAMETERS}

    def show(self) -> str:
        parts = [self.logits.show()]
        for name, unset in self.PARAMETERS.items():
            given = self.given(name)
            if isinstance(given, tuple):
                narrow = ", int32" if name == "top_k" and self.top_k_dtype == "int32" else ""
                parts.append(f"{name} tensor({excerpt(given, 6)}{narrow})")
            elif given != unset:
                parts.append(f"{name} {number(given)}")
        return "  ".join(parts)


@dataclass(frozen=True)
class ShardedCase:
    whole: KeepMaskCase
    """The real columns of every row, and the parameters."""
    chunk_size: int = 32
    active_rows: tuple[bool, ...] | None = None
    spare_columns: int = 0
    """The least padding. More is added to give every rank the same width."""
    padding_holds: float = 0.0
    inactive_rows_hold: float | None = None
    """None leaves them their own logits."""
    group: Group = "default"
    params_on_host: bool = False
    spoiled: Spoiled | None = None
    """An argument that is made invalid, and must be refused."""
    spoiled_by: Literal[1, -1] = 1

    def __post_init__(self) -> None:
        spare, rows = self.spare_columns, self.whole.rows
        if not 0 <= spare <= MAX_WIDTH or rows * spare > MAX_CELLS:
            raise ValueError(f"the padding would expand past {MAX_CELLS} logits")
        if self.chunk_size < 1:
            raise ValueError("chunk_size should be at least 1")
        if self.active_rows is not None and len(self.active_rows) != rows:
            raise ValueError(f"active_rows should have {rows} values")

    def but(self, **changes: Any) -> ShardedCase:
        return dataclasses.replace(self, **changes)

    @property
    def active(self) -> list[int]:
        return [i for i in range(self.whole.rows) if not self.active_rows or self.active_rows[i]]

    def shard_width(self, ranks: int) -> int:
        return shard_width(self.whole.logits.width + self.spare_columns, ranks)

    def shard(self, rank: int, ranks: int) -> NDArray[np.float32]:
        """The logits that one rank of the group holds."""
        logits = self.whole.logits
        whole = logits.array.astype(np.float64)
        shard = columns_of(rank, self.shard_width(ranks), whole, self.padding_holds)
        if self.active_rows and self.inactive_rows_hold is not None:
            shard[~np.array(self.active_rows)] = self.inactive_rows_hold
        return rounded(shard, logits.dtype)

    def show(self) -> Iterator[str]:
        yield self.whole.show()
        parts = [f"chunk_size {self.chunk_size}"]
        if self.active_rows is not None:
            parts.append(f"active_rows {excerpt(self.active_rows)}")
        if self.inactive_rows_hold is not None:
            parts.append(f"inactive rows hold {number(self.inactive_rows_hold)}")
        parts += show_sharding(self.spare_columns, self.padding_holds, self.group)
        if self.params_on_host:
            parts.append("parameters on the host")
        yield "  ".join(parts)
        if self.spoiled:
            wrong = {"chunk_size": "below 1", "real_vocab_size": "one more than the shards hold"}
            yield f"but {self.spoiled} is {wrong.get(self.spoiled, 'a tensor of the wrong length')}"
