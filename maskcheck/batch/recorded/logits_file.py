"""Reads recorded logits a row at a time, from whatever their owner saved them in."""

import bisect
import fnmatch
import itertools
import math
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from maskcheck.batch.logits import MAX_WIDTH
from maskcheck.batch.recorded.array_files import Array, Named, arrays_in
from maskcheck.batch.recorded.not_logits import wrong_shape, wrong_values
from maskcheck.errors import CannotCheck

MASKED = -9000.0
"""No model gives so low a logit. A mask does: finfo.min, -1e9, or -1e4 rounded to bfloat16."""
_NUMBER = re.compile(r"(?<![^._/-])\d{1,9}(?![^._/-])")
"""A position, as in `scores.3` and `arr_3`. The 16 of `logits_bf16` is none."""
_FLOATS = ("float64", "float32", "float16", "bfloat16")
_SAMPLED_ROWS = 32
_MOST_SCANNED, _LEAST_ROW_COST = 2**30, 4096
"""In logits: what is looked through for padding in some seconds, and what any row counts as."""


class LogitsFile:
    """The rows of one or more arrays, numbered in the order in which they were saved."""

    def __init__(self, path: Path, arrays: Sequence[Array]) -> None:
        self.path, self._arrays = path, arrays
        counts = (math.prod(array.shape[:-1]) for array in arrays)
        self._starts = list(itertools.accumulate(counts, initial=0))
        self.count = self._starts[-1]
        dtypes = {array.dtype.replace("64", "32") for array in arrays}
        self.dtype = dtypes.pop() if len(dtypes) == 1 else "float32"
        self.width = arrays[0].shape[-1]
        self._is_padding: dict[int, bool] = {}
        """For each row that has been looked at."""
        self.remasked: set[int] = set()
        """The rows so far whose finite mask had to be replaced by -inf."""

    def _read(self, index: int) -> NDArray[np.float32]:
        which = bisect.bisect_right(self._starts, index) - 1
        array, within = self._arrays[which], index - self._starts[which]
        place = tuple(map(int, np.unravel_index(within, array.shape[:-1])))
        try:
            with np.errstate(over="ignore"):
                return array.read(place).astype(np.float32)
        except Exception as error:
            raise _damaged(self.path, error) from None

    def is_real(self, index: int) -> bool:
        """Padding has one value throughout, which no model gives."""
        if index not in self._is_padding:
            values = self._read(index)
            self._is_padding[index] = bool(values.min() == values.max() or np.isnan(values).all())
        return not self._is_padding[index]

    def row(self, index: int) -> tuple[float, ...]:
        values = self._read(index)
        for found, what in ((np.isnan(values), "NaN"), (values == np.inf, "+inf")):
            if found.any():
                raise CannotCheck(f"{self.path}: row {index} has {what} at token {found.argmax()}")
        return tuple(values.tolist())

    def spread(self, most: int) -> list[int]:
        """At most `most` real rows, from all over the file. Padding does not alter the choice,
        unless the file is too large to look through."""
        affordable = _MOST_SCANNED // max(self.width, _LEAST_ROW_COST)
        scanned = _evenly(range(self.count), max(most, affordable))
        return _evenly(list(filter(self.is_real, scanned)), most)

    def sample(self) -> list[NDArray[np.float32]]:
        """Enough rows to tell what the file holds."""
        return [self._read(index) for index in self.spread(_SAMPLED_ROWS)]

    @property
    def note(self) -> str:
        """How the file was read."""
        padding = sum(self._is_padding.values())
        up_to = "up to " if padding and len(self._is_padding) < self.count else ""
        parts = [f"{up_to}{_rows(self.count - padding)} with a vocabulary of {self.width:,}"]
        if len(self._arrays) > 1:
            parts.append(f"read {len(self._arrays):,} tensors as one")
        if padding:
            parts.append(f"skipped {_rows(padding)} of padding")
        if self.remasked:
            parts.append(f"read logits below {MASKED:g} as -inf in {_rows(len(self.remasked))}")
        return f"{self.path.name}: {', '.join(parts)}"


