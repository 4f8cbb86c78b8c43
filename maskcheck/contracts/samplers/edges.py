"""Aimed schedules of one request, whose history or values the drawn ones seldom reach."""

from collections.abc import Iterator
from typing import Any

from maskcheck.contracts.samplers.case import Admit, BatchSamplerCase, Request, Step

_VOCAB_SIZE = 512
_COLUMNS = (0, 1, 2, 3)
_EOS = 3
_NEVER = -100.0
_DRAWS = 40
"""Enough to tell a fair draw among three tokens from a greedy one."""


def edges() -> Iterator[BatchSamplerCase]:
    for request in (*_repeats(), *_overlapping_words(), *_on_the_eos_token(), *_large_values()):
        yield _alone(request, steps=len(request.rows))
    level = Request(((0.0, -1 / 1024, -2 / 1024, _NEVER),))
    # Neither is greedy, though the one is low and the other is 1 in 8 bits.
    yield _alone(level.but(temperature=1 / 64), _DRAWS)
    yield _alone(level.but(top_k=257), _DRAWS)


def _alone(request: Request, steps: int) -> BatchSamplerCase:
    operations = (Admit(0), Step((0,), steps))
    return BatchSamplerCase(_VOCAB_SIZE, 1, _EOS, _COLUMNS, (request,), operations)


def _greedy(*rows: dict[int, float], **fields: Any) -> Request:
    """Each row names only the logits that matter."""
    whole = tuple(tuple(row.get(token, _NEVER) for token in _COLUMNS) for row in rows)
    return Request(whole, temperature=0.0, **fields)


def _repeats() -> Iterator[Request]:
    """A token that comes three times in a history counts three times for one penalty only."""
    thrice = (0, 0, 0)
    yield _greedy({0: 2.0, 1: 0.75}, output_tokens=thrice, frequency_penalty=0.5)
    yield _greedy({0: 2.0, 1: 1.25}, output_tokens=thrice, presence_penalty=0.5)
    yield _greedy({0: 4.0, 1: 1.5}, output_tokens=thrice, repetition_penalty=2.0)


def _overlapping_words() -> Iterator[Request]:
    """The word starts inside a false start of itself, which comes in steps or at admission."""
    for word, output in (((1, 1, 2), (1, 1, 1)), ((0, 1, 0, 1, 2), (0, 1, 0, 1, 0, 1))):
        wants_to_end_it = {2: 2.0, 0: 1.0}
        yield _greedy(*({token: 1.0} for token in output), wants_to_end_it, bad_words=(word,))
        yield _greedy(wants_to_end_it, output_tokens=output, bad_words=(word,))


def _on_the_eos_token() -> Iterator[Request]:
    ending = {_EOS: 2.0, 1: 1.5}
    # A chat's prompt has the token, so it cannot serve as padding.
    yield _greedy(ending, prompt_tokens=(_EOS, 0), repetition_penalty=2.0)
    # A bias must not undo a ban on the same token.
    yield _greedy(ending, logit_bias=((_EOS, 100.0),), min_tokens=1)
    # It may end at the second step, and not before.
    yield _greedy(ending, ending, output_tokens=(0,) * 299, min_tokens=300)


def _large_values() -> Iterator[Request]:
    yield _greedy({0: 45.0, 1: -45.0}, logit_bias=((1, 100.0),))
    # A bias of -100 is a number, and no ban.
    yield _greedy({0: -60.0, 1: 60.0}, logit_bias=((1, -100.0),))
    # Without the maximum taken off first, exp overflows float32.
    yield _greedy({0: 95.0, 1: 94.0}, logprobs=0)
    # In bfloat16, this penalty is 1.047 and this bias is 10.
    yield _greedy({0: 20.0, 1: 19.078125}, output_tokens=(0,), repetition_penalty=1.05)
    yield _greedy({0: 10.015625, 1: 0.0}, logit_bias=((1, 10.03),))
