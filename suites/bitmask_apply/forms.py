"""Bitmask kernels in each form that maskcheck recognises: right ones, and ones with a fault."""

import math

import numpy as np
import torch

from suites.planted import Planted


def forbidden(logits, bitmask):
    """For any number of leading dimensions. Columns past the bitmask are allowed."""
    bits = (bitmask[..., None] >> torch.arange(32, device=bitmask.device) & 1).flatten(-2)
    return torch.nn.functional.pad(bits == 0, (0, logits.shape[-1] - bits.shape[-1]))


def returns_new_logits(logits, bitmask):
    return logits.masked_fill(forbidden(logits, bitmask), -math.inf)


def returns_a_float32_sum(logits, bitmask):
    return logits + torch.where(forbidden(logits, bitmask), -math.inf, 0.0)


def adds_finfo_min(logits, bitmask):
    logits += forbidden(logits, bitmask).to(logits.dtype) * torch.finfo(logits.dtype).min


def one_row(logits, bitmask):
    (_width,) = logits.shape
    logits[forbidden(logits, bitmask)] = -math.inf


def sequences(logits, bitmask):
    _batch, _sequence, _vocab = logits.shape
    return returns_new_logits(logits, bitmask)


def takes_numpy(logits, bitmask):
    np.putmask(logits, forbidden(logits, torch.from_numpy(bitmask)).numpy(), -math.inf)


def returns_nothing_if_all_are_allowed(logits, bitmask):
    if forbidden(logits, bitmask).any():
        return returns_new_logits(logits, bitmask)


def returns_new_logits_only_for_float32(logits, bitmask):
    copy = logits.clone() if logits.dtype == torch.float32 else logits
    return copy.masked_fill_(forbidden(logits, bitmask), -math.inf)


def returned_with_the_sign_bit_forbidden(logits, bitmask):
    return returns_new_logits(logits, bitmask & 0x7FFFFFFF)


def adds_zero_times_neg_inf(logits, bitmask):
    logits += forbidden(logits, bitmask) * -math.inf


def adds_only_to_the_first_row(logits, bitmask):
    logits[:1] += torch.where(forbidden(logits, bitmask)[:1], -math.inf, 0.0)


def adds_minus_100(logits, bitmask):
    logits -= 100 * forbidden(logits, bitmask)


def fill_skips_the_last_word(logits, bitmask):
    adds_finfo_min(logits, bitmask if bitmask.shape[1] < 3 else bitmask[:, :-1])


def one_row_with_the_sign_bit_allowed(logits, bitmask):
    one_row(logits, bitmask | -(2**31))


def sequences_share_their_first_mask(logits, bitmask):
    return sequences(logits, bitmask[:, :1, :].expand_as(bitmask))


RIGHT = {
    returns_new_logits: {"answer": "returned", "masking": "sets"},
    returns_a_float32_sum: {"answer": "returned", "masking": "adds"},
    adds_finfo_min: {"answer": "in-place", "masking": "filled"},
    one_row: {"shape": "row"},
    sequences: {"shape": "sequence", "answer": "returned"},
    takes_numpy: {"arrays": "numpy"},
}
PLANTED = [
    Planted("bitmask-apply", target, fails)
    for target, fails in (
        (returns_nothing_if_all_are_allowed, "output"),
        (returns_new_logits_only_for_float32, "output"),
        (returned_with_the_sign_bit_forbidden, "allowed"),
        (adds_zero_times_neg_inf, "allowed"),
        (adds_only_to_the_first_row, "forbidden"),
        (adds_minus_100, "forbidden"),
        (fill_skips_the_last_word, "forbidden"),
        (one_row_with_the_sign_bit_allowed, "forbidden"),
        (sequences_share_their_first_mask, "forbidden"),
    )
]
