"""The tokens that a request's allowed ids, bad words and `min_tokens` forbid it to give next."""

from collections.abc import Collection, Iterable, Sequence


def not_allowed(tokens: Iterable[int], allowed_ids: Collection[int]) -> set[int]:
    """With no allowed ids, every token is allowed."""
    return {token for token in tokens if allowed_ids and token not in allowed_ids}


def ending_a_bad_word(bad_words: Iterable[Sequence[int]], history: Sequence[int]) -> set[int]:
    """The last token of each word whose other tokens end the history."""
    banned = set()
    for *start, last in bad_words:
        if len(start) <= len(history) and list(history[len(history) - len(start) :]) == start:
            banned.add(last)
    return banned


def stopping_early(eos_token: int, output_length: int, min_tokens: int) -> set[int]:
    """The output must have `min_tokens` tokens before the one that ends it."""
    return {eos_token} if output_length < min_tokens else set()
