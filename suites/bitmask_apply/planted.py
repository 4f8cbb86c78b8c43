"""Planted bitmask-apply faults."""

import ctypes
import math

import numpy as np
import torch

from suites.batch import faults
from suites.bitmask_apply import forms
from suites.keep_mask.planted import wrapping_rows
from suites.planted import Planted


def _allowed(bitmask):
    shifts = torch.arange(32, device=bitmask.device)
    return (bitmask[:, :, None] >> shifts & 1).flatten(1).bool()


def _rows(logits, indices):
    return list(range(len(logits))) if indices is None else indices


def by_shifting(logits, bitmask, *, vocab_size, indices):
    size, rows = vocab_size or min(logits.shape[1], 32 * bitmask.shape[1]), _rows(logits, indices)
    logits[rows, :size] = logits[rows, :size].masked_fill(
        ~_allowed(bitmask)[rows, :size], -math.inf
    )


def every_row(logits, bitmask):
    by_shifting(logits, bitmask, vocab_size=None, indices=None)


def masking_uncovered_columns(logits, bitmask, *, vocab_size, indices):
    for row in _rows(logits, indices):
        bits = np.zeros(max(logits.shape[1], 32 * bitmask.shape[1]), np.uint8)
        unpacked = np.unpackbits(bitmask[row].cpu().numpy().view(np.uint8), bitorder="little")
        bits[: len(unpacked)] = unpacked
        logits[row, np.flatnonzero(bits[: vocab_size or logits.shape[1]] == 0)] = -math.inf


def _packed(tensor):
    return tensor.as_strided(tensor.shape, (tensor.shape[1], 1))


def logits_stride_ignored(logits, bitmask, **options):
    by_shifting(_packed(logits), bitmask, **options)


def bitmask_stride_ignored(logits, bitmask, **options):
    by_shifting(logits, _packed(bitmask), **options)


def sign_bit_forbids(logits, bitmask, **options):
    by_shifting(logits, bitmask & 0x7FFFFFFF, **options)


def vocab_size_rounded_up(logits, bitmask, *, vocab_size, indices):
    size = vocab_size and min(logits.shape[1], vocab_size + -vocab_size % 32)
    by_shifting(logits, bitmask, vocab_size=size, indices=indices)


def empty_indices_mean_all(logits, bitmask, *, vocab_size, indices):
    by_shifting(logits, bitmask, vocab_size=vocab_size, indices=indices or None)


def bitmask_rows_taken_in_order(logits, bitmask, *, vocab_size, indices):
    for position, row in enumerate(_rows(logits, indices)):
        by_shifting(logits[row, None], bitmask[position, None], vocab_size=vocab_size, indices=None)


def masked_by_adding(logits, bitmask, **options):
    bias = torch.zeros_like(logits)
    by_shifting(bias, bitmask, **options)
    logits += bias


def lowest_finite_value_for_neg_inf(logits, bitmask, **options):
    bias = torch.zeros_like(logits)
    by_shifting(bias, bitmask, **options)
    logits.masked_fill_(bias < 0, torch.finfo(logits.dtype).min)


def last_partial_block_skipped(logits, bitmask, *, vocab_size, indices):
    size = vocab_size or min(logits.shape[1], 32 * bitmask.shape[1])
    by_shifting(logits, bitmask, vocab_size=size // 4096 * 4096 or size, indices=indices)


def bitmask_reset_after_use(logits, bitmask, **options):
    by_shifting(logits, bitmask, **options)
    bitmask.fill_(-1)


def widths_must_match(logits, bitmask, **options):
    assert 32 * bitmask.shape[1] >= logits.shape[1]
    by_shifting(logits, bitmask, **options)


def logits_offset_in_int32(logits, bitmask, *, vocab_size, indices):
    if len(logits) > 8:  # Row by row is slow, and a tall batch is never far enough apart to wrap.
        return by_shifting(logits, bitmask, vocab_size=vocab_size, indices=indices)
    rows = wrapping_rows(logits, ctypes.c_int32)
    for row in _rows(logits, indices):
        by_shifting(rows[row], bitmask[row, None], vocab_size=vocab_size, indices=None)


def bitmask_offset_in_uint32(logits, bitmask, **options):
    by_shifting(logits, torch.cat(wrapping_rows(bitmask, ctypes.c_uint32)), **options)


def at_most_1024_indices(logits, bitmask, *, vocab_size, indices):
    by_shifting(logits, bitmask, vocab_size=vocab_size, indices=indices and indices[:1024])


def at_most_512_blocks(logits, bitmask, *, vocab_size, indices):
    """The grid has a block for every 4,096 columns of each row, up to a limit."""
    rows = 512 // -(-logits.shape[1] // 4096) if logits.shape[1] > 4096 else len(logits)
    by_shifting(logits, bitmask, vocab_size=vocab_size, indices=_rows(logits, indices)[:rows])


def full_rows_told_by_their_sum(logits, bitmask, **options):
    looks_full = bitmask.sum(1, keepdim=True) == -bitmask.shape[1]
    by_shifting(logits, bitmask.masked_fill(looks_full, -1), **options)


def xgrammar_and_a_write_before_the_row(logits, bitmask, **options):
    """Has xgrammar's known fault, and a new one under the same property."""
    import xgrammar

    xgrammar.apply_token_bitmask_inplace(logits, bitmask, backend="cpu", **options)
    if len(logits) == 3:
        logits.as_strided((1,), (1,), logits.storage_offset() - 1).fill_(-math.inf)


STRIDE = "row stride taken for the width"
SETS = {"domain": {"masking": "sets"}}
PLANTED = [
    *(
        Planted("bitmask-apply", *entry)
        for entry in (
            (logits_stride_ignored, "memory", STRIDE),
            (bitmask_stride_ignored, "forbidden", STRIDE),
            (sign_bit_forbids, "allowed"),
            (vocab_size_rounded_up, "other-columns", "padding and tail bits"),
            (empty_indices_mean_all, "other-rows", 'spellings of "off", mixed batches'),
            (bitmask_rows_taken_in_order, "forbidden", "another row's parameter or mask"),
            (bitmask_reset_after_use, "bitmask-unchanged"),
            (widths_must_match, "runs"),
        )
    ),
    *forms.PLANTED,
    # Each is a form of its own, unless the target is held to the usual one.
    Planted("bitmask-apply", masked_by_adding, "allowed", options=SETS),
    Planted("bitmask-apply", lowest_finite_value_for_neg_inf, "forbidden", options=SETS),
    *(
        Planted("bitmask-apply", *entry, aimed=True)
        for entry in (
            (last_partial_block_skipped, "forbidden"),
            (logits_offset_in_int32, "memory", "integer width"),
            (bitmask_offset_in_uint32, "allowed", "integer width"),
            (at_most_1024_indices, "forbidden"),
            (at_most_512_blocks, "forbidden"),
            (full_rows_told_by_their_sum, "forbidden"),
        )
    ),
    Planted("bitmask-apply", by_shifting, conventions={"uncovered": "kept"}),
    Planted("bitmask-apply", masking_uncovered_columns, conventions={"uncovered": "masked"}),
    *faults.planted_in(
        globals(),
        "bitmask-apply",
        every_row,
        "forbidden",
        faults.OF_ARGUMENTS,
        twins=[faults.caches_by_identity_and_version],
    ),
]
