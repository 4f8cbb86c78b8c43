"""What is asked of the target's object, and how its answer to a step is read."""

import operator
from collections.abc import Collection, Mapping, Sized
from typing import Any

from maskcheck.contracts.samplers.case import BatchSamplerCase
from maskcheck.kit import Target

PROTOCOL = (
    "sampler = target(vocab_size, slots, eos_token)",
    "sampler.admit(request, prompt_tokens, output_tokens, *, temperature=1.0, ...)",
    "sampler.step(requests, logits)  # a token for each request, in order; or (tokens, log-probs),",
    "                                # with a dict from token to log-prob, or None, for each",
    "sampler.release(request)",
)

LogProbs = dict[int, float]


class Unreadable(Exception):
    """The message completes "step returned"."""


def build(target: Target, case: BatchSamplerCase, keywords: Collection[str], device: str) -> Any:
    extras: dict[str, Any] = {"device": device} if "device" in keywords else {}
    if "tokens" in keywords:
        extras["tokens"] = [case.spelling(token) for token in range(case.vocab_size)]
    return target(case.vocab_size, case.slots, case.eos_token, **extras)


def build_any(target: Target, keywords: Collection[str], device: str) -> Any:
    return build(target, BatchSamplerCase(8, 2, 7, (0,), (), ()), keywords, device)


def read(answer: Any, count: int, vocab_size: int) -> tuple[list[int], list[LogProbs]]:
    """The token and the log-probs of each of `count` requests."""
    tokens, log_probs = answer, None
    # A pair of tokens is a tuple too.
    if isinstance(answer, tuple) and len(answer) == 2 and isinstance(_plain(answer[0]), Sized):
        tokens, log_probs = answer
    tokens = [_token(token, vocab_size) for token in _one_each(tokens, count, "tokens")]
    if log_probs is None:
        return tokens, [{} for _ in tokens]
    return tokens, [_log_probs(one, vocab_size) for one in _one_each(log_probs, count, "log-probs")]


def _plain(value: Any) -> Any:
    """A tensor or an array as lists and numbers."""
    return value.tolist() if hasattr(value, "tolist") else value


def _one_each(values: Any, count: int, what: str) -> list[Any]:
    values = _plain(values)
    if not isinstance(values, list | tuple):
        raise Unreadable(f"{values!r:.60} as the {what}, which is not a list")
    if len(values) != count:
        raise Unreadable(f"{what} for {len(values)} requests, and was given {count}")
    return list(values)


def _token(value: Any, vocab_size: int) -> int:
    try:
        token = operator.index(_plain(value))
    except TypeError:
        raise Unreadable(f"{value!r:.60} as a token, which is not an integer") from None
    if not 0 <= token < vocab_size:
        raise Unreadable(f"token {token}, in a vocabulary of {vocab_size}")
    return token


def _log_probs(entry: Any, vocab_size: int) -> LogProbs:
    if entry is None:
        return {}
    if isinstance(entry, Mapping):
        read = {_token(token, vocab_size): _plain(value) for token, value in entry.items()}
        if all(isinstance(value, float | int) for value in read.values()):
            return read
    raise Unreadable(f"{entry!r:.60} as a request's log-probs, not a dict from token to number")
