"""What a request's slot does to its row before the draw, and what the token does to the slot."""

from typing import NamedTuple

import numpy as np

from maskcheck.fast._numba import helper, inlined
from maskcheck.fast._numba.blocks import Row, copy_block, maximum_of
from maskcheck.fast._numba.memory import INFINITY, Pointer, pointer
from maskcheck.fast._numba.vectors import BLOCK, WORD, copy_allowed
from maskcheck.fast._step.state import MOST_WORD_TOKENS, UNSEEN, Integer, Number, State, Word

_NUMBERS, _INTEGERS = len(Number), len(Integer)
_REPETITION, _FREQUENCY, _PRESENCE = map(int, list(Number)[Number.REPETITION :])
SEED, POSITION, _MIN_TOKENS, _LISTED, _WORD_TOKENS, RESTRICTED, _PENALISED = map(int, Integer)
_FIRST, _LAST, _REACHED = map(int, Word)
_LARGEST = float(np.finfo(np.float32).max)


class Slot(NamedTuple):
    """One row of each table of `State`."""

    numbers: Pointer
    integers: Pointer
    listed_tokens: Pointer
    listed_counts: Pointer
    listed_biases: Pointer
    word_tokens: Pointer
    word_flags: Pointer
    allowed: Pointer
    stop_tokens: Pointer
    stops: int


def addresses(state: State) -> list[int]:
    """The state as `slot_at` reads it."""
    tables = [getattr(state, name).data_ptr() for name in Slot._fields[:-1]]
    return [*tables, len(state.stop_tokens)]


@inlined
def slot_at(tables: Pointer, slot: int, vocab: int) -> Slot:
    return Slot(
        pointer(tables[0] + 8 * slot * _NUMBERS, np.float64),
        pointer(tables[1] + 8 * slot * _INTEGERS, np.int64),
        pointer(tables[2] + 4 * slot * vocab, np.int32),
        pointer(tables[3] + 4 * slot * vocab, np.int32),
        pointer(tables[4] + 4 * slot * vocab, np.float32),
        pointer(tables[5] + 4 * slot * MOST_WORD_TOKENS, np.int32),
        pointer(tables[6] + slot * MOST_WORD_TOKENS, np.uint8),
        pointer(tables[7] + 4 * slot * ((vocab + WORD - 1) // WORD), np.int32),
        pointer(tables[8], np.int32),
        tables[9],
    )


@helper
def restrict(x: Pointer, width: int, allowed: Pointer, out: Pointer) -> None:
    """Copies a row, with -inf for what the bitmask leaves out. `out` may be `x`."""
    for word in range(width // WORD):
        copy_allowed(x, out, word * WORD, allowed[word])
    for token in range(width // WORD * WORD, width):
        out[token] = x[token] if allowed[token // WORD] >> token % WORD & 1 else -INFINITY


@helper
def edit_row(row: Row, slot: Slot) -> None:
    """Applies the bias, the penalties and the bans of single tokens, and mends the maxima."""
    numbers, integers = slot.numbers, slot.integers
    for entry in range(integers[_LISTED]):
        token, count = slot.listed_tokens[entry], slot.listed_counts[entry]
        copy_block(row, token // BLOCK)
        # As `penalties.penalised`.
        logit: float = np.float64(row.copy[token]) + np.float64(slot.listed_biases[entry])
        if abs(logit) < np.inf:
            scale = 1.0 if count == UNSEEN else numbers[_REPETITION]
            logit = logit / scale if logit > 0 else logit * scale
            if count > 0:
                logit -= numbers[_FREQUENCY] * count + numbers[_PRESENCE]
            logit = max(min(logit, _LARGEST), -_LARGEST)
        row.copy[token] = logit
    if integers[POSITION] < integers[_MIN_TOKENS]:
        for stop in range(slot.stops):
            copy_block(row, slot.stop_tokens[stop] // BLOCK)
            row.copy[slot.stop_tokens[stop]] = -INFINITY
    for place in range(integers[_WORD_TOKENS]):
        if slot.word_flags[place] & (_REACHED | _LAST) == _REACHED | _LAST:
            copy_block(row, slot.word_tokens[place] // BLOCK)
            row.copy[slot.word_tokens[place]] = -INFINITY
    for block in range(row.blocks):
        if row.is_copied[block]:
            row.maxima[block] = maximum_of(row.copy, block, row.width)


@helper
def commit(slot: Slot, token: int, vocab: int) -> None:
    """Adds the token to the request's history."""
    integers = slot.integers
    integers[POSITION] += 1
    if integers[_PENALISED]:
        listed, entry = integers[_LISTED], 0
        while entry < listed and slot.listed_tokens[entry] != token:
            entry += 1
        if entry < listed:
            slot.listed_counts[entry] = max(slot.listed_counts[entry], 0) + 1
        elif listed < vocab:  # It always is, unless a caller has named one slot twice.
            slot.listed_tokens[entry], slot.listed_counts[entry] = token, 1
            slot.listed_biases[entry] = 0
            integers[_LISTED] = listed + 1
    follows = False
    for place in range(integers[_WORD_TOKENS]):
        flags = slot.word_flags[place]
        is_reached = follows or flags & _FIRST != 0
        follows = flags & _REACHED != 0 and slot.word_tokens[place] == token
        slot.word_flags[place] = flags & (_FIRST | _LAST) | _REACHED * is_reached
