"""Checks that the arrays belong together, and pairs the two sides token by token."""

import dataclasses
import enum
import functools
from dataclasses import dataclass

import numpy as np

from maskcheck.errors import CannotCheck
from maskcheck.gap.names import Arrays
from maskcheck.gap.rows import Bools, Floats, Ints, Rows

IMPOSSIBLE = -9999.0
"""At or below this, a log-prob stands for probability 0. vLLM's server writes it for -inf."""
_MOST_ABOVE_ZERO = 1e-3
"""A fused kernel may round the log-prob of a certain token up, but by less than this."""
_FILLERS = (0, 1, -1, -100)
_FAR_APART = 2.0
"""In nats. Top-p gives true zeros too, but to tokens that the other side also finds likely."""


class Side(enum.Enum):
    ROLLOUT = "rollout"
    TRAINER = "trainer"

    @property
    def other(self) -> "Side":
        return Side.TRAINER if self is Side.ROLLOUT else Side.ROLLOUT

    def __str__(self) -> str:
        return f"the {self.value}"


@dataclass(frozen=True)
class Batch:
    """`rollout`, `trainer`, `row`, `column` and `tokens` have an entry for each counted token."""

    rollout: Floats
    trainer: Floats
    row: Ints
    column: Ints
    tokens: Ints | None
    arrays: Arrays
    """As they were saved, with their padding."""
    notes: tuple[str, ...]

    def side(self, side: Side) -> Floats:
        return self.rollout if side is Side.ROLLOUT else self.trainer

    def saved(self, side: Side) -> Rows:
        return self.arrays.rollout if side is Side.ROLLOUT else self.arrays.trainer

    def lost(self, side: Side) -> Bools:
        """The tokens to which that side gives probability 0, or NaN."""
        return ~(self.side(side) > IMPOSSIBLE)

    @functools.cached_property
    def finite(self) -> Bools:
        """The tokens to which both sides give a probability above 0."""
        return ~(self.lost(Side.ROLLOUT) | self.lost(Side.TRAINER))

    @functools.cached_property
    def gap(self) -> Floats:
        """Trainer minus rollout, in nats. It is 0 where `finite` is false."""
        return np.subtract(
            self.trainer, self.rollout, out=np.zeros_like(self.trainer), where=self.finite
        )

    def only(self, kept: Bools) -> "Batch":
        return dataclasses.replace(
            self,
            rollout=self.rollout[kept],
            trainer=self.trainer[kept],
            row=self.row[kept],
            column=self.column[kept],
            tokens=None if self.tokens is None else self.tokens[kept],
        )

    def place(self, index: int | np.intp) -> str:
        return f"row {self.row[index]}, position {self.column[index]}"


def pair(arrays: Arrays) -> Batch:
    """If the sides hold the same lengths in another order, the start of each row is paired."""
    rollout, trainer, notes = arrays.rollout, arrays.trainer, []
    others = [*arrays.masks, *filter(None, [arrays.tokens])]
    lengths = rollout.lengths
    if lengths_are_reordered(arrays):
        lengths = np.minimum(rollout.lengths, trainer.lengths)
        others = [rows for rows in others if not np.array_equal(rows.lengths, trainer.lengths)]
        notes.append("The rows differ in length, so each pair is compared as far as its shorter.")
    else:
        others.append(trainer)
    for rows in others:
        require_same_shape(rollout, rows)

    def flat(rows: Rows) -> Floats:
        is_whole = np.array_equal(rows.lengths, lengths)
        return (rows if is_whole else rows.cut_to(lengths, keep_end=False)).values

    left, right = flat(rollout), flat(trainer)
    counted = np.ones(len(left), bool)
    for mask in arrays.masks:
        counted &= _as_mask(mask.name, flat(mask))
    if not arrays.masks and rollout.is_rectangular and trainer.is_rectangular:
        counted = ~_padding(rollout, trainer).ravel()
        if not counted.all():
            notes.append(
                f"There is no mask, so {np.count_nonzero(~counted):,} positions at the ends of "
                "rows, where both sides hold filler, were taken for padding."
            )
    if not counted.any():
        masks = " with ".join(mask.name for mask in arrays.masks)
        why = f"the mask {masks} is empty" if masks else "both arrays hold only padding"
        raise CannotCheck(f"{why}, so there is no token to compare")

    index, ends = np.flatnonzero(counted), np.cumsum(lengths)
    per_row = np.diff(np.searchsorted(index, ends), prepend=0)
    row = np.repeat(np.arange(len(lengths)), per_row)
    tokens = _as_ids(arrays.tokens.name, flat(arrays.tokens)[index]) if arrays.tokens else None
    batch = Batch(
        rollout=left[index].astype(np.float64),
        trainer=right[index].astype(np.float64),
        row=row,
        column=index - (ends - lengths)[row],
        tokens=tokens,
        arrays=arrays,
        notes=tuple(notes),
    )
    for side in Side:
        _require_log_probs(batch, side)
    return batch


