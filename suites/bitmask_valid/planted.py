"""Planted bitmask-valid faults."""

import numpy as np
import torch

from suites.planted import Planted


def _split(row, vocab_size):
    """The whole words, and the real bits of the last one."""
    whole, bits = divmod(vocab_size, 32)
    return row[:whole], int(row[whole]) & ((1 << bits) - 1) if bits else 0


def by_words(row, vocab_size):
    whole, last = _split(row, vocab_size)
    return bool(whole.any()) or last != 0


def by_unpacking(row, vocab_size):
    return np.unpackbits(row.cpu().numpy().view(np.uint8), bitorder="little")[:vocab_size].any()


def tail_bits_counted(row, vocab_size):
    return torch.any(row)


def sign_bit_missed(row, vocab_size):
    whole, last = _split(row, vocab_size)
    return bool((whole > 0).any()) or last != 0


def partial_word_skipped(row, vocab_size):
    return bool(_split(row, vocab_size)[0].any())


def full_last_word_masked_out(row, vocab_size):
    return bool(row[:-1].any()) or int(row[-1]) & ((1 << vocab_size % 32) - 1) != 0


def one_tail_bit_counted(row, vocab_size):
    return by_words(row, min(vocab_size + 1, 32 * len(row)))


def words_summed_in_int32(row, vocab_size):
    whole, last = _split(row, vocab_size)
    return bool(whole.sum(dtype=torch.int32) != 0) or last != 0


def only_the_first_block_read(row, vocab_size):
    return by_words(row, min(vocab_size, 65536))


def tail_cleared_in_place(row, vocab_size):
    if vocab_size % 32:
        row[-1] = _split(row, vocab_size)[1]
    return bool(row.any())


def sentinel_written_after_the_row(row, vocab_size):
    row.as_strided((len(row) + 1,), (1,))[-1] = 1
    return by_words(row, vocab_size)


def falls_off_the_end(row, vocab_size):
    return by_words(row, vocab_size) or None


def last_word_indexed_past_the_end(row, vocab_size):
    return by_words(row, vocab_size) or int(row[vocab_size // 32]) & 0 != 0


def words_xored(row, vocab_size):
    whole, last = _split(row, vocab_size)
    return bool(np.bitwise_xor.reduce(whole.cpu().numpy())) or last != 0


def words_summed_in_int64(row, vocab_size):
    whole, last = _split(row, vocab_size)
    return bool(whole.sum() != 0) or last != 0


def bits_counted_in_16_bits(row, vocab_size):
    bits = np.unpackbits(row.cpu().numpy().view(np.uint8), bitorder="little")[:vocab_size]
    return bits.sum(dtype=np.uint16) > 0


def words_counted_in_8_bits(row, vocab_size):
    whole, last = _split(row, vocab_size)
    return bool((whole != 0).sum(dtype=torch.uint8)) or last != 0


def only_8192_words_read(row, vocab_size):
    return by_words(row, min(vocab_size, 2**18))


TAIL = "padding and tail bits"
PLANTED = [
    Planted("bitmask-valid", *entry)
    for entry in (
        (tail_bits_counted, "dead-row", TAIL),
        (one_tail_bit_counted, "dead-row", TAIL),
        (sign_bit_missed, "live-row"),
        (partial_word_skipped, "live-row", TAIL),
        (full_last_word_masked_out, "live-row"),
        (words_summed_in_int32, "live-row", "integer width"),
        (tail_cleared_in_place, "input-unchanged"),
        (sentinel_written_after_the_row, "memory"),
        (falls_off_the_end, "output"),
        (last_word_indexed_past_the_end, "runs"),
        (by_words,),
        (by_unpacking,),
    )
]
PLANTED += [
    Planted("bitmask-valid", target, "live-row", aimed=True)
    for target in (
        only_the_first_block_read,
        only_8192_words_read,
        words_xored,
        words_summed_in_int64,
        bits_counted_in_16_bits,
        words_counted_in_8_bits,
    )
]
