"""MurmurHash3 run backwards, to find the draws that get a given hash.

vLLM and SGLang both hash four 32-bit words for a token's Gumbel noise: the seed's low and high
halves, the position and the token. Each step of the hash can be undone, so any three words and
the hash give the fourth.
"""

_WORD = 2**32
HASH_ENDS = (0, _WORD - 1)
_KEY_FACTORS, _ADDEND = (0xCC9E2D51, 0x1B873593), 0xE6546B64


def _rotated(word: int, bits: int) -> int:
    return (word << bits | word >> (32 - bits)) % _WORD


def _divided(word: int, factor: int) -> int:
    return word * pow(factor, -1, _WORD) % _WORD


def _scrambled(word: int) -> int:
    first, second = _KEY_FACTORS
    return _rotated(word * first % _WORD, 15) * second % _WORD


def _unscrambled(key: int) -> int:
    first, second = _KEY_FACTORS
    return _divided(_rotated(_divided(key, second), 32 - 15), first)


def _before_round(state: int) -> int:
    """The state before a round, still mixed with that round's scrambled word."""
    return _rotated(_divided(state - _ADDEND, 5), 32 - 13)


def _after_last_round(hashed: int) -> int:
    state = hashed ^ hashed >> 16
    state = _divided(state, 0xC2B2AE35)
    state ^= state >> 13 ^ state >> 26
    state = _divided(state, 0x85EBCA6B)
    state ^= state >> 16
    return state ^ 16  # The length of the message, in bytes.


def murmur_seed(position: int, token: int, hashed: int) -> int:
    """The 32-bit seed under which the hash of (seed, position, token) is `hashed`."""
    state = _after_last_round(hashed)
    for word in (token, position, 0):
        state = _before_round(state) ^ _scrambled(word)
    # The hash starts from 0, so what is left is the scrambled seed.
    return _unscrambled(_before_round(state))


def murmur_token(seed: int, position: int, hashed: int) -> int:
    """The 32-bit token for which the hash of (seed, position, token) is `hashed`."""
    state = 0
    for word in (seed, seed >> 32, position):
        state = (_rotated(state ^ _scrambled(word), 13) * 5 + _ADDEND) % _WORD
    return _unscrambled(_before_round(_after_last_round(hashed)) ^ state)
