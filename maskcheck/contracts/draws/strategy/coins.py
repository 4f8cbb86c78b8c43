"""Real seeds under which common generators give a coin at the very end of its range.

Sampling meets a float32 uniform of 0, or of 1 - 2^-24, once in 16 million draws. A busy server
meets both many times a day. The tests check every value here against the generator itself.
"""

from typing import NamedTuple

LAST_COIN = 1 - 2.0**-24

TORCH_ZERO = (5528393, 18179793, 77268776, 30754031)
TORCH_LAST = (22771378, 22636624, 11191693, 9063759)
"""After `torch.manual_seed` of entry i, value i of `torch.rand` on a CPU is 0, or `LAST_COIN`."""

TRITON_ZERO = ((673388, 1811),)
TRITON_LAST = ((12173, 881), (21361, 2546))
"""(seed, offset) at which `tl.rand` is 0, or `LAST_COIN`."""

DOUBLE_LOW = {"torch": 1292193192, "NumPy": 230555773, "Python": 399883238}
DOUBLE_HIGH = {"torch": 393199073, "NumPy": 306315793, "Python": 125502112}
"""Seeds of a case after which that library's first float64 uniform is within 2e-9 of 0, or of 1."""


class Upset(NamedTuple):
    """After this seed, noise that is drawn for each token favours one token over another so much
    that it wins with only about 10^-12 of the other's probability."""

    seed: int
    favoured: int
    handicapped: int


TORCH_UPSET = Upset(288402486, favoured=44, handicapped=53)
"""For `exponential_` on a CPU, which `torch.multinomial` uses too. It gives 4e-12 and 4.7."""
NUMPY_UPSET = Upset(276665239, favoured=49, handicapped=15)
"""For `numpy.random.gumbel`, which gives 25.4 and -1.7."""

_WORD = 2**32
HASH_ENDS = (0, _WORD - 1)
_KEY_FACTORS, _ADDEND = (0xCC9E2D51, 0x1B873593), 0xE6546B64


def _rotated(word: int, bits: int) -> int:
    return (word << bits | word >> (32 - bits)) % _WORD


def _divided(word: int, factor: int) -> int:
    return word * pow(factor, -1, _WORD) % _WORD


def _before_round(state: int) -> int:
    """The state before a round of MurmurHash3, still mixed with that round's key."""
    return _rotated(_divided(state - _ADDEND, 5), 32 - 13)


def murmur_seed(position: int, token: int, hashed: int) -> int:
    """The 32-bit seed under which MurmurHash3 of (seed, position, token) is `hashed`.

    vLLM and SGLang both hash these four words for a token's Gumbel noise: the seed's low and high
    halves, the position and the token. Each step of the hash can be undone, last first.
    """
    state = hashed ^ hashed >> 16
    state = _divided(state, 0xC2B2AE35)
    state ^= state >> 13 ^ state >> 26
    state = _divided(state, 0x85EBCA6B)
    state ^= state >> 16
    state ^= 16  # The length of the message, in bytes.
    first, second = _KEY_FACTORS
    for word in (token, position % _WORD, 0):
        state = _before_round(state) ^ _rotated(word * first % _WORD, 15) * second % _WORD
    # The hash starts from 0, so what is left is the scrambled seed.
    return _divided(_rotated(_divided(_before_round(state), second), 32 - 15), first)


def rare_seeds(token: int) -> list[tuple[int, int]]:
    """(seed, position) pairs that give one of these generators an extreme coin at once.

    A generator with a coin for each token gives it to `token`, if it can be reached.
    """
    index = token % len(TORCH_ZERO)
    hashed = [(murmur_seed(7, token, end), 7) for end in HASH_ENDS]
    return [(TORCH_ZERO[index], 0), (TORCH_LAST[index], 0), *hashed, *TRITON_ZERO, *TRITON_LAST]


def explain(seed: int) -> tuple[str, ...]:
    """What is rare about a case's seed, if it is one of those for the global generators."""
    if seed == TORCH_UPSET.seed:
        return (
            f"After this seed, value {TORCH_UPSET.favoured} of torch's exponential_ on a CPU is "
            "4e-12, and torch.multinomial divides by it. So a probability of 1e-12 is drawn. In "
            "float16 even a probability of 0 is, so convert to float32 before the draw.",
        )
    if seed == NUMPY_UPSET.seed:
        return (f"In this case, value {NUMPY_UPSET.favoured} of numpy.random.gumbel is 25.4.",)
    for seeds, coin in ((TORCH_ZERO, "0"), (TORCH_LAST, "1 - 2^-24")):
        if seed in seeds:
            return (
                f"After this seed, value {seeds.index(seed)} of torch.rand on a CPU is {coin}.",
            )
    for libraries, end in ((DOUBLE_LOW, 0), (DOUBLE_HIGH, 1)):
        for library, mined in libraries.items():
            if seed == mined:
                return (f"In this case, {library}'s first float64 coin is within 2e-9 of {end}.",)
    return ()
