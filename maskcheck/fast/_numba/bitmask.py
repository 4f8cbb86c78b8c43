"""Kernels for packed bitmasks. Logits are written as integers, so no other bit can change."""

# Numba's intrinsics take types and return code, which annotations cannot describe.
# mypy: disable-error-code="no-untyped-def, untyped-decorator, no-untyped-call"

from typing import Any

import numpy as np
import torch
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from maskcheck.fast import _cpu
from maskcheck.fast._arguments import Array
from maskcheck.fast._numba import helper, kernel
from maskcheck.fast._numba.memory import (
    FLOAT16,
    FLOAT32,
    FORMATS,
    ZERO,
    Pointer,
    int32,
    int64,
    pointer,
)

_RUN = 128
"""Words that are looked at together, in a vector loop."""
_EVERY_ROW = np.empty(0, np.int64)


@intrinsic
def _forbid_32(_, logits, column, word, minus_infinity, zero):
    """Masks the 32 logits from `column` on with one word, as one vector and with no branch."""

    def generate(context, builder, signature, arguments):
        def spread(value):
            lanes = ir.VectorType(value.type, 32)
            first = builder.insert_element(lanes(ir.Undefined), value, ir.IntType(32)(0))
            return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), 32)(None))

        start, offset, bits, filling, zero = arguments
        words, fillings = spread(bits), spread(filling)
        # Each lane moves its own bit to the sign, and then fills itself with it.
        signs = builder.shl(words, words.type([31 - lane for lane in range(32)]))
        allowed = builder.trunc(builder.ashr(signs, words.type([31] * 32)), fillings.type)
        # A compiler that sees a choice here makes it a masked store, which is five times as slow
        # on AMD CPUs. It cannot tell that this is still all ones or all zeros.
        allowed = builder.xor(allowed, spread(zero))
        place = builder.bitcast(builder.gep(start, [offset]), fillings.type.as_pointer())
        difference = builder.xor(builder.load(place, align=1), fillings)
        builder.store(builder.xor(builder.and_(difference, allowed), fillings), place, align=1)
        return context.get_dummy_value()

    return types.none(logits, types.intp, types.uint32, logits.dtype, logits.dtype), generate


@helper
def _forbid_singly(
    logits: Pointer, stride: int, start: int, stop: int, words: Pointer, first: int, filling: Any
) -> None:
    for column in range(start, stop):
        token = first + column
        if not words[token >> 5] >> (token & 31) & 1:
            logits[column * stride] = filling


@helper
def _forbid_row(
    logits: Pointer, stride: int, width: int, words: Pointer, first: int, filling: Any
) -> None:
    """Column c holds token `first + c`."""
    head = int64(min(-first % 32, width) if stride == 1 else width)
    zero = first >> 62  # The compiler does not know that no token has so high a number.
    first_word, whole_words = (first + head) >> 5, (width - head) >> 5
    _forbid_singly(logits, stride, ZERO, head, words, first, filling)
    for start in range(0, whole_words, _RUN):
        stop, common = min(start + _RUN, whole_words), int32(-1)
        for index in range(start, stop):
            common = int32(common & words[first_word + index])
        if common != -1:
            for index in range(start, stop):
                word = words[first_word + index]
                if word != -1:
                    _forbid_32(logits, head + 32 * index, np.uint32(word), filling, zero)
    _forbid_singly(logits, stride, head + 32 * whole_words, width, words, first, filling)


@kernel
def _forbid_rows(
    start: int,
    stop: int,
    logits: int,
    kind: int,
    row_stride: int,
    column_stride: int,
    width: int,
    bitmask: int,
    bitmask_stride: int,
    first: int,
    chosen: Array,
) -> None:
    for place in range(start, stop):
        row = chosen[place] if len(chosen) else place
        words = pointer(bitmask + 4 * row * bitmask_stride, np.int32)
        if kind == FLOAT32:
            singles = pointer(logits + 4 * row * row_stride, np.uint32)
            _forbid_row(singles, column_stride, width, words, first, np.uint32(0xFF800000))
        else:
            halves = pointer(logits + 2 * row * row_stride, np.uint16)
            filling = np.uint16(0xFC00 if kind == FLOAT16 else 0xFF80)
            _forbid_row(halves, column_stride, width, words, first, filling)


@kernel
def _mostly_allows(bitmask: int, first: int, width: int) -> bool:
    """Whether a few words of one row allow all their tokens."""
    words = pointer(bitmask, np.int32)
    common = int32(-1)
    for eighth in range(8):
        common = int32(common & words[(first + width * eighth // 8) >> 5])
    return bool(common == -1)


@kernel
def row_valid(bitmask: int, stride: int, vocab_size: int) -> bool:
    """Whether the row at this address, whose words are `stride` apart, allows a token."""
    words = pointer(bitmask, np.int32)
    full, tail = vocab_size >> 5, vocab_size & 31
    for start in range(0, full, _RUN):
        seen = int32(0)
        for index in range(start, min(start + _RUN, full)):
            seen = int32(seen | words[index * stride])
        if seen:
            return True
    return tail != 0 and words[full * stride] & ((1 << tail) - 1) != 0


@kernel
def _rows_valid(
    bitmask: int, rows: int, row_stride: int, stride: int, vocab_size: int, valid: int
) -> None:
    answers = pointer(valid, np.uint8)
    for row in range(rows):
        answers[row] = row_valid(bitmask + 4 * row * row_stride, stride, vocab_size)


def rows_valid(bitmask: torch.Tensor, vocab_size: int) -> torch.Tensor:
    rows = bitmask.shape[0]
    valid = bitmask.new_empty(rows, dtype=torch.bool)
    row_stride, stride = bitmask.stride()
    _rows_valid(bitmask.data_ptr(), rows, row_stride, stride, vocab_size, valid.data_ptr())
    return valid


def forbid(
    logits: torch.Tensor, bitmask: torch.Tensor, first: int, width: int, chosen: list[int] | None
) -> None:
    """Masks `width` columns, which hold the tokens from `first` on. `chosen` is not empty."""
    if bitmask.stride(1) != 1:
        bitmask = bitmask.contiguous()
    rows = logits.shape[0] if chosen is None else len(chosen)
    words = bitmask.data_ptr()
    # Where all is allowed only the words are read, which is seldom worth a thread.
    idle = rows > 1 and _mostly_allows(words, first, width)
    _cpu.run_rows(
        _forbid_rows,
        rows,
        width // 32 if idle else width * logits.itemsize,
        logits.data_ptr(),
        FORMATS[logits.dtype],
        *logits.stride(),
        width,
        words,
        bitmask.stride(0),
        first,
        _EVERY_ROW if chosen is None else np.array(chosen, np.int64),
    )
    # Autograd must learn of the write, in case it saved these logits for a backward pass.
    torch.autograd.graph.increment_version(logits)
