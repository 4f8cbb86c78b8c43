"""Checks a new request's keywords, and lays them out as the rows of a slot."""

import math
import numbers
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import torch

from maskcheck.fast._arguments import Array, describe, on_host, read_filters
from maskcheck.fast._step.state import MOST_WORD_TOKENS, UNSEEN, Word

Tokens: TypeAlias = Sequence[int] | torch.Tensor

NO_PENALTIES = (1.0, 0.0, 0.0)


def token_ids(name: str, given: Any, vocab: int) -> Array:
    """A list, a set, an array or a tensor of ids, as int64."""
    if isinstance(given, torch.Tensor):
        given = given.tolist()
    try:
        ids = np.asarray(list(given))
    except (TypeError, ValueError):  # Not a list, or a ragged one.
        ids = np.asarray(None)
    # NumPy takes an empty list for floats.
    if ids.ndim != 1 or (ids.size and ids.dtype.kind not in "iu"):
        raise ValueError(f"{name} must be a list of integer token ids, got {given!r:.80}")
    outside = ids[(ids < 0) | (ids >= vocab)]
    if outside.size:
        raise ValueError(f"{name} must be token ids from 0 to {vocab - 1}, got {outside[0]}")
    return ids.astype(np.int64)


def read_seed(seed: int | None) -> int:
    """As int64. An unsigned 64-bit seed keeps its bits."""
    if seed is None:
        return int(torch.randint(1 << 62, (), device="cpu"))
    is_integer = isinstance(seed, numbers.Integral) and not isinstance(seed, bool)
    if not is_integer or not -(2**63) <= seed < 2**64:
        raise ValueError(f"seed must be an integer of 64 bits or None, got {seed!r:.80}")
    return (int(seed) + 2**63) % 2**64 - 2**63


def read_numbers(filters: dict[str, Any], penalties: dict[str, float], vocab: int) -> Array:
    """A row of `State.numbers`. Both dicts are in the order of its columns."""
    repetition, frequency, presence = (
        on_host(name, value, 1)[0] for name, value in penalties.items()
    )
    if not 0 < repetition < math.inf:
        raise ValueError(f"repetition_penalty must be positive and finite, got {repetition}")
    for name, value in (("frequency_penalty", frequency), ("presence_penalty", presence)):
        if not abs(value) <= 2:
            raise ValueError(f"{name} must be in [-2, 2], got {value}")
    own_filters = read_filters(filters, 1, vocab).table[0].tolist()
    return np.array([*own_filters, repetition, frequency, presence])


def listed(
    prompt: Array, output: Array, logit_bias: Mapping[int, float] | None, vocab: int
) -> tuple[Array, Array, Array]:
    """Each token of the histories and the bias once, with its count and its bias."""
    biased, amounts = _bias_entries({} if logit_bias is None else logit_bias, vocab)
    tokens, places = np.unique(np.concatenate([prompt, output, biased]), return_inverse=True)
    in_prompt, in_output, in_bias = np.split(places, [len(prompt), len(prompt) + len(output)])
    counts = np.full(len(tokens), UNSEEN)
    counts[in_prompt] = counts[in_output] = 0
    counts += np.bincount(in_output, minlength=len(tokens))
    biases = np.zeros(len(tokens))
    biases[in_bias] = amounts
    return tokens, counts, biases


def _bias_entries(logit_bias: Mapping[int, float], vocab: int) -> tuple[Array, Array]:
    if not isinstance(logit_bias, Mapping):
        raise ValueError(f"logit_bias must be a dict or None, got {describe(logit_bias)}")
    tokens = token_ids("the keys of logit_bias", list(logit_bias), vocab)
    if not all(isinstance(amount, numbers.Real) for amount in logit_bias.values()):
        raise ValueError("logit_bias must map each token id to a number")
    try:
        amounts = np.array(list(logit_bias.values()), np.float64)
    except OverflowError:
        raise ValueError("logit_bias has a number that is too large for a float") from None
    if (bad := amounts[~(amounts < math.inf)]).size:
        raise ValueError(f"logit_bias must be finite or -inf, got {bad[0]}")
    # A finite bias stays finite in float32.
    limit = np.finfo(np.float32).max
    return tokens, np.where(amounts == -math.inf, amounts, amounts.clip(-limit, limit))


def words(bad_words: Sequence[Tokens] | None, output: Array, vocab: int) -> tuple[Array, Array]:
    """The tokens of the words one after another, and their flags after this output."""
    if bad_words is not None and not isinstance(bad_words, Sequence):
        raise ValueError(f"bad_words must be a list of lists or None, got {describe(bad_words)}")
    each = [token_ids("a bad word", word, vocab).tolist() for word in bad_words or ()]
    if not all(each):
        raise ValueError("a bad word must have at least one token")
    if (total := sum(map(len, each))) > MOST_WORD_TOKENS:
        raise ValueError(f"bad_words may have {MOST_WORD_TOKENS} tokens in all, got {total}")
    history = output[-MOST_WORD_TOKENS:].tolist()
    flags = [
        Word.FIRST * (place == 0)
        | Word.LAST * (place == len(word) - 1)
        | Word.REACHED * (place == 0 or history[-place:] == word[:place])
        for word in each
        for place in range(len(word))
    ]
    return np.array([token for word in each for token in word]), np.array(flags)


def bitmask(tokens: Array, vocab: int) -> Array:
    """Token t is bit `t % 32` of int32 word `t // 32`."""
    flags = np.zeros(-(-vocab // 32) * 32, bool)
    flags[tokens] = True
    return np.packbits(flags, bitorder="little").view("<i4")
