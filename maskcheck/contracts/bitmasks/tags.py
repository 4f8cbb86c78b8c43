"""What a bitmask case reached. Reports count these tags."""

from maskcheck.contracts.bitmasks.case import BitmaskApplyCase, BitmaskValidCase
from maskcheck.oracle import bitmask as oracle


def valid_tags(case: BitmaskValidCase, answer: object) -> list[str]:
    words, size = case.words, case.vocab_size
    dead = oracle.first_allowed(words.tolist(), size) is None
    reached = {
        "dead-row": dead,
        "tail-bits-only": dead and words.any(),
        "sign-bit-only": not dead and not (words & 0x7FFFFFFF).any(),
        "partial-last-word": size % 32,
        "real-vocabulary": size >= 32_000,
    }
    return [tag for tag, was_reached in reached.items() if was_reached]


def apply_tags(case: BitmaskApplyCase, answer: object) -> list[str]:
    reached = {
        "partial-last-word": (case.vocab_size or case.covered) % 32,
        "uncovered-columns": case.logits.width > 32 * case.words,
        "vocab-size": case.vocab_size is not None,
        "indices": case.indices is not None,
        "no-indices": case.indices == (),
        "strided-bitmask": case.bitmask_gap and case.rows > 1,
    }
    return case.logits.tags() + [tag for tag, was_reached in reached.items() if was_reached]
