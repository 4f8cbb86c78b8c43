"""Real seeds under which common generators give a coin at the very end of its range.

Sampling meets a float32 uniform of 0, or of 1 - 2^-24, once in 16 million draws. A busy server
meets both many times a day. The tests check every value here against the generator itself.
"""

from typing import NamedTuple

from maskcheck.oracle.murmur import HASH_ENDS, murmur_seed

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
