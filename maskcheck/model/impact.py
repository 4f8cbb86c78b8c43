"""How much a fault matters. Findings are shown worst first."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Impact:
    words: str
    severity: float
    """Higher is worse. It only orders findings."""


CRASH = Impact("a crash or a hang", 7)
CORRUPTION = Impact("memory is overwritten", 6)
DEAD_REQUEST = Impact("a request fails, or has no token to sample", 5)
FORBIDDEN_TOKEN = Impact("a forbidden token can be sampled", 4)
VALID_TOKEN_LOST = Impact("a valid token cannot be sampled", 3)
WRONG_ANSWER = Impact("a wrong answer", 3)
SIDE_EFFECT = Impact("the caller's data is changed", 1)
UNSTABLE = Impact("right answers, but not always the same one", 0)


def misplaced_mass(probability: float) -> Impact:
    """Ranks below any wrong answer of unknown size, and by its size among its like."""
    if probability >= 0.995:
        amount = "all"
    elif probability >= 1e-4:
        amount = f"{100 * probability:.2g}%"
    else:
        amount = f"{probability:.1e}" if probability else "next to none"
    return Impact(f"{amount} of the row's probability is on wrong tokens", 2 + probability)
