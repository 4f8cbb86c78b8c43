"""A row as blocks of logits. It is read from memory once, for the maximum of each block.

After that, only the blocks that can matter are read again, from the cache. The caller's logits are
never written to: a block in which a logit changes is first copied.
"""

from typing import Any, NamedTuple

import numpy as np

from maskcheck.fast._numba import helper, inlined
from maskcheck.fast._numba.memory import INFINITY, ZERO, Pointer, pointer
from maskcheck.fast._numba.select import list_between
from maskcheck.fast._numba.vectors import BLOCK, WORD, block_maximum, copy_allowed

_STREAMS = 4
"""A row is read in this many parts at once, which memory serves sooner than one part."""
_PAGE = 4096


class Row(NamedTuple):
    logits: Pointer
    width: int
    blocks: int
    maxima: Pointer
    """Each block's highest finite logit, or -inf."""
    copy: Pointer
    """Room for the whole row. It is `logits` itself if those are a copy already."""
    is_copied: Pointer
    """For each block, whether `copy` holds it in place of `logits`."""


@inlined
def block_source(row: Row, block: int) -> Pointer:
    return row.copy if row.is_copied[block] else row.logits


@helper
def _finite_maximum(x: Pointer, start: int, stop: int) -> Any:
    maximum = -INFINITY
    for column in range(start, stop):
        if maximum < x[column] < INFINITY:
            maximum = x[column]
    return maximum


@helper
def maximum_of(x: Pointer, block: int, width: int) -> Any:
    start = block * BLOCK
    if start + BLOCK <= width:
        maximum = block_maximum(x, start)
        if maximum < INFINITY:
            return maximum
    return _finite_maximum(x, start, min(start + BLOCK, width))


@inlined
def _clear(keep: Pointer, start: int) -> None:
    """Clears the mask of `_STREAMS` blocks.

    The memory is often that of an earlier mask, and so mostly clear. What is only read need not be
    written back from the cache.
    """
    seen = np.uint8(0)
    for offset in range(_STREAMS * BLOCK):
        seen = np.uint8(seen | keep[start + offset])
    if seen:
        for offset in range(_STREAMS * BLOCK):
            keep[start + offset] = 0


@helper
def read_row(row: Row, mask: int) -> None:
    """Finds the maxima. Meanwhile it clears the row's keep mask, unless that address is 0."""
    x, width, blocks, maxima, _, is_copied = row
    keep, part = pointer(mask, np.uint8), width // (_STREAMS * BLOCK)
    if mask:
        # A new page that is read before it is written faults twice, and the second fault interrupts
        # every thread. So each page is written to before `_clear` reads it.
        for column in range(0, width, _PAGE):
            keep[column] = 0
        for column in range(min(part * _STREAMS * BLOCK, width - 1), width):
            keep[column] = 0
    for step in range(part):
        for stream in range(_STREAMS):
            block = stream * part + step
            maxima[block] = maximum_of(x, block, width)
        if mask:
            _clear(keep, step * _STREAMS * BLOCK)
    for block in range(_STREAMS * part, blocks):
        maxima[block] = maximum_of(x, block, width)
    for block in range(blocks):
        is_copied[block] = 0


@helper
def copy_block(row: Row, block: int) -> None:
    """After this, the block's logits may be changed in `row.copy`."""
    if row.is_copied[block]:
        return
    row.is_copied[block] = 1
    start = block * BLOCK
    if start + BLOCK <= row.width:
        for offset in range(0, BLOCK, WORD):
            copy_allowed(row.logits, row.copy, start + offset, -1)
    else:
        for column in range(start, row.width):
            row.copy[column] = row.logits[column]


@helper
def whole_row(row: Row) -> Pointer:
    """The row in one piece, which takes a copy only if a block has been changed."""
    copied = 0
    for block in range(row.blocks):
        copied += row.is_copied[block]
    if not copied:
        return row.logits
    for block in range(row.blocks):
        copy_block(row, block)
    return row.copy


@helper
def list_from(row: Row, low: Any, top: Any, logits: Pointer, tokens: Pointer) -> int:
    """Lists the logits in [low, top] and their tokens, in the order of those. Returns how many."""
    count = ZERO
    for block in range(row.blocks):
        if row.maxima[block] >= low:
            x, stop = block_source(row, block), min(block * BLOCK + BLOCK, row.width)
            count = list_between(x, block * BLOCK, stop, low, top, logits, tokens, count)
    return count
