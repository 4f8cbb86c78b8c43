"""Checks the arguments of the keep masks, and brings every form of a parameter to one."""

from __future__ import annotations

import functools
import numbers
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias, cast

import numpy as np
import torch
from numpy.typing import NDArray

Parameter: TypeAlias = float | Sequence[float] | torch.Tensor
Array: TypeAlias = NDArray[Any]

DTYPES = (torch.float32, torch.float16, torch.bfloat16)
LARGEST_VOCAB = 1 << 24
GREEDY_BELOW = float(np.float32(1e-5))
_FLOAT32_MAX = float(np.finfo(np.float32).max)
_FLOAT32_TINY = float(np.finfo(np.float32).tiny)

# NaN fails every one of these tests.
_RANGES = {
    "temperature": ("finite in float32", lambda v: abs(v) <= _FLOAT32_MAX),
    "top_k": ("a whole number", lambda v: np.floor(v) == v),
    "top_p": ("in (0, 1]", lambda v: (v > 0) & (v <= 1)),
    "min_p": ("in [0, 1]", lambda v: (v >= 0) & (v <= 1)),
}
_SCALARS = (float, type(None), int)
OFF = {"top_k": 0, "top_p": 1.0, "min_p": 0.0}


@dataclass(frozen=True)
class Filters:
    """One value per row, on the host. A greedy row has every filter off."""

    vocab: int
    temperature: Array
    top_k: Array
    """0 is off."""
    top_p: Array
    min_p: Array
    greedy: Array

    @functools.cached_property
    def table(self) -> torch.Tensor:
        """`[rows, 4]` float64. One address is quicker to hand to a kernel than four arrays.

        Here a greedy row has a temperature of 0.
        """
        columns = [self.temperature * ~self.greedy, self.top_k, self.top_p, self.min_p]
        return torch.from_numpy(np.stack(columns, 1))

    def __getitem__(self, rows: slice | Array) -> Filters:
        columns = (self.temperature, self.top_k, self.top_p, self.min_p, self.greedy)
        return Filters(self.vocab, *(column[rows] for column in columns))


def describe(value: object) -> str:
    if isinstance(value, torch.Tensor):
        return f"a {value.dtype} tensor of shape {list(value.shape)}"
    return type(value).__name__


def check_logits(name: str, logits: torch.Tensor) -> None:
    if not isinstance(logits, torch.Tensor) or logits.dim() != 2 or logits.dtype not in DTYPES:
        raise ValueError(
            f"{name} must be a float32, float16 or bfloat16 tensor of shape [rows, vocab], "
            f"got {describe(logits)}"
        )


def check_vocab(vocab: int) -> None:
    # Counts of tokens travel as float32, and weights need the bits that a larger sum would take.
    if vocab > LARGEST_VOCAB:
        raise ValueError(f"the vocabulary must be at most {LARGEST_VOCAB} tokens, got {vocab}")


def whole_number(name: str, value: object, *, least: int) -> int:
    if type(value) in (int, torch.SymInt) and cast(int, value) >= least:
        return cast(int, value)  # `int()` would tie a compiled graph to this one value.
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < least:
        raise ValueError(f"{name} must be an integer of at least {least}, got {value!r}")
    return int(value)


def check_length(name: str, shape: Sequence[int], rows: int) -> None:
    # Sizes are compared one by one, because torch.compile may hold them as symbols.
    is_column = len(shape) == 1 or (len(shape) == 2 and shape[1] == 1)
    if len(shape) and not (is_column and (shape[0] == rows or shape[0] == 1)):
        raise ValueError(
            f"{name} must hold 1 value or one for each of the {rows} rows, got shape {list(shape)}"
        )


def on_host(name: str, value: Parameter | None, rows: int) -> Array:
    """A parameter as one float64 per row."""
    given: Any = OFF.get(name) if value is None else value
    if isinstance(given, torch.Tensor):
        given = given.detach().cpu()
        given = (given.double() if given.is_floating_point() else given).numpy()
    elif type(given) is int:
        given = float(min(max(given, -(2**200)), 2**200))
    try:
        array = np.asarray(given)
    except (TypeError, ValueError, RuntimeError):
        array = np.asarray(None)
    if array.dtype.kind not in "iuf":
        raise ValueError(f"{name} must be a number or one number per row, got {value!r:.80}")
    check_length(name, array.shape, rows)
    values = np.empty(rows)
    values[:] = array.reshape(-1)
    return values


def check_range(name: str, values: Array) -> None:
    wanted, test = _RANGES[name]
    good = test(values)  # type: ignore[no-untyped-call]
    if not good.all():
        raise ValueError(f"{name} must be {wanted}, got {values[~good][0]}")


def are_scalars(*values: object) -> bool:
    for value in values:  # noqa: SIM110 (a generator takes longer than the test)
        if type(value) not in _SCALARS:
            return False
    return True


def read_filters(
    given: dict[str, Parameter | None], rows: int, vocab: int, active: Array | None = None
) -> Filters:
    """The filters of the active rows. The values of other rows may be anything."""
    if active is None and are_scalars(*given.values()):
        return _scalar_filters(rows, vocab, *given.values())
    return _filters(given, rows, vocab, active)


@functools.lru_cache(maxsize=16)
def _scalar_filters(rows: int, vocab: int, *values: float | None) -> Filters:
    """A decoding loop passes the same few numbers at every step."""
    return _filters(dict(zip(_RANGES, values, strict=True)), rows, vocab, None)


def _filters(
    given: dict[str, Parameter | None], rows: int, vocab: int, active: Array | None
) -> Filters:
    values = {name: on_host(name, value, rows) for name, value in given.items()}
    if active is not None:
        values = {name: value[active] for name, value in values.items()}
    for name, value in values.items():
        check_range(name, value)
    # Rounding to float32 makes 0.9 and tensor(0.9) the same parameter.
    temperature, top_p, min_p = (
        values[name].astype(np.float32).astype(np.float64)
        for name in ("temperature", "top_p", "min_p")
    )
    top_p = top_p.clip(min=_FLOAT32_TINY)  # One that rounded to 0 is still valid.
    top_k = values["top_k"]
    greedy = temperature < GREEDY_BELOW
    top_k[greedy | (top_k < 0) | (top_k >= vocab)] = 0
    temperature[greedy], top_p[greedy], min_p[greedy] = 1, 1, 0
    return Filters(vocab, temperature, top_k.astype(np.int64), top_p, min_p, greedy)