def _evenly(rows: Sequence[int], most: int) -> list[int]:
    taken = min(len(rows), max(1, most))
    return [rows[step * len(rows) // taken] for step in range(taken)]


def _rows(count: int) -> str:
    return f"{count:,} row" + ("" if count == 1 else "s")


def open_logits(path: Path, name: str | None) -> LogitsFile:
    """Open a file without holding it in memory. float64 is rounded to float32."""
    if not path.is_file():
        raise CannotCheck(f"there is no file {path}")
    try:
        found = arrays_in(path)
    except CannotCheck:
        raise
    except Exception as error:  # Each library has its own errors for a bad file.
        raise _damaged(path, error) from None
    chosen = _choose(path, found, name)
    with_rows = [(name, array) for name, array in chosen if array.shape and all(array.shape)]
    if not with_rows:
        shape = list(chosen[0][1].shape)
        raise CannotCheck(f"{path}: a tensor of shape {shape} has no row of logits")
    first_name, first = with_rows[0]
    for other_name, other in with_rows:
        if cause := wrong_shape(other.shape):
            raise CannotCheck(f"{path}: {cause}")
        if other.shape[-1] != first.shape[-1]:
            raise CannotCheck(
                f"{path}: the rows of {first_name} have {first.shape[-1]} tokens, but those of "
                f"{other_name} have {other.shape[-1]}; choose with --tensor"
            )
    if first.shape[-1] > MAX_WIDTH:
        raise CannotCheck(
            f"{path}: its rows have {first.shape[-1]} tokens; the limit is {MAX_WIDTH}"
        )
    file = LogitsFile(path, [array for _, array in with_rows])
    sample = file.sample()
    if not sample:
        raise CannotCheck(f"{path}: every row is padding, with one value throughout")
    if cause := wrong_values(np.stack(sample)):
        raise CannotCheck(f"{path}: {cause}")
    return file


def _damaged(path: Path, error: Exception) -> CannotCheck:
    cause = (str(error).strip().splitlines() or [type(error).__name__])[0][:200]
    return CannotCheck(f"{path}: it is cut short or damaged ({cause})")


def _choose(path: Path, found: Named, wanted: str | None) -> Named:
    """The floating-point arrays of one series: those whose names differ only in their numbers."""
    if not found:
        raise CannotCheck(f"{path}: it holds no tensor")
    chosen = found
    if wanted is not None and found[0][0]:  # A lone array has no name to hold against it.
        chosen = [one for one in found if one[0] == wanted]
        chosen = chosen or [one for one in found if _matches(one[0], wanted)]
    if not chosen:
        raise CannotCheck(f"{path}: it holds no tensor {wanted!r}; {_choices(found)}")
    floats = [(name, array) for name, array in chosen if array.dtype in _FLOATS]
    if not floats:
        dtype = chosen[0][1].dtype
        hint = " (token ids?)" if "int" in dtype else ""
        raise CannotCheck(f"{path}: it holds {dtype} values{hint}, and logits are floating point")
    if len({_series(name) for name, _ in floats}) > 1 and "*" not in (wanted or ""):
        raise CannotCheck(f"{path}: it holds several tensors; {_choices(floats)}")
    # safetensors keeps its names sorted as text, which puts step 10 before step 2.
    return sorted(floats, key=lambda one: [int(number) for number in _NUMBER.findall(one[0])])


def _matches(name: str, wanted: str) -> bool:
    """A pattern such as `*.logits`, or whole parts of the name, such as `logits`."""
    return fnmatch.fnmatchcase(name, wanted) or f".{wanted}." in f".{name}."


def _series(name: str) -> str:
    return _NUMBER.sub("*", name)


def _choices(arrays: Named) -> str:
    by_series: dict[str, list[str]] = {}
    for name, _ in arrays:
        by_series.setdefault(_series(name), []).append(name)
    listed = [names[0] if len(names) == 1 else f"'{series}'" for series, names in by_series.items()]
    return f"choose with --tensor from: {', '.join(listed[:20])}"