def lengths_are_reordered(arrays: Arrays) -> bool:
    left, right = arrays.rollout.lengths, arrays.trainer.lengths
    return not np.array_equal(left, right) and np.array_equal(np.sort(left), np.sort(right))


def require_same_shape(first: Rows, second: Rows) -> None:
    if np.array_equal(first.lengths, second.lengths):
        return
    problem = f"{first.name} is {first.shape()}, and {second.name} is {second.shape()}"
    if len(first.lengths) == len(second.lengths):
        excess = first.lengths - second.lengths
        if not (first.is_rectangular and second.is_rectangular):
            row = np.flatnonzero(excess)[0]
            problem += f"; row {row} has {first.lengths[row]} and {second.lengths[row]} values"
        longer = first if excess.sum() > 0 else second
        if (excess == excess[0]).all() and abs(excess[0]) == 1:
            problem += (
                f". Each row of {longer.name} is one longer. The logits at one position score the "
                "token at the next, so see whether its first or its last value should go"
            )
        elif (excess > 0).all() or (excess < 0).all():
            problem += f". Does {longer.name} include the prompt, or more padding?"
    raise CannotCheck(f"the shapes disagree: {problem}")


def _as_mask(name: str, values: Floats) -> Bools:
    mask: Bools = values == 1
    other = ~mask & (values != 0)
    if other.any():
        raise CannotCheck(f"the mask {name} holds {values[other][0]:g}; a mask holds only 0 and 1")
    return mask


def _as_ids(name: str, values: Floats) -> Ints:
    is_id = np.isfinite(values) & (values == np.floor(values))
    if not is_id.all():
        raise CannotCheck(f"{name} holds {values[~is_id][0]:g}, which is not a token id")
    return values.astype(np.int64)


def _require_log_probs(batch: Batch, side: Side) -> None:
    values, name = batch.side(side), batch.saved(side).name
    if np.isnan(values).all():
        raise CannotCheck(f"{name} holds no number: every value is NaN or null")
    positive = np.flatnonzero(values > _MOST_ABOVE_ZERO)
    if not len(positive):
        return
    if np.nanmin(values) >= 0 and np.nanmax(values) <= 1:
        guess = "They look like probabilities; take their logarithm"
    elif np.nanmin(values) >= -_MOST_ABOVE_ZERO:
        guess = "If they are cross-entropy losses, negate them"
    elif len(positive) > 1 and np.ptp(values[positive].clip(max=1e30)) == 0:
        guess = "They are all the same, so they look like padding that the mask should leave out"
    else:
        guess = "Are they logits?"
    raise CannotCheck(
        f"{name} has positive values, which no log-prob is: {len(positive):,} of {len(values):,}, "
        f"the first being {values[positive[0]]:g} at {batch.place(positive[0])}. {guess}"
    )


def _padding(rollout: Rows, trainer: Rows) -> Bools:
    """What is surely padding, in a dump with no mask. Raises if the mask cannot be done without."""
    left, right = (rows.values.reshape(len(rows.lengths), -1) for rows in (rollout, trainer))
    left_filler, right_filler = _filler(left), _filler(right)
    padding = left_filler & right_filler
    with np.errstate(invalid="ignore"):
        disputed = ~padding & ~(np.abs(left.astype(float) - right) < _FAR_APART)
    # A trainer with a top-p mask of its own gives -inf to real tokens.
    right_filler &= ~(right <= IMPOSSIBLE)
    for rows, filler in ((rollout, left_filler), (trainer, right_filler)):
        # One such value at the end of a row is what a shift leaves, and is no run of padding.
        suspects = np.flatnonzero((filler & disputed).sum(axis=1) > 1)
        if len(suspects) and not filler.all():
            raise CannotCheck(
                f"row {suspects[0]} of {rows.name} looks padded, and there is no mask to say which "
                "tokens count; save one with the log-probs, and name it with --mask"
            )
    return padding


def _filler(matrix: Floats) -> Bools:
    """Runs of one usual filler, or of NaN or -inf, at either end of each row."""
    found = np.zeros(matrix.shape, bool)
    for rows, marks in ((matrix, found), (matrix[:, ::-1], found[:, ::-1])):
        edge = rows[:, :1]
        is_filler = np.isin(edge, _FILLERS) & (rows == edge)
        marks |= np.logical_and.accumulate(is_filler | ~(rows > IMPOSSIBLE), axis=1)
    return found
